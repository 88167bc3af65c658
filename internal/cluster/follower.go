package cluster

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/vowq/vowq/internal/cluster/transport"

	"github.com/vowq/vowq/internal/store"
)

// checkpointPollInterval is how often a follower looks whether a checkpoint is due.
const checkpointPollInterval = 250 * time.Millisecond

// applyLoop is the only user of the machine. It follows, and leads when elected. A leader's state
// includes batches that may never be committed, so after each term of leadership the machine is loaded
// again from the disk.
func (m *member) applyLoop() error {
	for first := true; m.ctx.Err() == nil; first = false {
		m.applied.Store(0)
		machine := m.node.config.NewMachine(m.store)
		at, err := m.history.Load(func(state io.Reader) error { return machine.Load(untilDone{state, m.ctx}) })
		if err != nil {
			return err
		}
		m.format.Store(int64(machine.Format()))
		m.applied.Store(at.Index)
		if first {
			live := machine.Capture(at).Live
			m.tasks.Go(func() { m.scrub(live, machine.Sound) })
		}
		f := follower{member: m, machine: machine, applied: at, lastCheckpoint: time.Now()}
		log, err := f.follow()
		if log != nil {
			err = m.lead(f.machine, log)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// untilDone fails once ctx has ended, so that a node that stops does not first load a large state.
type untilDone struct {
	io.Reader
	ctx context.Context
}

func (r untilDone) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

// A follower applies what is committed.
type follower struct {
	*member
	machine Machine
	applied store.Mark

	checkpointing  chan error // nil unless one runs
	lastCheckpoint time.Time
	released       int64 // the machine's count as of the last checkpoint
}

// follow returns the log to lead with, once this node is elected and the
// machine has applied all of it. It returns neither if the member ends.
func (f *follower) follow() (*Log, error) {
	ticker := time.NewTicker(checkpointPollInterval)
	defer ticker.Stop()
	for {
		var committed store.Mark
		var known store.Committed
		var log *Log
		if !f.locked(func() { committed, known, log = f.committed, f.knownCommit, f.log }) {
			return nil, nil
		}
		f.recordCommit(known)
		if f.applied != committed {
			if err := f.apply(committed.Index); err != nil {
				return nil, err
			}
		}
		if log != nil && f.applied == log.tail {
			return log, nil
		}
		if f.applied != committed {
			f.applyWaiting.notify()
		}
		select {
		case <-f.applyWaiting:
		case <-ticker.C:
			f.checkpointIfDue()
		case err := <-f.checkpointing:
			if f.checkpointing, f.lastCheckpoint = nil, time.Now(); err != nil {
				f.logger.Warn("a checkpoint failed and will be tried again", "error", err)
			}
		case <-f.ctx.Done():
		}
	}
}

// apply applies the next frames, up to last or about a megabyte.
func (f *follower) apply(last uint64) error {
	frames, err := f.frames(f.applied.Index+1, last, transport.MaxMessageBytes)
	for _, frame := range frames {
		if !frame.Membership {
			if err := f.machine.Apply(frame.Payload, frame.Position()); err != nil {
				return fmt.Errorf("frame %d: %w", frame.Index, err)
			}
		}
		f.applied = frame.Mark
		f.member.applied.Store(frame.Index)
	}
	f.format.Store(int64(f.machine.Format()))
	return err
}

func (f *follower) checkpointIfDue() {
	released := f.machine.Released()
	activity := store.Activity{Released: released - f.released, StateSize: f.machine.Size(), Age: time.Since(f.lastCheckpoint)}
	activity.WantedSoon, activity.WantedNow = f.machine.WantsCheckpoint()
	if !f.checkpointDue(activity, f.applied.Index) || f.checkpointing != nil {
		return
	}
	checkpoint, done := f.machine.Capture(f.applied), make(chan error, 1)
	f.checkpointing, f.released = done, released
	f.tasks.Go(func() { done <- f.history.Checkpoint(f.ctx, checkpoint) })
}
