package queue

import "time"

// When is a message's new time: At, or if that is zero, Delay from now.
type When struct {
	Delay time.Duration
	At    time.Time
}

// Reschedule moves a message that is not in flight, and shows it without content.
// For sequence, see [Decider.Cancel].
func (d *Decider) Reschedule(name string, id ID, sequence uint64, when When) (Delivery, error) {
	q, seq, err := d.openCopy(Queue, name, id, sequence)
	if err == nil && seq == 0 {
		err = refuse(ErrNotFound, "queue %q has no message %s", name, id)
	}
	if err != nil {
		return Delivery{}, err
	}
	moved, err := d.reschedule(q, seq, when)
	if err == nil {
		d.report("move", q, 1, "id", id.String())
	}
	return moved, err
}

func (d *Decider) reschedule(q *queue, seq uint64, when When) (_ Delivery, err error) {
	if err := (&Message{Delay: when.Delay, At: when.At}).check(); err != nil {
		return Delivery{}, err
	}
	if !when.At.IsZero() {
		when.Delay, err = delayUntil(when.At, d.onWall(d.Now))
	}
	m, _ := q.find(seq)
	switch {
	case err != nil:
		return Delivery{}, err
	case m.status == InFlight:
		return Delivery{}, refuse(ErrConflict, "message %s is in flight, so only its receiver can move it", d.state.idAt(m.position))
	case m.parked():
		return Delivery{}, refuse(ErrConflict, "message %s will not be delivered again: it waits for the dead-letter queue", d.state.idAt(m.position))
	}
	if err := d.needFormat(2, "moving a message"); err != nil {
		return Delivery{}, err
	}
	d.setTime(q, seq, d.Now.Add(when.Delay), m.details().unique.since)
	m, _ = q.find(seq)
	return d.show(nil, q, &m)[0], nil
}

var factSetTime = queueFact(25, 2, (*State).applySetTime)

// setTime makes a message ready at until. since is for its unique value, if any.
func (d *Decider) setTime(q *queue, seq uint64, until, since Time) {
	w := d.begin(factSetTime, q)
	w.number(seq)
	w.time(d.Now)
	w.time(until)
	w.time(since)
	d.apply()
}

func (s *State) applySetTime(r *reader, q *queue) {
	seq, at, until, since := r.number(), r.time(), r.time(), r.time()
	m, found := q.remove(seq)
	if !r.expect(found, q, seq) {
		return
	}
	if m.firstDelivered == 0 && (m.status == Delayed || until > at) {
		s.setBirth(&m, max(at, until)) // or retention could take it before its time
	}
	if m.status, m.until, m.returned, m.queueDelayed = Ready, 0, m.holdUntil != 0, false; until > at {
		m.status, m.until = Delayed, until
	}
	if m.hasUnique() {
		details := m.details()
		details.unique.since = since
		m.setDetails(details)
	}
	q.add(&m)
}
