package api

import (
	"cmp"
	"strconv"

	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/wire"
)

func (f *front) countReasons(c *call) error {
	after, _ := c.page()
	search, _, err := c.selection(wire.Selection{}, inQueue)
	if err != nil {
		return err
	}
	counts, page, err := f.broker.CountReasons(c.r.Context(), c.name, cmp.Or(search, new(filter.Search)), after+1)
	if err != nil {
		return err
	}
	shown := wire.Reasons{Reasons: make([]wire.Reason, len(counts))}
	for i, n := range counts {
		shown.Reasons[i] = wire.Reason{Reason: n.Reason, Count: n.Count, Example: n.Example, NewestAt: wire.UTC(n.Newest)}
	}
	if page.More {
		shown.Next = strconv.FormatUint(page.From-1, 10)
	}
	return c.reply(shown)
}
