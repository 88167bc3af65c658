package vowq

import (
	"context"
	"errors"
	"sync"
	"time"
)

// minExtendPause bounds the extensions of a hold that is about to reach its limit.
const minExtendPause = 10 * time.Millisecond

// exited is how a message goes back if handle never returns, as after runtime.Goexit.
var exited = failure{reason: errNoReturn.Error()}

// process sees one message through: it runs the handler while it keeps the
// hold, and then deletes or releases. Most handlers end before their hold needs
// an extension, and cost only this goroutine and a timer.
func (w *worker) process(a *attempt, hold time.Duration) {
	handlers, d := a.Context, &a.delivery
	ctx, cancelHandler := context.WithCancelCause(a)
	defer cancelHandler(nil)

	finished, failed := make(chan struct{}), &exited
	var settled sync.WaitGroup
	settled.Add(1)
	accompany := func() {
		defer settled.Done()
		calls, endCalls := callsOfASlowJob(handlers, finished)
		defer endCalls()
		if err := w.keepExtending(calls, d, hold, finished); err != nil {
			w.loggerFor(d).Warn("lost the hold on a message", "error", err)
			cancelHandler(ErrHoldLost)
		}
		<-finished
		w.settle(calls, a, failed)
	}
	firstExtension := time.AfterFunc(untilExtension(d.Deadline), accompany)
	defer func() {
		switch close(finished); {
		case !firstExtension.Stop():
			settled.Wait()
		case handlers.Err() != nil:
			accompany()
		default:
			w.settle(w.calls, a, failed)
		}
	}()
	failed = w.handle(ctx, *d)
}

// callsOfASlowJob is like the worker's calls, for a handler that may outlast the
// drain: its time starts only when it has finished.
func callsOfASlowJob(handlers context.Context, finished <-chan struct{}) (calls context.Context, end func()) {
	calls, endCalls := context.WithCancel(context.WithoutCancel(handlers))
	stop := context.AfterFunc(handlers, func() {
		<-finished
		pause(calls.Done(), shutdownCallTimeout)
		endCalls()
	})
	return calls, func() {
		stop()
		endCalls()
	}
}

// untilExtension is a third of the time left, which leaves the rest for retries.
func untilExtension(deadline time.Time) time.Duration {
	return max(time.Until(deadline)/3, minExtendPause)
}

// keepExtending extends the hold until finished is closed, or says why the hold is lost.
// It never leaves an extension under way, since that could undo the release.
func (w *worker) keepExtending(calls context.Context, d *Delivery, hold time.Duration, finished <-chan struct{}) error {
	select {
	case <-finished:
		return nil
	default:
	}
	for deadline, due := d.Deadline, true; due; due = pause(finished, untilExtension(deadline)) {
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
func (w *worker) settle(ctx context.Context, a *attempt, failed *failure) {
	d := &a.delivery
	if failed == nil {
		if err := w.delete(ctx, a); err != nil {
			w.loggerFor(d).Warn("the work is done but its message is not deleted, so it may be done again", "error", err)
		}
		return
	}
	select {
	case <-w.stopping:
		<-w.pollEnded // or this worker's last receive could get the message again
	default:
	}
	w.release(ctx, []Delivery{*d}, failed)
}

// delete gives up the result if the broker will not take it, since the work would
// otherwise be done again.
func (w *worker) delete(ctx context.Context, a *attempt) error {
	d := &a.delivery
	if result := a.result.Load(); result != nil {
		err := w.queue.DeleteWithResult(ctx, d.Receipt, *result)
		if !isUnsupported(err) && !errors.Is(err, ErrInvalid) && !errors.Is(err, ErrFull) {
			return err
		}
		w.loggerFor(d).Warn("the broker refuses a result, so the message is deleted without it", "error", err)
	}
	return w.queue.Delete(ctx, d.Receipt)
}

func (w *worker) release(ctx context.Context, deliveries []Delivery, why *failure) {
	receipts := make([]string, len(deliveries))
	for i := range deliveries {
		receipts[i] = deliveries[i].Receipt
	}
	err := w.queue.giveBack(ctx, receipts, why)
	if err != nil && !errors.Is(err, ErrHoldLost) {
		w.loggerFor(&deliveries[0]).Warn("cannot release a message, so it comes again at its deadline",
			"messages", len(deliveries), "error", err)
	}
}
