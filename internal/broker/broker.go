// Package broker joins the rules of package queue to a [Log]. It owns the
// lock, the clock, group commit and the waiting receivers.
//
// A call is decided and applied under the lock, joins the open batch, and is
// answered when that batch is committed. Memory thus runs ahead of the disk,
// so a call that changed nothing, or was refused, waits for the newest batch too.
package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vowq/vowq/internal/history"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store"
)

// Beside the refusals of package queue, a call can fail in these ways. Both
// are worth a retry, and so is any other error.
var (
	// ErrStopped means that the broker has ended. A call that was waiting for
	// its commit may or may not have been stored.
	ErrStopped = errors.New("the broker has stopped")
	// ErrDiskFull means that nothing was stored.
	ErrDiskFull = errors.New("the broker's disk is full; try again when messages have been deleted")
)

// Options are all optional.
type Options struct {
	Logger *slog.Logger
	// Wall reads the wall clock. It measures downtime and dates things for
	// people; nothing waits on it.
	Wall func() time.Time
	// Now is where the broker's clock starts. Zero counts the downtime by Wall.
	Now queue.Time
	// Advanced is the sum of a test's calls to [Broker.Advance] before this start.
	Advanced time.Duration
	// StepSize is for tests; see [queue.Decider.StepSize].
	StepSize int
	// Confirm makes every answer, even to a read, wait for a batch that was sealed after the
	// call came. Its commit proves to a cluster's leader that it still led when it answered. For
	// a batch with nothing to write, Confirm gives that proof instead. An error ends the broker.
	Confirm func() error
	// OnCommit is told of each batch. It must be quick.
	OnCommit func(bytes, callers int, took time.Duration)
	// OnSend is told of each [Broker.Send] that has succeeded, before its caller.
	// It must not keep the slices.
	OnSend func(name string, messages []queue.Message, sent []queue.Sent)
}

// A Broker serves calls from any number of goroutines until it is closed or
// its log fails.
type Broker struct {
	*shared
	actor Actor // see [Broker.As]
}

// shared is all of a broker but who is calling it.
type shared struct {
	log     Log
	options Options
	started time.Time
	epoch   queue.Time   // the clock's reading at started
	skipped atomic.Int64 // nanoseconds, by Advance

	occurrences           Occurrences
	timersRest, tasksRest rester

	done            context.Context // ends with the broker; its cause is why
	end             context.CancelCauseFunc
	background      sync.WaitGroup
	stopMaintenance context.CancelFunc
	closeLog        func() error

	history     *history.Keeper
	checkpoints checkpointer
	filters     *filterCache
	signer      signerCache
	largeReads  readSlots
	configuring chan struct{} // holds a token while Configure or ChangeSubscription works out its change

	mu       timedMutex // guards all below
	refusing error      // why calls fail, once they do
	state    *queue.State
	decider  *queue.Decider
	committer
	waitLists map[string]*waitList
	atSeal    []string // queues whose waiters are served when the open batch is sealed
	served    int      // the work for waiting receivers in this turn at the lock; see maxServed
	timers    alarm
	consumers consumerSets
	awaited   awaited
	watchers  []*watcher // replaced, never changed, so that it can be used after the unlock

	lastLogged <-chan struct{} // see logReports
}

// New serves state, and takes charge of it. It must be what log adds up to, and come
// from [Recover] or a [Replica].
func New(state *queue.State, log Log, options Options) *Broker {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	tail := log.Tail()
	b := new(Broker)
	b.shared = &shared{
		log: log, options: options, started: time.Now(), largeReads: newReadSlots(),
		configuring: make(chan struct{}, 1),
		filters:     newFilterCache(),
		signer:      signerCache{making: make(chan struct{}, 1)},
		state:       state,
		decider:     queue.NewDecider(state, log.Term(), tail.End+store.FrameHeaderSize),
		waitLists:   map[string]*waitList{},
		consumers:   consumerSets{},
		history:     state.Historian().(*history.Keeper),
		awaited:     awaited{},
	}
	b.mu.origin, b.decider.StepSize = b.started, cmp.Or(options.StepSize, b.decider.StepSize)
	state.SetHistorian(wakingHistorian{b.history, b.awaited})
	b.epoch = max(state.Clock().Now, cmp.Or(options.Now, state.Clock().Resume(b.wall(b.started))))
	b.done, b.end = context.WithCancelCause(context.Background())
	b.committer = committer{term: log.Term(), sealed: tail, committed: tail.End, open: newBatch(), flush: alarm{ring: b.flushLate}}
	b.timers = alarm{ring: b.runTimers}
	b.checkpoints = checkpointer{running: make(chan struct{}, 1), last: b.started}

	maintaining, stop := context.WithCancel(b.done)
	b.stopMaintenance = stop
	b.background.Go(func() { b.maintain(maintaining) })
	_ = b.post(anyRoom, func(d *queue.Decider) error { // nothing can have stopped it yet
		d.WatchTraffic()
		d.DropEphemeral()
		d.EndInterruptedPurges()
		return nil
	})
	return b
}

// Done is closed when the broker has ended.
func (b *Broker) Done() <-chan struct{} { return b.done.Done() }

// Err returns why the broker ended, or nil while it runs. It matches ErrStopped.
func (b *Broker) Err() error { return context.Cause(b.done) }

