package vowq

import (
	"cmp"
	"context"

	"github.com/vowq/vowq/internal/wire"
)

// MaxBatch is the most messages that one call sends, receives or peeks at.
const MaxBatch = 1000

// Sent is the broker's answer to one message.
type Sent struct {
	ID string
	// Repeat says that the key was in use, so that nothing new was stored and
	// ID names the first message. That may be this very send, if its first OK
	// was lost.
	Repeat bool
	// Outcome says what a [Message.Unique] value did to the send: [Stored], [Kept]
	// or [Replaced]. ID names the message that is pending afterwards.
	Outcome string
}

// The values of [Sent.Outcome].
const (
	Stored   = "stored"
	Kept     = "kept"     // nothing was stored, because the work is pending
	Replaced = "replaced" // the message took the place of a pending one
)

// Send returns once the message is on disk. While the broker is out of reach it
// tries again under the same key, so a lost OK makes no second message.
//
// Calls that come at the same time share a request, and each is answered as if it
// had gone alone. Send keeps no part of m once it has returned.
//
// After an error that is not one of this package's, the message may or may not
// be stored: send it again with the same Key.
func (q *Queue) Send(ctx context.Context, m Message) (Sent, error) {
	return q.target.sendOne(ctx, q, m)
}

// SendBatch is [Queue.Send] for up to [MaxBatch] messages and 32 MiB. It stores
// all of them or none, and answers each in order.
func (q *Queue) SendBatch(ctx context.Context, messages []Message) ([]Sent, error) {
	return q.target.sendMany(ctx, q, messages)
}

func (t *target) send(ctx context.Context, m Message) (Sent, error) {
	message := t.client.messageToWire(ctx, m)
	if err := checkMessage(&message, 0); err != nil {
		return Sent{}, err
	}
	result, err := t.client.api.Send(ctx, t.collection, t.name, message)
	if err != nil {
		return Sent{}, publicError(err)
	}
	return sentFromWire(result), nil
}

func (t *target) sendBatch(ctx context.Context, messages []Message) ([]Sent, error) {
	if len(messages) == 0 {
		return nil, nil
	}
	batch := make([]wire.Message, len(messages))
	for i := range messages {
		batch[i] = t.client.messageToWire(ctx, messages[i])
		if err := checkMessage(&batch[i], i); err != nil {
			return nil, err
		}
	}
	results, err := t.client.api.SendBatch(ctx, t.collection, t.name, batch)
	if err != nil {
		return nil, publicError(err)
	}
	sent := make([]Sent, len(results))
	for i, result := range results {
		sent[i] = sentFromWire(result)
	}
	return sent, nil
}

func checkMessage(m *wire.Message, index int) error {
	if err := m.Check(); err != nil {
		return publicError(wire.Errorf(wire.Invalid, "message %d: %v", index, err))
	}
	return nil
}

func sentFromWire(s wire.Sent) Sent {
	return Sent{ID: s.ID, Repeat: s.Repeat, Outcome: cmp.Or(s.Outcome, Stored)}
}
