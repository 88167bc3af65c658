package api

import (
	"cmp"
	"math"
	"slices"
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
	statuses := []queue.Status{queue.Delayed, queue.Ready, queue.InFlight}
	if state := c.query.text("state"); state != "" {
		if statuses = slices.DeleteFunc(statuses, func(s queue.Status) bool { return states[s] != state }); len(statuses) == 0 {
			c.query.refuse("state", "ready, in_flight or delayed")
		}
	}
	if c.query.err != nil {
		return c.query.err
	}
	page, more, err := f.peekPage(c, statuses, after, limit)
	if err != nil {
		return err
	}
	peeked := wire.Peeked{Messages: showDeliveries(page, time.Now())}
	if more {
		peeked.Next = strconv.FormatUint(page[len(page)-1].Sequence, 10)
	}
	return c.reply(peeked)
}

// peekPage merges the statuses in the order of arrival.
func (f *front) peekPage(c *call, statuses []queue.Status, after uint64, limit int) (page []queue.Delivery, more bool, err error) {
	horizon := uint64(math.MaxUint64) // past it, some status has messages that were not read
	for _, status := range statuses {
		list, err := f.broker.Peek(c.kind, c.name, status, after, limit)
		if err != nil {
			return nil, false, err
		}
		if len(list) == 0 {
			continue
		}
		page = append(page, list...)
		last := list[len(list)-1].Sequence
		if list, err = f.broker.Peek(c.kind, c.name, status, last, 1); err != nil {
			return nil, false, err
		} else if len(list) > 0 {
			horizon, more = min(horizon, last), true
		}
	}
	slices.SortFunc(page, func(a, b queue.Delivery) int { return cmp.Compare(a.Sequence, b.Sequence) })
	page = slices.CompactFunc(page, func(a, b queue.Delivery) bool { return a.Sequence == b.Sequence })
	page = slices.DeleteFunc(page, func(d queue.Delivery) bool { return d.Sequence > horizon })
	return page[:min(limit, len(page))], more || len(page) > limit, nil
}

func (f *front) cancel(c *call) error {
	id, err := queue.ParseID(c.r.PathValue("id"))
	if err != nil {
		return err
	}
	found, err := f.broker.Cancel(c.kind, c.name, id)
	if err == nil && !found {
		err = wire.Errorf(wire.NotFound, "%s %q has no message %s", c.kind, c.name, id)
	}
	return c.done(err)
}
