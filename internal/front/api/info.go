package api

import (
	"slices"
	"strings"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/declare"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

const (
	defaultList = 1000
	// listStep is how many queues one turn at the broker's lock describes.
	listStep = 250
	// maxListExtras ends a page early whose tags and lists of names are large.
	maxListExtras = 8 << 20
)

func (f *front) show(c *call) error {
	info, err := f.broker.Info(c.kind, c.name)
	if err != nil {
		return err
	}
	return c.reply(c.showInfo(&info))
}

func (f *front) list(c *call) error {
	limit := c.query.count("limit", defaultList, wire.MaxList)
	if c.query.err != nil {
		return c.query.err
	}
	page, more, err := f.listPage(c, limit)
	if err != nil {
		return err
	}
	listing := wire.Listing{Queues: page}
	if c.kind == queue.Topic {
		listing = wire.Listing{Topics: page}
	}
	if more {
		listing.Next = page[len(page)-1].Name
	}
	return c.reply(listing)
}

func (f *front) listPage(c *call, limit int) (page []wire.Info, more bool, err error) {
	page = []wire.Info{}
	for after, extras := c.query.text("after"), 0; ; {
		step, err := f.broker.List(c.kind, c.query.text("prefix"), after, listStep)
		if err != nil {
			return nil, false, err
		}
		for i := range step {
			if after = step[i].Name; !c.key.May(auth.See, after) {
				continue
			}
			if len(page) == limit || extras > maxListExtras {
				return page, true, nil
			}
			page, extras = append(page, c.showInfo(&step[i])), extras+extrasOf(&step[i])
		}
		if len(step) < listStep {
			return page, false, nil
		}
	}
}

func extrasOf(info *queue.Info) int {
	size := (len(info.Topics) + len(info.Subscriptions)) * queue.MaxNameLength
	for name, value := range info.Settings.Tags {
		size += len(name) + len(value)
	}
	return size
}

func (c *call) showInfo(info *queue.Info) wire.Info {
	shown := wire.Info{
		Name: info.Name, Ready: info.Ready, InFlight: info.InFlight, Delayed: info.Delayed, Exhausted: info.Exhausted,
		Bytes: info.Bytes, OldestAge: inMilliseconds(info.OldestAge), Receivers: info.Receivers, Gauges: info.Gauges,
		Settings: info.Settings.Show(), Ephemeral: info.Settings.Ephemeral, Ordered: new(info.Ordered),
		CreatedAt: info.Created.UTC(), ModifiedAt: info.Modified.UTC(),
		Counts: wire.Counts{Totals: wire.Totals(info.Counts), Tallies: wire.Tallies(info.Tallies)},
	}
	shown.Declared = slices.DeleteFunc(slices.Clone(c.declared.Of(info.Kind, info.Name)), func(name string) bool {
		subscriber, is := strings.CutPrefix(name, declare.SubscriberPrefix)
		return is && !c.key.May(auth.See, subscriber)
	})
	for i := range info.Redrives {
		shown.Redrives = append(shown.Redrives, showRedrive(&info.Redrives[i]))
	}
	for i := range info.Replays {
		shown.Replays = append(shown.Replays, showRedrive(&info.Replays[i]))
	}
	for _, topic := range info.Topics {
		if c.key.May(auth.See, topic) {
			shown.Topics = append(shown.Topics, topic)
		}
	}
	for _, sub := range info.Subscriptions {
		if c.key.May(auth.See, sub.Queue) {
			shown.Subscriptions = append(shown.Subscriptions, sub.Queue)
			if sub.Missing {
				shown.MissingQueues = append(shown.MissingQueues, sub.Queue)
			}
		}
	}
	return shown
}
