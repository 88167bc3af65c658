package vowq

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
)

// errNoReturn is the failure of a handler that has called runtime.Goexit.
var errNoReturn = errors.New("the handler ended without returning")

// A PanicError is a handler's panic, as middleware and [WorkOptions.OnError] see it.
type PanicError struct {
	Value any
	Stack []byte
}

func (p *PanicError) Error() string { return fmt.Sprint("panic: ", p.Value) }

// runGuarded turns a panic into an error.
func runGuarded(ctx context.Context, handler Handler, d Delivery) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{value, debug.Stack()}
		}
	}()
	return handler(ctx, d)
}

// wrap puts the timeout around handler, and the middleware around that, so that
// middleware sees a panic or a timeout as an error.
func (o *WorkOptions) wrap(handler Handler) Handler {
	if o.Timeout == 0 && len(o.Middleware) == 0 {
		return handler
	}
	timeout := o.Timeout
	outer := Handler(func(ctx context.Context, d Delivery) error { return runWithin(ctx, timeout, handler, d) })
	for _, middleware := range slices.Backward(o.Middleware) {
		outer = middleware(outer)
	}
	return outer
}

// handle runs all of the user's code, and returns nil if the message is done.
func (w *worker) handle(ctx context.Context, d Delivery) (failed *failure) {
	err := errNoReturn
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{value, debug.Stack()}
		}
		if err != nil {
			failed = w.failed(ctx, d, err)
		}
	}()
	if extract := w.queue.target.client.config.Extract; extract != nil {
		ctx = extract(ctx, d.Attributes)
	}
	err = w.handler(ctx, d)
	return nil
}

// failed decides how a message goes back after err, and tells the log and the hook.
func (w *worker) failed(ctx context.Context, d Delivery, err error) (f *failure) {
	// The methods of an error are the user's code too.
	if panicked := runGuarded(ctx, func(context.Context, Delivery) error { f = failureOf(err); return nil }, d); panicked != nil {
		err, f = panicked, failureOf(panicked)
	}
	if f.panicked != nil {
		w.loggerFor(&d).Error("a handler panicked", "stack", string(f.panicked.Stack))
	}
	switch {
	case errors.Is(context.Cause(ctx), errDrained):
		return &failure{reason: errDrained.Error(), delay: f.delay, pause: f.pause, snooze: true}
	case f.logUnknownKind:
		w.loggerFor(&d).Warn("this worker has no handler for a job's kind, so the job waits")
		return f
	case f.snooze:
		return f
	case f.undecodable:
		// Ask now, since a reject would drop the message if the setting has gone.
		info, err := w.queue.Info(ctx)
		f.reject = err == nil && info.Settings.DeadLetter != ""
	}
	last := f.reject || d.MaxAttempts > 0 && d.Attempts >= d.MaxAttempts
	w.loggerFor(&d).Warn("a handler failed", "attempts", d.Attempts, "last", last, "error", f.reason)
	if hook := w.options.OnError; hook != nil {
		w.callHook(ctx, d, func(ctx context.Context, d Delivery) error { hook(ctx, d, err, last); return nil })
	}
	return f
}

// callHook gives the hook a context of its own, since the handler's may have ended.
func (w *worker) callHook(ctx context.Context, d Delivery, hook Handler) {
	if err := runWithin(context.WithoutCancel(ctx), hookTimeout, hook, d); err != nil {
		w.loggerFor(&d).Error("OnError failed", "error", err)
	}
}

// loggerFor names a message in a log line. Call it only when there is one to write.
func (w *worker) loggerFor(d *Delivery) *slog.Logger {
	return w.logger.With("id", d.ID, "key", d.Key, "group", d.Group, "kind", d.Kind())
}
