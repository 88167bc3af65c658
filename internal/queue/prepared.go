package queue

import (
	"cmp"
	"time"
)

// Prepared is the messages of one send, checked, encoded and hashed: the work
// that needs no lock. It can be reused.
type Prepared struct {
	records    writer
	items      []preparedItem
	largest    int    // message, as its sender counts it
	fields     uint64 // that any of them has
	notForFIFO bool   // one that is no import has a priority or a unique value
}

type preparedItem struct {
	start, end   int    // in records
	fields       uint64 // see factSend
	delay        time.Duration
	group        groupLabel
	key          digest
	attempts     uint32
	priority     int8
	unique       *uniqueness
	skip         []string
	keyOfRequest bool
	followsKey   bool // the item before it stands for its key
	repeats      int  // one more than the index of the earlier item with its key
}

// Size returns about how many bytes the send adds to the log.
func (p *Prepared) Size() int { return len(p.records) }

// Prepare fills p with copies of messages, sent at wall.
func (p *Prepared) Prepare(messages []Message, wall time.Time) error {
	*p = Prepared{records: p.records[:0], items: p.items[:0]}
	if len(messages) > MaxSendCount {
		return refuse(ErrTooLarge, "a send holds at most %d messages, not %d", MaxSendCount, len(messages))
	}
	for i := range messages {
		m := &messages[i]
		if err := m.check(); err != nil {
			return err
		}
		size := m.Size()
		if len(p.records)+size+attributesSize(m.System) > MaxSendSize {
			return refuse(ErrTooLarge, "a send holds at most %d bytes", MaxSendSize)
		}
		p.largest = max(p.largest, size)
		if err := p.add(m, wall); err != nil {
			return err
		}
	}
	for i := 0; i < len(p.items) && p.goesOneByOne(); i++ {
		p.items[i].followsKey = false
	}
	if p.fields&sendsKey != 0 && len(p.items) > 1 {
		p.markRepeats()
	}
	return nil
}

// goesOneByOne reports whether each message needs a fact of its own, since their
// targets or effects may differ.
func (p *Prepared) goesOneByOne() bool { return p.fields&(sendsUnique|sendsSkip) != 0 }

func attributesSize(list []Attribute) (size int) {
	for _, a := range list {
		size += len(a.Name) + len(a.Type) + len(a.Value)
	}
	return size
}

func (p *Prepared) add(m *Message, wall time.Time) (err error) {
	it := preparedItem{start: len(p.records), delay: m.Delay, attempts: m.Attempts, priority: int8(m.Priority), skip: m.Skip}
	it.fields = flag(m.hasDelay() || !m.At.IsZero(), sendsDelay) | flag(m.Group != "", sendsGroup) | flag(m.Key != "" && !m.Copy, sendsKey) |
		flag(m.Attempts > 0, sendsAttempts) | flag(len(m.Skip) > 0, sendsSkip) | flag(m.Priority != 0, sendsPriority) | flag(m.Unique != "", sendsUnique)
	if !m.At.IsZero() {
		it.delay, err = delayUntil(m.At, wall)
	}
	if m.Group != "" {
		it.group = groupLabel{groupHash(m.Group), m.Group}
	}
	if m.Key != "" {
		scope := ""
		if m.KeyPerGroup {
			scope = m.Group
		}
		it.key = digestOf(scope, m.Key)
	}
	if m.Unique != "" {
		it.unique = &uniqueness{value: digestOf(m.Group, m.Unique), ifPending: m.IfPending, maxWait: m.MaxWait}
	}
	p.records.record(m, cmp.Or(m.SentAt, wall))
	it.end, it.keyOfRequest = len(p.records), m.KeyOfRequest && m.Key != ""
	// A follower's place in the log has to be the same in a repeat, and a time turns into delays of any length.
	it.followsKey = it.keyOfRequest && m.At.IsZero() && len(p.items) > 0 && p.items[len(p.items)-1].keyOfRequest
	p.notForFIFO = p.notForFIFO || m.SentAt.IsZero() && !m.Copy && it.fields&(sendsPriority|sendsUnique) != 0
	p.items, p.fields = append(p.items, it), p.fields|it.fields
	return err
}

func (p *Prepared) markRepeats() {
	firsts := map[digest]int{}
	for i := range p.items {
		if it := &p.items[i]; it.fields&sendsKey != 0 && !it.keyOfRequest {
			if it.repeats = firsts[it.key]; it.repeats == 0 {
				firsts[it.key] = i + 1
			}
		}
	}
}

func (it *preparedItem) weight() int64 { return int64(it.end - it.start - recordOverhead) }
