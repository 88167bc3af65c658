package vowq

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

const (
	defaultDrain = 30 * time.Second
	// errorPause keeps a worker that gets nowhere from spinning.
	errorPause = time.Second
	// shutdownCallTimeout is left to a delete or release once the drain is over.
	shutdownCallTimeout = 5 * time.Second
)

// A Handler does the work of one message. Returning nil deletes the message.
// An error or a panic releases it, with the error's text for peeks to show. It
// comes again after the queue's backoff or, if that is not set, after 1 s that
// doubles with each attempt up to an hour. See also [RetryAfter], [Snooze],
// [Permanent], [PauseGroup] and [SetResult].
//
// ctx is cancelled with the cause [ErrHoldLost] when somebody else may have the
// message, and when a shutdown's drain runs out. The handler should then stop.
// Work that the drain cuts off does not count as an attempt.
type Handler func(ctx context.Context, d Delivery) error

// WorkOptions are all optional.
type WorkOptions struct {
	// Concurrency is the most handlers that run at once. The default is 1.
	Concurrency int

	// Visibility is how long a message stays hidden after this process dies.
	// It need not cover the work, since the worker extends it while a handler
	// runs. The default is the queue's timeout, or 30 s if that is zero. The
	// worker asks for at least a second, and for more if answers come too late
	// for that.
	Visibility time.Duration

	// Drain is how long running handlers may go on after Work's context has
	// ended: 30 s by default, and no time if negative.
	Drain time.Duration

	// Timeout is the deadline of a handler's context. A handler that has not
	// returned 10 s after it is left running: its message is released as failed, and
	// another handler takes its place. The default is none, since a message may hold
	// hours of work, but a [Kind] has one.
	Timeout time.Duration

	// Middleware wraps the handler, the first outermost. It sees a panic as a
	// [*PanicError], and a timeout as a [context.DeadlineExceeded].
	Middleware []func(next Handler) Handler

	// OnError hears of each failed attempt, before the message goes back, and has
	// 30 s. last says that the message is rejected or has reached the queue's
	// MaxAttempts. A snooze is no failure, nor is work that a shutdown cuts off.
	OnError func(ctx context.Context, d Delivery, err error, last bool)

	// Name tells this worker from others in a message's [Record.Tries], in up to 256
	// bytes. The default is the host's name and the process id, as in "web-3:4127".
	Name string

	// UntilIdle makes Work return once no handler runs and the queue has nothing to
	// deliver. It is for tests and short-lived programs.
	UntilIdle bool

	// Logger hears of failed handlers, lost holds and a broker out of reach,
	// never of bodies. The default is [slog.Default].
	Logger *slog.Logger
}

var errDrained = errors.New("vowq: the worker is shutting down")

// errNothingReady ends a receive of a worker that has UntilIdle set.
var errNothingReady = errors.New("vowq: nothing is ready")

type worker struct {
	queue   *Queue
	handler Handler
	options WorkOptions
	logger  *slog.Logger

	busy    chan struct{} // holds a token for each message in hand or asked for
	ended   chan struct{} // holds a token if a job has ended since poll last took one
	running sync.WaitGroup

	// calls is for deletes and releases, which may wait out an outage, but not keep
	// a shutdown waiting for long.
	calls context.Context

	stopping  <-chan struct{} // closed when Work's context has ended
	pollEnded chan struct{}   // closed when the last receive is over

	// Only poll uses these.
	settings   *Settings // the queue's; nil until they are read
	brokerSeen bool      // the broker has been seen at this address
	leastHold  time.Duration
	// plainUntil is when to try a name and OnePerGroup again, on a broker that has refused them.
	plainUntil time.Time
}

