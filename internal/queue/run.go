package queue

import (
	"cmp"
	"time"
)

// A Message is what a sender hands over.
type Message struct {
	Body       []byte
	Attributes []Attribute
	System     []Attribute // see Content.System

	Key         string
	KeyPerGroup bool // the same key in another group is no repeat
	Group       string

	// Delay replaces the queue's delay if it is above zero or NoQueueDelay is set.
	Delay        time.Duration
	NoQueueDelay bool

	// Skip names the subscribers of a topic that get no copy.
	Skip []string

	// An import keeps these two; otherwise leave them zero.
	SentAt   time.Time
	Attempts uint32
}

// A Run is the messages of one send, checked, encoded and hashed: the work
// that needs no lock. It can be reused.
type Run struct {
	records writer
	items   []runItem
	largest int // message, as its sender counts it
	keyed   int
	skips   bool
}

type runItem struct {
	start, end int // in records
	brings     uint64
	delay      time.Duration
	group      uint64
	key        pair
	attempts   uint32
	skip       []string
	repeats    int // one more than the index of the earlier item with its key
}

// Size returns about how many bytes the run adds to the log.
func (r *Run) Size() int { return len(r.records) }

// Prepare fills the run with copies of messages, sent at wall.
func (r *Run) Prepare(messages []Message, wall time.Time) error {
	*r = Run{records: r.records[:0], items: r.items[:0]}
	if len(messages) > MaxSendCount {
		return refuse(ErrTooLarge, "a send holds at most %d messages, not %d", MaxSendCount, len(messages))
	}
	for i := range messages {
		m := &messages[i]
		if err := m.check(); err != nil {
			return err
		}
		size := len(m.Body) + attributesSize(m.Attributes)
		if len(r.records)+size+attributesSize(m.System) > MaxSendSize {
			return refuse(ErrTooLarge, "a send holds at most %d bytes", MaxSendSize)
		}
		r.largest = max(r.largest, size)
		r.add(m, wall)
	}
	if r.keyed > 1 {
		r.markRepeats()
	}
	return nil
}

func (m *Message) check() error {
	switch {
	case len(m.Key) > MaxKeyLength || len(m.Group) > MaxKeyLength:
		return refuse(ErrInvalid, "a key or a group is at most %d bytes long", MaxKeyLength)
	case len(m.Attributes) > MaxAttributes || len(m.System) > MaxAttributes:
		return refuse(ErrInvalid, "a message has at most %d attributes", MaxAttributes)
	case m.Attempts > MaxImportedAttempts:
		return refuse(ErrInvalid, "a message brings at most %d attempts, not %d", MaxImportedAttempts, m.Attempts)
	}
	return checkPeriod("delay", m.Delay, MaxDelay)
}

func attributesSize(list []Attribute) (size int) {
	for _, a := range list {
		size += len(a.Name) + len(a.Type) + len(a.Value)
	}
	return size
}

func (r *Run) add(m *Message, wall time.Time) {
	it := runItem{start: len(r.records), delay: m.Delay, attempts: m.Attempts, skip: m.Skip}
	it.brings = flag(m.Delay > 0 || m.NoQueueDelay, bringsDelay) | flag(m.Group != "", bringsGroup) |
		flag(m.Key != "", bringsKey) | flag(m.Attempts > 0, bringsAttempts)
	if m.Group != "" {
		it.group = digest("", m.Group).a
	}
	if m.Key != "" {
		scope := ""
		if m.KeyPerGroup {
			scope = m.Group
		}
		it.key = digest(scope, m.Key)
		r.keyed++
	}
	r.records.record(m, cmp.Or(m.SentAt, wall))
	it.end = len(r.records)
	r.items, r.skips = append(r.items, it), r.skips || len(m.Skip) > 0
}

func (r *Run) markRepeats() {
	firsts := make(map[pair]int, r.keyed)
	for i := range r.items {
		if it := &r.items[i]; it.brings&bringsKey != 0 {
			if it.repeats = firsts[it.key]; it.repeats == 0 {
				firsts[it.key] = i + 1
			}
		}
	}
}

func (it *runItem) weight() int64 { return int64(it.end - it.start - recordOverhead) }
