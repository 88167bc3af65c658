package store

import (
	"errors"
	"fmt"

	"github.com/vowq/vowq/internal/store/layout"
)

// ReadAt fills p from position, within one committed payload. It verifies no checksum:
// each message carries its own.
//
// It returns ErrReclaimed if the bytes are no longer kept, and a *DamageError if their
// file is short or missing. It never returns other bytes because reclaiming raced it.
func (s *Store) ReadAt(p []byte, position uint64) error {
	if len(p) == 0 {
		return nil
	}
	end := position + uint64(len(p))
	if end > position && s.fresh.read(p, position) {
		return nil
	}
	if end < position || end > s.Tail().End {
		return fmt.Errorf("%d bytes at position %d reach past the end of the log", len(p), position)
	}
	for {
		g := s.segments.find(position)
		if g == nil {
			return ErrReclaimed
		}
		if err := s.readSegment(g, p, position); !errors.Is(err, errRetired) {
			return err
		}
	}
}

// Locate returns where the byte at position is kept, for a report of a bad body. The
// file is empty if it is not kept.
func (s *Store) Locate(position uint64) (file string, offset int64) {
	g := s.segments.find(position)
	if g == nil {
		return "", 0
	}
	offset, _ = s.offsetIn(g, layout.Span{Start: position, End: position + 1})
	return s.dir.Path(g.name), offset
}

func (s *Store) readSegment(g *segment, p []byte, position uint64) error {
	offset, err := s.offsetIn(g, layout.Span{Start: position, End: position + uint64(len(p))})
	if err != nil {
		return err
	}
	return s.cache.read(g, p, offset)
}

func (s *Store) offsetIn(g *segment, want layout.Span) (int64, error) {
	if want.End > g.end.Load() {
		return 0, ErrReclaimed
	}
	if g.isPack() {
		return s.searchPack(g, want)
	}
	return int64(want.Start - g.start), nil
}
