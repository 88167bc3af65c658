package store

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
)

// A frame's header is laid out as
//
//	magic 3 | kind 1 | length 4 | index 8 | term 8 | synced 8 | payload's checksum 4 | header's checksum 4
//
// The header has a checksum of its own, so that its length can be trusted before the
// payload is read, and so that a header can be recognised beyond damage.
const frameMagic = "\xf7vq"

type frameKind byte

const (
	kindFacts frameKind = 1 + iota
	kindMembership
	kindEmpty
)

// origin is where every log starts: as if after an empty frame at position 0.
var origin = Mark{}.Next(1, 0)

type frameHeader struct {
	kind        frameKind
	length      uint32
	index, term uint64
	synced      uint64 // the last index that was durable when this frame was written
	checksum    uint32 // of the payload
}

// encode builds the header of a frame at position in buffer.
func (h frameHeader) encode(buffer *[FrameHeaderSize]byte, s salt, position uint64) []byte {
	p := append(append(buffer[:0], frameMagic...), byte(h.kind))
	p = appendUint64s(le.AppendUint32(p, h.length), h.index, h.term, h.synced)
	return s.seal(position, le.AppendUint32(p, h.checksum))
}

func decodeFrameHeader(p []byte, s salt, position uint64) (h frameHeader, ok bool) {
	if len(p) < FrameHeaderSize || string(p[:3]) != frameMagic || !s.sealed(position, p[:FrameHeaderSize]) {
		return h, false
	}
	h = frameHeader{kind: frameKind(p[3]), length: le.Uint32(p[4:]), checksum: le.Uint32(p[32:])}
	decodeUint64s(p[8:], &h.index, &h.term, &h.synced)
	return h, h.kind >= kindFacts && h.kind <= kindEmpty && h.length <= MaxBatchSize && h.synced < h.index
}

// errBadFrame means that what follows is not the next frame: the log ends, is torn or is damaged.
var errBadFrame = errors.New("no valid frame")

// frameReader reads frames in order, through one buffer.
type frameReader struct {
	salt    salt
	last    Mark // the frame read last
	header  frameHeader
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
	h, ok := decodeFrameHeader(raw, r.salt, r.last.End)
	mark := r.last.Next(h.term, int(h.length))
	if !ok || h.index != mark.Index || h.term < r.last.Term || mark.End > r.end {
		return errBadFrame
	}
	_, _ = r.source.Discard(FrameHeaderSize) // already buffered
	r.payload = slices.Grow(r.payload[:0], int(h.length))[:h.length]
	if _, err := io.ReadFull(r.source, r.payload); err != nil {
		return badFrameAtEOF(err)
	}
	if r.salt.checksum(r.last.End, r.payload) != h.checksum {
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

// laterFrameVouches searches the rest of a file that begins at start for a header
// which says that the frame after r.last had been synced.
func (r *frameReader) laterFrameVouches(file io.ReaderAt, start uint64) (bool, error) {
	window := make([]byte, r.source.Size())
	for position := r.last.End; ; position += uint64(len(window) - FrameHeaderSize + 1) {
		n, err := file.ReadAt(window, int64(position-start))
		if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		if r.vouchesIn(window[:n], position) {
			return true, nil
		}
		if n < len(window) {
			return false, nil
		}
	}
}

func (r *frameReader) vouchesIn(p []byte, position uint64) bool {
	for at := 0; ; at++ {
		skip := bytes.Index(p[at:], []byte(frameMagic))
		if skip < 0 {
			return false
		}
		at += skip
		here := position + uint64(at)
		h, ok := decodeFrameHeader(p[at:], r.salt, here)
		// Among millions of candidates a checksum alone could match by chance.
		reachable := h.index <= r.last.Index+1+(here-r.last.End)/FrameHeaderSize
		if ok && reachable && h.synced > r.last.Index {
			return true
		}
	}
}
