package queue

// mayHold says whether a message that nobody holds may be held now. It decides
// for a receive, which has taken so many messages before it (in a FIFO queue,
// of its group), and for an extension that comes after the deadline.
func (q *queue) mayHold(m *tracked, taken int, now Time) bool {
	if m.status != InFlight && (!q.roomInFlight(taken) || !q.roomInGroup(m.group, taken)) {
		return false
	}
	if !q.ordered() {
		return !q.waitsBehindItsValue(m)
	}
	if taken > 0 {
		return true
	}
	// Whoever holds a message has to hold the first of its group. The messages
	// of one receive share their hold limit.
	first, _ := q.inLane(q.laneOf(&m.entry), 0)
	return first.seq == m.seq || first.heldAt(now) && first.holdUntil == m.holdUntil
}

func (q *queue) roomInFlight(taken int) bool {
	return q.Settings.MaxInFlight == 0 || q.count(InFlight)+taken < q.Settings.MaxInFlight
}

func (q *queue) roomInGroup(number uint64, taken int) bool {
	if number == 0 {
		return true
	}
	g := q.group(number)
	limit := q.limitsOf(g).maxInFlight
	return limit == 0 || int(g.counts[InFlight])+taken < limit
}

// overtakes reports whether going on with m would put it ahead of the first
// message of its FIFO group, which has been delivered again since.
func (q *queue) overtakes(m *tracked) bool {
	if !q.ordered() {
		return false
	}
	first, _ := q.inLane(q.laneOf(&m.entry), 0)
	return first.holdUntil != m.holdUntil && first.holdUntil != 0 && m.holdUntil != 0
}

var factHold = queueFact(10, 1, (*State).applyHold)

// hold puts m in flight until a time, under the delivery that it names.
func (d *Decider) hold(q *queue, m *tracked, until Time) {
	w := d.begin(factHold, q)
	w.number(m.seq)
	w.delivery(m.delivery)
	w.time(until)
	w.time(m.holdUntil)
	d.apply()
}

func (*State) applyHold(r *reader, q *queue) {
	seq, latest, until, holdUntil := r.number(), r.delivery(), r.time(), r.time()
	if m, found := q.lift(seq); r.expect(found, q, seq) {
		m.status, m.until, m.holdUntil, m.delivery, m.returned = InFlight, until, holdUntil, latest, false
		q.place(&m)
		q.Counts.Extended++
	}
}
