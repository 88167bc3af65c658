package queue

var factReturn = queueFact(11, 1, (*State).applyReturn)

// giveBack makes messages ready, or with a time that is not zero, delayed. An
// empty lastError leaves theirs.
func (d *Decider) giveBack(q *queue, why cause, until Time, lastError string, seqs ...uint64) {
	if len(seqs) > 0 {
		w := d.begin(factReturn, q)
		w.number(uint64(why))
		w.time(until)
		w.text(lastError)
		w.ranges(seqs)
		d.apply()
	}
}

func (s *State) applyReturn(r *reader, q *queue) {
	why, until, lastError := r.cause(), r.time(), r.text()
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
		if lastError != "" {
			details := m.details()
			details.lastError = lastError
			m.setDetails(details)
		}
		q.place(&m)
		q.Counts.add(why)
	}
}

func (q *queue) hiddenDue() Time { return earliest(&q.timers) }

// unhide ends delays and holds, in the order in which they were due.
func (d *Decider) unhide(q *queue) {
	due := d.picks[:0]
	for until, seq := range q.timers.all().keys {
		if until > d.Now || len(due) == maxStep {
			break
		}
		m, _ := q.findTracked(seq)
		due = append(due, m)
	}
	d.picks = due
	seqs, why, lastError := d.seqs[:0], byDelayEnding, ""
	for i := range due {
		m, next, nextError := &due[i], byDelayEnding, ""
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
