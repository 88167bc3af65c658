package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/vfs"
	"github.com/vowq/vowq/internal/wire"
)

func newExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export NAME [FILE]",
		Short: "Write a queue's messages as JSON Lines, leaving them in the queue",
		Long: "Write a queue's messages, or those that a filter finds, in their order of arrival, as JSON Lines.\n" +
			"They stay in the queue. Without FILE they go to standard output.",
		Example:           "  vowq queue export emails emails.jsonl\n  vowq queue export emails | vowq queue import emails --url http://other:9324",
		Args:              argumentsBetween(1, 2),
		ValidArgsFunction: completeNames(queues),
	}
	filter := addFilterFlags(cmd, byState)
	return remoteCommand(cmd, func(cmd *cobra.Command, r *remote, args []string) error {
		info, err := r.info(cmd.Context(), queues, args[0])
		if err != nil {
			return err
		}
		// Users purge a queue once its export has succeeded, so the output is synced to disk.
		if len(args) == 1 || args[1] == "-" {
			_, err = r.export(cmd.Context(), &info, filter.query, cmd.OutOrStdout())
			return cmp.Or(err, syncIfFile(cmd.OutOrStdout()))
		}
		var n int
		err = writeNewFile(vfs.OS(), args[1], func(file io.Writer) (err error) {
			n, err = r.export(cmd.Context(), &info, filter.query, file)
			return err
		})
		if err != nil {
			return fmt.Errorf("nothing was exported: %w", err)
		}
		return printResult(cmd, nil, "exported %s to %s", counted(n, "message"), args[1])
	})
}

func (r *remote) export(ctx context.Context, info *wire.Info, filter url.Values, out io.Writer) (n int, err error) {
	total := info.Ready + info.InFlight + info.Delayed
	if len(filter) > 0 {
		total = -1
	}
	bar := newMessageProgress("exporting", total)
	defer clearProgress(bar)
	buffered := bufio.NewWriter(out)
	err = r.peek(ctx, queues.path(info.Name, "messages"), filter, everything, func(page []wire.Delivery) error {
		for i := range page {
			page[i].Hold, page[i].Sequence, page[i].Exhausted = wire.Hold{}, 0, false // they mean nothing in another queue
			if err := wire.Encode(buffered, &page[i]); err != nil {
				return err
			}
		}
		n += len(page)
		addProgress(bar, len(page))
		return buffered.Flush()
	})
	return n, err
}
