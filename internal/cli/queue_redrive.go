package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

const (
	redrivePoll      = 100 * time.Millisecond
	redriveCancelled = "cancelled"
)

func newRedriveCommand() *cobra.Command {
	var order wire.RedriveOrder
	cmd := queues.namedCommand("redrive", "Move a dead-letter queue's messages back, with their attempts reset")
	cmd.Example = `  vowq queue redrive emails-dead
  vowq queue redrive emails-dead --to emails --rate 50 --detach
  vowq queue redrive emails-dead --cancel`
	flags := cmd.Flags()
	flags.StringVar(&order.To, "to", "", "move them to this `queue`, not to where each came from")
	flags.Float64Var(&order.Rate, "rate", 0, "most messages to move in a second")
	detach := flags.Bool("detach", false, "do not wait for the end")
	cancel := flags.Bool("cancel", false, "stop the redrive that is running")
	completeQueueFlag(cmd, "to")
	cmd.MarkFlagsMutuallyExclusive("cancel", "to")
	cmd.MarkFlagsMutuallyExclusive("cancel", "rate")
	return remoteCommand(addJSONFlag(cmd), func(cmd *cobra.Command, r *remote, args []string) error {
		var task wire.Redrive
		call := apiclient.Call{Method: http.MethodPost, Path: queues.path(args[0], "redrive"), In: order, Out: &task, Once: true}
		if *cancel {
			call.Method, call.In = http.MethodDelete, nil
		}
		err := r.call(cmd.Context(), call)
		if err == nil && !*detach {
			err = r.followRedrive(cmd.Context(), args[0], &task)
		}
		if err != nil {
			return err
		}
		// A script may purge what is left if this command succeeds, so an unfinished redrive fails it.
		if !*cancel && (task.Failure != "" || task.Status == redriveCancelled) {
			return errors.New("redrive " + describeRedrive(&task))
		}
		return printResult(cmd, task, "redrive %s", describeRedrive(&task))
	})
}

// followRedrive updates task until it has ended.
func (r *remote) followRedrive(ctx context.Context, name string, task *wire.Redrive) error {
	bar := newMessageProgress("moving", int(task.Total))
	defer clearProgress(bar)
	for task.Status == wire.RedriveRunning {
		select {
		case <-time.After(redrivePoll):
		case <-ctx.Done():
			return errors.New("stopped watching; the redrive goes on unless you give --cancel")
		}
		info, err := r.info(ctx, queues, name)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(info.Redrives, func(other wire.Redrive) bool { return other.ID == task.ID })
		if i < 0 {
			return fmt.Errorf("queue %q no longer knows of the redrive", name)
		}
		addProgress(bar, int(info.Redrives[i].Moved+info.Redrives[i].Skipped-task.Moved-task.Skipped))
		*task = info.Redrives[i]
	}
	return nil
}

func describeRedrive(task *wire.Redrive) string {
	text := fmt.Sprintf("%s: moved %d of %s", task.Status, task.Moved, counted(task.Total, "message"))
	if task.Skipped > 0 {
		text += fmt.Sprintf(" and skipped %d", task.Skipped)
	}
	if task.Failure != "" {
		text += "; " + task.Failure
	}
	return text
}
