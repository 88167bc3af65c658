package vowq

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

// maxSearchTime is how long the broker may go through messages before it answers.
const maxSearchTime = 10 * time.Minute

// RemoveOptions are for [Queue.Purge] and [Queue.EraseHistory].
type RemoveOptions struct {
	// DryRun only counts what the call would remove.
	DryRun bool
}

// Purge removes the messages that match, in whatever state, and returns how many.
// A filter without a condition is an [ErrInvalid], unless it has All set.
//
// If its answer is lost it is not tried again, since that could remove messages
// that came afterwards.
func (q *Queue) Purge(ctx context.Context, filter Filter, options RemoveOptions) (int, error) {
	return q.remove(ctx, http.MethodPost, "purge", &filter, options)
}

// EraseHistory is [Queue.Purge] for the queue's history, as when a customer asks to
// be forgotten. It leaves the queue's messages and its dead-letter queue alone.
//
// It always needs a condition. To erase everything, give an Until that lies ahead.
func (q *Queue) EraseHistory(ctx context.Context, filter Filter, options RemoveOptions) (int, error) {
	return q.remove(ctx, http.MethodDelete, "history", &filter, options)
}

func (q *Queue) remove(ctx context.Context, method, path string, filter *Filter, options RemoveOptions) (int, error) {
	selection, err := filter.selection(options.DryRun)
	if err != nil {
		return 0, err
	}
	var answer struct { // it has one of these
		wire.Matched
		wire.Purged
		wire.Erased
	}
	call := apiclient.Call{Method: method, In: selection, Out: &answer, Once: !options.DryRun, Slow: maxSearchTime}
	_, err = q.target.call(ctx, call, path)
	return answer.Matched.Matched + answer.Purged.Purged + answer.Erased.Erased, err
}

// ResendOptions are for [Queue.Redrive] and [Queue.Replay], and all optional.
type ResendOptions struct {
	// To is the queue to send to. By default a redrive returns each message to the
	// queue where it failed, and a replay sends to the queue itself.
	To string
	// Rate is the most messages a second.
	Rate float64
	// DryRun only counts what the call would send.
	DryRun bool
}

// Redrive moves the dead letters that match out of this queue, with fresh attempts.
// A filter without a condition is an [ErrInvalid], unless it has All set.
//
// It returns when the broker has finished, with the number that were moved, also
// beside an error. If ctx ends first it stops the redrive, and the rest stay. That can
// take two calls of up to 5 s each. If this process dies or cannot reach the broker,
// the redrive goes on.
func (q *Queue) Redrive(ctx context.Context, filter Filter, options ResendOptions) (int, error) {
	return q.resend(ctx, "redrive", &filter, options, func(info *wire.Info) []wire.Redrive { return info.Redrives })
}

// Replay is like [Queue.Redrive], but sends copies of the messages that match in the
// queue's history, which needs [Settings.HistoryBodies]. Each copy has a new id and
// a [Delivery.ReplayOf]. See [Delivery.EffectKey] for its effect.
func (q *Queue) Replay(ctx context.Context, filter Filter, options ResendOptions) (int, error) {
	return q.resend(ctx, "replay", &filter, options, func(info *wire.Info) []wire.Redrive { return info.Replays })
}

func (q *Queue) resend(ctx context.Context, verb string, filter *Filter, options ResendOptions, tasksOf func(*wire.Info) []wire.Redrive) (int, error) {
	selection, err := filter.selection(options.DryRun)
	if err != nil {
		return 0, err
	}
	order := wire.RedriveOrder{To: options.To, Rate: options.Rate, Selection: selection}
	var answer struct {
		wire.Matched
		wire.Redrive
	}
	call := apiclient.Call{Method: http.MethodPost, In: order, Out: &answer, Once: !options.DryRun, Slow: maxSearchTime}
	if err := q.startTask(ctx, call, verb); err != nil || options.DryRun {
		return answer.Matched.Matched, err
	}
	task := answer.Redrive
	for wait := askPause / 16; task.Status == wire.RedriveRunning; wait = min(2*wait, askPause) {
		pause(ctx.Done(), wait)
		var info wire.Info
		_, err := q.target.call(ctx, apiclient.Call{Method: http.MethodGet, Out: &info})
		if err != nil && ctx.Err() != nil {
			err = q.stopTask(ctx, verb, &task)
		}
		if err != nil {
			return int(task.Moved), err
		}
		i := slices.IndexFunc(tasksOf(&info), func(other wire.Redrive) bool { return other.ID == task.ID })
		if i < 0 {
			return int(task.Moved), fmt.Errorf("vowq: the broker has forgotten %s %s, so its end is unknown", verb, task.ID)
		}
		task = tasksOf(&info)[i]
	}
	if task.Status != "completed" || task.Skipped > 0 {
		return int(task.Moved), fmt.Errorf("vowq: the %s ended as %s, with %d sent and %d skipped: %s",
			verb, task.Status, task.Moved, task.Skipped, cmp.Or(task.Failure, "somebody stopped it"))
	}
	return int(task.Moved), nil
}

// startTask waits a little for an answer that is on its way when ctx ends, since only
// that says that there is a redrive or replay to stop.
func (q *Queue) startTask(ctx context.Context, call apiclient.Call, verb string) error {
	if ctx.Err() != nil {
		return publicError(ctx.Err())
	}
	request, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	stop := context.AfterFunc(ctx, func() {
		pause(request.Done(), shutdownCallTimeout)
		hangUp()
	})
	defer stop()
	call.NoRetry = ctx.Done()
	_, err := q.target.call(request, call, verb)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%w, after: %w", ctx.Err(), err)
	}
	return err
}

// stopTask cancels a redrive or replay whose ctx has ended, and returns the error to report.
func (q *Queue) stopTask(ctx context.Context, verb string, task *wire.Redrive) error {
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownCallTimeout)
	defer cancel()
	if _, err := q.target.call(last, apiclient.Call{Method: http.MethodDelete, Out: task, Once: true}, verb); err != nil {
		return fmt.Errorf("vowq: %w, and the %s may have gone on to its end: %v", ctx.Err(), verb, err) //nolint:errorlint // only ctx's error is the cause
	}
	return fmt.Errorf("vowq: stopped the %s: %w", verb, ctx.Err())
}
