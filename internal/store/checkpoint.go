package store

import (
	"io"
	"iter"
	"time"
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
}
