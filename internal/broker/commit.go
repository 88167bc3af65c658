package broker

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store"
)

const (
	// maxOpenBatch is the size past which callers wait for the next batch.
	maxOpenBatch = 8 << 20
	// flushDelay is how long facts that nobody waits for may stay unwritten, in
	// case a caller comes whose batch takes them along.
	flushDelay = 10 * time.Millisecond
	// maxUncommittedDelivery is how long a delivery may stay uncommitted before later
	// ones wait for their commit.
	maxUncommittedDelivery = 100 * time.Millisecond
	// maxGathering bounds the wait for callers when a sync was very slow.
	maxGathering = time.Millisecond
)

// committer is the state of group commit: one batch is written at a time, and
// the calls that arrive meanwhile form the next.
type committer struct {
	term      uint64
	open      *batch
	writing   *batch     // or nil
	hasWriter bool       // someone is writing, or about to
	sealed    store.Mark // of the newest sealed batch
	committed uint64     // position up to which the log is
	spare     []byte
	flush     alarm

	// The callers that the last batch answered are likely to call again at once,
	// so the writer waits for this many, until this time at most. See gather.
	expected    int32
	gatherUntil time.Time
}

// A batch is the facts that one write commits. It is open while calls add to it,
// and sealed once the writer has taken it.
type batch struct {
	callers atomic.Int32
	done    chan struct{}
	err     error

	needsFrame    bool       // false while only reads wait for it
	mark          store.Mark // once sealed
	firstDelivery queue.Time // or zero
	flushAt       queue.Time // zero while it has no facts

	extraFrame *extraFrame // or nil
	receivers  ServedReceivers

	wantsSnapshot bool
	snapshot      *store.Checkpoint
	released      int64
}

func newBatch() *batch { return &batch{done: make(chan struct{})} }

func (t *batch) finish(err error) ServedReceivers {
	t.err = err
	close(t.done)
	return t.receivers
}

// ServedReceivers are waiting receivers whose deliveries a batch holds. They
// sleep until whoever wrote the batch wakes them.
type ServedReceivers []*waiter

// Wake has to be called once.
func (s ServedReceivers) Wake() {
	for _, w := range s {
		w.served <- struct{}{}
	}
}

// A Commit stands for the batch that has to be on disk before a call may be
// answered. Commits finish in the order in which they were handed out. The zero
// Commit is done.
type Commit struct {
	broker *Broker
	batch  *batch
	logged <-chan struct{} // set for an administrative change, which is logged before it is answered
}

// Done reports whether Wait would return at once.
func (c Commit) Done() bool {
	if c.batch == nil {
		return true
	}
	select {
	case <-c.batch.done:
		return true
	default:
		return false
	}
}

// Wait returns when the batch is committed. If no write is in progress, the
// caller writes the batch itself, which spares a lone caller two wake-ups.
func (c Commit) Wait() error {
	if c.batch == nil {
		return nil
	}
	if c.becomeWriter() {
		c.broker.gather()
		c.broker.writeOne().Wake()
	}
	if <-c.batch.done; c.logged != nil {
		<-c.logged
	}
	return c.batch.err
}

// WriteNow is Wait for a caller that has submitted many clients' calls itself,
// so that it is no use for the writer to wait for more. Afterwards Wait returns
// at once. The caller has to wake the result, and should answer its own clients
// first, since the receivers compete with it for the processor.
func (c Commit) WriteNow() ServedReceivers {
	if c.becomeWriter() {
		return c.broker.writeOne()
	}
	if c.batch != nil {
		<-c.batch.done
	}
	return nil
}

func (b *Broker) claim(t *batch) Commit {
	t.callers.Add(1)
	t.needsFrame = true
	return Commit{broker: b, batch: t}
}

// newest claims the batch after which everything decided so far is committed.
func (b *Broker) newest() Commit {
	switch {
	case b.decider.Pending() > 0:
		return b.claim(b.open)
	case b.options.Confirm != nil:
		b.open.callers.Add(1)
		return Commit{broker: b, batch: b.open}
	case b.writing != nil:
		return Commit{broker: b, batch: b.writing}
	}
	return Commit{}
}

// covering claims the batch that holds position, unless that is committed.
func (b *Broker) covering(position uint64) Commit {
	switch {
	case position < b.committed:
		return Commit{}
	case position < b.sealed.End:
		return Commit{broker: b, batch: b.writing}
	}
	return b.claim(b.open)
}

// forDeliveries returns what a receive that has just delivered must wait for.
// Usually that is only the commit of the messages themselves: a crash that
// forgets a delivery merely repeats it. If the disk falls behind, the receive
// waits for its own facts too, which bounds how much a crash can repeat.
func (b *Broker) forDeliveries(got *queue.Received) Commit {
	now := b.decider.Now
	if b.open.firstDelivery == 0 {
		b.open.firstDelivery = now
	}
	oldest := b.open.firstDelivery
	if b.writing != nil && b.writing.firstDelivery != 0 {
		oldest = b.writing.firstDelivery
	}
	if now.Sub(oldest) >= maxUncommittedDelivery {
		return b.claim(b.open)
	}
	return b.covering(got.Needs)
}

