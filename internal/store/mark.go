package store

import "github.com/vowq/vowq/internal/store/layout"

// These are all that a store's users need to know of its files.
type (
	// Mark names a frame and the position just past it.
	Mark = layout.Mark
	// DamageError means that a file does not hold what was synced to it, or is missing.
	DamageError = layout.DamageError
)

const (
	// FrameHeaderSize is the number of bytes that precede each batch in the log.
	FrameHeaderSize = layout.FrameHeaderSize
	// MaxBatchSize is the largest payload of one frame.
	MaxBatchSize = layout.MaxBatchSize
	// Format is the highest format that this release knows.
	Format = layout.Format
)
