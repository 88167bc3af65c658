package api

import (
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

const defaultGroupPage = 100

func (f *front) listGroups(c *call) error {
	limit := c.query.count("limit", defaultGroupPage, wire.MaxGroupPage)
	if c.query.err != nil {
		return c.query.err
	}
	list, next, err := f.broker.Groups(c.name, c.query.text("after"), limit)
	if err != nil {
		return err
	}
	page := wire.Groups{Groups: make([]wire.Group, len(list)), Next: next}
	for i := range list {
		page.Groups[i] = showGroup(&list[i])
	}
	return c.reply(page)
}

func (f *front) showGroup(c *call) error {
	return c.replyGroup(f.broker.Group(c.name, c.r.PathValue("group")))
}

func (f *front) overrideGroup(c *call) error {
	var o wire.GroupOverride
	if err := c.decode(&o); err != nil {
		return err
	}
	return c.replyGroup(f.broker.OverrideGroup(c.name, c.r.PathValue("group"), queue.GroupOverride(o)))
}

func (f *front) resetGroup(c *call) error {
	return c.done(f.broker.ResetGroup(c.name, c.r.PathValue("group")))
}

func (c *call) replyGroup(info queue.GroupInfo, err error) error {
	if err != nil {
		return err
	}
	return c.reply(showGroup(&info))
}

func showGroup(g *queue.GroupInfo) wire.Group {
	return wire.Group{
		Name: g.Name, Ready: g.Ready, InFlight: g.InFlight, Delayed: g.Delayed, OldestAge: inMilliseconds(g.OldestAge),
		WaitingFor: string(g.WaitingFor), PausedUntil: wire.UTC(g.PausedUntil), GroupOverride: wire.GroupOverride(g.Override),
	}
}
