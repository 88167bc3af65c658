package queue

import (
	"cmp"
	"math/bits"
)

// Once a group has an endpoint of its own, push cannot use the queue's line: it
// takes only some groups, and their endpoints have different room. So each free
// group with an endpoint also stands in one of push's lines, in the same order.
// A line whose endpoints have no room is passed over whole.
type pushLine struct {
	line    index[standing, uint64, *group]
	longest index[Time, uint64, *group]
}

// A pushLineNumber is a pool of the groups' own endpoints plus one, or one of these.
type pushLineNumber uint8

const (
	noPushLine     pushLineNumber = 0
	sharedPushLine                = pushLineNumber(pools) + 1 // the groups that use the queue's URL
)

type pushLines [sharedPushLine + 1]pushLine

// idleEndpoints are the best that each line can have.
var idleEndpoints = [...]endpoint{
	quickPool + 1: {hash: 1}, slowPool + 1: {hash: 1, health: health{slow: true}}, hangingPool + 1: {hash: 1, health: health{timedOut: 1}},
}

// ownEndpoint is for reading. It makes no record.
func (q *queue) ownEndpoint(hash uint64) *endpoint {
	return cmp.Or(cmp.Or(q.pusher, noRequests).own[hash], &idleEndpoints[quickPool+1])
}

func (q *queue) pushLineOf(g *group) pushLineNumber {
	switch {
	case q.groupEndpoints == 0:
		return noPushLine
	case q.overrideOf(g.hash).PushURL == "":
		return pushLineNumber(flag(q.Settings.PushURL != "", uint64(sharedPushLine)))
	}
	e := q.ownEndpoint(g.hash)
	if e.closedUntil != 0 || e.waitsFor != nil || e.probing() && e.open > 0 {
		return noPushLine
	}
	return pushLineNumber(e.pool()) + 1
}

func (q *queue) joinPushLine(g *group) {
	if q.pushLines == nil {
		q.pushLines = new(pushLines)
	}
	l := &q.pushLines[g.pushLine]
	for left := g.ranks; left != 0; left &= left - 1 {
		l.line.put(standingOf(uint64(bits.TrailingZeros8(left)), int(g.inFlight)), g.turn, g)
	}
	l.longest.put(g.oldest.born, g.oldest.seq, g)
}

func (q *queue) leavePushLine(g *group) {
	l := &q.pushLines[g.pushLine]
	for left := g.ranks; left != 0; left &= left - 1 {
		l.line.take(standingOf(uint64(bits.TrailingZeros8(left)), int(g.inFlight)), g.turn)
	}
	l.longest.take(g.oldest.born, g.oldest.seq)
}

// nextToPush returns how many messages push may receive now. If it has to be a
// certain one, only is its seq.
func (q *queue) nextToPush(now Time) (only uint64, n int) {
	shared := 0
	if q.Settings.PushURL != "" {
		shared = q.slotsFor(&cmp.Or(q.pusher, noRequests).shared)
	}
	if q.groupEndpoints == 0 {
		return 0, int(flag(shared > 0 && q.deliverable(now), uint64(shared)))
	}
	if shared > 0 && q.fullTarget(q.Settings.PushURL) != nil {
		shared = 0
	}
	// A change of the queue's settings reaches the groups in steps, which go on if this gives up.
	for range maxStep {
		seq, g := q.whosePushTurn(shared > 0, now)
		if g != nil {
			q.waitIfTargetFull(g)
		}
		if wait, _ := q.groupWaitsFor(g, now); g == nil || wait == ForWorkers && g.pushLine == q.pushLineOf(g) {
			return seq, int(flag(seq != 0, 1))
		}
		q.updateLinePlace(g, now)
		q.state.touch(q)
	}
	return 0, 0
}

// A pushChoice compares the fronts of push's lines as whoseTurn does.
type pushChoice struct {
	seq      uint64
	group    *group
	standing standing
	turn     uint64

	waitingRanks uint8
	oldest       head
	oldestGroup  *group
}

func (c *pushChoice) offer(seq uint64, g *group, at standing, turn uint64) {
	if c.waitingRanks |= 1 << at.rank(); c.seq == 0 || at < c.standing || at == c.standing && turn < c.turn {
		c.seq, c.group, c.standing, c.turn = seq, g, at, turn
	}
}

func (c *pushChoice) offerOldest(h head, g *group) {
	if h.olderThan(c.oldest) {
		c.oldest, c.oldestGroup = h, g
	}
}

func (q *queue) whosePushTurn(sharedHasRoom bool, now Time) (seq uint64, g *group) {
	var c pushChoice
	for number := noPushLine + 1; number < sharedPushLine && q.pushLines != nil; number++ {
		if l := &q.pushLines[number]; l.line.size > 0 && q.slotsFor(&idleEndpoints[number]) > 0 {
			q.offerFront(&c, l, true)
		}
	}
	if sharedHasRoom {
		if q.pushLines != nil {
			q.offerFront(&c, &q.pushLines[sharedPushLine], false)
		}
		for rank, h := range q.ungroupedHeads(now) {
			if h.seq != 0 {
				c.offer(h.seq, nil, standingOf(uint64(rank), q.ungroupedInFlight), q.ungroupedTurn)
				c.offerOldest(h, nil)
			}
		}
	}
	if bits.OnesCount8(c.waitingRanks) > 1 && !q.Settings.StrictPriority && (q.Counts.Delivered+1)%starvationPeriod == 0 {
		return c.oldest.seq, c.oldestGroup
	}
	return c.seq, c.group
}

// offerFront offers a line's first group whose endpoint has room.
func (q *queue) offerFront(c *pushChoice, l *pushLine, ownEndpoints bool) {
	hasRoom := func(g *group) bool { return !ownEndpoints || q.slotsFor(q.ownEndpoint(g.hash)) > 0 }
	at, turn, front := l.line.first()
	for front != nil && !hasRoom(*front) {
		if g := *front; q.ownEndpoint(g.hash).open > int(g.inFlight) { // as after a purge
			at, turn, front = l.line.ceiling(at, turn+1)
		} else { // those with as many in flight have no room either
			at, turn, front = l.line.ceiling(at+1, 0)
		}
	}
	if front == nil {
		return
	}
	c.offer(q.nextInGroup(*front, at.rank()), *front, at, turn)
	if lower, _, found := l.line.ceiling(standingOf(at.rank()+1, 0), 0); found != nil {
		c.waitingRanks |= 1 << lower.rank()
	}
	_, _, oldest := l.longest.first()
	if !hasRoom(*oldest) {
		oldest = front
	}
	c.offerOldest((*oldest).oldest, *oldest)
}
