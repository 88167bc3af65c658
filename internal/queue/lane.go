package queue

// A lane is the messages of one group and priority that could be delivered, in
// the order of arrival. In a FIFO queue it is all of a group's messages, and
// only the first can be delivered, if it is ready.
//
// A lane is just a range of one index, so it costs nothing of its own. The lane
// with no group and no priority also takes in the plain backlog and the
// returned messages, which is all that most queues ever have.
type lane uint64

// A rank is a priority as lanes sort it: the highest is 0.
const (
	ranks     = MaxPriority - MinPriority + 1
	rankBits  = 3
	usualRank = MaxPriority
)

func rankOf(priority int8) uint64 { return uint64(MaxPriority - priority) }
func priorityOf(rank uint64) int8 { return MaxPriority - int8(rank) }

func laneAt(group, rank uint64) lane { return lane(group<<rankBits | rank) }
func (l lane) group() uint64         { return uint64(l) >> rankBits }
func (l lane) rank() uint64          { return uint64(l) % (1 << rankBits) }

func (q *queue) laneOf(e *entry) lane {
	if q.ordered() {
		return laneAt(e.group, usualRank)
	}
	return laneAt(e.group, rankOf(e.priority))
}

// A ticket puts a plain message that became ready late, as after a release,
// behind everything that had arrived by then.
type ticket struct{ nextSeq, number uint64 }

func (q *queue) enterLane(e *entry) {
	if q.Kind == Queue {
		q.lanes.add(q.laneOf(e), e.seq)
	}
}

func (q *queue) leaveLane(e *entry) { q.lanes.take(q.laneOf(e), e.seq) }

// makeDeliverable puts m, which is about to be placed, where a receive will find it.
func (q *queue) makeDeliverable(m *tracked) {
	switch {
	case q.ordered():
		q.enterLane(&m.entry)
	case m.status != Ready || q.Kind == Topic || q.waitsBehindItsValue(m):
	case m.group == 0 && m.priority == 0 && !m.hasUnique():
		m.ticket = ticket{q.NextSeq, q.nextTurn()}
		q.returned.put(m.ticket.nextSeq, m.ticket.number, m.seq)
	default:
		q.enterLane(&m.entry)
	}
}

// makeUndeliverable undoes makeDeliverable.
func (q *queue) makeUndeliverable(m *tracked) {
	if m.ticket != (ticket{}) {
		q.returned.take(m.ticket.nextSeq, m.ticket.number)
		m.ticket = ticket{}
	} else if m.status == Ready || q.ordered() {
		q.leaveLane(&m.entry)
	}
}

// inLane returns the first message of a lane from seq on.
func (q *queue) inLane(l lane, seq uint64) (tracked, bool) {
	if at, seq, found := q.lanes.ceiling(l, seq); found && at == l {
		return q.find(seq)
	}
	return tracked{}, false
}

// A head is the message that a lane would deliver next. Its seq is zero if there is none.
type head struct {
	seq  uint64
	born Time
}

func (h head) olderThan(o head) bool {
	return o.seq == 0 || h.seq != 0 && (h.born < o.born || h.born == o.born && h.seq < o.seq)
}

// headsOf returns the head of each of a group's lanes, by rank.
func (q *queue) headsOf(group uint64) (heads [ranks]head) {
	for l, seq, found := q.lanes.ceiling(laneAt(group, 0), 0); found && l.group() == group; l, seq, found = q.lanes.ceiling(l+1, 0) {
		if m, _ := q.find(seq); m.status == Ready {
			heads[l.rank()] = head{seq, m.born}
		}
	}
	if usual := &heads[usualRank]; group == 0 {
		plain, m := q.plainMessages(), tracked{}
		if place := plain.next(&m); place != 0 && (usual.seq == 0 || place <= usual.seq) {
			*usual = head{m.seq, m.born}
		}
	}
	return heads
}

// plainMessages merges the plain backlog with the returned messages.
type plainMessages struct {
	q        *queue
	fresh    scan
	returned cursor[uint64, uint64, uint64]
	place    uint64  // of the first returned one: the seq that it goes before
	seq      *uint64 // of that one
}

func (q *queue) plainMessages() plainMessages {
	p := plainMessages{q: q, fresh: q.packed[plainBacklog].scan(), returned: q.returned.all()}
	p.place, _, p.seq = p.returned.next()
	return p
}

// next fills in the zero message m, and returns the seq that gives its place
// among the arrivals, or zero at the end.
func (p *plainMessages) next(m *tracked) (place uint64) {
	switch {
	case p.fresh.valid && (p.seq == nil || p.fresh.seq < p.place):
		m.entry, m.status, place = p.fresh.entry, Ready, p.fresh.seq
		p.fresh.advance()
	case p.seq != nil:
		m.status = Ready
		p.q.shelves[Ready].get(*p.seq, m)
		place = p.place
		p.place, _, p.seq = p.returned.next()
	}
	return place
}
