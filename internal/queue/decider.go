package queue

import (
	"fmt"
	"time"
)

// A Decider turns calls into facts. Each of its methods reads the state,
// refuses or decides, appends facts to the open batch and has the state apply
// them. A method that returns an error has changed nothing, except that it may
// have run timers that were due.
//
// There is one Decider for each term, and it is not safe for concurrent use.
type Decider struct {
	// Moment is the time of the call. The owner sets it; Now never goes back.
	Moment
	// SchedulesAhead is how far a test has put the schedules' clock ahead of Wall.
	SchedulesAhead time.Duration
	// StepSize is how many messages a step of a fan-out or of a shift takes. Tests lower it.
	StepSize int

	state *State
	term  uint64

	asOwner bool // see AsOwner

	facts     writer
	start     uint64 // position of facts[0]
	factStart int

	schedule  set[Time, uint64] // queues, by when their next timer is due and id
	changed   []*queue
	events    []Event
	lastError storedError

	watchedFrom Time // see WatchTraffic
	timings     timingsTable

	reports []Report

	// Scratch space, so that the steady path allocates nothing.
	seqs        []uint64
	picks       []tracked
	targets     []target
	pushed      []Delivery
	pushEndings []Settlement
}

// An Event tells a front or a service of a change that it has to follow.
type Event struct {
	What Change
	Kind Kind
	Name string
	// Before is set for a purge, which removed the messages whose Sequence is below it.
	Before uint64
}

// Change is what an Event reports.
type Change uint8

// The changes.
const (
	Created Change = iota
	Dropped
	Purged
	TaskStarted
	ScheduleChanged // Name is the schedule's
	Pushable        // see [Decider.Push]
)

// NewDecider takes charge of a state. The first batch will lie at start.
func NewDecider(state *State, term, start uint64) *Decider {
	d := &Decider{Moment: state.Clock(), StepSize: maxStep, state: state, term: term, start: start}
	state.touched = func(q *queue) {
		if !q.changed {
			q.changed, d.changed = true, append(d.changed, q)
		}
	}
	for _, q := range state.byID {
		q.due, q.changed, q.recheckAt = 0, false, 0
		if q.pushAnnounced = false; q.pusher != nil {
			q.pusher, q.sweepFrom = nil, 1 // push's lines followed from it
		}
		d.updateDue(q)
	}
	state.Size() // the first call looks at every queue
	return d
}

// Pending returns the size of the open batch.
func (d *Decider) Pending() int { return len(d.facts) }

// End returns the position just past the open batch.
func (d *Decider) End() uint64 { return d.start + uint64(len(d.facts)) }

var factClock = globalFact(1, 1, func(s *State, r *reader) { s.totals.Clock = Moment{r.time(), r.signed()} })

// Seal closes the open batch with the time and returns it. The next one is
// built in spare and will lie gap bytes after it.
func (d *Decider) Seal(spare []byte, gap int) []byte {
	d.writeClock()
	sealed := d.facts
	d.start, d.facts = d.End()+uint64(gap), spare[:0]
	return sealed
}

func (d *Decider) writeClock() {
	w := d.beginGlobal(factClock)
	w.time(d.Now)
	w.signed(d.Wall)
	d.apply()
}

// NextChanged returns, once, each queue that facts have touched, so that its
// waiting receivers can try again. Call it until it runs out after every call:
// it also keeps the timers' schedule.
func (d *Decider) NextChanged() (name string, found bool) {
	for len(d.changed) > 0 {
		last := len(d.changed) - 1
		q := d.changed[last]
		d.changed[last], d.changed, q.changed = nil, d.changed[:last], false
		d.noteTraffic(q)
		if d.updateDue(q); q.Kind == Queue {
			d.announcePush(q)
			return q.Name, true
		}
	}
	return "", false
}

// TakeEvents returns the events since it was last called.
func (d *Decider) TakeEvents() []Event {
	events := d.events
	d.events = nil
	return events
}

// begin starts a fact about q; apply ends it.
func (d *Decider) begin(kind *factKind, q *queue) *writer {
	if q.Settings.History > 0 && d.Now-d.state.Clock().Now >= millisecond {
		d.writeClock() // few facts have a time, and a history needs it
	}
	w := d.beginGlobal(kind)
	w.number(q.ID)
	return w
}

func (d *Decider) beginGlobal(kind *factKind) *writer {
	if kind.format > d.state.Format() {
		// A member of an earlier release would stop at it.
		panic(fmt.Sprintf("queue: fact %d is written before its format", kind.number))
	}
	d.factStart = len(d.facts)
	d.facts.number(kind.number)
	return &d.facts
}

func (d *Decider) apply() {
	d.state.now = d.Now
	if err := d.state.Apply(d.facts[d.factStart:], d.start+uint64(d.factStart)); err != nil {
		// Going on would write a log that cannot be replayed.
		panic(fmt.Sprintf("queue: a fact that was just decided does not apply: %v", err))
	}
}

// open finds a queue or topic and runs one step of its timers.
func (d *Decider) open(kind Kind, name string) (*queue, error) {
	q, err := d.state.lookup(kind, name)
	if err == nil && (q.changed || q.overdue(d.Now)) {
		d.step(q)
	}
	return q, err
}
