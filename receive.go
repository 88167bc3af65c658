package vowq

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

// maxReason is how much of a release's reason the broker keeps.
const maxReason = 4096

// A Delivery is a message as a receiver gets it.
type Delivery struct {
	// ID is the same in every delivery, but a producer that sends twice makes
	// two ids. To recognise work that is done, use a key from the business.
	ID string
	// Receipt names this delivery. It is good until the message is delivered again.
	Receipt string

	Body       []byte
	Attributes map[string]string
	Key        string // the sender's, or the one that its client made up
	Group      string
	SentAt     time.Time

	// Attempts counts the deliveries so far, this one included, less those that
	// were snoozed.
	Attempts int
	// Deadline is when others may get the message, unless it is extended. It is
	// on this machine's clock and errs on the early side.
	Deadline time.Time

	// LastError is the reason given with the latest release.
	LastError string
	// Source is the queue that a dead letter came from.
	Source string
}

// ReceiveOptions are all optional.
type ReceiveOptions struct {
	// Max is the most messages to take, up to [MaxBatch]. The default is 1.
	Max int
	// Wait is how long to wait for the first message, up to a minute.
	Wait time.Duration
	// Visibility is how long the messages stay hidden. The default is the queue's.
	Visibility time.Duration
}

// Receive holds ready messages until their deadline, and returns none if none
// came in time. Each must then be deleted, or it comes again. Most programs
// want [Queue.Work] instead, which also hands back what arrives just as ctx ends.
func (q *Queue) Receive(ctx context.Context, options ReceiveOptions) ([]Delivery, error) {
	return q.receive(ctx, options, apiclient.Call{})
}

// receive completes call and makes it.
func (q *Queue) receive(ctx context.Context, options ReceiveOptions, call apiclient.Call) ([]Delivery, error) {
	query := url.Values{"wait": {options.Wait.String()}}
	if options.Max != 0 {
		query.Set("max", strconv.Itoa(options.Max))
	}
	if options.Visibility != 0 {
		query.Set("visibility", options.Visibility.String())
	}
	var got wire.Received
	call.Method, call.Query, call.Out, call.Wait = http.MethodPost, query, &got, max(options.Wait, 0)
	reply, err := q.place.call(ctx, call, "receive")
	if err != nil {
		return nil, err
	}
	return incoming(got.Messages, reply.Asked.Add(time.Duration(got.Waited)))
}

// Peek returns the oldest messages, in any state and at most limit of them,
// without changing anything. They have no Receipt, and a Deadline only if they
// are in flight. It may return fewer if they are large.
func (q *Queue) Peek(ctx context.Context, limit int) ([]Delivery, error) {
	var page wire.Peeked
	query := url.Values{"limit": {strconv.Itoa(limit)}}
	reply, err := q.place.call(ctx, apiclient.Call{Method: http.MethodGet, Query: query, Out: &page}, "messages")
	if err != nil {
		return nil, err
	}
	return incoming(page.Messages, reply.Asked)
}

// incoming takes messages from a reply that was written no earlier than answered.
func incoming(messages []wire.Delivery, answered time.Time) ([]Delivery, error) {
	deliveries := make([]Delivery, len(messages))
	for i := range messages {
		m := &messages[i]
		body, err := m.Bytes()
		if err != nil {
			return nil, publicError(err)
		}
		d := Delivery{
			ID: m.ID, Receipt: m.Receipt, Body: body, Key: m.Key, Group: m.Group, SentAt: m.SentAt,
			Attempts: int(m.Attempts), LastError: m.LastError, Source: m.Source,
			Attributes: make(map[string]string, len(m.Attributes)),
		}
		if m.State == wire.InFlight {
			d.Deadline = answered.Add(time.Duration(m.ExpiresIn))
		}
		for name, attribute := range m.Attributes {
			d.Attributes[name] = string(attribute.Value)
		}
		deliveries[i] = d
	}
	return deliveries, nil
}

// Delete says that the work is done. Deleting a message that has already left
// the queue succeeds. If it was delivered again, the error is [ErrHoldLost].
func (q *Queue) Delete(ctx context.Context, receipt string) error {
	result, _, err := q.settle(ctx, "delete", wire.Deletion{Receipts: []string{receipt}})
	if err != nil {
		return err
	}
	return publicError(result.Outcome.DeleteErr())
}

// Release gives back a message whose work has failed, to be ready after delay or
// the queue's backoff, whichever is longer. Peeks and the next delivery show
// reason, which may be empty.
//
// With a reason, a delay of zero and no backoff on the queue, the message waits
// 1 s, doubling with each attempt up to an hour. A negative delay asks for no wait.
func (q *Queue) Release(ctx context.Context, receipt string, delay time.Duration, reason string) error {
	order := wire.Release{Receipts: []string{receipt}, Error: shortReason(reason)}
	if delay != 0 {
		order.Delay = new(wire.Duration(max(delay, 0)))
	}
	return q.release(ctx, order)
}

// Snooze gives back a message that was not tried, to be ready after delay. The
// delivery does not count as an attempt, and no backoff applies.
func (q *Queue) Snooze(ctx context.Context, receipt string, delay time.Duration) error {
	return q.release(ctx, wire.Release{Receipts: []string{receipt}, Delay: new(wire.Duration(max(delay, 0))), Snooze: true})
}

func shortReason(reason string) string {
	return strings.ToValidUTF8(reason[:min(len(reason), maxReason)], "\uFFFD")
}

// release returns the first refusal among order's receipts.
func (q *Queue) release(ctx context.Context, order wire.Release) error {
	var settled wire.Settled
	if _, err := q.place.call(ctx, apiclient.Call{Method: http.MethodPost, In: order, Out: &settled}, "release"); err != nil {
		return err
	}
	for _, result := range settled.Results {
		if err := result.Outcome.Err(); err != nil {
			return publicError(err)
		}
	}
	return checkAnswers(len(settled.Results), len(order.Receipts))
}

// Extend hides a message for visibility from now, or for the queue's timeout if
// that is zero, and returns the new deadline. No hold lasts beyond 12 hours from
// its delivery.
func (q *Queue) Extend(ctx context.Context, receipt string, visibility time.Duration) (time.Time, error) {
	order := wire.Extension{Receipts: []string{receipt}}
	if visibility != 0 {
		order.Visibility = new(wire.Duration(visibility))
	}
	result, asked, err := q.settle(ctx, "extend", order)
	if err == nil {
		err = publicError(result.Outcome.Err())
	}
	if err != nil {
		return time.Time{}, err
	}
	return asked.Add(time.Duration(result.ExpiresIn)), nil
}

func (q *Queue) settle(ctx context.Context, action string, order any) (result wire.Settlement, asked time.Time, err error) {
	var settled wire.Settled
	reply, err := q.place.call(ctx, apiclient.Call{Method: http.MethodPost, In: order, Out: &settled}, action)
	if err == nil {
		err = checkAnswers(len(settled.Results), 1)
	}
	if err != nil {
		return result, asked, err
	}
	return settled.Results[0], reply.Asked, nil
}
