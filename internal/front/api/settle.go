package api

import (
	"time"
	"unicode/utf8"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

func (f *front) delete(c *call) error {
	var request wire.Deletion
	if err := c.decode(&request); err != nil {
		return err
	}
	if !utf8.ValidString(request.Result) {
		return wire.Errorf(wire.Invalid, "a result is UTF-8 text")
	}
	if len(request.Result) <= wire.MaxResult && len(request.Result)*len(request.Receipts) > wire.MaxResults {
		return wire.Errorf(wire.TooLarge, "a result is stored for each receipt, and one call stores at most %d bytes of them", wire.MaxResults)
	}
	return f.settleAndReply(c, request.Receipts, queue.Settlement{Action: queue.Delete, Result: request.Result})
}

func (f *front) release(c *call) error {
	var request wire.Release
	if err := c.decodeFailure(&request); err != nil {
		return err
	}
	each := queue.Settlement{Action: queue.Release, Error: request.Error, Snooze: request.Snooze, DefaultBackoff: request.Error != ""}
	each.PauseGroup = time.Duration(request.PauseGroup)
	if request.Delay != nil {
		each.Duration, each.DefaultBackoff = time.Duration(*request.Delay), false
	}
	return f.settleAndReply(c, request.Receipts, each)
}

func (f *front) reject(c *call) error {
	var request wire.Rejection
	if err := c.decodeFailure(&request); err != nil {
		return err
	}
	return f.settleAndReply(c, request.Receipts, queue.Settlement{Action: queue.Reject, Error: request.Error})
}

// decodeFailure is decode for a request with an error text, which is never a
// reason to refuse it: the failure would then go unrecorded.
func (c *call) decodeFailure(v any) error {
	if c.body = wire.MendErrorText(c.body); len(c.body) > wire.MaxRequestSize {
		return wire.Errorf(wire.TooLarge, "the request's body, with its error text cut, is over the limit of %d bytes", wire.MaxRequestSize)
	}
	return c.decode(v)
}

func (f *front) extend(c *call) error {
	var request wire.Extension
	if err := c.decode(&request); err != nil {
		return err
	}
	if request.Visibility == nil {
		settings, err := f.broker.RequireSettings(queue.Queue, c.name)
		if err != nil {
			return err
		}
		request.Visibility = new(wire.Duration(settings.Visibility))
	}
	return f.settleAndReply(c, request.Receipts, queue.Settlement{Action: queue.Extend, Duration: time.Duration(*request.Visibility)})
}

// deleteOne puts the outcome in the status, where curl and shell scripts see it.
func (f *front) deleteOne(c *call) error {
	results, err := f.settle(c, []string{c.r.PathValue("receipt")}, queue.Settlement{Action: queue.Delete})
	if err != nil {
		return err
	}
	return c.done(results[0].Outcome.DeleteErr())
}

func (f *front) settleAndReply(c *call, receipts []string, each queue.Settlement) error {
	results, err := f.settle(c, receipts, each)
	if err != nil {
		return err
	}
	return c.replyAsAccepted(wire.Settled{Results: results})
}

func (f *front) settle(c *call, receipts []string, each queue.Settlement) (results []wire.Settlement, err error) {
	if err := checkBatch("receipts", len(receipts)); err != nil {
		return nil, err
	}
	list := make([]queue.Settlement, len(receipts))
	for i, text := range receipts {
		list[i] = each
		if list[i].Receipt, err = queue.ParseReceipt(text); err != nil {
			return nil, err
		}
	}
	if err := f.broker.Settle(c.name, list); err != nil {
		return nil, err
	}
	now := time.Now()
	results = make([]wire.Settlement, len(list))
	for i, s := range list {
		results[i].Outcome = wire.Outcome(s.Outcome.String())
		if !s.Deadline.IsZero() {
			results[i].Hold = showHold(s.Deadline, now)
		}
	}
	return results, nil
}
