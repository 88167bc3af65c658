package vowq

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
)

// handle runs all of the user's code, which includes the methods of its error.
// It returns nil if the message is done.
func (w *worker) handle(ctx context.Context, d Delivery) (failed *failure) {
	defer func() {
		if value := recover(); value != nil {
			w.loggerFor(&d).Error("a handler panicked", "stack", string(debug.Stack()))
			failed = &failure{reason: fmt.Sprint("panic: ", value)}
		}
		if failed != nil && errors.Is(context.Cause(ctx), errDrained) {
			failed = &failure{reason: errDrained.Error(), delay: failed.delay, pause: failed.pause, snooze: true}
		}
		if failed != nil && !failed.snooze {
			w.loggerFor(&d).Warn("a handler failed", "attempts", d.Attempts, "error", failed.reason)
		}
	}()
	if extract := w.queue.target.client.config.Extract; extract != nil {
		ctx = extract(ctx, d.Attributes)
	}
	if err := w.handler(ctx, d); err != nil {
		return failureOf(err, &d)
	}
	return nil
}

// loggerFor names a message in a log line. Call it only when there is one to write.
func (w *worker) loggerFor(d *Delivery) *slog.Logger {
	return w.logger.With("id", d.ID, "key", d.Key, "group", d.Group)
}
