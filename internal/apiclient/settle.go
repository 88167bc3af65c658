package apiclient

import (
	"context"
	"net/http"
	"time"

	"github.com/vowq/vowq/internal/wire"
)

// A settlement is the answer for one receipt.
type settlement struct {
	outcome  wire.Outcome
	deadline time.Time // after an extension, on this machine's clock
}

type settleEntry = entry[string, settlement]

// Delete deletes one message. It may share a request with other calls.
func (c *Client) Delete(ctx context.Context, queue, receipt string) error {
	return c.DeleteWithResult(ctx, queue, receipt, "")
}

// DeleteWithResult shares a request only with calls that have the same result,
// since a request carries one. The broker stores it for each, so each counts its size.
func (c *Client) DeleteWithResult(ctx context.Context, queue, receipt, result string) error {
	settled, err := c.deletes.call(ctx, laneKey{collection: wire.Queues, name: queue, result: result}, receipt, len(receipt)+len(result))
	if err != nil {
		return err
	}
	return settled.outcome.DeleteErr()
}

// Extend hides a message for visibility, or the queue's timeout if that is zero, and
// returns the new deadline, which errs on the early side. It may share a request
// with other calls.
func (c *Client) Extend(ctx context.Context, queue, receipt string, visibility time.Duration) (time.Time, error) {
	result, err := c.extensions.call(ctx, laneKey{collection: wire.Queues, name: queue, visibility: visibility}, receipt, len(receipt))
	if err == nil {
		err = result.outcome.Err()
	}
	if err != nil {
		return time.Time{}, err
	}
	return result.deadline, nil
}

func deletion(to laneKey, receipts []string) Call {
	return Call{Path: to.path("delete"), In: wire.Deletion{Receipts: receipts, Result: to.result}}
}

func extension(to laneKey, receipts []string) Call {
	request := wire.Extension{Receipts: receipts}
	if to.visibility != 0 {
		request.Visibility = new(wire.Duration(to.visibility))
	}
	return Call{Path: to.path("extend"), In: request}
}

// settler coalesces a call that is harmless to repeat.
func (c *Client) settler(callFor func(to laneKey, receipts []string) Call) *coalescer[string, settlement] {
	together := func(ctx context.Context, to laneKey, entries []*settleEntry) {
		receipts := make([]string, len(entries))
		for i, e := range entries {
			receipts[i] = e.in
		}
		var answer wire.Settled
		call := callFor(to, receipts)
		call.Method, call.Out = http.MethodPost, &answer
		reply, err := c.Do(ctx, call)
		if err == nil {
			err = CheckAnswers(len(answer.Results), len(entries))
		}
		// One receipt that is none has the whole request refused.
		goAlone := len(entries) > 1 && (hasCode(err, wire.Invalid) || hasCode(err, wire.TooLarge))
		for i, e := range entries {
			if e.err, e.goAlone = err, goAlone; err == nil {
				e.out = settlement{answer.Results[i].Outcome, reply.Asked.Add(time.Duration(answer.Results[i].ExpiresIn))}
			}
		}
	}
	alone := func(ctx context.Context, to laneKey, receipt string) (settlement, error) {
		e := settleEntry{in: receipt}
		together(ctx, to, []*settleEntry{&e})
		return e.out, e.err
	}
	return &coalescer[string, settlement]{alone: alone, together: together, inBursts: true}
}
