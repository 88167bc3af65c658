package api

import (
	"net/http"
	"slices"
	"strings"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

// create can be repeated: it is content with what exists if that has the
// settings that the request names.
func (f *front) create(c *call) error {
	var change wire.Change
	if err := c.decode(&change); err != nil {
		return err
	}
	settings := f.broker.NativeSettings(c.kind)
	change.Apply(&settings)
	if err := c.checkChange(&queue.Settings{}, &settings); err != nil {
		return err
	}
	info, created, err := f.broker.Create(c.kind, c.name, settings)
	if err != nil {
		return err
	}
	if created {
		writeJSON(c.w, http.StatusCreated, f.diagnosed(c, &info))
		return nil
	}
	if altered := change.Apply(new(info.Settings)); len(altered) > 0 {
		return wire.Errorf(wire.Conflict, "%s %q exists with other settings: %s", c.kind, c.name, strings.Join(altered, ", "))
	}
	return c.reply(f.diagnosed(c, &info))
}

func (f *front) set(c *call) error {
	var change wire.Change
	if err := c.decode(&change); err != nil {
		return err
	}
	dryRun := c.query.flag("dry_run")
	if c.query.err != nil {
		return c.query.err
	}
	if !dryRun {
		return f.configure(c, &change)
	}
	n, err := f.broker.PreviewConfigure(c.kind, c.name, c.applying(&change))
	if err != nil {
		return err
	}
	return c.reply(wire.Matched{Matched: n})
}

func (c *call) applying(change *wire.Change) func(*queue.Settings) error {
	return func(s *queue.Settings) error {
		before := *s
		if err := queue.ApplyChange(s, change); err != nil {
			return err
		}
		return c.checkChange(&before, s)
	}
}

func (f *front) pause(c *call) error { return f.configure(c, &wire.Change{Paused: new(true)}) }

// resume also ends a release's pause of the messages without a group, which no group's route can name.
func (f *front) resume(c *call) error {
	if c.kind == queue.Queue {
		if err := f.broker.ResumeUngrouped(c.name); err != nil {
			return err
		}
	}
	return f.configure(c, &wire.Change{Paused: new(false)})
}

func (f *front) configure(c *call, change *wire.Change) error {
	info, err := f.broker.Configure(c.kind, c.name, c.applying(change))
	if err != nil {
		return err
	}
	return c.reply(f.diagnosed(c, &info))
}

func (f *front) drop(c *call) error { return c.done(f.broker.DropUnlessDeadLetter(c.kind, c.name)) }

// subscribe leaves a subscription that exists alone: it may carry an SNS filter.
func (f *front) subscribe(c *call) error {
	name := c.r.PathValue("queue")
	if err := c.key.CheckSubscribe(c.name, name); err != nil {
		return err
	}
	info, err := f.broker.Info(queue.Queue, name)
	if err == nil && !slices.Contains(info.Topics, c.name) {
		err = f.broker.Subscribe(c.name, queue.Subscription{Queue: name})
	}
	return c.done(err)
}

func (f *front) unsubscribe(c *call) error {
	name := c.r.PathValue("queue")
	if err := c.key.CheckSubscribe(c.name, name); err != nil {
		return err
	}
	_, err := f.broker.Unsubscribe(c.name, name)
	return c.done(err)
}
