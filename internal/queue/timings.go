package queue

import (
	"cmp"
	"maps"
	"time"

	"github.com/vowq/vowq/internal/measure"
)

// MaxTimedQueues is how many queues have [Timings] of their own. The rest share one.
const MaxTimedQueues = 1000

// Timings are histograms on [measure.MessageScale], since the term's start.
type Timings struct {
	Queue string            // empty for the shared one
	Wait  measure.Histogram // from first being ready to the first delivery
	Run   measure.Histogram // from a delivery to its delete, release or reject
}

type timingsTable struct {
	own    map[uint64]*Timings // by the queue's id
	shared Timings
}

// runTimes say how long a queue's work takes when it succeeds.
type runTimes struct {
	timings   *Timings
	holdLimit time.Duration // of the latest receive

	usual time.Duration // a moving average; zero until some work is done
	// The longest run is remembered for one to two periods.
	longest, longestBefore time.Duration
	periodEnd              Time
}

const longestRunPeriod = time.Hour

// Timings returns those of the queues that have had a delivery, and the shared one.
func (d *Decider) Timings() []Timings {
	maps.DeleteFunc(d.timings.own, func(id uint64, _ *Timings) bool { return d.state.byID[id] == nil })
	list := append(make([]Timings, 0, 1+len(d.timings.own)), d.timings.shared)
	for _, t := range d.timings.own {
		list = append(list, *t)
	}
	return list
}

func (d *Decider) timingsOf(q *queue) *Timings {
	r := &q.traffic.runs
	switch {
	case r.timings != nil:
	case q.Settings.Ephemeral || len(d.timings.own) >= MaxTimedQueues:
		r.timings = &d.timings.shared
	default:
		if d.timings.own == nil {
			d.timings.own = map[uint64]*Timings{}
		}
		r.timings = &Timings{Queue: q.Name}
		d.timings.own[q.ID] = r.timings
	}
	return r.timings
}

// noteWaits comes before the delivery of picks.
func (d *Decider) noteWaits(q *queue, picks []tracked, holdLimit time.Duration) {
	q.traffic.runs.holdLimit = holdLimit
	waits := &d.timingsOf(q).Wait
	for i := range picks {
		if m := &picks[i]; m.deliveries == 0 {
			waits.Add(&measure.MessageScale, max(0, d.Now.Sub(m.born)))
		}
	}
}

// noteSettlement comes before s takes effect on m.
func (d *Decider) noteSettlement(q *queue, m *tracked, s *Settlement) {
	if s.Outcome == Stale || s.Outcome == Gone || s.Outcome != Foreign && m.status != InFlight && !m.givenBack() {
		q.traffic.add(FlowLate, d.watched(), 1)
	}
	if s.Outcome != Done || s.Action == Extend || s.Action == Discard || s.Snooze || m.delivery != s.Receipt.delivery {
		return
	}
	took, known := q.sinceDelivery(m, d.Now)
	if !known {
		return
	}
	d.timingsOf(q).Run.Add(&measure.MessageScale, took)
	if s.Action == Delete {
		q.traffic.runs.add(max(took, 1), d.Now)
	}
}

// sinceDelivery is the age of m's latest delivery. Only a first one has its time
// on record, unless the queue keeps a history. For the others it follows from the
// hold limit, since a queue's receivers nearly always ask for the same.
func (q *queue) sinceDelivery(m *tracked, now Time) (_ time.Duration, known bool) {
	at := m.firstDelivered
	if m.receiver != nil {
		at = m.receiver.at
	} else if m.deliveries > 1 {
		at = m.holdUntil.Add(-cmp.Or(q.traffic.runs.holdLimit, MaxHold))
	}
	return now.Sub(at), m.firstDelivered != 0 && m.firstDelivered <= at && at <= now
}

func (r *runTimes) add(took time.Duration, now Time) {
	const weight = 8
	if now >= r.periodEnd {
		r.longest, r.longestBefore, r.periodEnd = 0, r.longest, now.Add(longestRunPeriod)
	}
	r.usual = cmp.Or(r.usual, took)
	r.usual += (took - r.usual) / weight
	r.longest = max(r.longest, took)
}