// Work runs handler for each message until ctx ends. It receives only what it
// can start at once, and keeps each message hidden while its handler runs. In a
// FIFO queue, one group's messages are handled one after the other.
//
// Work outlasts any outage of the broker. When ctx ends it stops receiving,
// snoozes what it has not started, waits for the running handlers and returns
// nil. It returns an error, after the same wait, only if waiting cannot help: the
// queue is gone, the key is refused, or the first answer is not a broker's.
func (q *Queue) Work(ctx context.Context, handler Handler, options WorkOptions) error {
	if handler == nil || options.Concurrency < 0 || options.Visibility < 0 || options.Timeout < 0 {
		return publicError(wire.Errorf(wire.Invalid, "a worker needs a handler, and a concurrency, visibility and timeout that are not negative"))
	}
	if options.Name = cmp.Or(options.Name, processName()); len(options.Name) > wire.MaxWorker || !utf8.ValidString(options.Name) {
		return publicError(wire.Errorf(wire.Invalid, "a worker's name is UTF-8 text of at most %d bytes", wire.MaxWorker))
	}
	ctx, stop := context.WithCancel(ctx)
	w := &worker{
		queue: q, handler: options.wrap(handler), options: options,
		logger:   cmp.Or(options.Logger, slog.Default()).With("queue", q.Name()),
		busy:     make(chan struct{}, max(options.Concurrency, 1)),
		ended:    make(chan struct{}, 1),
		stopping: ctx.Done(), pollEnded: make(chan struct{}), leastHold: minHold,
	}
	handlers, stopHandlers := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stopHandlers(nil)
	calls, endCalls := context.WithCancel(context.WithoutCancel(ctx))
	defer endCalls()
	w.calls = calls
	context.AfterFunc(ctx, func() {
		pause(handlers.Done(), cmp.Or(options.Drain, defaultDrain))
		stopHandlers(errDrained)
		pause(calls.Done(), shutdownCallTimeout)
		endCalls()
	})

	err := w.poll(ctx, handlers)
	stop()
	close(w.pollEnded)
	w.running.Wait()
	return err
}

func processName() string {
	host, _ := os.Hostname() // without it, the process id is still of use
	return fmt.Sprintf("%.60s:%d", strings.ToValidUTF8(host, ""), os.Getpid())
}

// poll receives until ctx ends, and starts handlers under their own context.
func (w *worker) poll(ctx, handlers context.Context) error {
	for {
		free := w.claimSlots(ctx)
		if free == 0 {
			return nil
		}
		noneRunning := free == len(w.busy)
		deliveries, hold, err := w.receive(ctx, free)
		for i := range deliveries {
			a := &attempt{Context: handlers, delivery: deliveries[i]} // a copy, so that a slow handler does not pin the others' bodies
			w.running.Go(func() {
				defer w.endJob()
				w.process(a, hold)
			})
		}
		w.freeSlots(free - len(deliveries))
		switch {
		case err == nil || ctx.Err() != nil:
		case errors.Is(err, errNothingReady):
			if noneRunning {
				return nil
			}
			select {
			case <-w.ended: // that can make more messages ready
			case <-ctx.Done():
			}
		case w.isFatal(err):
			return err
		default:
			w.logger.Warn("cannot receive; still trying", "error", err)
			pause(ctx.Done(), errorPause)
		}
	}
}

// isFatal reports whether waiting cannot help. Once the broker has answered at
// this address, only its own errors are fatal: a proxy that has lost its backend may
// say 404, and a certificate that has run out gets renewed.
func (w *worker) isFatal(err error) bool {
	refusal, ok := errors.AsType[*wire.Error](err)
	fromBroker := ok && refusal.Code != wire.UnknownRoute
	return apiclient.Permanent(err) && (fromBroker || !w.brokerSeen)
}

// claimSlots waits for one free handler and takes all that there are. It returns
// zero when ctx has ended.
func (w *worker) claimSlots(ctx context.Context) (n int) {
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

func (w *worker) endJob() {
	w.freeSlots(1)
	select {
	case w.ended <- struct{}{}:
	default:
	}
}

func (w *worker) freeSlots(n int) {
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
