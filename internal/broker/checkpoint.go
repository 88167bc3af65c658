package broker

import (
	"context"
	"runtime"
	"time"

	"github.com/vowq/vowq/internal/history"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store"
)

// maintenanceInterval is how often the broker looks whether a checkpoint is due.
const maintenanceInterval = 250 * time.Millisecond

// checkpointer lets one checkpoint run at a time, and remembers the last.
type checkpointer struct {
	running  chan struct{} // holds a token meanwhile
	last     time.Time     // when one was last tried
	released int64         // the state's count as of the last that succeeded
}

func (b *Broker) maintain(ctx context.Context) {
	ticker := time.NewTicker(maintenanceInterval)
	defer ticker.Stop()
	for named := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		b.recordWallStep()
		named = named || b.nameGroups(ctx)
		if !b.log.CheckpointDue(b.activity()) {
			continue
		}
		if err := b.checkpoint(ctx); err != nil && ctx.Err() == nil {
			b.options.Logger.Warn("a checkpoint failed and will be tried again", "error", err)
		}
	}
}

func (b *Broker) activity() store.Activity {
	b.mu.Lock()
	defer b.mu.Unlock()
	soon, now := wantsCheckpoint(b.state, b.history)
	return store.Activity{
		WantedSoon: soon, WantedNow: now,
		Released:  b.state.Released() - b.checkpoints.released,
		StateSize: b.state.Size(),
		Age:       time.Since(b.checkpoints.last),
	}
}

// A checkpoint is due once a restart would spend longer on the log than these
// allow: a fixed time, or as long as loading so many bytes of state takes.
var maxReplay = 400 * time.Millisecond // a test lowers it

const replayForAByte = 3 * time.Nanosecond

// wantsCheckpoint reports whether one is wanted soon, or at once, for another reason than space.
func wantsCheckpoint(state *queue.State, keeper *history.Keeper) (soon, now bool) {
	size := state.Size()
	soon, now = keeper.Wants(size)
	return soon, now || state.Effort() > max(maxReplay, time.Duration(size)*replayForAByte)
}

// Checkpoint takes one now, and reclaims what it can. The broker does so by
// itself when one is due.
func (b *Broker) Checkpoint(ctx context.Context) error {
	if err := b.enter(); err != nil {
		return err
	}
	b.background.Add(1) // under the lock, so before Close waits
	b.mu.Unlock()
	defer b.background.Done()
	return b.checkpoint(ctx)
}

// prepareSnapshot does most of the work of the state's next Snapshot, in steps.
func (b *Broker) prepareSnapshot() {
	var rest rester
	for next, more := 0, true; more; more = next != 0 {
		rest.step(func() {
			b.mu.Lock()
			defer b.mu.Unlock()
			next = b.state.PrepareSnapshot(next)
		})
		runtime.Gosched()
	}
}

// snapshot returns the state as it is, which may be ahead of the disk.
func (b *Broker) snapshot() *queue.Snapshot {
	b.prepareSnapshot()
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.state.Snapshot()
}

// checkpoint snapshots the state as a batch is sealed, and writes that down
// once the very same batch is committed.
func (b *Broker) checkpoint(ctx context.Context) error {
	b.checkpoints.running <- struct{}{}
	defer func() { <-b.checkpoints.running }()

	b.prepareSnapshot()
	b.mu.Lock()
	b.open.wantsSnapshot = true
	commit := b.claim(b.open)
	b.mu.Unlock()
	if err := commit.Wait(); err != nil {
		return err
	}
	t := commit.batch
	snapshot := t.snapshot
	t.snapshot = nil      // other callers may hold on to the batch
	if ctx.Err() == nil { // otherwise the broker is closing, and has no calls to make way for
		snapshot.State, snapshot.Live = encodeWithRests(snapshot.State), walkWithRests(snapshot.Live)
	}
	err := b.log.Checkpoint(ctx, *snapshot)

	b.mu.Lock()
	defer b.mu.Unlock()
	if b.checkpoints.last = time.Now(); err == nil {
		b.checkpoints.released = t.released
	}
	return err
}
