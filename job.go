package vowq

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/vowq/vowq/internal/wire"
)

// minExtendPause bounds the extensions of a hold that is about to reach its limit.
const minExtendPause = 10 * time.Millisecond

// A failure is how a message that is not done goes back.
type failure struct {
	reason string
	delay  *wire.Duration // nil leaves it to the broker
	snooze bool
}

// process sees one message through: it runs the handler while it keeps the
// hold, and then deletes or releases.
func (w *worker) process(handlers context.Context, d Delivery, hold time.Duration) {
	ctx, cancelHandler := context.WithCancelCause(handlers)
	defer cancelHandler(nil)
	calls, endCalls := context.WithCancel(context.WithoutCancel(handlers))
	defer endCalls()

	finished := make(chan struct{})
	failed := &failure{reason: "the handler ended without returning"} // as by runtime.Goexit
	go func() {
		defer close(finished)
		failed = w.handle(ctx, d)
		if failed != nil && errors.Is(context.Cause(ctx), errDrained) {
			failed = &failure{reason: errDrained.Error(), delay: failed.delay, snooze: true}
		}
	}()
	// Calls may wait out an outage, but not keep a shutdown waiting for long.
	stop := context.AfterFunc(handlers, func() {
		<-finished
		pause(calls.Done(), shutdownCallTimeout)
		endCalls()
	})
	defer stop()

	if err := w.keepExtending(calls, &d, hold, finished); err != nil {
		w.logger.Warn("lost the hold on a message", "id", d.ID, "error", err)
		cancelHandler(ErrHoldLost)
	}
	<-finished
	w.settle(calls, &d, failed)
}

// handle runs all of the user's code, which includes the methods of its error.
func (w *worker) handle(ctx context.Context, d Delivery) (failed *failure) {
	defer func() {
		if value := recover(); value != nil {
			w.logger.Error("a handler panicked", "id", d.ID, "stack", string(debug.Stack()))
			failed = &failure{reason: fmt.Sprint("panic: ", value)}
		}
	}()
	if extract := w.queue.target.client.config.Extract; extract != nil {
		ctx = extract(ctx, d.Attributes)
	}
	err := w.handler(ctx, d)
	if err == nil {
		return nil
	}
	// The broker takes a release without a reason for no failure, and would not back off.
	failed = &failure{reason: cmp.Or(err.Error(), "the handler failed")}
	if retry, ok := errors.AsType[*retryAfter](err); ok {
		failed.delay, failed.snooze = new(wire.Duration(retry.delay)), retry.err == nil
	}
	return failed
}

// keepExtending extends the hold until finished is closed, or says why the hold is lost.
// It starts after a third of the time left, which leaves the rest for retries.
// It never leaves an extension under way, since that could undo the release.
func (w *worker) keepExtending(calls context.Context, d *Delivery, hold time.Duration, finished <-chan struct{}) error {
	deadline := d.Deadline
	for pause(finished, max(time.Until(deadline)/3, minExtendPause)) {
		ctx, cancel := context.WithDeadline(calls, deadline)
		next, err := w.queue.Extend(ctx, d.Receipt, hold)
		late := ctx.Err() != nil
		cancel()
		switch {
		case err == nil:
			deadline = next
		case late || errors.Is(err, ErrHoldLost) || errors.Is(err, ErrNotFound):
			return err
		}
	}
	return nil
}

// settle is worth a try even if the hold was lost: the receipt is good until
// the message is delivered again, and harmless after that.
func (w *worker) settle(ctx context.Context, d *Delivery, failed *failure) {
	if failed == nil {
		if err := w.queue.Delete(ctx, d.Receipt); err != nil {
			w.logger.Warn("the work is done but its message is not deleted, so it may be done again", "id", d.ID, "error", err)
		}
		return
	}
	if !failed.snooze {
		w.logger.Warn("a handler failed", "id", d.ID, "attempts", d.Attempts, "error", failed.reason)
	}
	select {
	case <-w.stopping:
		<-w.pollEnded // or this worker's last receive could get the message again
	default:
	}
	w.release(ctx, []Delivery{*d}, failed)
}

func (w *worker) release(ctx context.Context, deliveries []Delivery, why *failure) {
	request := wire.Release{Delay: why.delay, Error: shortReason(why.reason)}
	for i := range deliveries {
		request.Receipts = append(request.Receipts, deliveries[i].Receipt)
	}
	giveBack := w.queue.target.client.api.Release
	if why.snooze {
		giveBack = w.queue.target.client.api.SnoozeOrRelease
	}
	err := publicError(giveBack(ctx, w.queue.Name(), request))
	if err != nil && !errors.Is(err, ErrHoldLost) {
		w.logger.Warn("cannot release a message, so it comes again at its deadline",
			"id", deliveries[0].ID, "messages", len(deliveries), "error", err)
	}
}
