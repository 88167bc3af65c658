package vowq

import (
	"errors"
	"fmt"

	"github.com/vowq/vowq/internal/wire"
)

// The broker's refusals match these with [errors.Is]. Their own text names the cause.
var (
	// ErrInvalid means that the call can never succeed as it is: a bad name,
	// setting or receipt, or a message that is too large.
	ErrInvalid = errors.New("vowq: invalid")
	// ErrNotFound means that there is no such queue, topic, schedule or message.
	ErrNotFound = errors.New("vowq: not found")
	// ErrConflict means that the call does not fit how things stand: the queue or
	// topic exists with other settings, a message to move is in flight, a limit on
	// queues or overrides is reached, or a cluster's upgrade is not finished.
	ErrConflict = errors.New("vowq: conflict")
	// ErrDenied means that the access key is missing, wrong or lacks the right.
	ErrDenied = errors.New("vowq: access denied")
	// ErrFull means that the queue is at its cap or the broker's disk is full.
	// Nothing was stored. The client leaves it to you to wait and try again.
	ErrFull = errors.New("vowq: full")
	// ErrHoldLost means that a message is no longer yours: it was delivered
	// again, left the queue or reached the hold limit. It is also the
	// [context.Cause] with which a worker cancels a handler.
	ErrHoldLost = errors.New("vowq: the hold on the message is lost")
	// ErrNotDone is how [Queue.Wait] says that a message has left its queue in another
	// way than by a delete, as when it was dead-lettered or cancelled.
	ErrNotDone = errors.New("vowq: the message's work was not done")
)

// FullGroup returns the group that an [ErrFull] is about, if only that group is
// at its cap and the queue still takes messages of others. Otherwise it returns "".
func FullGroup(err error) string {
	if failure, ok := errors.AsType[*wire.Error](err); ok {
		return failure.Group
	}
	return ""
}

var sentinels = map[wire.Code]error{
	wire.Invalid:         ErrInvalid,
	wire.TooLarge:        ErrInvalid,
	wire.NotFound:        ErrNotFound,
	wire.Conflict:        ErrConflict,
	wire.LimitReached:    ErrConflict,
	wire.Unauthenticated: ErrDenied,
	wire.Denied:          ErrDenied,
	wire.QueueFull:       ErrFull,
	wire.DiskFull:        ErrFull,
	wire.StaleReceipt:    ErrHoldLost,
}

// A refusal matches its sentinel and keeps the broker's words.
type refusal struct{ cause, sentinel error }

func (r *refusal) Error() string   { return "vowq: " + r.cause.Error() }
func (r *refusal) Unwrap() []error { return []error{r.cause, r.sentinel} }

func publicError(err error) error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*wire.Error](err); ok && sentinels[failure.Code] != nil {
		return &refusal{err, sentinels[failure.Code]}
	}
	return fmt.Errorf("vowq: %w", err)
}
