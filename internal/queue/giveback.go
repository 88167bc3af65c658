package queue

import (
	"cmp"
	"slices"
)

var (
	factReturn = queueFact(11, 1, func(s *State, r *reader, q *queue) {
		s.applyReturn(r, q, r.cause(), r.time(), errorText{text: r.text()})
	})
	factReturnWithRecord = queueFact(39, 2, func(s *State, r *reader, q *queue) {
		s.applyReturn(r, q, r.cause(), r.time(), errorText{stored: r.extent()})
	})
)

// giveBack makes messages ready, or with a time that is not zero, delayed. An
// empty lastError leaves theirs.
func (d *Decider) giveBack(q *queue, why cause, until Time, lastError errorText, seqs ...uint64) {
	if len(seqs) == 0 {
		return
	}
	kind := factReturn
	if lastError.stored.Size > 0 {
		kind = factReturnWithRecord
	}
	w := d.begin(kind, q)
	w.number(uint64(why))
	if w.time(until); kind == factReturn {
		w.text(lastError.text)
	} else {
		w.extent(lastError.stored)
	}
	w.ranges(seqs)
	d.apply()
}

func (s *State) applyReturn(r *reader, q *queue, why cause, until Time, lastError errorText) {
	for seq := range r.ranges {
		m, found := q.lift(seq)
		if !r.expect(found, q, seq) {
			continue
		}
		endedAt := s.totals.Clock.Now
		if why == byTimeout {
			endedAt = m.until
		}
		if m.status, m.until, m.queueDelayed = Ready, until, false; until != 0 {
			m.status = Delayed
		}
		if why != byDelayEnding {
			m.endTry(why, endedAt, lastError)
		}
		if why == byRelease || why == bySnooze || why == byRejectMark {
			s.endDelivery(&m)
		}
		m.snoozes, m.rejected = m.snoozes+uint32(flag(why == bySnooze, 1)), m.rejected || why == byRejectMark
		if !lastError.empty() {
			details := m.details()
			details.lastError = lastError
			m.setDetails(details)
		}
		q.place(&m)
		q.Counts.add(why)
	}
}

func (q *queue) hiddenDue() Time { return min(earliest(&q.timers), q.delaysDue()) }

// nextHidden returns one step's messages that are due, the earliest first. Of a
// delayed one it has only the seq and the time.
func (d *Decider) nextHidden(q *queue) []tracked {
	due := d.picks[:0]
	for until, seq := range q.timers.all().keys {
		if until > d.Now || len(due) == maxStep {
			break
		}
		m, _ := q.held.get(seq, 0)
		due = append(due, m)
	}
	if held := len(due); q.delaysDue() <= d.Now {
		for until, seq := range q.shelves[Delayed].due(byUntil, d.Now) {
			if due = append(due, tracked{entry: entry{seq: seq}, until: until, status: Delayed}); len(due) == held+maxStep {
				break
			}
		}
		if held > 0 {
			slices.SortFunc(due, func(a, b tracked) int { return cmp.Or(cmp.Compare(a.until, b.until), cmp.Compare(a.seq, b.seq)) })
		}
	}
	d.picks = due
	return due[:min(len(due), maxStep)]
}

// unhide ends delays and holds, in the order in which they were due.
func (d *Decider) unhide(q *queue) {
	due := d.nextHidden(q)
	seqs, why, lastError := d.seqs[:0], byDelayEnding, errorText{}
	for i := range due {
		m, next, nextError := &due[i], byDelayEnding, errorText{}
		if m.status == InFlight {
			next, nextError = byTimeout, q.ownError(m, timeoutError)
			if until := m.until.Add(q.backoff(m, false)); until > d.Now {
				d.giveBack(q, next, until, nextError, m.seq)
				continue
			}
		}
		if next != why || nextError != lastError {
			d.giveBack(q, why, 0, lastError, seqs...)
			seqs, why, lastError = seqs[:0], next, nextError
		}
		seqs = append(seqs, m.seq)
	}
	d.seqs = seqs
	d.giveBack(q, why, 0, lastError, seqs...)
}
