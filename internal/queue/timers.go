package queue

import "time"

// NextDue returns when [Decider.RunTimers] next has work.
func (d *Decider) NextDue() Time { return earliest(&d.schedule) }

// RunTimers takes one bounded step for the queue that has been due longest.
func (d *Decider) RunTimers() {
	if d.NextDue() <= d.Now {
		_, id, _ := d.schedule.first()
		q := d.state.byID[id]
		d.step(q)
		d.setDue(q, 0) // with more to do, it queues behind the others
		d.updateDue(q)
	}
}

func (d *Decider) updateDue(q *queue) {
	switch due := d.nextDue(q); {
	case due == Never:
		d.setDue(q, 0)
	case due <= d.Now && q.overdue(d.Now): // it keeps its place
	default:
		d.setDue(q, max(due, d.Now, 1))
	}
}

func (d *Decider) nextDue(q *queue) Time {
	return min(q.retentionDue(), q.hiddenDue(), q.keysDue(), q.redriveDue(), q.exhaustedDue(), d.handOutDue(q), q.groupsDue(), q.groupTimesDue(), q.shiftDue())
}

func (d *Decider) step(q *queue) {
	if q.retentionDue() <= d.Now {
		d.expire(q)
	}
	if q.shiftDue() <= d.Now {
		d.shiftSome(q)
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
	if q.groupsDue() <= d.Now {
		d.relineGroups(q)
	}
	if q.groupTimesDue() <= d.Now {
		d.forgetGroupTimes(q)
	}
}

func (q *queue) overdue(now Time) bool { return q.due != 0 && q.due <= now }

func (d *Decider) setDue(q *queue, due Time) {
	if due == q.due {
		return
	}
	if q.due != 0 {
		d.schedule.take(q.due, q.ID)
	}
	if q.due = due; due != 0 {
		d.schedule.add(due, q.ID)
	}
}

// soonAfter is when to do what only frees memory. Waiting a second lets one
// step do a second's worth.
func soonAfter(t Time) Time {
	if t == Never {
		return Never
	}
	return t.Add(time.Second)
}
