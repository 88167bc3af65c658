package layout

// FrameMagic begins a frame's header, which is laid out as
//
//	magic 3 | kind 1 | length 4 | index 8 | term 8 | synced 8 | payload's checksum 4 | header's checksum 4
//
// The header has a checksum of its own, so that its length can be trusted before the
// payload is read, and so that a header can be recognised beyond damage.
const FrameMagic = "\xf7vq"

// FrameKind says what a frame's payload is.
type FrameKind byte

// The kinds of frame.
const (
	KindFacts FrameKind = 1 + iota
	KindMembership
	KindEmpty
)

// Origin is where every log starts: as if after an empty frame at position 0.
var Origin = Mark{}.Next(1, 0)

// A FrameHeader precedes each payload in the log.
type FrameHeader struct {
	Kind        FrameKind
	Length      uint32
	Index, Term uint64
	Synced      uint64 // the last index that was durable when this frame was written
	Checksum    uint32 // of the payload
}

// Encode builds the header of a frame at position in buffer.
func (h FrameHeader) Encode(buffer *[FrameHeaderSize]byte, s Salt, position uint64) []byte {
	p := append(append(buffer[:0], FrameMagic...), byte(h.Kind))
	p = AppendUint64s(le.AppendUint32(p, h.Length), h.Index, h.Term, h.Synced)
	return s.Seal(position, le.AppendUint32(p, h.Checksum))
}

// DecodeUnverifiedHeader returns the fields that describe the payload, from a header that
// fails its own checksum. The payload's checksum then tells whether they are right.
func DecodeUnverifiedHeader(p []byte) FrameHeader {
	return FrameHeader{Kind: FrameKind(p[3]), Length: le.Uint32(p[4:]), Checksum: le.Uint32(p[32:])}
}

// DecodeFrameHeader reports false unless p starts with a sound header for that position.
func DecodeFrameHeader(p []byte, s Salt, position uint64) (h FrameHeader, ok bool) {
	if len(p) < FrameHeaderSize || string(p[:3]) != FrameMagic || !s.Sealed(position, p[:FrameHeaderSize]) {
		return h, false
	}
	h = DecodeUnverifiedHeader(p)
	DecodeUint64s(p[8:], &h.Index, &h.Term, &h.Synced)
	return h, h.Kind >= KindFacts && h.Kind <= KindEmpty && h.Length <= MaxBatchSize && h.Synced < h.Index
}
