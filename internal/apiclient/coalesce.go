package apiclient

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/vowq/vowq/internal/wire"
)

const (
	// maxSharedSize ends a shared request. It is within the 1 MiB that proxies
	// often allow, even in base64.
	maxSharedSize = 512 << 10
	// maxSharedEntry is the size above which an entry gets a request of its own:
	// it would gain little, and hold up the others.
	maxSharedEntry = 64 << 10
	// maxQueueing bounds the wait for the request ahead, which may be crossing an
	// ocean, or stuck on a dead connection.
	maxQueueing = 5 * time.Millisecond
	// maxYields bounds the wait for the rest of a burst.
	maxYields = 8
)

// A coalescer lets calls of one kind share requests. A call that finds its lane
// idle makes a request by itself. Those that come meanwhile form the next request.
type coalescer[In, Out any] struct {
	// alone makes a request for one entry, under its caller's context.
	alone func(ctx context.Context, to laneKey, in In) (Out, error)
	// together makes a request for several, and fills in the result of each.
	together func(ctx context.Context, to laneKey, entries []*entry[In, Out])
	// detach, if set, copies what an entry shares with its caller, who may leave first.
	detach func(in *In)
	// inBursts says that calls come many at a time, so that the first should let
	// the goroutines run that are ready to.
	inBursts bool

	mu    sync.Mutex
	lanes map[laneKey]*lane[In, Out] // only those with a request under way
}

// A laneKey is what calls must have in common to share a request.
type laneKey struct {
	collection, name string
	unique           bool          // of sends
	visibility       time.Duration // of extensions
	result           string        // of deletes
}

func (k laneKey) path(verb string) string { return wire.Path(k.collection, k.name, verb) }

type lane[In, Out any] struct {
	key      laneKey
	underWay int
	next     *sharedRequest[In, Out] // or nil
}

type sharedRequest[In, Out any] struct {
	entries []*entry[In, Out]
	size    int
	timer   *time.Timer
	done    chan struct{}
	asleep  sync.WaitGroup // the callers who have neither seen done nor left

	// These are set when it starts.
	waiting int
	cancel  context.CancelCauseFunc
}

// An entry is one call in a shared request.
type entry[In, Out any] struct {
	in  In
	out Out
	err error
	// goAlone, in place of a result, has the caller make a request of its own.
	goAlone bool
}

func (c *coalescer[In, Out]) call(ctx context.Context, key laneKey, in In, size int) (out Out, err error) {
	if size > maxSharedEntry || ctx.Err() != nil {
		return c.alone(ctx, key, in)
	}
	c.mu.Lock()
	l := c.lanes[key]
	if l == nil {
		l = c.openLane(key)
		if c.inBursts {
			c.mu.Unlock()
			runtime.Gosched()
			c.mu.Lock()
		}
		if l.next == nil {
			c.mu.Unlock()
			defer c.passOn(l)
			return c.alone(ctx, key, in)
		}
		go c.keepSending(l)
	}
	e := &entry[In, Out]{in: in}
	if c.detach != nil {
		c.detach(&e.in)
	}
	request := c.join(l, e, size)
	c.mu.Unlock()

	select {
	case <-request.done:
		request.asleep.Done()
	case <-ctx.Done():
		request.asleep.Done()
		c.leave(l, request, e, ctx.Err())
		return out, fmt.Errorf("stopped waiting for the broker: %w", ctx.Err())
	}
	if e.goAlone {
		return c.alone(ctx, key, e.in)
	}
	return e.out, e.err
}

// openLane counts the caller's request as under way. It needs the lock, as do join and take.
func (c *coalescer[In, Out]) openLane(key laneKey) *lane[In, Out] {
	if c.lanes == nil {
		c.lanes = map[laneKey]*lane[In, Out]{}
	}
	c.lanes[key] = &lane[In, Out]{key: key, underWay: 1}
	return c.lanes[key]
}

func (c *coalescer[In, Out]) join(l *lane[In, Out], e *entry[In, Out], size int) *sharedRequest[In, Out] {
	request := l.next
	if request == nil {
		request = &sharedRequest[In, Out]{done: make(chan struct{})}
		request.timer = time.AfterFunc(maxQueueing, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			if l.next == request {
				c.overtake(l)
			}
		})
		l.next = request
	}
	request.asleep.Add(1)
	request.entries, request.size = append(request.entries, e), request.size+size
	if len(request.entries) == wire.MaxBatch || request.size >= maxSharedSize {
		c.overtake(l)
	}
	return request
}

// overtake starts the next request beside those that are under way.
func (c *coalescer[In, Out]) overtake(l *lane[In, Out]) {
	l.underWay++
	send := c.take(l)
	go func() {
		send()
		c.keepSending(l)
	}()
}

// take closes the next request to callers. The result makes it.
func (c *coalescer[In, Out]) take(l *lane[In, Out]) (send func()) {
	request := l.next
	request.timer.Stop()
	ctx, cancel := context.WithCancelCause(context.Background())
	l.next, request.waiting, request.cancel = nil, len(request.entries), cancel
	return func() {
		c.together(ctx, l.key, request.entries)
		cancel(nil)
		close(request.done)
		// Callers in a loop are back a moment after they wake. Without this wait they would
		// split into two halves that take turns, and each call would wait for two requests.
		request.asleep.Wait()
	}
}

// leave takes an entry back if its request has not started, and ends a request
// that nobody waits for.
func (c *coalescer[In, Out]) leave(l *lane[In, Out], request *sharedRequest[In, Out], e *entry[In, Out], why error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if l.next != request {
		if request.waiting--; request.waiting == 0 {
			request.cancel(why)
		}
		return
	}
	request.entries = slices.DeleteFunc(request.entries, func(other *entry[In, Out]) bool { return other == e })
	if len(request.entries) == 0 {
		request.timer.Stop()
		l.next = nil
	}
}

// passOn follows the request of a caller who went alone.
func (c *coalescer[In, Out]) passOn(l *lane[In, Out]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if l.next != nil {
		go c.keepSending(l)
	} else {
		c.finish(l)
	}
}

func (c *coalescer[In, Out]) finish(l *lane[In, Out]) {
	if l.underWay--; l.underWay == 0 {
		delete(c.lanes, l.key)
	}
}

// keepSending follows a request, and makes one after the other until nobody waits.
func (c *coalescer[In, Out]) keepSending(l *lane[In, Out]) {
	for {
		c.mu.Lock()
		if c.gather(l); l.next == nil {
			c.finish(l)
			c.mu.Unlock()
			return
		}
		send := c.take(l)
		c.mu.Unlock()
		send()
	}
}

// gather lets other goroutines run for as long as that brings more callers. It lets
// go of the lock meanwhile.
func (c *coalescer[In, Out]) gather(l *lane[In, Out]) {
	for yields, before := 0, -1; yields < maxYields && l.queued() > before; yields++ {
		before = l.queued()
		c.mu.Unlock()
		runtime.Gosched()
		c.mu.Lock()
	}
}

func (l *lane[In, Out]) queued() int {
	if l.next == nil {
		return 0
	}
	return len(l.next.entries)
}
