package queue

import (
	"math/bits"
	"slices"
	"testing"
)

// A recount is what a queue's indexes should say, worked out from its messages alone.
type recount struct {
	bytes, errorBytes                    int64
	indexed                              int
	hidden, parked, inLanes, plain, uniq int
	inStatus                             [statuses]int
	groups                               map[uint64][statuses]uint32
	laneHeads                            map[lane]tracked
}

func recountQueue(q *queue) recount {
	c := recount{groups: map[uint64][statuses]uint32{}, laneHeads: map[lane]tracked{}}
	var all []tracked
	q.eachMessage(func(m *tracked) { all = append(all, *m) })
	slices.SortFunc(all, func(a, b tracked) int { return int(a.seq) - int(b.seq) })
	q.eachTracked(func(m *tracked) bool {
		c.indexed, c.errorBytes = c.indexed+int(flag(m.status == InFlight || m.moved(), 1)), c.errorBytes+m.storedErrorBytes()
		return true
	})
	values := map[digest]bool{}
	for _, m := range all {
		counts := c.groups[m.group]
		counts[m.status]++
		c.groups[m.group], c.bytes = counts, c.bytes+m.weight()
		c.inStatus[m.status]++
		c.hidden += int(flag(m.status != Ready, 1))
		c.parked += int(flag(m.parked(), 1))
		behind := false
		if m.hasUnique() && q.enforcesUnique() {
			behind, values[m.unique.value] = values[m.unique.value], true
			c.uniq++
		}
		if q.Kind == Queue && (q.ordered() || m.status == Ready && !behind) {
			c.inLanes++
			if _, seen := c.laneHeads[q.laneOf(&m.entry)]; !seen {
				c.laneHeads[q.laneOf(&m.entry)] = m
			}
		}
	}
	if q.Kind == Queue {
		c.plain = q.packed[plainBacklog].size + q.returned.size
	}
	return c
}

func verifyIndexes(t testing.TB, s *State) {
	t.Helper()
	for _, q := range s.byID {
		want, c := recountQueue(q), q.Counts
		exits := c.Deleted + c.Cancelled + c.Purged + c.Expired + c.DeadLettered + c.Redriven + c.HandedOut + c.Dropped + c.Damaged + c.Rejected + c.Replaced
		grouped := len(want.groups)
		if _, some := want.groups[0]; some {
			grouped--
		}
		for what, pair := range map[string][2]int{
			"ready":               {q.count(Ready), want.inStatus[Ready]},
			"in flight":           {q.count(InFlight), want.inStatus[InFlight]},
			"ungrouped in flight": {q.ungroupedInFlight, int(want.groups[0][InFlight])},
			"exhausted":           {q.parked.size, want.parked},
			"bytes":               {int(q.bytes), int(want.bytes)},
			"timers":              {q.timers.size + q.shelves[Delayed].size, want.hidden},
			"ages":                {q.ages.size, q.held.size},
			"positions":           {q.positions.size, want.indexed},
			"unique values":       {q.uniques.size, want.uniq},
			"in lanes":            {q.lanes.size + want.plain, want.inLanes},
			"groups":              {q.groups.size, grouped},
			"groups by hash":      {len(q.byHash), grouped},
			"groups by size":      {q.bySize.size, grouped},
			"keys by tag":         {q.keys.byTag.size, q.keys.size},
			"bytes of errors":     {int(q.errorBytes), int(want.errorBytes)},
			"group times":         {q.timesExpire.size, q.groupTimes.size},
			"arrivals less exits": {int(c.Arrived - exits), q.size()},
		} {
			if pair[0] != pair[1] {
				t.Fatalf("%s %s: %s is %d, want %d", q.Kind, q.Name, what, pair[0], pair[1])
			}
		}
		verifyLine(t, q, &want)
	}
}

// verifyLine checks that each group with something to deliver is in line, or known to be held back.
func verifyLine(t testing.TB, q *queue, want *recount) {
	t.Helper()
	var lined, limited, asleep, pushLined int
	for g := range q.groups.all().values {
		var open uint8
		for rank := range uint64(ranks) {
			if m, found := want.laneHeads[laneAt(g.number, rank)]; found && m.status == Ready {
				open |= 1 << rank
			}
			if _, inLine := q.line.get(standingOf(rank, int(g.counts[InFlight])), g.turn); inLine {
				lined++
			}
		}
		wait, _ := q.groupWaitsFor(g.group, Never)
		switch {
		case g.counts != want.groups[g.number]:
			t.Fatalf("%s: group %q counts %v, want %v", q.Name, g.name, g.counts, want.groups[g.number])
		case g.limited && (open == 0 || g.wakeAt == 0 && wait == ForWorkers && q.sweepFrom == 0), !g.limited && g.ranks != open:
			t.Fatalf("%s: group %q has the lanes %05b open, but its place is %+v", q.Name, g.name, open, g.linePlace)
		}
		if g.ranks != 0 && g.pushLine != q.pushLineOf(g.group) && q.sweepFrom == 0 {
			t.Fatalf("%s: group %q is in push's line %d, not %d", q.Name, g.name, g.pushLine, q.pushLineOf(g.group))
		}
		if g.pushLine != noPushLine {
			pushLined += bits.OnesCount8(g.ranks) + 1
		}
		limited, asleep = limited+int(flag(g.limited, 1)), asleep+int(flag(g.wakeAt != 0, 1))
	}
	for i := 0; q.pushLines != nil && i < len(q.pushLines); i++ {
		pushLined -= q.pushLines[i].line.size + q.pushLines[i].longest.size
	}
	if pushLined != 0 {
		t.Fatalf("%s: push's lines lack %d entries", q.Name, pushLined)
	}
	if lined != q.line.size || limited != q.limitedGroups || asleep != q.wakeTimes.size {
		t.Fatalf("%s: %d lanes in line, %d groups limited and %d asleep; want %d, %d and %d", q.Name, q.line.size, q.limitedGroups, q.wakeTimes.size, lined, limited, asleep)
	}
}
