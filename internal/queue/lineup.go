package queue

import "math/bits"

// The lineup says whose turn it is, without a scan. It follows from the state
// but is no part of it: after a restart the turns start afresh.
//
// A group is free if nothing but its turn keeps it from a delivery. Each lane
// of a free group stands in the line, which is sorted by priority, then by how
// many messages the group has in flight, then by turn. Other groups are in no
// line, so they cost a receive nothing.
//
// Messages without a group compete as one more group. That one changes with
// nearly every call, so it is not kept in the line but compared with its front.
type lineup struct {
	lanes    laneSet
	returned index[uint64, uint64, uint64] // by ticket: seq

	line      index[standing, uint64, *group] // by standing and turn
	longest   set[Time, uint64]               // each free group's oldest head, by born and seq
	wakeTimes set[Time, uint64]               // groups that time will free: by when, and their number
	pushLines *pushLines                      // nil until a group stands in one

	turns             uint64
	ungroupedTurn     uint64
	ungroupedInFlight int
	limitedGroups     int                 // have a message to deliver, and are not free
	pausedGroups      set[uint64, uint64] // of those, the paused: by number
}

// A standing is a lane's rank and then its group's messages in flight.
type standing uint64

func standingOf(rank uint64, inFlight int) standing { return standing(rank<<32 | uint64(inFlight)) }
func (s standing) rank() uint64                     { return uint64(s) >> 32 }

// linePlace is where the lineup has a group, so that it can be found again.
type linePlace struct {
	turn     uint64
	oldest   head
	wakeAt   Time   // if it sleeps
	inFlight uint32 // when it took its turn
	ranks    uint8  // a bit for each of its lanes in the line
	limited  bool
	pushLine pushLineNumber
	paused   bool // of the limited
}

func (l *lineup) nextTurn() uint64 {
	l.turns++
	return l.turns
}

// updateLinePlace puts a group where it now belongs. It goes to the back when it joins
// the line, and when its number of messages in flight changes.
func (q *queue) updateLinePlace(g *group, now Time) {
	var place linePlace
	for rank, h := range q.headsOf(g.number) {
		if h.seq != 0 {
			place.ranks |= 1 << rank
		}
		if h.olderThan(place.oldest) {
			place.oldest = h
		}
	}
	if place.ranks != 0 {
		if wait, until := q.groupWaitsFor(g, now); wait != ForWorkers {
			place = linePlace{limited: true, paused: wait == ForResume || wait == ForPauseToEnd, wakeAt: until}
		} else if place.inFlight, place.turn = g.counts[InFlight], g.turn; g.ranks == 0 || g.inFlight != place.inFlight {
			place.turn = q.nextTurn()
		}
	}
	if place.ranks != 0 {
		place.pushLine = q.pushLineOf(g)
	}
	if place != g.linePlace {
		q.leaveLine(g)
		g.linePlace = place
		q.joinLine(g)
	}
}

func (q *queue) leaveLine(g *group) {
	if g.pushLine != noPushLine {
		q.leavePushLine(g)
	}
	for left := g.ranks; left != 0; left &= left - 1 {
		q.line.take(standingOf(uint64(bits.TrailingZeros8(left)), int(g.inFlight)), g.turn)
	}
	if g.ranks != 0 {
		q.longest.take(g.oldest.born, g.oldest.seq)
	}
	if g.wakeAt != 0 {
		q.wakeTimes.take(g.wakeAt, g.number)
	}
	if g.limited {
		q.limitedGroups--
	}
	if g.paused {
		q.pausedGroups.take(g.number, 0)
	}
}

func (q *queue) joinLine(g *group) {
	if g.pushLine != noPushLine {
		q.joinPushLine(g)
	}
	for left := g.ranks; left != 0; left &= left - 1 {
		q.line.put(standingOf(uint64(bits.TrailingZeros8(left)), int(g.inFlight)), g.turn, g)
	}
	if g.ranks != 0 {
		q.longest.add(g.oldest.born, g.oldest.seq)
	}
	if g.wakeAt != 0 {
		q.wakeTimes.add(g.wakeAt, g.number)
	}
	if g.limited {
		q.limitedGroups++
	}
	if g.paused {
		q.pausedGroups.add(g.number, 0)
	}
}

// ungroupedHeads is headsOf for the messages without a group, unless they are paused.
func (q *queue) ungroupedHeads(now Time) (heads [ranks]head) {
	if q.timesOf(0).pausedUntil > now {
		return heads
	}
	return q.headsOf(0)
}

