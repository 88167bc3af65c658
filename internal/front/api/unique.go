package api

import (
	"time"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

// The routes here find pending work by its unique value or its id, to show,
// move or cancel it.

func (f *front) showUnique(c *call) error {
	newest, count, err := f.broker.PendingUnique(c.name, c.query.text("group"), c.r.PathValue("value"))
	return c.replyPending(&newest, count, err)
}

func (f *front) moveUnique(c *call) error {
	when, err := c.when()
	if err != nil {
		return err
	}
	moved, err := f.broker.RescheduleUnique(c.name, c.query.text("group"), c.r.PathValue("value"), when)
	return c.replyPending(&moved, 0, err)
}

func (f *front) cancelUnique(c *call) error {
	_, err := f.broker.CancelUnique(c.name, c.query.text("group"), c.r.PathValue("value"))
	return c.done(err)
}

func (f *front) moveMessage(c *call) error {
	id, sequence, err := c.messageCopy()
	if err != nil {
		return err
	}
	when, err := c.when()
	if err != nil {
		return err
	}
	moved, err := f.broker.Reschedule(c.name, id, sequence, when)
	return c.replyPending(&moved, 0, err)
}

func (c *call) when() (queue.When, error) {
	var when wire.When
	switch err := c.decode(&when); {
	case err != nil:
		return queue.When{}, err
	case (when.Delay == nil) == when.At.IsZero():
		return queue.When{}, wire.Errorf(wire.Invalid, "give either delay or at")
	case when.Delay != nil:
		return queue.When{Delay: time.Duration(*when.Delay)}, nil
	}
	return queue.When{At: when.At.Time}, nil
}

func (c *call) replyPending(d *queue.Delivery, count int, err error) error {
	if err != nil {
		return err
	}
	pending := wire.Pending{ID: d.ID.String(), State: states[d.Status], FirstDeliveredAt: wire.UTC(d.FirstDelivered), Count: count}
	if d.Status == queue.InFlight {
		pending.Deadline = wire.UTC(d.Until)
	} else {
		pending.ReadyAt = wire.UTC(d.Until)
	}
	return c.reply(pending)
}
