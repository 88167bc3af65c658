package broker

import (
	"cmp"
	"errors"

	"github.com/vowq/vowq/internal/history"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store"
)

// A Replica is the state of a node that follows. It takes no decisions.
type Replica struct {
	*queue.State
	history *history.Keeper
}

// NewReplica returns an empty state, into which the store's checkpoint can be loaded.
func NewReplica(s *store.Store) Replica {
	state := queue.NewState(s.ID())
	return Replica{state, keepHistory(state, s)}
}

// WantsCheckpoint reports whether one is wanted soon or at once, for another reason than space.
func (r Replica) WantsCheckpoint() (soon, now bool) { return wantsCheckpoint(r.State, r.history) }

// Capture returns the state as a checkpoint at the last frame that it has applied.
func (r Replica) Capture(at store.Mark) store.Checkpoint {
	return capture(r.State, r.history, at)
}

// Sound reports whether a message's record is undamaged. A record that only a
// newer release can decode counts as undamaged.
func (Replica) Sound(record []byte, position uint64) bool {
	_, err := queue.DecodeRecord(record, position)
	return !errors.Is(err, queue.ErrCorrupt)
}

// Lead hands the state to a broker for one term. clock goes on from the last
// leader's [Broker.Clock], or is zero if that is unknown.
func (r Replica) Lead(log LeaderLog, clock int64, options Options) *Broker {
	options.Confirm, options.Now = log.ConfirmLeadership, queue.Time(clock)
	return New(r.State, log, options)
}

// Clock reads the broker's clock. It takes no lock.
func (b *Broker) Clock() int64 { return int64(b.now().Now) }

// Confirm commits a batch, empty if need be.
func (b *Broker) Confirm() error {
	return b.call(anyRoom, func(*queue.Decider) error { b.open.needsFrame = true; return nil })
}

// RaiseFormat commits that later batches may use the format. The log's owner
// has already shut out every release that does not know it.
func (b *Broker) RaiseFormat(format int) error {
	return b.call(anyRoom, func(d *queue.Decider) error { d.RaiseFormat(format); return nil })
}

// Retire refuses new calls and commits what is open, so that the next
// leader forgets nothing. Abandon still has to follow.
func (b *Broker) Retire() error {
	b.mu.Lock()
	b.refuse(ErrStopped)
	commit := b.claim(b.open)
	b.mu.Unlock()
	b.stopMaintenance()
	return commit.Wait()
}

// An extraFrame is a frame that the log writes for itself between two batches,
// such as a change of a cluster's members.
type extraFrame struct {
	size  int
	write func(store.Mark) error
}

// Interpose leaves room after the open batch for a frame with size bytes of
// payload, has write commit it there, and returns when that is done. It has one
// caller at a time. An error from write ends the broker.
func (b *Broker) Interpose(size int, write func(to store.Mark) error) error {
	commit, err := b.submit(anyRoom, func(*queue.Decider) error {
		b.open.extraFrame, b.open.needsFrame = &extraFrame{size, write}, true
		return nil
	})
	return cmp.Or(err, commit.Wait())
}

// gap returns the bytes from the end of a batch to the facts of the next.
func (i *extraFrame) gap() int {
	if i == nil {
		return store.FrameHeaderSize
	}
	return 2*store.FrameHeaderSize + i.size
}

// after returns the last frame before the next batch.
func (i *extraFrame) after(batch store.Mark) store.Mark {
	if i == nil {
		return batch
	}
	return batch.Next(batch.Term, i.size)
}
