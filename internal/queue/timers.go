package queue

// NextDue returns when [Decider.RunTimers] next has work.
func (d *Decider) NextDue() Time {
	if it, found := d.schedule.first(); found {
		return Time(it.key.a)
	}
	return Never
}

// RunTimers takes one bounded step for the queue that has been due longest.
func (d *Decider) RunTimers() {
	if it, found := d.schedule.first(); found && Time(it.key.a) <= d.Now {
		q := d.state.byID[it.key.b]
		d.step(q)
		d.setDue(q, 0) // with more to do, it queues behind the others
		d.reschedule(q)
	}
}

func (d *Decider) reschedule(q *queue) {
	switch due := d.nextDue(q); {
	case due == Never:
		d.setDue(q, 0)
	case due <= d.Now && q.overdue(d.Now): // it keeps its turn
	default:
		d.setDue(q, max(due, d.Now, 1))
	}
}

func (d *Decider) nextDue(q *queue) Time {
	return min(q.hiddenDue(), q.retentionDue(), q.keysDue(), q.redriveDue(), q.exhaustedDue(), d.handOutDue(q))
}

func (q *queue) overdue(now Time) bool { return q.due != 0 && q.due <= now }

func (d *Decider) setDue(q *queue, due Time) {
	if due == q.due {
		return
	}
	if q.due != 0 {
		d.schedule.take(pair{uint64(q.due), q.ID})
	}
	if q.due = due; due != 0 {
		d.schedule.put(pair{uint64(due), q.ID}, struct{}{})
	}
}

func (d *Decider) step(q *queue) {
	if q.retentionDue() <= d.Now {
		d.expire(q)
	}
	if q.hiddenDue() <= d.Now {
		d.unhide(q)
	}
	if q.keysDue() <= d.Now {
		d.forgetKeys(q)
	}
	if q.redriveDue() <= d.Now {
		d.redrive(q)
	}
	if q.exhaustedDue() <= d.Now {
		d.unpark(q)
	}
	if d.handOutDue(q) <= d.Now {
		d.handOut(q)
	}
}

func (q *queue) hiddenDue() Time {
	if it, found := q.timers.first(); found {
		return Time(it.key.a)
	}
	return Never
}

func (q *queue) retentionDue() Time {
	if q.Settings.Retention == 0 || q.size() == 0 {
		return Never
	}
	return q.oldest().Add(q.Settings.Retention)
}

func (d *Decider) expire(q *queue) {
	seqs, bornBy := d.seqs[:0], d.Now.Add(-q.Settings.Retention)
	for it := range q.ages.all {
		if Time(it.key.a) > bornBy || len(seqs) == maxStep {
			break
		}
		seqs = append(seqs, it.key.b)
	}
	for s := q.backlog.scan(); s.valid && s.born <= bornBy && len(seqs) < maxStep; s.advance() {
		seqs = append(seqs, s.seq)
	}
	d.seqs = seqs
	d.remove(q, byRetention, seqs)
}

// unhide ends delays and holds, in the order in which they were due.
func (d *Decider) unhide(q *queue) {
	due := d.picks[:0]
	for it := range q.timers.all {
		if Time(it.key.a) > d.Now || len(due) == maxStep {
			break
		}
		m, _ := q.find(it.key.b)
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