// deliverable reports whether a receive would find something, if the queue's
// own limits let it.
func (q *queue) deliverable(now Time) bool {
	if q.lanes.size+q.groupTimes.size == 0 {
		return q.packed[plainBacklog].size+q.returned.size > 0
	}
	return q.line.size > 0 || q.ungroupedHeads(now) != [ranks]head{}
}

// onlyPlain reports whether no lane competes with the plain messages.
func (q *queue) onlyPlain() bool {
	l, _, found := q.lanes.ceiling(0, 0)
	return q.line.size == 0 && (!found || l.group() != 0)
}

// While several priorities wait, one delivery in this many goes to the message
// that has been ready longest.
const starvationPeriod = 10

// whoseTurn returns the seq of the message to deliver next, or zero.
func (q *queue) whoseTurn(now Time) (seq uint64) {
	best, turn, front := q.line.first()
	var waitingRanks uint8
	var oldest head
	if front != nil {
		seq = q.nextInGroup(*front, best.rank())
		oldest.born, oldest.seq, _ = q.longest.first()
		waitingRanks = 1 << best.rank()
		if lower, _, found := q.line.ceiling(standingOf(best.rank()+1, 0), 0); found != nil {
			waitingRanks |= 1 << lower.rank()
		}
	}
	for rank, h := range q.ungroupedHeads(now) {
		if h.seq == 0 {
			continue
		}
		if mine := standingOf(uint64(rank), q.ungroupedInFlight); seq == 0 || mine < best || mine == best && q.ungroupedTurn < turn {
			best, seq = mine, h.seq
		}
		if waitingRanks |= 1 << rank; h.olderThan(oldest) {
			oldest = h
		}
	}
	if bits.OnesCount8(waitingRanks) > 1 && !q.Settings.StrictPriority && (q.Counts.Delivered+1)%starvationPeriod == 0 {
		return oldest.seq
	}
	return seq
}

// nextInGroup returns the seq that a group delivers when its lane of that rank
// has the turn. A limit can keep a group out of the line at every one of the
// queue's tenth deliveries, so such a group counts its own as well.
func (q *queue) nextInGroup(g *group, rank uint64) (seq uint64) {
	if g.passedOver == starvationPeriod-1 && !q.Settings.StrictPriority {
		if limits := q.limitsOf(g); limits.rate > 0 || limits.maxInFlight > 0 {
			return g.oldest.seq
		}
	}
	_, seq, _ = q.lanes.ceiling(laneAt(g.number, rank), 0)
	return seq
}

// countDelivery notes that the group is about to deliver seq.
func (g *group) countDelivery(seq uint64) {
	if g.passedOver = min(g.passedOver+1, starvationPeriod-1); seq == g.oldest.seq {
		g.passedOver = 0
	}
}

// upNext fills the empty list picks with up to n messages that one fact may deliver next.
func (q *queue) upNext(picks []tracked, n int, onePerGroup bool, now Time) []tracked {
	if q.onlyPlain() {
		if q.timesOf(0).pausedUntil > now {
			return picks
		}
		plain := q.plainMessages()
		for taken := range n {
			picks = append(picks, tracked{})
			if m := &picks[taken]; plain.next(m) == 0 || !q.mayHold(m, taken, now) {
				return picks[:taken]
			}
		}
		return picks
	}
	m, found := q.nextOfAFreeGroup(now)
	if !q.ordered() || onePerGroup {
		n = 1
	} else if rate := q.limitsOf(q.group(m.group)).rate; rate > 0 {
		free, _ := slots(rate, q.timesOf(q.group(m.group).hash).pacedAt, now)
		n = min(n, free)
	}
	for ; found && m.status == Ready && q.mayHold(&m, len(picks), now); m, found = q.inLane(q.laneOf(&m.entry), m.seq+1) {
		if picks = append(picks, m); len(picks) >= n {
			break
		}
	}
	return picks
}

// nextOfAFreeGroup is whoseTurn, but looks at the group again: a change of the
// queue's settings reaches the groups in steps.
func (q *queue) nextOfAFreeGroup(now Time) (tracked, bool) {
	for range maxStep {
		m, found := q.find(q.whoseTurn(now))
		g := q.group(m.group)
		if wait, _ := q.groupWaitsFor(g, now); g == nil || wait == ForWorkers {
			return m, found
		}
		q.updateLinePlace(g, now)
	}
	return tracked{}, false
}
