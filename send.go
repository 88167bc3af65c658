package vowq

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/vowq/vowq/internal/apiclient"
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
	sent, err := t.sendBatch(ctx, []Message{m})
	if err != nil {
		return Sent{}, err
	}
	return sent[0], nil
}

func (t *target) sendBatch(ctx context.Context, messages []Message) ([]Sent, error) {
	if len(messages) == 0 {
		return nil, nil
	}
	batch := wire.Batch{Messages: make([]wire.Message, len(messages))}
	for i := range messages {
		batch.Messages[i] = t.client.messageToWire(ctx, messages[i])
		if err := batch.Messages[i].Check(); err != nil {
			return nil, publicError(wire.Errorf(wire.Invalid, "message %d: %v", i, err))
		}
	}
	var answer wire.BatchSent
	reply, err := t.call(ctx, apiclient.Call{Method: http.MethodPost, In: batch, Out: &answer}, "batch")
	if reply.Retried && errors.Is(err, ErrFull) {
		// ErrFull would promise that nothing was stored.
		return nil, errors.New(err.Error() + "; an earlier attempt may have been stored")
	} else if err != nil {
		return nil, err
	}
	if err := apiclient.CheckAnswers(len(answer.Results), len(messages)); err != nil {
		return nil, publicError(err)
	}
	sent := make([]Sent, len(messages))
	for i, result := range answer.Results {
		sent[i] = Sent{ID: result.ID, Repeat: result.Repeat, Outcome: cmp.Or(result.Outcome, Stored)}
	}
	return sent, nil
}
