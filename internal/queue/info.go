package queue

import (
	"slices"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/settings"
)

// Counts are the totals and exits of the table [settings.Counters]. They follow
// from the facts, so they survive a restart.
type Counts settings.Counts

// Tallies count calls that changed nothing. They restart with the broker.
type Tallies settings.Tallies

func (t *Tallies) count(outcome Outcome) {
	switch outcome {
	case Stale, Lapsed:
		t.StaleReceipts++
	case Gone:
		t.LateReceipts++
	default:
	}
}

// Info describes a queue or topic at one moment. Its maps and Redrives are
// shared and must not be changed.
type Info struct {
	Kind     Kind
	Name     string
	Number   uint64 // tells it from an earlier one of the same name
	Settings Settings
	Created  time.Time
	Modified time.Time
	Ordered  bool // it is FIFO, or a topic that feeds a FIFO queue

	Ready, InFlight, Delayed int // a topic's messages are all Ready
	Exhausted                int // of the delayed: see Delivery.Exhausted
	Bytes                    int64
	OldestAge                time.Duration // since the oldest message first was ready
	Receivers                int           // waiting now; filled in by the broker

	Counts
	Tallies
	settings.Gauges
	Push *PushInfo // nil unless it has an endpoint

	Redrives      []Redrive      // newest first
	Replays       []Redrive      // likewise
	Subscriptions []Subscription // of a topic, oldest queue first, then the missing
	Owned         []OwnedQueue   // of a topic, by name
	Topics        []string       // that a queue subscribes to, sorted
}

// Count returns the value of a row of [settings.Counters].
func (i *Info) Count(c *settings.Counter) uint64 {
	return c.Read((*settings.Counts)(&i.Counts), (*settings.Tallies)(&i.Tallies), &i.Gauges)
}

// Info describes one queue or topic.
func (d *Decider) Info(kind Kind, name string) (Info, error) {
	q, err := d.open(kind, name)
	if err != nil {
		return Info{}, err
	}
	return d.describe(q), nil
}

// Settings is a cheap way to a queue's or topic's settings alone.
func (d *Decider) Settings(kind Kind, name string) (Settings, error) {
	q, err := d.state.lookup(kind, name)
	if err != nil {
		return Settings{}, err
	}
	return q.Settings, nil
}

// List describes, in the order of their names, up to limit queues or topics
// whose name starts with prefix and comes after after.
func (d *Decider) List(kind Kind, prefix, after string, limit int) []Info {
	names := d.state.names[kind]
	i, _ := slices.BinarySearch(names, max(prefix, after+"\x00"))
	var list []Info
	for ; i < len(names) && len(list) < limit && strings.HasPrefix(names[i], prefix); i++ {
		list = append(list, d.describe(d.state.byName[kind][names[i]]))
	}
	return list
}

// Next describes the queue or topic whose name follows after, if there is one.
func (d *Decider) Next(kind Kind, after string, info *Info) (found bool) {
	names := d.state.names[kind]
	i, exists := slices.BinarySearch(names, after)
	if i += int(flag(exists, 1)); i < len(names) {
		*info = d.describe(d.state.byName[kind][names[i]])
	}
	return i < len(names)
}

// DeadLetterSources returns, sorted, the queues whose dead-letter queue has that name.
func (d *Decider) DeadLetterSources(name string) []string { return slices.Clone(d.state.sources[name]) }

// Discarded counts the messages that were deleted with their queue or topic.
func (d *Decider) Discarded() uint64 { return d.state.Discarded }

func (d *Decider) describe(q *queue) Info {
	info := Info{
		Kind: q.Kind, Name: q.Name, Number: q.ID, Settings: q.Settings,
		Created: time.Unix(0, q.Created), Modified: time.Unix(0, q.Modified),
		Ready: q.count(Ready), InFlight: q.count(InFlight), Delayed: q.count(Delayed), Exhausted: q.parked.size,
		Gauges: settings.Gauges{Groups: q.groups.size, LimitedGroups: q.limitedGroups},
		Bytes:  q.bytes, OldestAge: max(0, d.Now.Sub(q.oldest())),
		Counts: q.Counts, Tallies: q.tallies, Redrives: q.Redrives, Replays: q.Replays, Ordered: q.Settings.FIFO,
	}
	for _, sub := range q.Subscriptions {
		info.Ordered = info.Ordered || d.state.byID[sub.Queue].Settings.FIFO
		info.Subscriptions = append(info.Subscriptions, Subscription{d.state.byID[sub.Queue].Name, sub.Wrapped, sub.Outlives, sub.Notes, false})
	}
	for _, sub := range q.Orphans {
		info.Subscriptions = append(info.Subscriptions, Subscription{sub.Name, sub.Wrapped, sub.Outlives, sub.Notes, true})
	}
	for _, topic := range q.topics {
		info.Topics = append(info.Topics, topic.Name)
	}
	slices.Sort(info.Topics)
	d.describePush(q, &info)
	info.Owned = d.state.describeOwned(q)
	return info
}
