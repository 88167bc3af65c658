package store

import (
	"errors"
	"fmt"
	"io"

	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

// Replay rebuilds the state from disk. It hands the checkpoint's state to load, unless
// no checkpoint was ever taken, and then each later batch of facts to apply. at is the
// position of batch[0], and batch is valid only during the call.
func (s *Store) Replay(load func(state io.Reader) error, apply func(batch []byte, at uint64) error) error {
	s.checkpointing.Lock()
	defer s.checkpointing.Unlock()
	if s.closed {
		return errClosed
	}
	m, err := layout.ReadCheckpoint(s.dir, load)
	if err != nil {
		return err
	}
	r := s.newFrameReader(m.At)
	for _, g := range s.segments.all() {
		if g.end.Load() <= r.last.End {
			continue
		}
		err := s.dir.WithFile(g.name, func(f vfs.File) error {
			r.enter(f, g.start, g.end.Load())
			return s.replaySegment(g, r, apply)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) replaySegment(g *segment, r *frameReader, apply func(batch []byte, at uint64) error) error {
	for r.last.End < r.end {
		start := r.last.End
		if err := r.next(); errors.Is(err, errBadFrame) {
			return s.badFrame(g, r.last)
		} else if err != nil {
			return err
		}
		if r.header.Kind != layout.KindFacts {
			continue
		}
		if err := apply(r.payload, start+FrameHeaderSize); err != nil {
			return fmt.Errorf("frame %d, in %s at offset %d: %w", r.last.Index, s.dir.Path(g.name), start-g.start, err)
		}
	}
	return nil
}
