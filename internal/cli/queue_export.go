package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/wire"
)

func newExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export NAME [FILE]",
		Short: "Write a queue's messages as JSON Lines, leaving them in the queue",
		Long: "Write a queue's messages, in every state and in their order of arrival, as JSON Lines.\n" +
			"They stay in the queue. Without FILE they go to standard output.",
		Example:           "  vowq queue export emails emails.jsonl\n  vowq queue export emails | vowq queue import emails --url http://other:9324",
		Args:              argumentsBetween(1, 2),
		ValidArgsFunction: completeNames(queues),
	}
	return remoteCommand(cmd, func(cmd *cobra.Command, r *remote, args []string) error {
		info, err := r.info(cmd.Context(), queues, args[0])
		if err != nil {
			return err
		}
		if len(args) == 1 || args[1] == "-" {
			_, err = r.export(cmd.Context(), &info, cmd.OutOrStdout())
			return err
		}
		file, err := os.OpenFile(args[1], os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		n, err := r.export(cmd.Context(), &info, file)
		// The user may purge the queue on the word of this command.
		if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
			_ = os.Remove(args[1]) // a part must not pass for the whole; err is the cause to report
			return fmt.Errorf("nothing was exported: %w", err)
		}
		return printResult(cmd, nil, "exported %s to %s", counted(n, "message"), args[1])
	})
}

func (r *remote) export(ctx context.Context, info *wire.Info, out io.Writer) (n int, err error) {
	bar := newMessageProgress("exporting", info.Ready+info.InFlight+info.Delayed)
	defer erase(bar)
	buffered := bufio.NewWriter(out)
	err = r.peek(ctx, queues.path(info.Name, "messages"), "", math.MaxInt, func(page []wire.Delivery) error {
		for i := range page {
			page[i].Hold = wire.Hold{} // a hold does not move with its message
			if err := wire.Encode(buffered, &page[i]); err != nil {
				return err
			}
		}
		n += len(page)
		advance(bar, len(page))
		return buffered.Flush()
	})
	return n, err
}
