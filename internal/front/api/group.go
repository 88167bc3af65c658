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
		page.Groups[i] = c.groupOf(&list[i])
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

func (f *front) changeGroup(c *call) error {
	var asked wire.GroupChange
	if err := c.decode(&asked); err != nil {
		return err
	}
	change := queue.GroupChange{
		Rate: asked.Rate, MaxInFlight: asked.MaxInFlight, MaxMessages: asked.MaxMessages,
		Paused: asked.Paused, EndPause: asked.Paused != nil && !*asked.Paused,
		PushURL: asked.PushURL, PushSecret: asked.PushSecret,
	}
	for _, limit := range asked.Unset {
		var alsoSet bool
		switch limit {
		case "rate":
			change.UnsetRate, alsoSet = true, asked.Rate != nil
		case "max_in_flight":
			change.UnsetMaxInFlight, alsoSet = true, asked.MaxInFlight != nil
		case "max_messages":
			change.UnsetMaxMessages, alsoSet = true, asked.MaxMessages != nil
		case "push_url":
			change.PushURL, alsoSet = new(""), asked.PushURL != nil
		case "push_secret":
			change.PushSecret, alsoSet = new(""), asked.PushSecret != nil
		default:
			return wire.Errorf(wire.Invalid, "unset takes rate, max_in_flight, max_messages, push_url or push_secret, not %.40q", limit)
		}
		if alsoSet {
			return wire.Errorf(wire.Invalid, "set %s or unset it, not both", limit)
		}
	}
	return c.replyGroup(f.broker.ChangeGroup(c.name, c.r.PathValue("group"), change))
}

func (f *front) resetGroup(c *call) error {
	return c.done(f.broker.ResetGroup(c.name, c.r.PathValue("group")))
}

func (c *call) replyGroup(info queue.GroupInfo, err error) error {
	if err != nil {
		return err
	}
	return c.reply(c.groupOf(&info))
}

func (c *call) groupOf(g *queue.GroupInfo) wire.Group {
	return wire.Group{
		Name: g.Name, Ready: g.Ready, InFlight: g.InFlight, Delayed: g.Delayed, OldestAge: inMilliseconds(g.OldestAge),
		WaitingFor: string(g.WaitingFor), PausedUntil: wire.UTC(g.PausedUntil), GroupOverride: wire.GroupOverride(g.Override),
		Push:     showEndpoint(g.Push),
		Declared: c.declared.OfGroup(c.name, g.Name),
	}
}
