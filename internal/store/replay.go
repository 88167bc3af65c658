package store

import (
	"bufio"
	"errors"
	"fmt"
	"io"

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
	m, err := readCheckpoint(s.dir, load)
	if err != nil {
		return err
	}
	r := s.newFrameReader(m.at)
	for _, g := range s.segments.all() {
		if g.end.Load() <= r.last.End {
			continue
		}
		err := s.dir.read(g.name, func(f vfs.File) error {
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
		if r.header.kind != kindFacts {
			continue
		}
		if err := apply(r.payload, start+FrameHeaderSize); err != nil {
			return fmt.Errorf("frame %d, in %s at offset %d: %w", r.last.Index, s.dir.path(g.name), start-g.start, err)
		}
	}
	return nil
}

func (s *Store) newFrameReader(after Mark) *frameReader {
	return &frameReader{salt: s.salt, last: after, source: bufio.NewReaderSize(nil, s.limits.buffer())}
}

// badFrame is the damage of the frame that follows last.
func (s *Store) badFrame(g *segment, last Mark) error {
	reason := fmt.Sprintf("frame %d had been synced, but is cut short or fails its checksum", last.Index+1)
	return s.dir.damage(g.name, int64(last.End-g.start), reason)
}
