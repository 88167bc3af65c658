package cli

import (
	"context"
	"net/url"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

// receiveGrace is how long an interrupted receive may take to hand back the
// messages that were on their way.
const receiveGrace = 2 * time.Second

func newReceiveCommand() *cobra.Command {
	var wait, visibility wire.Duration
	cmd := &cobra.Command{
		Use:   "receive QUEUE",
		Short: "Hold ready messages, and print them with their receipts",
		Long: "Hold ready messages until a deadline, and print them with their receipts.\n" +
			"A message that is not deleted by then comes again. Finding none is no error.",
		Example: `  vowq receive emails
  vowq receive emails --max 10 --wait 20s --json
  vowq receive emails --delete`,
		Args:              argumentsBetween(1, 1),
		ValidArgsFunction: completeNames(queues),
	}
	flags := cmd.Flags()
	most := flags.Int("max", 1, "most messages to take, up to 1000")
	addDurationFlag(flags, &wait, "wait", "how long to wait for the first message")
	addDurationFlag(flags, &visibility, "visibility", "how long to hold them, instead of the queue's timeout")
	onePerGroup := flags.Bool("one-per-group", false, "from a FIFO queue, take only the first message of each group")
	worker := flags.String("worker", "", "a `name` for this receiver, which the messages' tries show")
	thenDelete := flags.Bool("delete", false, "delete them once they are printed")
	return remoteCommand(addJSONFlag(cmd), func(cmd *cobra.Command, r *remote, args []string) error {
		query := url.Values{"max": {strconv.Itoa(*most)}}
		if flags.Changed("visibility") {
			query.Set("visibility", visibility.String())
		}
		if *worker != "" {
			query.Set("worker", *worker)
		}
		if *onePerGroup {
			query.Set("one_per_group", "true")
		}
		messages, err := r.receive(cmd.Context(), args[0], query, time.Duration(wait))
		if err != nil {
			return err
		}
		if err := printDeliveries(cmd, messages); err != nil || !*thenDelete || len(messages) == 0 {
			return err
		}
		if err := syncIfFile(cmd.OutOrStdout()); err != nil { // it is about to be the only copy
			return err
		}
		receipts := make([]string, len(messages))
		for i := range messages {
			receipts[i] = messages[i].Receipt
		}
		_, err = r.settle(cmd.Context(), args[0], "delete", wire.Deletion{Receipts: receipts}, receipts)
		return err
	})
}

// receive strings polls together for a wait that is longer than the API's.
func (r *remote) receive(ctx context.Context, name string, query url.Values, wait time.Duration) ([]wire.Delivery, error) {
	for end := time.Now().Add(wait); ; {
		got, err := r.Receive(ctx, apiclient.Receive{Queue: name, Query: query, Wait: min(wait, wire.MaxWait)}, receiveGrace)
		if wait = time.Until(end); err != nil || len(got.Messages) > 0 || wait <= 0 {
			return got.Messages, err
		}
	}
}

func printDeliveries(cmd *cobra.Command, messages []wire.Delivery) error {
	if wantsJSON(cmd) {
		return wire.Encode(cmd.OutOrStdout(), messages)
	}
	if len(messages) == 0 {
		cmd.PrintErrln("no message is ready")
	}
	t := newTextTable(cmd.OutOrStdout())
	for i := range messages {
		if i > 0 {
			t.row("")
		}
		if err := addDeliveryRows(t, &messages[i]); err != nil {
			return err
		}
	}
	return t.Flush()
}
