package api

import (
	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/wire"
)

func (f *front) purge(c *call) error {
	var body wire.Selection
	if err := c.decode(&body); err != nil {
		return err
	}
	forgetKeys := c.query.flag("forget_keys")
	search, dryRun, err := c.selection(body, inQueue)
	var n int
	switch {
	case err != nil:
	case search != nil && forgetKeys:
		err = wire.Errorf(wire.Invalid, "forget_keys forgets every key, so it does not go with a filter")
	case dryRun:
		return f.previewPurge(c, search)
	case search != nil:
		n, err = f.broker.PurgeMatching(c.r.Context(), c.kind, c.name, search)
	default:
		n, err = f.broker.Purge(c.kind, c.name, forgetKeys)
	}
	if err != nil {
		return err
	}
	return c.reply(wire.Purged{Purged: n})
}

func (f *front) previewPurge(c *call, search *filter.Search) error {
	until := f.beginCount(search)
	info, err := f.broker.Info(c.kind, c.name)
	n := info.Ready + info.InFlight + info.Delayed
	if err == nil && search != nil {
		n, err = f.broker.Count(c.r.Context(), c.kind, c.name, search)
	}
	if err != nil {
		return err
	}
	return c.reply(wire.Matched{Matched: n, Until: until})
}
