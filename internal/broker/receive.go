package broker

import (
	"container/list"
	"context"
	"math"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

// Forever is a receive's wait that ends only with its context.
const Forever = time.Duration(math.MaxInt64)

// roomRetry is how often waiting receivers look whether a full disk has room again.
const roomRetry = 250 * time.Millisecond

// One turn at the lock serves waiting receivers until it has made maxServed
// deliveries. Each receiver counts as a few more.
const maxServed, servedPerWaiter = 8192, 8

// A waitList is the receivers that wait on one queue, first come, first served.
type waitList struct {
	waiters  list.List // of *waiter
	retry    alarm     // for what no fact announces, such as the rate's next slot
	yielding bool      // nobody is served until retry rings, so that other calls get the lock
	atSeal   bool      // see serveAtSeal
}

// A waiter is one try at a receive. Whoever serves it fills in the result.
type waiter struct {
	hungUp <-chan struct{}
	want   queue.Want
	place  *list.Element // in its wait list, until it is served
	served chan struct{}

	got    queue.Received
	commit Commit
	err    error
}

// Receive holds and returns as many ready messages as it may. If there are
// none it waits up to wait for the first. When ctx ends it returns nothing, and
// no error.
func (b *Broker) Receive(ctx context.Context, name string, want queue.Want, wait time.Duration) ([]queue.Delivery, error) {
	return b.ReceiveInto(ctx, name, want, wait, new(Inbox))
}

// ReceiveInto is Receive with memory that the caller reuses. The result is
// good until the inbox's next use.
func (b *Broker) ReceiveInto(ctx context.Context, name string, want queue.Want, wait time.Duration, inbox *Inbox) ([]queue.Delivery, error) {
	for began := time.Now(); ctx.Err() == nil; {
		w := &inbox.waiter
		*w = waiter{hungUp: ctx.Done(), want: want, served: w.served}
		w.got.Deliveries = inbox.deliveries[:0]
		left := wait - time.Since(began)
		queued, again := b.tryOrEnlist(name, w, left > 0)
		if queued {
			b.await(name, w, left)
		}
		if err := w.commit.Wait(); err != nil {
			return nil, err
		}
		if again {
			continue
		}
		if inbox.deliveries = w.got.Deliveries; w.err != nil || len(inbox.deliveries) == 0 {
			return nil, w.err
		}
		if sound, err := b.read(queue.Queue, name, inbox); len(sound) > 0 || err != nil {
			return sound, err
		}
	}
	return nil, nil
}

// tryOrEnlist serves w now if it can, or else adds it to the wait list if it may
// wait. again asks for another try at once, after letting go of the lock.
func (b *Broker) tryOrEnlist(name string, w *waiter, mayWait bool) (queued, again bool) {
	if w.err = b.enter(); w.err != nil {
		return false, false
	}
	defer b.leave()
	now := b.decider.Now
	l := b.waitLists[name]
	switch {
	case mayWait && l != nil && l.atSeal: // others are ahead, and about to be served
		w.got.RetryAt = queue.Never
	case b.try(name, w):
		return false, false
	case w.got.RetryAt <= now:
		return false, true
	case !mayWait:
		if !b.hasRoom(someRoom) {
			w.err = ErrDiskFull
		}
		return false, false
	}
	if l == nil {
		l = new(waitList)
		l.retry.ring = func() { b.retry(name, l) }
		b.waitLists[name] = l
	}
	if w.served == nil {
		w.served = make(chan struct{}, 1)
	}
	w.place = l.waiters.PushBack(w)
	l.retry.set(w.got.RetryAt, now)
	return true, false
}

// try reports whether w now has its answer.
func (b *Broker) try(name string, w *waiter) bool {
	if b.hasRoom(someRoom) {
		w.got, w.err = b.decider.Receive(name, w.want, w.got.Deliveries)
	} else {
		_, w.err = b.decider.Settings(queue.Queue, name) // nobody waits for room in a queue that is gone
		w.got.RetryAt = b.decider.Now.Add(roomRetry)
	}
	switch {
	case w.err != nil:
		w.commit = b.newest()
	case len(w.got.Deliveries) > 0:
		w.commit = b.forDeliveries(&w.got)
	default:
		return false
	}
	return true
}

// await returns when w is served, or has left its wait list.
func (b *Broker) await(name string, w *waiter, wait time.Duration) {
	var timeout <-chan time.Time
	if wait < Forever/2 {
		timer := time.NewTimer(wait)
		defer timer.Stop()
		timeout = timer.C
	}
	select {
	case <-w.served:
		return
	case <-w.hungUp:
	case <-timeout:
	}
	b.mu.Lock()
	if w.place != nil {
		b.answer(name, w)
	}
	b.mu.Unlock()
	<-w.served
}

// answer takes w out of its wait list and wakes it, or has its batch do so.
func (b *Broker) answer(name string, w *waiter) {
	l := b.waitLists[name]
	l.waiters.Remove(w.place)
	if w.place = nil; l.waiters.Len() == 0 {
		l.retry.stop()
		delete(b.waitLists, name)
	}
	if t := w.commit.batch; t != nil && b.hasWriter { // it would only wake to wait again
		t.receivers = append(t.receivers, w)
	} else {
		w.served <- struct{}{}
	}
}

func (b *Broker) firstWaiter(name string) *waiter {
	l := b.waitLists[name]
	if l == nil {
		return nil
	}
	w, _ := l.waiters.Front().Value.(*waiter)
	return w
}

// serve gives a queue's messages to those who wait for them.
func (b *Broker) serve(name string) {
	l := b.waitLists[name]
	if l == nil || l.yielding || l.atSeal {
		return
	}
	for w := b.firstWaiter(name); w != nil; w = b.firstWaiter(name) {
		select {
		case <-w.hungUp:
		default:
			if l.yielding = b.served >= maxServed; l.yielding {
				l.retry.set(b.decider.Now, b.decider.Now)
				return
			}
			if before := b.decider.End(); !b.try(name, w) {
				// A try that ran timers has changed the queue, so another may succeed.
				if l.yielding = b.decider.End() != before; l.yielding {
					w.got.RetryAt = b.decider.Now
				}
				l.retry.set(w.got.RetryAt, b.decider.Now)
				return
			}
			b.served += servedPerWaiter + len(w.got.Deliveries)
		}
		b.answer(name, w)
	}
}

// serveAtSeal follows a send. Its messages cannot be delivered before their
// commit anyway, so waiting receivers lose no time by getting the whole batch's
// in one answer.
func (b *Broker) serveAtSeal() {
	for name, found := b.decider.NextChanged(); found; name, found = b.decider.NextChanged() {
		if l := b.waitLists[name]; l != nil && !l.atSeal {
			l.atSeal, b.atSeal = true, append(b.atSeal, name)
		}
	}
}

func (b *Broker) serveBeforeSeal() {
	for _, name := range b.atSeal {
		if l := b.waitLists[name]; l != nil {
			l.atSeal = false
			b.serve(name)
		}
	}
	if len(b.atSeal) > 0 {
		b.atSeal = b.atSeal[:0]
		b.catchUp()
	}
}

func (b *Broker) retry(name string, l *waitList) {
	_ = b.post(anyRoom, func(*queue.Decider) error { // fails only when the broker has ended
		l.retry.rang()
		l.yielding, l.atSeal = false, false
		b.serve(name)
		return nil
	})
}

func (b *Broker) failWaiters(name string, why error) {
	for w := b.firstWaiter(name); w != nil; w = b.firstWaiter(name) {
		w.err = why
		b.answer(name, w)
	}
}
