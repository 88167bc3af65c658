package queue

import (
	"errors"
	"time"

	"github.com/vowq/vowq/internal/measure"
)

// A FlowKind is one kind of thing that happens to messages.
type FlowKind uint8

// The kinds. Those before countedFlows follow from a queue's counts.
const (
	FlowArrived FlowKind = iota
	FlowDue              // became ready for the first time: an arrival, or the end of its delay
	FlowDelivered
	FlowDone // deleted, or handed out by a topic
	FlowReleased
	FlowTimedOut
	FlowDeadLettered
	FlowExpired
	FlowRejected
	FlowDropped
	FlowDamaged
	FlowUndeliverable
	FlowLate // a receipt came back after its deadline
	FlowRefused
	FlowKinds

	countedFlows = FlowLate
)

// traffic is what a Decider remembers of a queue's recent past, for [Signs]. It
// is written as things happen, so it does not depend on anybody looking. Its
// times count from [Decider.WatchTraffic].
type traffic struct {
	seen      [countedFlows]uint32 // the low half of each count
	withdrawn uint32               // likewise, of the messages that calls took out
	flows     *[FlowKinds]measure.Flow

	since                time.Duration // when it was first seen
	ready, busy, offered spell
	known                bool
	climb                measure.Climb // of what is ready or in flight, while it is busy

	// The settings as they were last seen. A change of one may mend a trouble.
	visibility, retention time.Duration
	deadLetters           bool
	oldHoldsEnd           time.Duration // until then, holds may time out by a shorter visibility

	refusal *refusedSend // the latest
	runs    runTimes
}

// A spell is the time for which a condition has held without a break.
type spell struct {
	on    bool
	since time.Duration
}

func (s *spell) set(on bool, now time.Duration) {
	if on != s.on {
		*s = spell{on, now}
	}
}

func (s *spell) length(now time.Duration) time.Duration {
	if !s.on {
		return 0
	}
	return now - s.since
}

type refusedSend struct {
	at    time.Duration
	load  load
	caps  [2]int64 // the queue's at that time
	group string   // if it was that group's cap
}

// WatchTraffic begins the record that [Signs] draw on. Call it once, at the term's start.
func (d *Decider) WatchTraffic() {
	d.watchedFrom = d.Now
	for _, q := range d.state.byID {
		q.traffic = traffic{seen: q.flowCounts(), withdrawn: q.withdrawn()}
		d.noteTraffic(q)
	}
}

func (d *Decider) watched() time.Duration { return d.Now.Sub(d.watchedFrom) }

func (q *queue) flowCounts() [countedFlows]uint32 {
	c := &q.Counts
	return [...]uint32{
		FlowArrived: uint32(c.Arrived), FlowDue: uint32(c.Arrived) - uint32(q.count(Delayed)),
		FlowDelivered: uint32(c.Delivered), FlowDone: uint32(c.Deleted + c.HandedOut),
		FlowReleased: uint32(c.Released), FlowTimedOut: uint32(c.TimedOut), FlowDeadLettered: uint32(c.DeadLettered),
		FlowExpired: uint32(c.Expired), FlowRejected: uint32(c.Rejected), FlowDropped: uint32(c.Dropped),
		FlowDamaged: uint32(c.Damaged), FlowUndeliverable: uint32(c.Undeliverable),
	}
}

func (q *queue) withdrawn() uint32 {
	return uint32(q.Counts.Cancelled + q.Counts.Purged + q.Counts.Replaced)
}

// noteTraffic follows each call that has changed q.
func (d *Decider) noteTraffic(q *queue) {
	t, s, now := &q.traffic, &q.Settings, d.watched()
	if !t.known {
		t.known, t.since = true, now
	}
	counts, withdrawn := q.flowCounts(), q.withdrawn()
	// A delayed message that is withdrawn leaves the delayed without coming due.
	if rise := int32(counts[FlowDue] - t.seen[FlowDue]); rise > 0 {
		t.seen[FlowDue] += min(uint32(rise), withdrawn-t.withdrawn)
	}
	t.withdrawn = withdrawn
	for kind := range countedFlows {
		// FlowDue's count dips while a message waits to be retried. Only a new high is an event.
		if rise := int32(counts[kind] - t.seen[kind]); rise > 0 {
			t.seen[kind] = counts[kind]
			t.add(kind, now, uint32(rise))
		}
	}
	if t.visibility != s.Visibility || t.retention != s.Retention || t.deadLetters != (s.DeadLetter != "") {
		t.forgetMended(s, now)
	}
	ready := q.count(Ready) > 0
	t.ready.set(ready, now)
	t.busy.set(!s.Paused && (ready || q.count(InFlight) > 0), now)
	due := 0
	if t.busy.on {
		due = q.count(Ready) + q.count(InFlight)
	}
	t.climb.Note(now, due)
	t.offered.set(ready && q.offers(d.Now), now)
}

// offers reports whether a receive would get a message, if the queue's rate allowed it.
func (q *queue) offers(now Time) bool {
	return !q.Settings.Paused && q.roomInFlight(0) && q.deliverable(now)
}

func (t *traffic) add(kind FlowKind, now time.Duration, n uint32) {
	if now < t.oldHoldsEnd && (kind == FlowTimedOut || kind == FlowLate) {
		return
	}
	if t.flows == nil {
		t.flows = new([FlowKinds]measure.Flow)
	}
	t.flows[kind].Add(now, n)
}

// forgetMended drops the troubles that say nothing about the new settings.
func (t *traffic) forgetMended(s *Settings, now time.Duration) {
	forget := func(kind FlowKind) {
		if t.flows != nil {
			t.flows[kind] = measure.Flow{}
		}
	}
	if s.Visibility > t.visibility {
		forget(FlowTimedOut)
		forget(FlowLate)
		t.oldHoldsEnd = now + t.visibility + t.visibility/10 // timers run a little late
	}
	if s.Retention == 0 || s.Retention > t.retention {
		forget(FlowExpired)
	}
	if s.DeadLetter != "" {
		forget(FlowRejected)
	}
	t.visibility, t.retention, t.deadLetters = s.Visibility, s.Retention, s.DeadLetter != ""
}

// noteRefusal counts a send that a cap of q has refused.
func (d *Decider) noteRefusal(q *queue, send load, why error) {
	q.tallies.RefusedSends++
	if _, tooLarge := errors.AsType[*OverCapError](why); tooLarge {
		return // no fault of the queue's
	}
	refused := &refusedSend{at: d.watched(), load: send, caps: q.caps()}
	if full, found := errors.AsType[*GroupFullError](why); found {
		refused.group = full.Group
	}
	q.traffic.refusal = refused
	q.traffic.add(FlowRefused, refused.at, 1)
}

func (q *queue) caps() [2]int64 { return [...]int64{q.Settings.MaxMessages, q.Settings.MaxBytes} }
