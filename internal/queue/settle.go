package queue

import (
	"cmp"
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
	Reject         // to the dead-letter queue, or if the queue names none, away
)

// A Settlement is one use of a receipt. Settle fills in its last two fields.
type Settlement struct {
	Action   Action
	Receipt  Receipt
	Duration time.Duration
	Error    string // why it is released or rejected
	Result   string // of a delete, for the history

	// Snooze makes a release give the attempt back, with no backoff.
	Snooze bool
	// DefaultBackoff makes a release wait even if the queue has no backoff.
	DefaultBackoff bool
	// PauseGroup makes a release hold back all of the message's group for that long.
	PauseGroup time.Duration

	OnlyInFlight bool // the receipt ends at its deadline
	Exact        bool // refuse an extension that passes the hold limit, instead of cutting it
	LongHold     bool // an extension may ask for more than MaxHold, since the receive set its own hold limit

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
	Lapsed                // its hold has ended, and cannot be taken up again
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
		if err := d.checkSettlement(&list[i]); err != nil {
			return err
		}
	}
	q, err := d.open(Queue, name)
	if err == nil {
		d.settleAll(q, list)
	}
	return err
}

func (d *Decider) settleAll(q *queue, list []Settlement) {
	deleted := d.seqs[:0] // ascending; gathered into one fact
	for i := range list {
		s := &list[i]
		if len(deleted) > 0 && (s.Action != Delete || s.Result != "" || s.Receipt.seq <= deleted[len(deleted)-1]) {
			d.remove(q, byDelete, deleted)
			deleted = deleted[:0]
		}
		m, outcome := d.redeem(q, s.Receipt)
		if outcome == Done && d.lapsed(q, &m, s) {
			outcome = Lapsed
		}
		s.Outcome = outcome
		d.noteSettlement(q, &m, s)
		if outcome == Done && s.Action == Delete && s.Result == "" {
			deleted = append(deleted, m.seq)
		} else if outcome == Done {
			d.settle(q, &m, s)
		}
		q.tallies.count(s.Outcome)
	}
	d.seqs = deleted
	d.remove(q, byDelete, deleted)
}

// lapsed reports whether a receipt that is not stale has ended all the same.
// SQS, whose FIFO receipts end at their deadline, honours them until then.
func (d *Decider) lapsed(q *queue, m *tracked, s *Settlement) bool {
	if s.OnlyInFlight {
		return !m.heldAt(d.Now)
	}
	return s.Action != Release && q.overtakes(m)
}

func (d *Decider) checkSettlement(s *Settlement) (err error) {
	switch {
	case len(s.Result) > MaxResultLength:
		return refuse(ErrTooLarge, "a result is at most %d bytes long, not %d", MaxResultLength, len(s.Result))
	case s.Action == Delete:
		return nil
	case s.Action == Extend && s.LongHold:
		return checkPeriod("visibility timeout", s.Duration, MaxDelay)
	case s.Action == Extend:
		return checkPeriod("visibility timeout", s.Duration, MaxHold)
	case s.Action == Reject:
		err = d.needFormat(2, "a reject")
	case s.Snooze:
		err = d.needFormat(2, "a snooze")
	case s.PauseGroup != 0:
		err = d.needFormat(2, "pausing a group")
	}
	return cmp.Or(checkPeriod("delay", s.Duration, MaxDelay), checkPeriod("pause_group", s.PauseGroup, MaxGroupPause), err)
}

// redeem finds the message that a receipt is still good for. A receipt may be
// later than the message's latest delivery: then a crash forgot that one.
func (d *Decider) redeem(q *queue, r Receipt) (tracked, Outcome) {
	switch {
	case r.store != d.state.store || r.term > d.term || r.queue >= d.state.NextID:
		return tracked{}, Foreign
	case r.queue != q.ID && d.state.byID[r.queue] != nil:
		return tracked{}, Foreign
	case r.queue != q.ID:
		return tracked{}, Stale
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

func (d *Decider) settle(q *queue, m *tracked, s *Settlement) {
	forgotten := m.delivery != s.Receipt.delivery
	if forgotten {
		m.delivery, m.holdUntil, m.returned = s.Receipt.delivery, d.Now.Add(MaxHold), false
	}
	if forgotten && (s.Action == Release || s.Action == Reject) { // count the attempt after all
		d.hold(q, m, d.Now)
	}
	switch s.Action {
	case Extend:
		s.Outcome, s.Deadline = d.extend(q, m, s)
	case Release:
		d.release(q, m, s)
	case Delete:
		d.removeWithText(q, byDelete, m.seq, s.Result)
	case Reject:
		d.reject(q, m, s)
	default:
		d.remove(q, byDropping, []uint64{m.seq})
	}
}

func (d *Decider) extend(q *queue, m *tracked, s *Settlement) (Outcome, time.Time) {
	until := d.Now.Add(s.Duration)
	switch {
	case m.givenBack():
		return Lapsed, time.Time{}
	case d.Now >= m.holdUntil || s.Exact && until > m.holdUntil:
		return PastHoldLimit, time.Time{}
	case !m.heldAt(d.Now) && !q.mayHold(m, 0, d.Now):
		return Lapsed, time.Time{}
	}
	until = min(until, m.holdUntil)
	d.hold(q, m, until)
	return Done, d.onWall(until)
}
