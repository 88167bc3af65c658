package store

import (
	"context"
	"io"

	"github.com/vowq/vowq/internal/store/layout"
)

func (s *Store) openPack(start uint64, fileSize int64) (*segment, error) {
	h, err := layout.ReadPackHeader(s.dir, s.salt, start, fileSize)
	if err != nil {
		return nil, err
	}
	g := newSegment(layout.PackSuffix, start, h.End, h.Size)
	g.runs = h.Runs
	return g, nil
}

// searchPack returns the file offset of want, which has to lie within one run.
func (s *Store) searchPack(g *segment, want layout.Span) (int64, error) {
	notFound := ErrReclaimed
	entry := make([]byte, layout.PackEntrySize)
	for low, high := int64(0), g.runs; low < high; {
		middle := (low + high) / 2
		i, run := middle, layout.Extent{}
		for ; i < high; i++ {
			at := layout.PackHeaderSize + i*layout.PackEntrySize
			if err := s.cache.read(g, entry, at); err != nil {
				return 0, err
			}
			var sound bool
			run, sound = layout.DecodePackEntry(entry, s.salt, g.start+uint64(at))
			if sound && run.Start < run.End && run.Offset+run.Length() <= g.length() {
				break
			}
			notFound = s.dir.Damage(g.name, at, "an entry of its table is bad")
		}
		switch {
		case i == high || want.Start < run.Start:
			high = middle
		case want.End > run.End:
			low = i + 1
		default:
			return run.Offset + int64(want.Start-run.Start), nil
		}
	}
	return 0, notFound
}

// newPack describes the pack that would replace these neighbours.
func newPack(sources []*segmentUse) *segment {
	g := newSegment(layout.PackSuffix, sources[0].start, sources[len(sources)-1].end.Load(), 0)
	for _, source := range sources {
		g.runs += int64(len(source.live))
		g.packedSize += source.packedSize
		g.fingerprint += source.fingerprint
	}
	g.size.Store(layout.PackHeaderSize + g.packedSize)
	return g
}

func (s *Store) writePack(ctx context.Context, w io.Writer, g *segment, sources []*segmentUse) error {
	header := layout.PackHeader{Span: layout.Span{Start: g.start, End: g.end.Load()}, Runs: g.runs, Size: g.length()}
	if _, err := w.Write(header.Encode(s.salt)); err != nil {
		return err
	}
	entry := make([]byte, 0, layout.PackEntrySize)
	at, offset := uint64(layout.PackHeaderSize), layout.PackHeaderSize+g.runs*layout.PackEntrySize
	for _, source := range sources {
		for _, run := range source.live {
			if _, err := w.Write(layout.EncodePackEntry(entry, s.salt, g.start+at, layout.Extent{Span: run, Offset: offset})); err != nil {
				return err
			}
			at, offset = at+layout.PackEntrySize, offset+run.Length()
		}
	}
	buffer := make([]byte, s.limits.buffer())
	for _, source := range sources {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := s.copyRuns(w, source, buffer); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) copyRuns(w io.Writer, source *segmentUse, buffer []byte) error {
	for _, run := range source.live {
		for run.Length() > 0 {
			part := buffer[:min(run.Length(), int64(len(buffer)))]
			if err := s.readSegment(source.segment, part, run.Start); err != nil {
				return err
			}
			if _, err := w.Write(part); err != nil {
				return err
			}
			run.Start += uint64(len(part))
		}
	}
	return nil
}
