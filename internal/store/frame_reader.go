package store

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/vowq/vowq/internal/store/layout"
)

// errBadFrame means that what follows is not the next frame: the log ends, is torn or is damaged.
var errBadFrame = errors.New("no valid frame")

// frameReader reads frames in order, through one buffer.
type frameReader struct {
	salt    layout.Salt
	last    Mark // the frame read last
	header  layout.FrameHeader
	payload []byte

	source *bufio.Reader
	end    uint64
}

// enter goes on in a file that holds the positions from start to end.
func (r *frameReader) enter(file io.ReaderAt, start, end uint64) {
	r.end = max(end, r.last.End)
	r.source.Reset(io.NewSectionReader(file, int64(r.last.End-start), int64(r.end-r.last.End)))
}

func (r *frameReader) next() error {
	raw, err := r.source.Peek(FrameHeaderSize)
	if err != nil {
		return badFrameAtEOF(err)
	}
	h, ok := layout.DecodeFrameHeader(raw, r.salt, r.last.End)
	mark := r.last.Next(h.Term, int(h.Length))
	if !ok || h.Index != mark.Index || h.Term < r.last.Term || mark.End > r.end {
		return errBadFrame
	}
	_, _ = r.source.Discard(FrameHeaderSize) // already buffered
	r.payload = slices.Grow(r.payload[:0], int(h.Length))[:h.Length]
	if _, err := io.ReadFull(r.source, r.payload); err != nil {
		return badFrameAtEOF(err)
	}
	if r.salt.Checksum(r.last.End, r.payload) != h.Checksum {
		return errBadFrame
	}
	r.header, r.last = h, mark
	return nil
}

func badFrameAtEOF(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errBadFrame
	}
	return err
}

// laterFrameProvesSync searches the rest of a file that begins at start for a header
// which says that the frame after r.last had been synced.
func (r *frameReader) laterFrameProvesSync(file io.ReaderAt, start uint64) (bool, error) {
	window := make([]byte, r.source.Size())
	for position := r.last.End; ; position += uint64(len(window) - FrameHeaderSize + 1) {
		n, err := file.ReadAt(window, int64(position-start))
		if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		if r.provesSyncIn(window[:n], position) {
			return true, nil
		}
		if n < len(window) {
			return false, nil
		}
	}
}

func (r *frameReader) provesSyncIn(p []byte, position uint64) bool {
	for at := 0; ; at++ {
		skip := bytes.Index(p[at:], []byte(layout.FrameMagic))
		if skip < 0 {
			return false
		}
		at += skip
		here := position + uint64(at)
		h, ok := layout.DecodeFrameHeader(p[at:], r.salt, here)
		// Among millions of candidates a checksum alone could match by chance.
		reachable := h.Index <= r.last.Index+1+(here-r.last.End)/FrameHeaderSize
		if ok && reachable && h.Synced > r.last.Index {
			return true
		}
	}
}

func (s *Store) newFrameReader(after Mark) *frameReader {
	return &frameReader{salt: s.salt, last: after, source: bufio.NewReaderSize(nil, s.limits.buffer())}
}

// badFrame is the damage of the frame that follows last.
func (s *Store) badFrame(g *segment, last Mark) error {
	reason := fmt.Sprintf("frame %d had been synced, but is cut short or fails its checksum", last.Index+1)
	return s.dir.Damage(g.name, int64(last.End-g.start), reason)
}
