package vowq

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

// Cancel removes a message by its id, in whatever state. [ErrNotFound] means
// that it is not in the queue, perhaps because an attempt of this very call
// removed it and lost the OK.
func (q *Queue) Cancel(ctx context.Context, id string) error {
	_, err := q.target.call(ctx, apiclient.Call{Method: http.MethodDelete}, "messages", id)
	return err
}

// CancelCopy is [Queue.Cancel] for one of several messages that share an id, as
// when two queues have put their copies of a topic's message into one
// dead-letter queue. Take the sequence from [Queue.Peek].
func (q *Queue) CancelCopy(ctx context.Context, id string, sequence uint64) error {
	query := url.Values{"sequence": {strconv.FormatUint(sequence, 10)}}
	_, err := q.target.call(ctx, apiclient.Call{Method: http.MethodDelete, Query: query}, "messages", id)
	return err
}

// When is a message's new time: after Delay or at At, not both. The zero value means now.
type When struct {
	Delay time.Duration
	At    time.Time
}

func (w When) toWire() wire.When {
	when := wire.When{At: wire.UTC(w.At)}
	if w.Delay != 0 || w.At.IsZero() {
		when.Delay = new(wire.Duration(w.Delay))
	}
	return when
}

// Move changes when a message is ready. One that is in flight is an [ErrConflict].
func (q *Queue) Move(ctx context.Context, id string, to When) error {
	_, err := q.target.call(ctx, apiclient.Call{Method: http.MethodPatch, In: to.toWire(), Out: new(wire.Pending)}, "messages", id)
	return err
}

// Pending says where the newest message of a unique value stands.
type Pending struct {
	ID string
	// State is "ready", "delayed" or "in_flight".
	State string
	// ReadyAt is set if it is delayed, Deadline if it is in flight, and
	// FirstDeliveredAt if it was ever delivered. They are on the broker's clock.
	ReadyAt, Deadline, FirstDeliveredAt time.Time
	// Count is how many messages the value has.
	Count int
}

// Unique shows the pending work of a [Message.Unique] value, or returns
// [ErrNotFound]. Like MoveUnique and CancelUnique, it needs only the right to send.
func (q *Queue) Unique(ctx context.Context, group, value string) (Pending, error) {
	var p wire.Pending
	if err := q.callUnique(ctx, apiclient.Call{Method: http.MethodGet, Out: &p}, group, value); err != nil {
		return Pending{}, err
	}
	return Pending{
		ID: p.ID, State: p.State, ReadyAt: p.ReadyAt.Time, Deadline: p.Deadline.Time,
		FirstDeliveredAt: p.FirstDeliveredAt.Time, Count: p.Count,
	}, nil
}

// MoveUnique is [Queue.Move] for the newest message of a unique value.
func (q *Queue) MoveUnique(ctx context.Context, group, value string, to When) error {
	return q.callUnique(ctx, apiclient.Call{Method: http.MethodPatch, In: to.toWire(), Out: new(wire.Pending)}, group, value)
}

// CancelUnique is [Queue.Cancel] for every message of a unique value. A handler
// that has one of them is cancelled at its next extension.
func (q *Queue) CancelUnique(ctx context.Context, group, value string) error {
	return q.callUnique(ctx, apiclient.Call{Method: http.MethodDelete}, group, value)
}

func (q *Queue) callUnique(ctx context.Context, call apiclient.Call, group, value string) error {
	call.Query = url.Values{"group": {group}}
	_, err := q.target.call(ctx, call, "unique", value)
	return err
}
