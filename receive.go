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

const (
	// maxReason is how much of a release's reason the broker keeps.
	maxReason = 4096
	// receiveGrace is how long Receive may outlast its context.
	receiveGrace = 500 * time.Millisecond
)

// ReceiveOptions are all optional.
type ReceiveOptions struct {
	// Max is the most messages to take, up to [MaxBatch]. The default is 1.
	Max int
	// Wait is how long to wait for the first message, up to a minute.
	Wait time.Duration
	// Visibility is how long the messages stay hidden. The default is the queue's.
	Visibility time.Duration
	// OnePerGroup takes at most one message of each group from a FIFO queue, so
	// that all of them can be worked on at once.
	OnePerGroup bool
	// Worker names the receiver in the messages' [Record.Tries], in up to 256 bytes.
	Worker string
}

// Receive holds ready messages until their deadline, and returns none if none
// came in time. Each must then be deleted, or it comes again. Most programs
// want [Queue.Work] instead.
//
// If ctx ends first, messages that were on their way are handed back, at no cost
// of an attempt. Receive waits up to half a second for that, and returns ctx's error.
func (q *Queue) Receive(ctx context.Context, options ReceiveOptions) ([]Delivery, error) {
	got, err := q.target.client.api.Receive(ctx, q.receiveRequest(options), receiveGrace)
	if err != nil {
		return nil, publicError(err)
	}
	return deliveriesFromWire(got.Messages, got.Answered)
}

func (q *Queue) receiveRequest(options ReceiveOptions) apiclient.Receive {
	query := url.Values{}
	if options.Max != 0 {
		query.Set("max", strconv.Itoa(options.Max))
	}
	if options.Visibility != 0 {
		query.Set("visibility", options.Visibility.String())
	}
	if options.OnePerGroup {
		query.Set("one_per_group", "true")
	}
	if options.Worker != "" {
		query.Set("worker", options.Worker)
	}
	return apiclient.Receive{Queue: q.Name(), Query: query, Wait: options.Wait}
}

// Peek returns the oldest messages, in any state and at most limit of them,
// without changing anything. They have no Receipt, and a Deadline only if they
// are in flight. It may return fewer if they are large.
func (q *Queue) Peek(ctx context.Context, limit int) ([]Delivery, error) {
	var page wire.Peeked
	query := url.Values{"limit": {strconv.Itoa(limit)}}
	reply, err := q.target.call(ctx, apiclient.Call{Method: http.MethodGet, Query: query, Out: &page}, "messages")
	if err != nil {
		return nil, err
	}
	return deliveriesFromWire(page.Messages, reply.Asked)
}

// Delete says that the work is done. Deleting a message that has already left
// the queue succeeds. If it was delivered again, the error is [ErrHoldLost].
func (q *Queue) Delete(ctx context.Context, receipt string) error {
	return q.DeleteWithResult(ctx, receipt, "")
}

// DeleteWithResult is [Queue.Delete] with up to 64 KiB of text for the queue's
// history to keep. A worker's handler calls [SetResult] instead.
func (q *Queue) DeleteWithResult(ctx context.Context, receipt, result string) error {
	if err := checkResult(result); err != nil {
		return err
	}
	return publicError(q.target.client.api.DeleteWithResult(ctx, q.Name(), receipt, result))
}

// Release gives back a message whose work has failed, to be ready after delay or
// the queue's backoff, whichever is longer. Peeks and the next delivery show
// reason, which may be empty.
//
// With a reason, a delay of zero and no backoff on the queue, the message waits
// 1 s, doubling with each attempt up to an hour. A negative delay asks for no wait.
func (q *Queue) Release(ctx context.Context, receipt string, delay time.Duration, reason string) error {
	request := wire.Release{Receipts: []string{receipt}, Error: shortReason(reason)}
	if delay != 0 {
		request.Delay = new(wire.Duration(max(delay, 0)))
	}
	return q.release(ctx, request)
}

// Snooze gives back a message that was not tried, to be ready after delay. The
// delivery does not count as an attempt, and no backoff applies.
func (q *Queue) Snooze(ctx context.Context, receipt string, delay time.Duration) error {
	return q.release(ctx, wire.Release{Receipts: []string{receipt}, Delay: new(wire.Duration(max(delay, 0))), Snooze: true})
}

// Reject gives up on a message that can never succeed. It moves to the
// dead-letter queue with reason as its last error. If the queue names none, the
// message is dropped.
func (q *Queue) Reject(ctx context.Context, receipt, reason string) error {
	var settled wire.Settled
	request := wire.Rejection{Receipts: []string{receipt}, Error: shortReason(reason)}
	if _, err := q.target.call(ctx, apiclient.Call{Method: http.MethodPost, In: request, Out: &settled}, "reject"); err != nil {
		return err
	}
	if err := apiclient.CheckAnswers(len(settled.Results), 1); err != nil {
		return publicError(err)
	}
	return publicError(settled.Results[0].Outcome.DeleteErr())
}

func shortReason(reason string) string {
	return strings.ToValidUTF8(reason[:min(len(reason), maxReason)], "\uFFFD")
}

func (q *Queue) release(ctx context.Context, request wire.Release) error {
	return publicError(q.target.client.api.Release(ctx, q.Name(), request))
}

// Extend hides a message for visibility from now, or for the queue's timeout if
// that is zero, and returns the new deadline. No hold lasts beyond 12 hours from
// its delivery.
func (q *Queue) Extend(ctx context.Context, receipt string, visibility time.Duration) (time.Time, error) {
	deadline, err := q.target.client.api.Extend(ctx, q.Name(), receipt, visibility)
	return deadline, publicError(err)
}
