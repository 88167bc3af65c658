package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

func newDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{Short: "Delete received messages: their work is done", Example: `  vowq delete emails "$receipt"`}
	result := cmd.Flags().String("result", "", "`text` for the queue's history to keep, up to 64 KiB")
	return settleCommand(cmd, "delete", "deleted", func(receipts []string) any { return wire.Deletion{Receipts: receipts, Result: *result} })
}

func newReleaseCommand() *cobra.Command {
	var order wire.Release
	var delay wire.Duration
	cmd := &cobra.Command{
		Short: "Give received messages back, now or after a delay",
		Long: `Give received messages back. That costs their attempt, and the queue's backoff
applies. On a queue without one, a release with --error and no --delay waits
1s, doubling with each attempt up to 1h.

With --snooze they were not tried: the attempt is given back, and they wait for
--delay alone.`,
		Example: `  vowq release emails "$receipt" --error "the provider is down"
  vowq release emails "$receipt" --error "try another worker" --delay 0
  vowq release emails "$receipt" --snooze --delay 1m
  vowq release emails "$receipt" --snooze --pause-group 30s`,
	}
	addDurationFlag(cmd.Flags(), &delay, "delay", "keep them hidden for this long, or the queue's backoff if that is longer; 0 asks for no wait")
	cmd.Flags().StringVar(&order.Error, "error", "", "`text` that says why, for peeks and the dead letter to show")
	cmd.Flags().BoolVar(&order.Snooze, "snooze", false, "give the attempt back, and apply no backoff")
	addDurationFlag(cmd.Flags(), &order.PauseGroup, "pause-group", "deliver nothing of their groups for this long, up to 24h")
	return settleCommand(cmd, "release", "released", func(receipts []string) any {
		if order.Receipts = receipts; cmd.Flags().Changed("delay") {
			order.Delay = &delay
		}
		return order
	})
}

func newRejectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Short: "Give up on received messages that can never succeed",
		Long: `Give up on received messages that can never succeed. They move to the dead-letter
queue at once. If the queue has none, they are removed and counted as rejected.`,
		Example: `  vowq reject emails "$receipt" --error "no such address"`,
	}
	why := cmd.Flags().String("error", "", "`text` that says why, for the dead letter to show")
	return settleCommand(cmd, "reject", "rejected", func(receipts []string) any { return wire.Rejection{Receipts: receipts, Error: *why} })
}

func newExtendCommand() *cobra.Command {
	var visibility wire.Duration
	cmd := &cobra.Command{
		Short:   "Restart the deadline of received messages",
		Example: `  vowq extend emails "$receipt" --visibility 5m`,
	}
	addDurationFlag(cmd.Flags(), &visibility, "visibility", "how long from now to hold them, instead of the queue's timeout")
	return settleCommand(cmd, "extend", "extended", func(receipts []string) any {
		order := wire.Extension{Receipts: receipts}
		if cmd.Flags().Changed("visibility") {
			order.Visibility = &visibility
		}
		return order
	})
}

func settleCommand(cmd *cobra.Command, action, done string, order func(receipts []string) any) *cobra.Command {
	cmd.Use, cmd.Args = action+" QUEUE RECEIPT...", argumentsBetween(2, 1+wire.MaxBatch)
	cmd.ValidArgsFunction = completeNames(queues)
	return remoteCommand(addJSONFlag(cmd), func(cmd *cobra.Command, r *remote, args []string) error {
		results, err := r.settle(cmd.Context(), args[0], action, order(args[1:]), args[1:])
		if err == nil || results != nil && wantsJSON(cmd) {
			err = errors.Join(err, printResult(cmd, results, "%s %s", done, counted(len(results), "message")))
		}
		return err
	})
}

// settle returns the results, and an error that names each receipt that did nothing.
func (r *remote) settle(ctx context.Context, name, action string, order any, receipts []string) ([]wire.Settlement, error) {
	var settled wire.Settled
	if err := r.call(ctx, apiclient.Call{Method: http.MethodPost, Path: queues.path(name, action), In: order, Out: &settled}); err != nil {
		return nil, err
	}
	if len(settled.Results) != len(receipts) {
		return nil, errNotTheBroker
	}
	var failures []error
	for i, result := range settled.Results {
		err := result.Outcome.Err()
		if action == "delete" {
			err = result.Outcome.DeleteErr()
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", receipts[i], err))
		}
	}
	return settled.Results, errors.Join(failures...)
}