// Close ends waiting receives, commits what is open and writes a checkpoint.
// It returns the log's failure, if there was one.
func (b *Broker) Close() error {
	b.mu.Lock()
	b.refuse(ErrStopped)
	b.mu.Unlock()
	b.stopMaintenance()
	b.background.Wait()

	noReclaiming, cancel := context.WithCancel(context.Background())
	cancel()
	if err := b.checkpoint(noReclaiming); err != nil && b.Err() == nil {
		b.options.Logger.Warn("no checkpoint at this stop: the next start replays the log", "error", err)
	}
	failure := b.Err()
	return errors.Join(failure, b.Abandon())
}

// Abandon ends the broker at once, as a kill would. Waiting calls fail.
func (b *Broker) Abandon() error {
	b.mu.Lock()
	b.fail(ErrStopped)
	writing := b.writing
	b.mu.Unlock()
	if writing != nil {
		<-writing.done
	}
	b.background.Wait()
	b.awaitLogged()
	if b.closeLog == nil {
		return nil
	}
	return b.closeLog()
}

// refuse fails new calls and waiting receivers.
func (b *Broker) refuse(why error) {
	b.refusing = cmp.Or(b.refusing, why)
	b.timers.stop()
	for name := range b.waitLists {
		b.failWaiters(name, why)
	}
	for number := range b.awaited {
		b.awaited.wakeAll(number)
	}
}

// fail ends the broker: it refuses new calls, and fails those in the open batch.
func (b *Broker) fail(why error) {
	if b.done.Err() == nil {
		b.refuse(why)
		b.end(why)
		b.flush.stop()
		b.open.finish(why).Wake()
	}
}

// enter takes the lock for a call, first waiting while the open batch is at
// its bound. Unless it fails, defer leave.
func (b *Broker) enter() error {
	b.mu.Lock()
	for b.refusing == nil && b.decider.Pending() >= maxOpenBatch {
		full := b.claim(b.open)
		b.mu.Unlock()
		_ = full.Wait() // a failure shows in b.refusing
		b.mu.Lock()
	}
	if err := b.refusing; err != nil {
		b.mu.Unlock()
		return err
	}
	b.decider.Moment, b.served = b.now(), 0
	return nil
}

// leave ends a call that enter began: it runs catchUp, and unlocks.
func (b *Broker) leave() {
	defer b.unlockAndNotify()
	defer b.failAtPanic()
	if bug := recover(); bug != nil { // the call's own
		panic(bug)
	}
	b.logReports()
	b.catchUp()
}

// failAtPanic is deferred under the lock. net/http would swallow the panic, and
// serve on from a broken state.
func (b *Broker) failAtPanic() {
	if bug := recover(); bug != nil {
		b.fail(fmt.Errorf("%w: internal error: %v", ErrStopped, bug))
		panic(bug)
	}
}

// catchUp serves the waiting receivers of each queue that has changed, and sets
// the alarms for the next timer and for flushing the open batch.
func (b *Broker) catchUp() {
	d := b.decider
	for name, found := d.NextChanged(); found; name, found = d.NextChanged() {
		b.serve(name)
		if len(b.awaited) > 0 {
			b.awaited.changed(d, name)
		}
	}
	b.timers.set(d.NextDue(), d.Now)
	if d.Pending() > 0 && b.open.flushAt == 0 {
		b.open.flushAt = d.Now.Add(flushDelay)
		b.flush.set(b.open.flushAt, d.Now)
	}
}

// A need is the room on disk without which a call is refused with ErrDiskFull.
type need struct {
	class   store.Class
	bytes   int
	checked bool
}

var (
	// anyRoom is for calls that read or free space. A full disk does not refuse
	// them, since the log keeps a reserve for their facts.
	anyRoom = need{}
	// someRoom is for calls that write small facts, and that a client could
	// repeat until the reserve was gone.
	someRoom = need{class: store.ForDeliveries, checked: true}
)

func (b *Broker) hasRoom(n need) bool {
	return !n.checked || b.decider.End()+uint64(n.bytes) <= b.log.Room(n.class)
}

// submit runs decide under the lock, and returns the commit that its answer has to wait for.
func (b *Broker) submit(n need, decide func(*queue.Decider) error) (Commit, error) {
	if err := b.enter(); err != nil {
		return Commit{}, err
	}
	defer b.leave()
	if !b.hasRoom(n) {
		return Commit{}, ErrDiskFull
	}
	err := b.advise(decide(b.decider))
	commit := b.newest()
	commit.logged = b.logReports()
	return commit, err
}

// advise names the nodes to upgrade, if err says that the cluster's format is too old.
func (b *Broker) advise(err error) error {
	if !errors.Is(err, queue.ErrOldFormat) {
		return err
	}
	if adviser, ok := b.log.(FormatAdviser); ok {
		return fmt.Errorf("%w; %s", err, adviser.FormatAdvice())
	}
	return err
}

// call decides a call, and waits until all that its answer rests on is committed.
func (b *Broker) call(n need, decide func(*queue.Decider) error) error {
	commit, err := b.submit(n, decide)
	return cmp.Or(commit.Wait(), err)
}

// post decides a call that gets no answer. Its facts are flushed shortly.
func (b *Broker) post(n need, decide func(*queue.Decider) error) error {
	if err := b.enter(); err != nil {
		return err
	}
	defer b.leave()
	if !b.hasRoom(n) {
		return ErrDiskFull
	}
	return b.advise(decide(b.decider))
}
