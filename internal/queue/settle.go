package queue

import (
	"strings"
	"time"
)

// An Action is what the holder of a receipt does with its message.
type Action uint8

// The actions.
const (
	Delete  Action = iota
	Release        // after Duration, or the queue's backoff if that is longer
	Extend         // until Duration from now, up to the hold limit
	Discard        // like Delete, but counted as dropped: NSQ's sample_rate
)

// A Settlement is one use of a receipt. Settle fills in its last two fields.
type Settlement struct {
	Action   Action
	Receipt  Receipt
	Duration time.Duration
	Error    string // why it is released

	OnlyInFlight bool // the receipt ends at its deadline
	Exact        bool // refuse an extension that passes the hold limit, instead of cutting it

	Outcome  Outcome
	Deadline time.Time // after an extension
}

// An Outcome says what a receipt did. All but Done changed nothing.
type Outcome uint8

// The outcomes.
const (
	Done          Outcome = iota
	Gone                  // the message has left the queue, perhaps by this very receipt
	Stale                 // it was delivered again, or the queue was deleted and made anew
	Lapsed                // its deadline passed, and OnlyInFlight or the cap on messages in flight keeps it out
	PastHoldLimit         // an extension
	Foreign               // this queue never gave out that receipt
)

func (o Outcome) String() string {
	return [...]string{"done", "gone", "stale", "lapsed", "past_hold_limit", "foreign"}[o]
}

// Settle uses receipts, in order. Each succeeds or fails on its own.
func (d *Decider) Settle(name string, list []Settlement) error {
	if len(list) > MaxReceiveCount {
		return refuse(ErrInvalid, "a call takes at most %d receipts, not %d", MaxReceiveCount, len(list))
	}
	for i := range list {
		if err := list[i].check(); err != nil {
			return err
		}
	}
	q, err := d.open(Queue, name)
	if err != nil {
		return err
	}
	deleted := d.seqs[:0] // ascending; gathered into one fact
	for i := range list {
		s := &list[i]
		if len(deleted) > 0 && (s.Action != Delete || s.Receipt.seq <= deleted[len(deleted)-1]) {
			d.remove(q, byDelete, deleted)
			deleted = deleted[:0]
		}
		m, outcome := d.redeem(q, s.Receipt)
		if outcome == Done && s.OnlyInFlight && (m.status != InFlight || m.until <= d.Now) {
			outcome = Lapsed
		}
		if s.Outcome = outcome; outcome == Done && s.Action == Delete {
			deleted = append(deleted, m.seq)
		} else if outcome == Done {
			d.settle(q, &m, s)
		}
		q.tallies.count(s.Outcome)
	}
	d.seqs = deleted
	d.remove(q, byDelete, deleted)
	return nil
}

func (s *Settlement) check() error {
	if s.Action == Extend {
		return checkPeriod("visibility timeout", s.Duration, MaxHold)
	}
	return checkPeriod("delay", s.Duration, MaxDelay)
}

// redeem finds the message that a receipt is still good for. A receipt may be
// later than the message's latest delivery: then a crash forgot that one.
func (d *Decider) redeem(q *queue, r Receipt) (message, Outcome) {
	switch {
	case r.store != d.state.store || r.term > d.term || r.queue >= d.state.NextID:
		return message{}, Foreign
	case r.queue != q.ID && d.state.byID[r.queue] != nil:
		return message{}, Foreign
	case r.queue != q.ID:
		return message{}, Stale
	}
	m, found := q.find(r.seq)
	switch {
	case !found:
		return m, Gone
	case r.before(m.delivery):
		return m, Stale
	case r.term == d.term && r.delivery != m.delivery:
		return m, Foreign
	}
	return m, Done
}

func (d *Decider) settle(q *queue, m *message, s *Settlement) {
	forgotten := m.delivery != s.Receipt.delivery
	if forgotten {
		m.delivery, m.holdUntil = s.Receipt.delivery, d.Now.Add(MaxHold)
	}
	switch s.Action {
	case Extend:
		s.Outcome, s.Deadline = d.extend(q, m, s)
	case Release:
		if forgotten { // count the attempt after all
			d.hold(q, m, d.Now)
		}
		var until Time
		if pause := max(s.Duration, q.backoff(m)); pause > 0 {
			until = d.Now.Add(pause)
		}
		d.giveBack(q, byRelease, until, strings.ToValidUTF8(s.Error[:min(len(s.Error), MaxErrorLength)], ""), m.seq)
	default:
		d.remove(q, byDropping, []uint64{m.seq})
	}
}

func (d *Decider) extend(q *queue, m *message, s *Settlement) (Outcome, time.Time) {
	until, limit := d.Now.Add(s.Duration), q.Settings.MaxInFlight
	switch {
	case d.Now >= m.holdUntil || s.Exact && until > m.holdUntil:
		return PastHoldLimit, time.Time{}
	case m.status != InFlight && limit > 0 && q.count(InFlight) >= limit:
		return Lapsed, time.Time{}
	}
	until = min(until, m.holdUntil)
	d.hold(q, m, until)
	return Done, d.onWall(until)
}

func (d *Decider) hold(q *queue, m *message, until Time) {
	w := d.begin(factExtend, q)
	w.number(m.seq)
	w.delivery(m.delivery)
	w.time(until)
	w.time(m.holdUntil)
	d.apply()
}

// Cancel removes a message by its id, in whatever state, and reports whether
// the queue or topic had it.
func (d *Decider) Cancel(kind Kind, name string, id ID) (bool, error) {
	return d.removeByID(kind, name, id, byCancel)
}

// SetAside is Cancel for a message whose record is damaged.
func (d *Decider) SetAside(kind Kind, name string, id ID) (bool, error) {
	return d.removeByID(kind, name, id, byDamage)
}

func (d *Decider) removeByID(kind Kind, name string, id ID, why cause) (bool, error) {
	q, err := d.open(kind, name)
	if err != nil {
		return false, err
	}
	seqs := q.seqsAt(uint64(id) - d.state.store)
	d.remove(q, why, seqs)
	return len(seqs) > 0, nil
}
