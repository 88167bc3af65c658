package layout

const (
	// FrameHeaderSize is the number of bytes that precede each batch in the log.
	FrameHeaderSize = 40
	// MaxBatchSize is the largest payload of one frame.
	MaxBatchSize = 128 << 20
)

// Mark names a frame and the position just past it.
//
// A position is a byte offset in one endless log. Frames lie end to end, with no
// padding and no gap between segments, so a caller knows where a batch will lie
// before it is written. Position 0 is never a payload's.
type Mark struct{ Index, Term, End uint64 }

// Next returns the mark of the frame with size bytes of payload that follows m.
// That payload starts at m.End+FrameHeaderSize.
func (m Mark) Next(term uint64, size int) Mark {
	return Mark{Index: m.Index + 1, Term: term, End: m.End + FrameHeaderSize + uint64(size)}
}
