package vowq

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/vowq/vowq/internal/wire"
)

const (
	defaultDrain = 30 * time.Second
	// pollWait is short enough to notice soon that a node has frozen.
	pollWait = 5 * time.Second
	// troublePause keeps a worker that gets nowhere from spinning.
	troublePause = time.Second
	// lastCallTime is left to a delete or release once the drain is over.
	lastCallTime = 5 * time.Second
)

// A Handler does the work of one message. Returning nil deletes the message.
// An error or a panic releases it, with the error's text for peeks to show.
//
// ctx is cancelled with the cause [ErrHoldLost] when somebody else may have the
// message, and when a shutdown's drain runs out. The handler should then stop.
type Handler func(ctx context.Context, d Delivery) error

// WorkOptions are all optional.
type WorkOptions struct {
	// Concurrency is the most handlers that run at once. The default is 1.
	Concurrency int

	// Visibility is how long a message stays hidden after this process dies.
	// It need not cover the work, since the worker extends it while a handler
	// runs. The default is the queue's timeout.
	Visibility time.Duration

	// Drain is how long running handlers may go on after Work's context has
	// ended: 30 s by default, and no time if negative.
	Drain time.Duration

	// Logger hears of failed handlers, lost holds and a broker out of reach,
	// never of bodies. The default is [slog.Default].
	Logger *slog.Logger
}

// RetryAfter wraps a handler's error so that the message is released with a
// delay, as when a provider has said how long to stay away. The queue's backoff
// wins if it is longer. RetryAfter(delay, nil) releases too.
func RetryAfter(delay time.Duration, err error) error {
	return &retryAfter{min(max(delay, 0), time.Duration(wire.MaxDelay)), err}
}

type retryAfter struct {
	delay time.Duration
	err   error
}

func (r *retryAfter) Unwrap() error { return r.err }

func (r *retryAfter) Error() string {
	if r.err == nil {
		return "retry after " + r.delay.String()
	}
	return r.err.Error()
}

var errDrained = errors.New("vowq: the worker is shutting down")

type worker struct {
	queue   *Queue
	handler Handler
	options WorkOptions
	logger  *slog.Logger

	busy       chan struct{} // holds a token for each message in hand or asked for
	running    sync.WaitGroup
	perReceive int // zero until the queue's kind is known
}

// Work runs handler for each message until ctx ends. It receives only what it
// can start at once, and keeps each message hidden while its handler runs. In a
// FIFO queue, one group's messages are handled one after the other.
//
// Work outlasts any outage of the broker. When ctx ends it stops receiving,
// waits for the running handlers and returns nil. It returns an error, after the
// same wait, only if waiting cannot help: the queue is gone, the key is refused,
// or the first answer is not a broker's.
func (q *Queue) Work(ctx context.Context, handler Handler, options WorkOptions) error {
	if handler == nil || options.Concurrency < 0 {
		return publicError(wire.Errorf(wire.Invalid, "a worker needs a handler, and a concurrency that is not negative"))
	}
	w := &worker{
		queue: q, handler: handler, options: options,
		logger: cmp.Or(options.Logger, slog.Default()).With("queue", q.Name()),
		busy:   make(chan struct{}, max(options.Concurrency, 1)),
	}
	handlers, stopHandlers := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stopHandlers(nil)

	err := w.poll(ctx, handlers)
	drain := time.AfterFunc(cmp.Or(options.Drain, defaultDrain), func() { stopHandlers(errDrained) })
	defer drain.Stop()
	w.running.Wait()
	return err
}

// poll receives until ctx ends, and starts handlers under their own context.
func (w *worker) poll(ctx, handlers context.Context) error {
	for {
		free := w.claim(ctx)
		if free == 0 {
			return nil
		}
		deliveries, err := w.receive(ctx, free)
		for _, d := range deliveries {
			w.running.Go(func() {
				defer w.free(1)
				w.process(handlers, d)
			})
		}
		w.free(free - len(deliveries))
		switch {
		case err == nil || ctx.Err() != nil:
		case w.hopeless(err):
			return err
		default:
			w.logger.Warn("cannot receive; still trying", "error", err)
			pause(ctx.Done(), troublePause)
		}
	}
}

// hopeless reports whether waiting cannot help. Once the broker has answered at
// this address, only its own word counts: a proxy that has lost its backend may
// say 404, and a certificate that has run out gets renewed.
func (w *worker) hopeless(err error) bool {
	refusal, ok := errors.AsType[*wire.Error](err)
	fromBroker := ok && refusal.Code != wire.UnknownRoute
	return wire.Permanent(err) && (fromBroker || w.perReceive == 0)
}

func (w *worker) receive(ctx context.Context, free int) ([]Delivery, error) {
	if w.perReceive == 0 {
		info, err := w.queue.Info(ctx)
		if err != nil {
			return nil, err
		}
		// A larger receive from a FIFO queue can hold several messages of one
		// group, and only the first of those could start.
		if w.perReceive = MaxBatch; info.Settings.FIFO {
			w.perReceive = 1
		}
	}
	return w.queue.Receive(ctx, ReceiveOptions{Max: min(free, w.perReceive), Wait: pollWait, Visibility: w.options.Visibility})
}

// claim waits for one free handler and takes all that there are. It returns
// zero when ctx has ended.
func (w *worker) claim(ctx context.Context) (n int) {
	if ctx.Err() != nil {
		return 0
	}
	select {
	case w.busy <- struct{}{}:
	case <-ctx.Done():
		return 0
	}
	for n = 1; n < MaxBatch && len(w.busy) < cap(w.busy); n++ {
		w.busy <- struct{}{} // nobody else adds any
	}
	return n
}

func (w *worker) free(n int) {
	for range n {
		<-w.busy
	}
}

// pause reports whether d passed before stop was closed.
func pause(stop <-chan struct{}, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-stop:
		return false
	}
}
