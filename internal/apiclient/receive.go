package apiclient

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/vowq/vowq/internal/wire"
)

const (
	// cleanupTimeout bounds each of the two steps after a receive's context has
	// ended: ending the receive, and handing back what it brought.
	cleanupTimeout = 5 * time.Second
	// firstEndPause, which doubles, lies between the calls that end a receive.
	firstEndPause = 5 * time.Millisecond
	// oldBrokerWait is left to a receive that the broker cannot end. One that has
	// messages answers sooner, and one that is only waiting is abandoned.
	oldBrokerWait = 500 * time.Millisecond
)

// A Receive asks a queue for messages.
type Receive struct {
	Queue string
	Query url.Values // all but "wait"
	Wait  time.Duration
}

// Received is what a [Receive] brought.
type Received struct {
	Messages []wire.Delivery
	// Answered is the earliest time, on this machine's clock, at which the broker
	// can have answered.
	Answered time.Time
}

// Receive returns messages, or else an error and none. If ctx ends first, it ends
// the receive and snoozes what was on its way, so that no message stays hidden or
// loses an attempt. It waits up to grace for that, and leaves the rest to go on
// in the background.
func (c *Client) Receive(ctx context.Context, r Receive, grace time.Duration) (Received, error) {
	var got Received
	var err error
	accepted, finished := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(finished)
		got, err = c.ReceiveToEnd(ctx, r)
		if ctx.Err() == nil {
			select {
			case accepted <- struct{}{}:
				return
			case <-ctx.Done():
			}
		}
		c.handBack(ctx, r.Queue, got.Messages)
	}()
	select {
	case <-accepted:
		return got, err
	case <-ctx.Done():
	}
	select {
	case <-finished:
		if err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, ctx.Err()) {
			return Received{}, fmt.Errorf("%w, after: %w", ctx.Err(), err)
		}
	case <-time.After(grace):
	}
	return Received{}, fmt.Errorf("stopped waiting for messages: %w", ctx.Err())
}

func (c *Client) handBack(ctx context.Context, queue string, messages []wire.Delivery) {
	if len(messages) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	release := wire.Release{Error: "the receiver stopped waiting"}
	for i := range messages {
		release.Receipts = append(release.Receipts, messages[i].Receipt)
	}
	_ = c.SnoozeOrRelease(ctx, queue, release) // if it fails, they come again at their deadline
}

// ReceiveToEnd does not hang up when ctx ends, since the messages in an answer on
// its way would stay hidden. It has the broker answer at once, and so it may
// return messages after ctx has ended. The caller then gives them back.
func (c *Client) ReceiveToEnd(ctx context.Context, r Receive) (Received, error) {
	if err := ctx.Err(); err != nil {
		return Received{}, err
	}
	id := rand.Text()
	request, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	stop := context.AfterFunc(ctx, func() {
		defer hangUp()
		c.endReceive(request, r.Queue, id)
	})
	defer stop()

	query := url.Values{"wait": {r.Wait.String()}}
	maps.Copy(query, r.Query)
	var got wire.Received
	reply, err := c.Do(request, Call{
		Method: http.MethodPost, Path: wire.Path(wire.Queues, r.Queue, "receive"), Query: query,
		Header: http.Header{wire.ReceiveIDHeader: {id}}, Out: &got, Wait: max(r.Wait, 0), NoRetry: ctx.Done(),
	})
	if err != nil {
		return Received{}, err
	}
	return Received{got.Messages, reply.Asked.Add(time.Duration(got.Waited))}, nil
}

// endReceive returns when the receive's request is over, or its answer is not
// worth waiting for. It asks again and again, since it can overtake the receive.
func (c *Client) endReceive(request context.Context, queue, id string) {
	ctx, cancel := context.WithTimeout(request, cleanupTimeout)
	defer cancel()
	for pause := firstEndPause; ; pause *= 2 {
		_, err := c.Do(ctx, Call{Method: http.MethodDelete, Path: wire.Path(wire.Queues, queue, "receives", id)})
		unsupported := Permanent(err) && !hasCode(err, wire.NotFound)
		if unsupported {
			pause = oldBrokerWait
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
		if unsupported || ctx.Err() != nil {
			return
		}
	}
}

// Release returns the first refusal among the receipts.
func (c *Client) Release(ctx context.Context, queue string, release wire.Release) error {
	var settled wire.Settled
	call := Call{Method: http.MethodPost, Path: wire.Path(wire.Queues, queue, "release"), In: release, Out: &settled}
	if _, err := c.Do(ctx, call); err != nil {
		return err
	}
	for _, result := range settled.Results {
		if err := result.Outcome.Err(); err != nil {
			return err
		}
	}
	return CheckAnswers(len(settled.Results), len(release.Receipts))
}

// SnoozeOrRelease gives messages back without spending an attempt. Where the
// broker cannot do that, it releases them with release.Error as the reason.
func (c *Client) SnoozeOrRelease(ctx context.Context, queue string, release wire.Release) error {
	release.Delay = cmp.Or(release.Delay, new(wire.Duration(0)))
	err := c.Release(ctx, queue, wire.Release{Receipts: release.Receipts, Delay: release.Delay, Snooze: true})
	// An older broker calls a snooze invalid, and a half-upgraded cluster a conflict.
	if hasCode(err, wire.Invalid) || hasCode(err, wire.Conflict) {
		return c.Release(ctx, queue, release)
	}
	return err
}

// CheckAnswers keeps a reply that is not the broker's from passing for an OK.
func CheckAnswers(got, want int) error {
	if got != want {
		return wire.Errorf(wire.UnknownRoute, "the reply holds %d results for %d entries", got, want)
	}
	return nil
}
