package store

import (
	"context"
	"io"
)

// A pack is what is left of one or more segments: their live bytes, in runs.
//
//	header: magic 8 | start 8 | end 8 | runs 8 | file size 8 | checksum 4
//	table:  for each run, ascending: position 8 | length 4 | file offset 4 | checksum 4
//	the runs' bytes
//
// The table is searched on disk, so a pack costs no memory. Each entry has its own
// checksum, so a damaged one costs only its run.
const (
	packMagic      = "vowqpack"
	packHeaderSize = 44
	packEntrySize  = 20
)

// span is the positions from start up to end.
type span struct{ start, end uint64 }

func (r span) length() int64 { return int64(r.end - r.start) }

// packedSize is how many bytes of a pack the runs take.
func packedSize(runs []span) (size int64) {
	for _, run := range runs {
		size += packEntrySize + run.length()
	}
	return size
}

func (s *Store) openPack(start uint64, fileSize int64) (*segment, error) {
	name := positionName(start, packSuffix)
	header := make([]byte, packHeaderSize)
	if _, err := s.dir.readAt(name, header, 0); err != nil {
		return nil, err
	}
	if string(header[:8]) != packMagic || !s.salt.sealed(start, header) {
		return nil, s.dir.damage(name, 0, reasonChecksum)
	}
	var first, end, runs, size uint64
	decodeUint64s(header[8:], &first, &end, &runs, &size)
	if size > uint64(fileSize) {
		return nil, s.dir.damage(name, fileSize, reasonShort)
	}
	if first != start || end <= start || size < packHeaderSize || runs == 0 || runs > (size-packHeaderSize)/packEntrySize {
		return nil, s.dir.damage(name, 0, "its header is impossible")
	}
	g := newSegment(packSuffix, start, end, int64(size))
	g.runs = int64(runs)
	return g, nil
}

// searchPack returns the file offset of want, which has to lie within one run.
func (s *Store) searchPack(g *segment, want span) (int64, error) {
	notFound := ErrReclaimed
	entry := make([]byte, packEntrySize)
	for low, high := int64(0), g.runs; low < high; {
		middle := (low + high) / 2
		i, run, offset := middle, span{}, int64(0)
		for ; i < high; i++ {
			at := packHeaderSize + i*packEntrySize
			if err := s.cache.read(g, entry, at); err != nil {
				return 0, err
			}
			run.start, offset = le.Uint64(entry), int64(le.Uint32(entry[12:]))
			run.end = run.start + uint64(le.Uint32(entry[8:]))
			if s.salt.sealed(g.start+uint64(at), entry) && run.start < run.end && offset+run.length() <= g.length() {
				break
			}
			notFound = s.dir.damage(g.name, at, "an entry of its table is bad")
		}
		switch {
		case i == high || want.start < run.start:
			high = middle
		case want.end > run.end:
			low = i + 1
		default:
			return offset + int64(want.start-run.start), nil
		}
	}
	return 0, notFound
}

// newPack describes the pack that would replace these neighbours.
func newPack(sources []*holding) *segment {
	g := newSegment(packSuffix, sources[0].start, sources[len(sources)-1].end.Load(), 0)
	for _, source := range sources {
		g.runs += int64(len(source.live))
		g.packedSize += source.packedSize
		g.fingerprint += source.fingerprint
	}
	g.size.Store(packHeaderSize + g.packedSize)
	return g
}

func (s *Store) writePack(ctx context.Context, w io.Writer, g *segment, sources []*holding) error {
	header := appendUint64s([]byte(packMagic), g.start, g.end.Load(), uint64(g.runs), uint64(g.length()))
	if _, err := w.Write(s.salt.seal(g.start, header)); err != nil {
		return err
	}
	entry := make([]byte, 0, packEntrySize)
	at, offset := uint64(packHeaderSize), packHeaderSize+g.runs*packEntrySize
	for _, source := range sources {
		for _, run := range source.live {
			entry = le.AppendUint32(le.AppendUint64(entry[:0], run.start), uint32(run.length()))
			if _, err := w.Write(s.salt.seal(g.start+at, le.AppendUint32(entry, uint32(offset)))); err != nil {
				return err
			}
			at, offset = at+packEntrySize, offset+run.length()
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

func (s *Store) copyRuns(w io.Writer, source *holding, buffer []byte) error {
	for _, run := range source.live {
		for run.length() > 0 {
			part := buffer[:min(run.length(), int64(len(buffer)))]
			if err := s.readSegment(source.segment, part, run.start); err != nil {
				return err
			}
			if _, err := w.Write(part); err != nil {
				return err
			}
			run.start += uint64(len(part))
		}
	}
	return nil
}
