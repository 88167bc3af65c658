package queue

// The lineup says whose turn it is, without a scan.
//
// Each group has at most one message in the line of groups: its oldest ready
// one, or in a FIFO queue its oldest of all, if that is ready. When that one
// leaves, the next goes to the back of the line, so groups take turns. Ungrouped
// messages of a standard queue form a lane of their own, which alternates with
// the line of groups.
type lineup struct {
	members    sorted[struct{}] // by group and seq: ready messages, or in a FIFO queue all
	groupLine  sorted[uint64]   // by ticket: seq
	loneLine   sorted[uint64]   // by ticket: seq. Merges with the backlog
	tickets    uint64
	groupsTurn bool
}

func (q *queue) ordered() bool { return q.Settings.FIFO && q.Kind == Queue }

func (q *queue) grouped(m *message) bool { return m.group != 0 || q.ordered() }

// nextTicket sorts behind everything that has arrived so far.
func (q *queue) nextTicket() pair {
	q.tickets++
	return pair{q.NextSeq, q.tickets}
}

func (q *queue) headOf(group uint64) (seq uint64, found bool) {
	it, found := q.members.ceiling(pair{a: group})
	return it.key.b, found && it.key.a == group
}

// lineUp gives m, which is about to be placed, its ticket.
func (q *queue) lineUp(m *message) {
	m.ticket = pair{}
	switch {
	case m.status != Ready && !q.ordered():
	case !q.grouped(m):
		m.ticket = q.nextTicket()
		q.loneLine.put(m.ticket, m.seq)
	default:
		head, found := q.headOf(m.group)
		q.members.put(pair{m.group, m.seq}, struct{}{})
		if found && head < m.seq {
			return
		}
		if found {
			q.setTicket(head, pair{})
		}
		if m.status == Ready {
			m.ticket = q.nextTicket()
			q.groupLine.put(m.ticket, m.seq)
		}
	}
}

// stepOut undoes lineUp.
func (q *queue) stepOut(m *message) {
	switch {
	case m.status != Ready && !q.ordered():
	case !q.grouped(m):
		q.loneLine.take(m.ticket)
	default:
		q.groupLine.take(m.ticket)
		q.members.take(pair{m.group, m.seq})
		if head, found := q.headOf(m.group); found && head > m.seq {
			q.setTicket(head, q.nextTicket())
		}
	}
	m.ticket = pair{}
}

// setTicket moves a group's head within the line, or with a zero ticket out
// of it. A head that is not ready is in no line.
func (q *queue) setTicket(seq uint64, ticket pair) {
	m, ready := q.messages.get(pair{uint64(Ready), seq})
	if !ready {
		return
	}
	q.groupLine.take(m.ticket)
	if m.ticket = ticket; ticket != (pair{}) {
		q.groupLine.put(ticket, seq)
	}
	q.messages.put(m.key(), m)
}

func (q *queue) deliverable() bool {
	return q.backlog.size+q.loneLine.size+q.groupLine.size > 0
}

func (q *queue) roomInFlight(taken int) bool {
	return q.Settings.MaxInFlight == 0 || q.count(InFlight)+taken < q.Settings.MaxInFlight
}

// mayHold says whether a message that nobody holds may be held now: by a receive
// that has taken the messages in taken, or with none by its last receiver, who
// asks for more time too late. In a FIFO queue, whoever holds a message has to
// hold the head of its group.
func (q *queue) mayHold(m *message, taken []message, now Time) bool {
	if m.status != InFlight && !q.roomInFlight(len(taken)) {
		return false
	}
	if !q.ordered() || len(taken) > 0 && taken[len(taken)-1].group == m.group {
		return true
	}
	head := q.headBefore(m)
	return head.seq == m.seq || head.heldAt(now) && head.holdUntil == m.holdUntil
}

// headBefore returns the oldest message of m's group in a FIFO queue.
func (q *queue) headBefore(m *message) message {
	if seq, _ := q.headOf(m.group); seq != m.seq {
		head, _ := q.find(seq)
		return head
	}
	return *m
}

// overtakes reports whether deleting m, whose hold has ended, would finish it
// ahead of an earlier message of its FIFO group that has gone to someone else.
func (q *queue) overtakes(m *message) bool {
	if !q.ordered() || m.givenBack() {
		return false
	}
	head := q.headBefore(m)
	return head.holdUntil != m.holdUntil && !head.givenBack()
}

// upNext appends the first n messages that a receive would get.
func (q *queue) upNext(picks []message, n int, now Time) []message {
	if q.ordered() {
		return q.runsUpNext(picks, n, now)
	}
	lone := loneTurns{q: q, fresh: q.backlog.scan(), again: q.loneLine.from(pair{})}
	lone.waiting = lone.again.next()
	groups := groupTurns{q: q, line: q.groupLine.from(pair{})}
	for groupsTurn, passes := q.groupsTurn, 0; n > 0 && passes < 2; groupsTurn = !groupsTurn {
		var m message
		var found bool
		if groupsTurn {
			m, found = groups.next()
		} else {
			m, found = lone.next()
		}
		if passes++; found && q.mayHold(&m, picks, now) {
			picks, n, passes = append(picks, m), n-1, 0
		}
	}
	return picks
}

// runsUpNext takes each group's ready messages up to its first hidden one.
func (q *queue) runsUpNext(picks []message, n int, now Time) []message {
	line := q.groupLine.from(pair{})
	for head := line.next(); head != nil && n > 0 && q.roomInFlight(len(picks)); head = line.next() {
		for m, found := q.ready(head.value); found && n > 0 && q.mayHold(&m, picks, now); m, found = q.readyBehind(&m) {
			picks, n = append(picks, m), n-1
		}
	}
	return picks
}

func (q *queue) ready(seq uint64) (message, bool) { return q.messages.get(pair{uint64(Ready), seq}) }

// readyBehind returns the next member of m's group, if it is ready.
func (q *queue) readyBehind(m *message) (message, bool) {
	if it, found := q.members.ceiling(pair{m.group, m.seq + 1}); found && it.key.a == m.group {
		return q.ready(it.key.b)
	}
	return message{}, false
}

// loneTurns merges the backlog with the messages that became ready later.
type loneTurns struct {
	q       *queue
	fresh   scan
	again   cursor[uint64]
	waiting *item[uint64]
}

func (t *loneTurns) next() (message, bool) {
	if t.fresh.valid && (t.waiting == nil || t.fresh.seq < t.waiting.key.a) {
		m := waiting(t.fresh.entry)
		t.fresh.advance()
		return m, true
	}
	if t.waiting == nil {
		return message{}, false
	}
	seq := t.waiting.value
	t.waiting = t.again.next()
	return t.q.ready(seq)
}

// groupTurns goes round the groups, one message at a time.
type groupTurns struct {
	q      *queue
	line   cursor[uint64]
	served []message // the latest of each group, in the order of their next turns
}

func (t *groupTurns) next() (m message, found bool) {
	if head := t.line.next(); head != nil {
		m, found = t.q.ready(head.value)
	}
	for !found && len(t.served) > 0 {
		m, found = t.q.readyBehind(&t.served[0])
		t.served = t.served[1:]
	}
	if found {
		t.served = append(t.served, m)
	}
	return m, found
}
