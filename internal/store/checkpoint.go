package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/vowq/vowq/internal/store/layout"
)

// Checkpoint is the broker's state as of one frame.
type Checkpoint struct {
	// At is the last frame that the state includes. It is already committed.
	At Mark
	// State writes the state. Replay hands the same bytes back.
	State func(io.Writer) error
	// Live yields the position and size of every body that the state needs, in any
	// order and with repeats. It may be walked more than once.
	Live iter.Seq2[uint64, uint32]
	// Before, if set, runs first, while the log still has all that the last checkpoint
	// needed. It may change the [Expendable] files. An error abandons the checkpoint.
	// While pinned is true, a file that is removed is missing from a snapshot or a backup.
	Before func(pinned bool) error
	// Wipe has every byte that is dead at At taken off the disk, by this checkpoint and the next few.
	Wipe bool
}

// Activity is what the broker knows about whether a checkpoint would pay.
type Activity struct {
	// Released is the bytes of messages that left queues since the last checkpoint.
	// It may count a shared body several times.
	Released int64
	// StateSize estimates the size of a checkpoint taken now.
	StateSize int64
	// Age is the time since the last checkpoint or attempt.
	Age time.Duration
	// WantedSoon and WantedNow ask for a checkpoint for another reason than space.
	WantedSoon, WantedNow bool
}

const (
	// checkpointShare is how many times its own size a checkpoint waits for, in log
	// that is written or freed. It bounds what an idle state adds to each byte sent.
	checkpointShare = 3
	// reclaimDelay gathers releases, so that one checkpoint frees many segments.
	reclaimDelay = 3 * time.Second
	// retryDelay spaces the attempts after a failure, and on a full disk.
	retryDelay = time.Second
)

// progress is what the store remembers of its checkpoints.
type progress struct {
	at              Mark
	size            int64
	unfinished      bool // the last one left something to reclaim
	failed          bool // the last attempt was abandoned
	taken, failures uint64
}

// CheckpointDue reports whether a checkpoint should start now. It also looks at the
// disk, fits the reserve to the state and refreshes Room, so call it a few times a
// second, and under no lock.
func (s *Store) CheckpointDue(a Activity) bool {
	s.mu.Lock()
	p, tail := s.progress, s.tail
	s.mu.Unlock()
	s.space.resize(max(a.StateSize, p.size))

	grown := int64(tail.End - p.at.End)
	switch {
	case p.failed:
		return a.Age >= retryDelay
	case grown > max(s.limits.checkpointGap(a.Released), checkpointShare*p.size), a.WantedNow, a.WantedSoon && a.Age >= reclaimDelay:
		return true
	case s.pins.Load() > 0:
		return false
	case s.spaceIsShort():
		mayFree := a.Released > 0 || p.unfinished || s.sealedSince(p.at)
		return grown >= s.limits.segment || mayFree && a.Age >= retryDelay
	}
	worthIt := max(s.limits.segment, checkpointShare*min(p.size, a.StateSize))
	return (a.Released >= worthIt || p.unfinished) && a.Age >= reclaimDelay
}

func (s *Store) spaceIsShort() bool {
	return s.Room(ForSends) < s.Tail().End+uint64(s.limits.segment)
}

// sealedSince reports whether a segment that a checkpoint at m had to keep has been completed.
func (s *Store) sealedSince(m Mark) bool {
	all := s.segments.all()
	return len(all) > 1 && all[len(all)-1].start > m.End
}

// Checkpoint makes c durable, and then reclaims what it does not need. It runs beside
// Commit. A cancelled ctx skips only the reclaiming.
//
// An error means that c was abandoned, which does no harm. A failure to reclaim is
// logged and counted, and makes another checkpoint due.
func (s *Store) Checkpoint(ctx context.Context, c Checkpoint) error {
	s.checkpointing.Lock()
	defer s.checkpointing.Unlock()
	if s.closed {
		return errClosed
	}
	s.mu.Lock()
	p, tail := s.progress, s.tail
	s.mu.Unlock()
	if c.At.End < p.at.End || c.At.End > tail.End || c.At.Index < p.at.Index || c.At.Index > tail.Index {
		return fmt.Errorf("a checkpoint at %+v is not between the last one, %+v, and the tail, %+v", c.At, p.at, tail)
	}

	err := s.prepare(c)
	behind, m := s.measureSegments(c)
	var size int64
	if err == nil {
		size, err = s.writeCheckpoint(m, c.State)
	}
	if p.failed = err != nil; p.failed {
		p.failures++
		s.setProgress(p)
		return fmt.Errorf("checkpoint abandoned: %w", err)
	}
	p.at, p.size, p.taken = c.At, size, p.taken+1
	p.unfinished = true
	s.setProgress(p)
	if s.pins.Load() > 0 {
		return nil
	}

	if s.reclaimFilter != nil {
		behind = s.wipe.withOverdue(behind, s.reclaimFilter(behind))
	}
	err = s.reclaim(ctx, behind, c.Live)
	// Damage does not heal, so it is no reason to come back soon.
	p.unfinished = err != nil && !layout.IsDamage(err)
	if s.wipe.running && !p.unfinished && ctx.Err() == nil {
		err = errors.Join(err, s.endWipe(behind))
	}
	p.unfinished = p.unfinished || s.wipe.pending()
	if err != nil && ctx.Err() == nil {
		p.failures++
		s.log.Warn("could not reclaim all disk space", "error", err)
	}
	s.setProgress(p)
	return nil
}

// prepare does what has to be durable before the checkpoint is.
func (s *Store) prepare(c Checkpoint) error {
	err := s.collectGarbage()
	if err == nil && c.Wipe {
		err = s.wantWipe()
	}
	if err == nil && c.Before != nil {
		err = c.Before(s.pins.Load() > 0)
	}
	if err == nil && c.Wipe { // a removed file must not come back once the erasure has left the log
		err = s.dir.Sync()
	}
	if err != nil {
		return err
	}
	return s.prepareWipe()
}

func (s *Store) setProgress(p progress) {
	s.mu.Lock()
	s.progress = p
	s.mu.Unlock()
	s.space.refresh()
}

// writeCheckpoint durably replaces the checkpoint, and returns its size.
func (s *Store) writeCheckpoint(m layout.Manifest, state func(io.Writer) error) (size int64, err error) {
	m.ID, m.Salt, m.Membership, m.HasState = s.id, s.salt, s.Membership(m.At.Index).Payload, state != nil
	err = s.replace(layout.CheckpointName, func(file io.Writer) error {
		w := layout.NewBlockWriter(file, s.limits.buffer())
		_, err := w.Write(m.Encode())
		if err == nil && m.HasState {
			err = state(w)
		}
		if err == nil {
			err = w.Finish()
		}
		size = w.Offset
		return err
	})
	return size, err
}
