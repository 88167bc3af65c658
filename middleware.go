package vowq

import (
	"context"
	"slices"

	"github.com/vowq/vowq/internal/wire"
)

// A SendFunc sends messages to a queue or topic, and answers each in order. It is
// what [Config.SendMiddleware] wraps.
type SendFunc func(ctx context.Context, to Sender, messages []Message) ([]Sent, error)

// chainSends returns nil if there is no middleware.
func chainSends(middleware []func(SendFunc) SendFunc) SendFunc {
	if len(middleware) == 0 {
		return nil
	}
	send := SendFunc(sendDirectly)
	for _, wrap := range slices.Backward(middleware) {
		send = wrap(send)
	}
	return send
}

func sendDirectly(ctx context.Context, to Sender, messages []Message) ([]Sent, error) {
	t, err := targetOf(to)
	if err != nil {
		return nil, err
	}
	if len(messages) != 1 {
		return t.sendBatch(ctx, messages)
	}
	sent, err := t.send(ctx, messages[0])
	if err != nil {
		return nil, err
	}
	return []Sent{sent}, nil
}

// sendOne is how every Send begins. to is the handle whose target t is.
func (t *target) sendOne(ctx context.Context, to Sender, m Message) (Sent, error) {
	if t.client.sendChain == nil {
		return t.send(ctx, m)
	}
	sent, err := t.sendMany(ctx, to, []Message{m})
	if err != nil {
		return Sent{}, err
	}
	return sent[0], nil
}

// sendMany gives the middleware copies, so that it changes nothing of the caller's.
func (t *target) sendMany(ctx context.Context, to Sender, messages []Message) ([]Sent, error) {
	if t.client.sendChain == nil || len(messages) == 0 {
		return t.sendBatch(ctx, messages)
	}
	copies := slices.Clone(messages)
	for i := range copies {
		copies[i].Attributes = copyOf(copies[i].Attributes)
	}
	sent, err := t.client.sendChain(ctx, to, copies)
	if err == nil && len(sent) != len(messages) {
		return nil, publicError(wire.Errorf(wire.Internal, "the middleware gave %d answers for %d messages", len(sent), len(messages)))
	}
	return sent, err
}
