package queue

import "math"

// A group exists in a queue or topic while it has messages there. Its hash
// names it in facts and checkpoints. Its number, which packs into fewer bytes,
// does so in memory alone.
type group struct {
	hash, number uint64 // never change, so a snapshot may read them
	linePlace
	counts     [statuses]uint32
	listed     uint32 // its size as bySize has it
	passedOver uint8  // deliveries in a row that left its oldest head waiting
	changed    bool
}

// A namedGroup has no name only if its messages arrived in format 1; see
// [Decider.NameGroups].
type namedGroup struct {
	name string
	*group
}

// A groupLabel names a group in any queue, whereas a group's number holds in one queue only.
type groupLabel struct {
	hash uint64
	name string
}

type groupTable struct {
	byHash     map[uint64]*group
	bySize     set[uint64, uint64] // by sizeOrder and hash
	lastNumber uint64
	recent     *group // the last one looked up, which is likely to be the next
	// sweepFrom, unless it is zero, is the number of the first group that has
	// not been put in line since the queue's group limits changed.
	sweepFrom uint64
}

func groupHash(name string) uint64 { return digestOf("", name).high }

// sizeOrder sorts the largest first.
func sizeOrder(size uint32) uint64 { return math.MaxUint32 - uint64(size) }

func (g *group) size() uint32 { return g.counts[Ready] + g.counts[InFlight] + g.counts[Delayed] }

// groupSize returns zero if q is nil.
func (q *queue) groupSize(hash uint64) int {
	if q == nil || q.byHash[hash] == nil {
		return 0
	}
	return int(q.byHash[hash].size())
}

// group returns nil for number zero.
func (q *queue) group(number uint64) *group {
	if number == 0 {
		return nil
	}
	if q.recent == nil || q.recent.number != number {
		named, _ := q.groups.get(number, 0)
		q.recent = named.group
	}
	return q.recent
}

func (c *contents) labelOf(number uint64) groupLabel {
	if named, found := c.groups.get(number, 0); found {
		return groupLabel{named.hash, named.name}
	}
	return groupLabel{}
}

// groupNumber finds or makes a group.
func (q *queue) groupNumber(label groupLabel) uint64 {
	if label.hash == 0 {
		return 0
	}
	g := q.byHash[label.hash]
	if g == nil {
		if q.byHash == nil {
			q.byHash = map[uint64]*group{}
		}
		q.lastNumber++
		g = &group{hash: label.hash, number: q.lastNumber}
		q.byHash[g.hash] = g
		q.groups.put(g.number, 0, namedGroup{group: g})
		q.nameGroup(g, label.name)
		q.markChanged(g)
	}
	q.recent = g
	return g.number
}

func (q *queue) nameGroup(g *group, name string) {
	if name == "" || q.state.Format() < 2 { // whose checkpoints would forget it
		return
	}
	q.detailText += len(name) - len(q.labelOf(g.number).name)
	q.groups.put(g.number, 0, namedGroup{name, g})
}

func (q *queue) countInGroup(e *entry, status Status, change int) {
	if g := q.group(e.group); g != nil {
		g.counts[status] += uint32(change)
		q.markChanged(g)
	} else if status == InFlight {
		q.ungroupedInFlight += change
		q.ungroupedTurn = q.nextTurn()
	}
}

// A changedGroup is brought up to date once, when its fact has been applied.
type changedGroup struct {
	queue *queue
	*group
}

func (q *queue) markChanged(g *group) {
	if g != nil && !g.changed {
		g.changed, q.state.changedGroups = true, append(q.state.changedGroups, changedGroup{q, g})
	}
}

func (s *State) refreshChangedGroups() {
	for i, c := range s.changedGroups {
		c.queue.refresh(c.group, s.now)
		s.effort += groupEffort
		s.changedGroups[i] = changedGroup{}
	}
	if s.changedGroups = s.changedGroups[:0]; cap(s.changedGroups) > maxStep {
		s.changedGroups = nil
	}
}

func (q *queue) refresh(g *group, now Time) {
	g.changed = false
	q.updateLinePlace(g, now)
	size := g.size()
	if size != g.listed && g.listed > 0 {
		q.bySize.take(sizeOrder(g.listed), g.hash)
	}
	if size != g.listed && size > 0 {
		q.bySize.add(sizeOrder(size), g.hash)
	}
	if g.listed = size; size == 0 {
		named, _ := q.groups.take(g.number, 0)
		q.detailText, q.recent = q.detailText-len(named.name), nil
		if delete(q.byHash, g.hash); len(q.byHash) == 0 && q.lastNumber > maxStep {
			q.byHash, q.lastNumber, q.sweepFrom = nil, 0, 0 // a map never shrinks
		}
	}
}

func (q *queue) groupsDue() Time {
	if q.sweepFrom != 0 {
		return 0
	}
	return earliest(&q.wakeTimes)
}

// relineGroups wakes the groups whose time has come, and takes a step of the
// sweep. It writes no facts, since the lineup is no part of the state.
func (d *Decider) relineGroups(q *queue) {
	for left := maxStep; left > 0 && earliest(&q.wakeTimes) <= d.Now; left-- {
		_, number, _ := q.wakeTimes.first()
		q.updateLinePlace(q.group(number), d.Now)
	}
	if from, left := q.sweepFrom, maxStep; from != 0 {
		q.sweepFrom = 0
		for g := range q.groups.from(from, 0).values {
			if left--; left < 0 {
				q.sweepFrom = g.number
				break
			}
			q.updateLinePlace(g.group, d.Now)
		}
	}
	d.state.touch(q)
}
