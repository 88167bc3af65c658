package queue

import "slices"

// A new delay on a FIFO queue also moves the messages that wait for the old
// one, or later messages would wait behind them. That is done in steps.

// A shift is a change of delay that has yet to reach the messages from seq From
// up to Before. Its JSON names are part of the format.
type shift struct {
	By      Time   `json:"by"`
	Soonest Time   `json:"soonest"`
	From    uint64 `json:"from"`
	Before  uint64 `json:"before"`
}

// maxShifts bounds the changes of delay that are under way in one queue.
const maxShifts = 100

var (
	// Format 1 can only shift them all at once.
	factShiftAll = queueFact(16, 1, func(s *State, r *reader, q *queue) {
		s.shiftDelays(q, shift{By: Time(r.signed()), Soonest: r.time(), Before: q.NextSeq}, q.size())
	})
	factStartShift = queueFact(40, 2, func(_ *State, r *reader, q *queue) {
		q.Shifts = append(slices.Clip(q.Shifts), shift{By: Time(r.signed()), Soonest: r.time(), Before: q.NextSeq})
	})
	factShiftSome = queueFact(41, 2, (*State).applyShiftSome)
)

func (d *Decider) startShift(q *queue, by Time) error {
	kind := factStartShift
	switch {
	case d.state.Format() < 2:
		kind = factShiftAll
	case len(q.Shifts) >= maxShifts:
		return refuse(ErrConflict, "queue %q is still moving its messages for %d earlier changes of its delay: try again shortly", q.Name, maxShifts)
	}
	w := d.begin(kind, q)
	w.signed(int64(by))
	w.time(d.Now)
	if d.apply(); len(q.Shifts) > 0 {
		d.shiftSome(q)
	}
	return nil
}

func (q *queue) shiftDue() Time {
	if len(q.Shifts) == 0 {
		return Never
	}
	return 0
}

// delaysDue holds every delay back during a shift, which may be making it longer.
func (q *queue) delaysDue() Time {
	if len(q.Shifts) > 0 {
		return Never
	}
	return q.shelves[Delayed].first(byUntil)
}

func (d *Decider) shiftSome(q *queue) {
	d.begin(factShiftSome, q).count(d.StepSize)
	d.apply()
}

func (s *State) applyShiftSome(r *reader, q *queue) {
	limit := int(r.upTo(MaxReceiveCount))
	if r.err != nil || !r.expect(len(q.Shifts) > 0, q, 0) {
		return
	}
	q.Shifts = slices.Clone(q.Shifts)
	if q.Shifts[0].From = s.shiftDelays(q, q.Shifts[0], limit); q.Shifts[0].From == q.Shifts[0].Before {
		q.Shifts = q.Shifts[1:]
	}
}

// shiftDelays looks at up to limit delayed messages, and returns the seq at which to go on.
func (s *State) shiftDelays(q *queue, change shift, limit int) (next uint64) {
	var seqs []uint64
	next = change.Before
	q.walk(Delayed, change.From, func(m *tracked) bool {
		if limit--; limit < 0 || m.seq >= change.Before {
			next = min(m.seq, change.Before)
			return false
		}
		if m.queueDelayed {
			seqs = append(seqs, m.seq)
		}
		return true
	})
	for _, seq := range seqs {
		m, _ := q.remove(seq)
		m.until = max(m.until+change.By, change.Soonest)
		s.setBirth(&m, m.until)
		q.add(&m)
	}
	return next
}
