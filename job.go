package vowq

import (
	"context"
	"errors"
	"time"
)

// minExtendPause bounds the extensions of a hold that is about to reach its limit.
const minExtendPause = 10 * time.Millisecond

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
	}()
	// Calls may wait out an outage, but not keep a shutdown waiting for long.
	stop := context.AfterFunc(handlers, func() {
		<-finished
		pause(calls.Done(), shutdownCallTimeout)
		endCalls()
	})
	defer stop()

	if err := w.keepExtending(calls, &d, hold, finished); err != nil {
		w.loggerFor(&d).Warn("lost the hold on a message", "error", err)
		cancelHandler(ErrHoldLost)
	}
	<-finished
	w.settle(calls, &d, failed)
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
