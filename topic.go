package vowq

import (
	"context"
	"net/http"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

// A Topic copies each message to every queue that subscribes to it, and keeps
// messages while it has none. The handle is safe for concurrent use.
type Topic struct{ target target }

// Name returns the topic's name.
func (t *Topic) Name() string { return t.target.name }

// Create makes the topic, unless it exists.
func (t *Topic) Create(ctx context.Context) error {
	_, err := t.target.call(ctx, apiclient.Call{Method: http.MethodPut, Out: new(wire.Info)})
	return err
}

// Subscribe has the topic copy its messages to a queue, unless it does already.
func (t *Topic) Subscribe(ctx context.Context, queue string) error {
	_, err := t.target.call(ctx, apiclient.Call{Method: http.MethodPut}, "subscriptions", queue)
	return err
}

// Unsubscribe ends a queue's subscription, if it has one.
func (t *Topic) Unsubscribe(ctx context.Context, queue string) error {
	_, err := t.target.call(ctx, apiclient.Call{Method: http.MethodDelete}, "subscriptions", queue)
	return err
}

// Ordered reports whether the topic feeds a FIFO queue, so that the order of
// sends matters. It says yes for a broker that is too old to tell.
func (t *Topic) Ordered(ctx context.Context) (bool, error) {
	var info wire.Info
	if _, err := t.target.call(ctx, apiclient.Call{Method: http.MethodGet, Out: &info}); err != nil {
		return false, err
	}
	return info.Ordered == nil || *info.Ordered, nil
}

// Send is [Queue.Send] for all of the topic's queues: each gets the message, or none does.
func (t *Topic) Send(ctx context.Context, m Message) (Sent, error) {
	return t.target.sendOne(ctx, t, m)
}

// SendBatch is [Queue.SendBatch] for all of the topic's queues.
func (t *Topic) SendBatch(ctx context.Context, messages []Message) ([]Sent, error) {
	return t.target.sendMany(ctx, t, messages)
}
