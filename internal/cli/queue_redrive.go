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

// A taskKind is a redrive or a replay. The broker runs either in the background.
type taskKind struct {
	name  string
	done  string // what it has done to a message
	tasks func(*wire.Info) []wire.Redrive
}

var (
	redrives = taskKind{"redrive", "moved", func(info *wire.Info) []wire.Redrive { return info.Redrives }}
	replays  = taskKind{"replay", "copied", func(info *wire.Info) []wire.Redrive { return info.Replays }}
)

func newRedriveCommand() *cobra.Command {
	cmd := queues.namedCommand("redrive", "Move a dead-letter queue's messages back, with their attempts reset")
	cmd.Example = `  vowq queue redrive emails-dead
  vowq queue redrive emails-dead --group acme --error timeout --dry-run
  vowq queue redrive emails-dead --to emails --rate 50 --detach
  vowq queue redrive emails-dead --cancel`
	selection := addSelectionFlags(cmd, byState)
	return redrives.command(cmd, "move them to this `queue`, not to where each came from", selection, selection.filter)
}

func newReplayCommand() *cobra.Command {
	cmd := queues.namedCommand("replay", "Send copies of what a filter finds in a queue's history")
	cmd.Long = cmd.Short + ".\nThe copies have new ids and no attempts. The queue needs --history-bodies."
	cmd.Example = `  vowq queue replay emails --outcome deleted --since 2h --until 1h --dry-run
  vowq queue replay emails --all --to emails-test --rate 50 --detach
  vowq queue replay emails --cancel`
	selection := addSelectionFlags(cmd, byOutcome)
	all := cmd.Flags().Bool("all", false, "replay the whole history")
	return replays.command(cmd, "send the copies to this other `queue`", selection, func(r *remote) (*wire.Filter, error) {
		return selection.filterOrAll(r, *all)
	})
}

func (k taskKind) command(cmd *cobra.Command, toUsage string, selection selectionFlags, filter func(*remote) (*wire.Filter, error)) *cobra.Command {
	var order wire.RedriveOrder
	flags := cmd.Flags()
	flags.StringVar(&order.To, "to", "", toUsage)
	flags.Var((*rateFlag)(&order.Rate), "rate", "most messages in a second")
	detach := flags.Bool("detach", false, "do not wait for the end")
	cancel := flags.Bool("cancel", false, "stop the "+k.name+" that is running")
	completeQueueFlag(cmd, "to")
	for _, other := range []string{"to", "rate", "dry-run"} {
		cmd.MarkFlagsMutuallyExclusive("cancel", other)
	}
	return remoteCommand(addJSONFlag(cmd), func(cmd *cobra.Command, r *remote, args []string) (err error) {
		if err := refuseEmpty(flags, "to"); err != nil {
			return err
		}
		var task wire.Redrive
		call := apiclient.Call{Method: http.MethodDelete, Path: queues.path(args[0], k.name), Out: &task, Once: true}
		if *cancel && len(selection.query) > 0 {
			return errors.New("--cancel takes no filter")
		}
		if !*cancel {
			if order.Filter, err = filter(r); err != nil {
				return err
			}
			order.DryRun = *selection.dryRun
			call.Method, call.In, call.Wait = http.MethodPost, order, longestSearch
		}
		if order.DryRun {
			return printDryRun(cmd, k.name, func() (wire.Matched, error) { return r.countMatches(cmd, call.Method, call.Path, order) })
		}
		if err = r.call(cmd.Context(), call); err == nil && !*detach {
			err = k.follow(cmd.Context(), r, args[0], &task)
		}
		if err != nil {
			return err
		}
		// A script may purge what is left if this command succeeds, so an unfinished task fails it.
		if !*cancel && (task.Failure != "" || task.Status == redriveCancelled) {
			return errors.New(k.name + " " + k.describe(&task))
		}
		return printResult(cmd, task, "%s %s", k.name, k.describe(&task))
	})
}

// follow updates task until it has ended.
func (k taskKind) follow(ctx context.Context, r *remote, name string, task *wire.Redrive) error {
	bar := newMessageProgress(k.name, int(task.Total))
	defer clearProgress(bar)
	for task.Status == wire.RedriveRunning {
		select {
		case <-time.After(redrivePoll):
		case <-ctx.Done():
			return fmt.Errorf("stopped watching; the %s goes on unless you give --cancel", k.name)
		}
		info, err := r.info(ctx, queues, name)
		if err != nil {
			return err
		}
		tasks := k.tasks(&info)
		i := slices.IndexFunc(tasks, func(other wire.Redrive) bool { return other.ID == task.ID })
		if i < 0 {
			return fmt.Errorf("queue %q no longer knows of the %s", name, k.name)
		}
		addProgress(bar, int(tasks[i].Moved+tasks[i].Skipped-task.Moved-task.Skipped))
		*task = tasks[i]
	}
	return nil
}

func (k taskKind) describe(task *wire.Redrive) string {
	text := fmt.Sprintf("%s: %s %d of %s", task.Status, k.done, task.Moved, counted(task.Total, "message"))
	if task.Skipped > 0 {
		text += fmt.Sprintf(" and skipped %d", task.Skipped)
	}
	if task.Failure != "" {
		text += "; " + task.Failure
	}
	return text
}
