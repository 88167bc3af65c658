package broker

import (
	"context"

	"github.com/vowq/vowq/internal/store"
)

// A Log keeps the batches of one broker, for one term. [store.Store] is the
// Log of a lone broker, and its methods say what each of these does.
type Log interface {
	ID() uint64
	Term() uint64
	Tail() store.Mark

	// Commit returns nil only once the batch will survive what the contract
	// says it survives. It has one caller at a time, who owns batch. An error
	// ends the broker.
	Commit(to store.Mark, batch []byte) error

	ReadAt(p []byte, position uint64) error
	Locate(position uint64) (file string, offset int64)

	// Room is called under the broker's lock, so it must not block.
	Room(store.Class) uint64

	CheckpointDue(store.Activity) bool
	Checkpoint(context.Context, store.Checkpoint) error
}

// A LeaderLog is the Log of a cluster's leader, which may have been replaced unawares.
type LeaderLog interface {
	Log
	// ConfirmLeadership returns nil if this node still led when it was called. It writes nothing.
	ConfirmLeadership() error
}

// A FormatAdviser is a Log that cannot use a new format until other nodes are upgraded.
type FormatAdviser interface {
	// FormatAdvice says what to do about [queue.ErrOldFormat]. It must not block.
	FormatAdvice() string
}

// A Mender is a Log that can repair a record from other nodes' copies.
type Mender interface {
	// Mend fills p with a copy of the bytes at position that sound accepts, and
	// repairs its own. found is false if no copy is sound. An error means that
	// some copy could not be looked at.
	Mend(p []byte, position uint64, sound func() bool) (found bool, err error)
}