func (c Commit) becomeWriter() bool {
	if c.Done() {
		return false
	}
	b := c.broker
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.hasWriter || c.batch != b.open {
		return false
	}
	b.hasWriter = true
	return true
}

// writeOne writes the open batch, and leaves further batches to another goroutine.
func (b *Broker) writeOne() ServedReceivers {
	served, more := b.write()
	if more {
		go b.keepWriting()
	}
	return served
}

func (b *Broker) keepWriting() {
	for more := true; more; {
		b.gather()
		var served ServedReceivers
		served, more = b.write()
		served.Wake()
	}
}

// write commits the open batch. Only the writer calls it, and stays the
// writer if it returns true: then somebody already waits for the next batch.
func (b *Broker) write() (served ServedReceivers, more bool) {
	t, facts := b.seal()
	if t == nil {
		return nil, false
	}
	began := time.Now()
	err := b.commitSealed(t, facts)
	ended := time.Now()
	if err != nil {
		err = fmt.Errorf("%w: %w", ErrStopped, err)
	} else if b.options.OnCommit != nil && t.needsFrame {
		b.options.OnCommit(len(facts), int(t.callers.Load()), ended.Sub(began))
	}

	b.mu.Lock()
	if err != nil {
		b.fail(err)
	} else {
		b.committed = b.sealed.End
	}
	if b.writing, b.spare = nil, facts; cap(facts) > 2*maxOpenBatch {
		b.spare = nil
	}
	waiting := b.open.callers.Load()
	b.expected, b.gatherUntil = 0, ended.Add(min(ended.Sub(began)/2, maxGathering))
	if answered := t.callers.Load(); answered > 1 {
		b.expected = answered + waiting
	}
	more = waiting > 0 && err == nil
	b.hasWriter = more
	b.mu.Unlock()
	return t.finish(err), more
}

func (b *Broker) commitSealed(t *batch, facts []byte) error {
	if !t.needsFrame {
		return b.options.Confirm()
	}
	err := b.log.Commit(t.mark, facts)
	if err == nil && t.extraFrame != nil {
		err = t.extraFrame.write(t.extraFrame.after(t.mark))
	}
	return err
}

// gather gives the callers of the last batch a moment to join the next. Without
// it they split into two halves that alternate, and each call waits for two syncs.
// It yields instead of sleeping, since no timer is that fine. Callers across a
// network take too long and need the processor, so once a yield brings nobody it
// gives up, unless three quarters of them are back already.
func (b *Broker) gather() {
	const maxYields = 4096 // a fake clock stands still meanwhile
	// Only the writer changes these fields, so it reads them without the lock.
	for yields, before := 0, int32(-1); yields < maxYields; yields++ {
		callers := b.open.callers.Load()
		if callers >= b.expected || callers == before && callers < b.expected*3/4 || !time.Now().Before(b.gatherUntil) {
			return
		}
		before = callers
		runtime.Gosched()
	}
}

// seal returns nil if the broker has ended.
func (b *Broker) seal() (*batch, []byte) {
	b.mu.Lock()
	defer b.unlockAndNotify() // serving may give push work, as by a dead letter
	if b.done.Err() != nil {
		return nil, nil
	}
	defer b.failAtPanic()
	t := b.open
	b.decider.Moment, b.served = b.now(), 0
	b.serveBeforeSeal()
	if t.needsFrame = t.needsFrame || b.decider.Pending() > 0 || b.options.Confirm == nil; !t.needsFrame {
		b.writing, b.open = t, newBatch()
		return t, b.spare[:0]
	}
	facts := b.decider.Seal(b.spare, t.extraFrame.gap())
	t.mark = b.sealed.Next(b.term, len(facts))
	if t.wantsSnapshot {
		t.snapshot, t.released = new(capture(b.state, b.history, t.mark)), b.state.Released()
	}
	b.sealed, b.writing, b.open, b.spare = t.extraFrame.after(t.mark), t, newBatch(), nil
	return t, facts
}

// flushLate commits facts that no caller is waiting for.
func (b *Broker) flushLate() {
	b.mu.Lock()
	b.flush.rang()
	var commit Commit
	switch now := b.now().Now; {
	case b.open.flushAt == 0:
	case now < b.open.flushAt: // the alarm was for an earlier batch
		b.flush.set(b.open.flushAt, now)
	default:
		b.open.callers.CompareAndSwap(0, 1) // not one more: nobody should gather for it
		commit = Commit{broker: b, batch: b.open}
	}
	b.mu.Unlock()
	_ = commit.Wait() // a failure ends the broker
}
