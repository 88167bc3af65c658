package api

import (
	"time"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

func (f *front) delete(c *call) error {
	var order wire.Deletion
	if err := c.decode(&order); err != nil {
		return err
	}
	return f.settleAndReply(c, order.Receipts, queue.Settlement{Action: queue.Delete})
}

func (f *front) release(c *call) error {
	var order wire.Release
	if err := c.decode(&order); err != nil {
		return err
	}
	each := queue.Settlement{Action: queue.Release, Error: order.Error, Snooze: order.Snooze, DefaultBackoff: order.Error != ""}
	if order.Delay != nil {
		each.Duration, each.DefaultBackoff = time.Duration(*order.Delay), false
	}
	return f.settleAndReply(c, order.Receipts, each)
}

func (f *front) extend(c *call) error {
	var order wire.Extension
	if err := c.decode(&order); err != nil {
		return err
	}
	if order.Visibility == nil {
		settings, err := f.broker.Settings(queue.Queue, c.name)
		if err != nil {
			return err
		}
		order.Visibility = new(wire.Duration(settings.Visibility))
	}
	return f.settleAndReply(c, order.Receipts, queue.Settlement{Action: queue.Extend, Duration: time.Duration(*order.Visibility)})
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
	return c.reply(wire.Settled{Results: results})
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
