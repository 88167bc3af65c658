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
	return c.reply(f.diagnosed(c, &info))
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
		shown := step[:0]
		for i := 0; i < len(step) && !more; i++ {
			if after = step[i].Name; !c.key.May(auth.See, after) {
				continue
			}
			if more = len(page)+len(shown) == limit || extras > maxListExtras; !more {
				shown, extras = append(shown, step[i]), extras+extrasOf(&step[i])
			}
		}
		if page = f.appendDiagnosed(c, page, shown); more || len(step) < listStep {
			return page, more, nil
		}
	}
}

func (f *front) diagnosed(c *call, info *queue.Info) wire.Info {
	return f.appendDiagnosed(c, nil, []queue.Info{*info})[0]
}

// appendDiagnosed appends each one's description, with its diagnosis.
func (f *front) appendDiagnosed(c *call, page []wire.Info, list []queue.Info) []wire.Info {
	first := len(page)
	for i := range list {
		page = append(page, c.showInfo(&list[i]))
	}
	f.broker.Diagnose(list, keyHolder{c.key}, func(i int, d wire.Diagnosis) { page[first+i].Diagnosis = &d })
	return page
}

// A keyHolder is a key as the reader of a diagnosis.
type keyHolder struct{ key *auth.Key }

func (h keyHolder) Sees(name string) bool        { return h.key.May(auth.See, name) }
func (h keyHolder) Administers(name string) bool { return h.key.May(auth.Admin, name) }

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
		Bytes: info.Bytes, OldestAge: inMilliseconds(info.OldestAge), Receivers: info.Receivers, Gauges: info.Gauges, Push: showPush(info.Push),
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
	for _, owned := range info.Owned {
		if c.key.May(auth.See, owned.Name) {
			sub := wire.URLSubscription{Queue: owned.Name, URL: owned.ShownURL(), Confirmed: owned.Subscribed}
			shown.URLSubscriptions = append(shown.URLSubscriptions, sub)
		}
	}
	return shown
}
