package api

import (
	"cmp"
	"strconv"
	"time"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

const defaultPeek = 20

func (f *front) peek(c *call) error {
	limit := c.query.count("limit", defaultPeek, wire.MaxBatch)
	after, err := strconv.ParseUint(cmp.Or(c.query.text("after"), "0"), 10, 63)
	if err != nil {
		c.query.refuse("after", `the "next" of the page before`)
	}
	status := queue.AnyStatus
	for known, name := range states {
		if name == c.query.text("state") {
			status = known
		}
	}
	if status == queue.AnyStatus && c.query.text("state") != "" {
		c.query.refuse("state", "ready, in_flight or delayed")
	}
	if c.query.err != nil {
		return c.query.err
	}
	inbox := c.pacedInbox()
	defer inbox.Release()
	page, err := f.broker.PeekInto(c.kind, c.name, status, after, limit, inbox)
	if err != nil {
		return err
	}
	peeked := wire.Peeked{Messages: showDeliveries(page, time.Now(), false)}
	if len(page) > 0 {
		// A short page is not always the last: its messages may be large.
		last := page[len(page)-1].Sequence
		if more, err := f.broker.Peek(c.kind, c.name, status, last, 1); err != nil {
			return err
		} else if len(more) > 0 {
			peeked.Next = strconv.FormatUint(last, 10)
		}
	}
	return c.reply(peeked)
}

// messageCopy reads which copy of which message a path and its query name.
func (c *call) messageCopy() (id queue.ID, sequence uint64, err error) {
	if sequence, err = strconv.ParseUint(cmp.Or(c.query.text("sequence"), "0"), 10, 63); err != nil {
		c.query.refuse("sequence", `the "sequence" that a peek shows`)
	}
	id, err = queue.ParseID(c.r.PathValue("id"))
	return id, sequence, cmp.Or(err, c.query.err)
}

func (f *front) cancel(c *call) error {
	id, sequence, err := c.messageCopy()
	if err != nil {
		return err
	}
	found, err := f.broker.Cancel(c.kind, c.name, id, sequence)
	if err == nil && !found {
		err = wire.Errorf(wire.NotFound, "%s %q has no message %s", c.kind, c.name, id)
	}
	return c.done(err)
}
