package api

import (
	"cmp"
	"strconv"
	"time"

	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

const defaultPeek = 20

// page reads the parameters of a peek or a history that say which page is wanted.
func (c *call) page() (after uint64, limit int) {
	after, err := strconv.ParseUint(cmp.Or(c.query.text("after"), "0"), 10, 63)
	if err != nil {
		c.query.refuse("after", `the "next" of the page before`)
	}
	return after, c.query.count("limit", defaultPeek, wire.MaxBatch)
}

func (f *front) peek(c *call) error {
	after, limit := c.page()
	if c.query.text("state") == "" { // a peek takes that for every state
		c.query.values.Del("state")
	}
	search, _, err := c.selection(wire.Selection{}, inQueue)
	if err != nil {
		return err
	}
	inbox := c.pacedInbox()
	defer inbox.Release()
	found, page, err := f.broker.Search(c.r.Context(), c.kind, c.name, cmp.Or(search, new(filter.Search)), after+1, limit, inbox)
	if err != nil {
		return err
	}
	peeked := wire.Peeked{Messages: showDeliveries(found, time.Now(), false)}
	if page.More {
		peeked.Next = strconv.FormatUint(page.From-1, 10)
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
