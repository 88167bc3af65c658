package queue

import (
	"slices"
	"strings"
	"time"
)

// Counts are totals since a queue or topic was created. They follow from the
// facts, so they survive a restart. The JSON names are part of the format.
type Counts struct {
	Arrived      uint64 `json:"arrived,omitzero"` // sent, copied or moved here
	ArrivedBytes uint64 `json:"arrived_bytes,omitzero"`
	Delivered    uint64 `json:"delivered,omitzero"`
	Extended     uint64 `json:"extended,omitzero"`
	Released     uint64 `json:"released,omitzero"`
	TimedOut     uint64 `json:"timed_out,omitzero"`
	Snoozed      uint64 `json:"snoozed,omitzero"`
	// Undeliverable counts a topic's copies for subscriptions whose queue was missing.
	Undeliverable uint64 `json:"undeliverable,omitzero"`

	// The exits. Every arrival that is no longer here took exactly one.
	Deleted      uint64 `json:"deleted,omitzero"`
	Cancelled    uint64 `json:"cancelled,omitzero"`
	Purged       uint64 `json:"purged,omitzero"`
	Expired      uint64 `json:"expired,omitzero"`
	DeadLettered uint64 `json:"dead_lettered,omitzero"`
	Redriven     uint64 `json:"redriven,omitzero"`
	HandedOut    uint64 `json:"handed_out,omitzero"` // by a topic
	Dropped      uint64 `json:"dropped,omitzero"`    // ephemeral and full, sampled out, or unheard
	Damaged      uint64 `json:"damaged,omitzero"`
	Rejected     uint64 `json:"rejected,omitzero"` // with no dead-letter queue to go to
	Replaced     uint64 `json:"replaced,omitzero"`
}

// Tallies count calls that changed nothing. They restart with the broker.
type Tallies struct {
	StaleReceipts uint64
	// LateReceipts came after their message had left: a repeated delete, or
	// a slow worker whose successor has already finished.
	LateReceipts uint64
	RepeatedKeys uint64
	RefusedSends uint64 // by a cap
	KeptSends    uint64 // stored nothing, since their unique value was pending
}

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

	Ready, InFlight, Delayed int // a topic's messages are all Ready
	Exhausted                int // of the delayed: see Delivery.Exhausted
	Groups, LimitedGroups    int // that have messages; and those that a group limit or a pause holds back
	Bytes                    int64
	OldestAge                time.Duration // since the oldest message first was ready
	Receivers                int           // waiting now; filled in by the broker

	Counts
	Tallies

	Redrives      []Redrive      // newest first
	Subscriptions []Subscription // of a topic, oldest queue first, then the missing
	Topics        []string       // that a queue subscribes to, sorted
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

// DeadLetterSources returns, sorted, the queues whose dead-letter queue has that name.
func (d *Decider) DeadLetterSources(name string) []string { return slices.Clone(d.state.sources[name]) }

// Discarded counts the messages that were deleted with their queue or topic.
func (d *Decider) Discarded() uint64 { return d.state.Discarded }

func (d *Decider) describe(q *queue) Info {
	info := Info{
		Kind: q.Kind, Name: q.Name, Number: q.ID, Settings: q.Settings,
		Created: time.Unix(0, q.Created), Modified: time.Unix(0, q.Modified),
		Ready: q.count(Ready), InFlight: q.count(InFlight), Delayed: q.count(Delayed), Exhausted: q.exhausted,
		Groups: q.groups.size, LimitedGroups: q.limitedGroups,
		Bytes: q.bytes, OldestAge: max(0, d.Now.Sub(q.oldest())),
		Counts: q.Counts, Tallies: q.tallies, Redrives: q.Redrives,
	}
	for _, sub := range q.Subscriptions {
		info.Subscriptions = append(info.Subscriptions, Subscription{d.state.byID[sub.Queue].Name, sub.Wrapped, sub.Outlives, sub.Notes, false})
	}
	for _, sub := range q.Orphans {
		info.Subscriptions = append(info.Subscriptions, Subscription{sub.Name, sub.Wrapped, sub.Outlives, sub.Notes, true})
	}
	for _, topic := range q.topics {
		info.Topics = append(info.Topics, topic.Name)
	}
	slices.Sort(info.Topics)
	return info
}
