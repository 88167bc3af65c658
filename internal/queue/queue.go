package queue

// header is the small part of a queue or topic. A checkpoint keeps it as JSON.
// Except for the lists of subscriptions, its slices and maps are replaced, never changed.
type header struct {
	ID            uint64         `json:"id"` // never reused
	Kind          Kind           `json:"kind,omitzero"`
	Name          string         `json:"name"`
	Created       int64          `json:"created"` // Unix nanoseconds
	Modified      int64          `json:"modified"`
	Settings      Settings       `json:"settings"`
	NextSeq       uint64         `json:"next_seq"`
	PacedAt       Time           `json:"paced_at,omitzero"` // the latest delivery's slot under the rate
	Counts        Counts         `json:"counts,omitzero"`
	Redrives      []Redrive      `json:"redrives,omitempty"`      // newest first
	Replays       []Redrive      `json:"replays,omitempty"`       // likewise
	Purging       uint64         `json:"purging,omitzero"`        // removed by filtered purges that have yet to end
	Subscriptions []subscription `json:"subscriptions,omitempty"` // by queue id
	Orphans       []subscription `json:"orphans,omitempty"`       // by name
	Finishes      uint64         `json:"finishes,omitzero"`       // entries that its history has ever had
	HistoryFrom   uint64         `json:"history_from,omitzero"`   // how many of those were made before it was last turned off
	// Shown is the sequence number before which a topic's ephemeral subscribers
	// have had their copies of what it keeps.
	Shown     uint64  `json:"shown,omitzero"`
	Overheard []span  `json:"overheard,omitempty"`
	Shifts    []shift `json:"shifts,omitempty"` // oldest first
	Round     round   `json:"round,omitzero"`
}

// A queue's packed messages are in three backlogs, each in the order of arrival.
const (
	plainBacklog = iota // plain entries, which are delivered from its front
	lanedBacklog        // with a group or a priority, or in a FIFO queue
	movedBacklog        // whose positions are out of order, as after a redrive
	backlogs
)

// contents are a queue's messages.
type contents struct {
	packed  [backlogs]backlog
	held    index[uint64, uint64, tracked]    // by seq: those in flight
	shelves [statuses]shelf                   // the other tracked messages, by status
	groups  index[uint64, uint64, namedGroup] // by number
}

// stored is what a checkpoint keeps of a queue.
type stored struct {
	header
	contents
	keys       keyTable
	overrides  index[uint64, uint64, *override]  // by the group's hash
	groupTimes index[uint64, uint64, groupTimes] // by the group's hash
}

// indexes follow from the contents, and are rebuilt when those are loaded.
type indexes struct {
	timers    set[Time, uint64]             // held messages, by until and seq
	ages      set[Time, uint64]             // held messages, by born and seq
	positions set[uint64, uint64]           // held messages, and moved ones on a shelf, by position and seq
	parked    set[uint64, uint64]           // by seq; see deadLetter
	uniques   index[uint64, uint64, uint64] // by the high half of a unique value and seq: its low half
	groupTable
	lineup
	bytes      int64
	errorBytes int64 // of the records of the messages' errors
	detailText int   // bytes of the messages' details and the groups' names
}

type queue struct {
	stored
	indexes
	state       *State
	slot        int               // in the state's roster
	timesExpire set[Time, uint64] // when to forget groupTimes, and whose
	topics      []*queue          // that it subscribes to
	headerText  int               // about how many bytes its tags, notes, subscriptions and overrides take

	groupEndpoints     int // overrides that have a push URL
	lastingSubscribers int // those that are not ephemeral

	// These hold until a fact touches it.
	measured   int64 // its share of State.Size
	unmeasured bool

	// The rest belongs to the Decider, and is not state.
	tallies   Tallies
	traffic   traffic
	due       Time   // under which it is in the schedule, or zero
	movedAt   uint64 // position of the latest fact that moved messages here
	recheckAt Time   // when exhausted messages next try to move
	changed   bool

	pusher        *pusher // nil until it first pushes
	pushAnnounced bool    // by an event that no call of Push has followed yet

	subscriptionChanges uint64 // since it was loaded; see SubscriptionsVersion
}

func (c *contents) packedSize() int {
	return c.packed[plainBacklog].size + c.packed[lanedBacklog].size + c.packed[movedBacklog].size
}

func (c *contents) trackedSize() int {
	return c.held.size + c.shelves[Ready].size + c.shelves[Delayed].size
}

func (c *contents) size() int { return c.packedSize() + c.trackedSize() }

func (c *contents) clone() contents {
	clone := contents{held: c.held.clone(), groups: c.groups.clone()}
	for i := range c.shelves {
		clone.shelves[i] = c.shelves[i].clone()
	}
	for i := range c.packed {
		clone.packed[i] = c.packed[i].clone()
	}
	return clone
}

func (q *queue) count(status Status) int {
	switch status {
	case InFlight:
		return q.held.size
	case Ready:
		return q.shelves[Ready].size + q.packedSize()
	default:
		return q.shelves[status].size
	}
}

func (q *queue) ordered() bool { return q.Settings.FIFO && q.Kind == Queue }

// add takes in a message, wherever it is cheapest to keep.
func (q *queue) add(m *tracked) {
	if m.packable() {
		switch e := &m.entry; {
		case e.plain() && !q.ordered() && q.packed[plainBacklog].continues(e):
			q.pack(plainBacklog, e)
			return
		case q.state.Format() < 2: // its checkpoints have only that backlog
		case e.redrives == 0 && q.packed[lanedBacklog].continues(e):
			q.pack(lanedBacklog, e)
			return
		case q.packed[movedBacklog].accepts(e):
			q.pack(movedBacklog, e)
			return
		}
	}
	q.bytes += m.weight()
	q.trackUnique(m)
	q.place(m)
}

func (q *queue) pack(into int, e *entry) {
	q.bytes += e.weight()
	if into == plainBacklog {
		q.packed[into].push(e, plainChunkSize)
		return
	}
	q.packed[into].push(e, smallChunkSize)
	q.countInGroup(e, Ready, 1)
	q.enterLane(e)
}

func (q *queue) unpack(seq uint64, into *tracked) bool {
	for from := range q.packed {
		if e, found := q.packed[from].take(seq); found {
			if from != plainBacklog {
				q.countInGroup(&e, Ready, -1)
				q.leaveLane(&e)
			}
			into.entry, into.status = e, Ready
			return true
		}
	}
	return false
}

// remove lets go of a message.
func (q *queue) remove(seq uint64) (m tracked, found bool) {
	if q.unplace(seq, &m) {
		q.untrackUnique(&m)
	} else if !q.unpack(seq, &m) {
		return m, false
	}
	q.bytes -= m.weight()
	return m, true
}

// lift takes a message out for a change of status; place puts it back.
func (q *queue) lift(seq uint64) (m tracked, found bool) {
	found = q.unplace(seq, &m) || q.unpack(seq, &m)
	return m, found
}

func (q *queue) place(m *tracked) {
	q.countTracked(m, 1)
	q.makeDeliverable(m)
	if m.status == InFlight {
		q.held.put(m.seq, 0, *m)
		q.timers.add(m.until, m.seq)
		q.ages.add(m.born, m.seq)
		q.state.effort += heldEffort
	} else {
		q.shelves[m.status].put(m)
		q.state.effort += m.shelvingEffort()
	}
	if m.status == InFlight || m.moved() {
		q.positions.add(m.position, m.seq)
	}
	if m.parked() {
		q.parked.add(m.seq, 0)
	}
}

func (q *queue) unplace(seq uint64, m *tracked) bool {
	switch {
	case q.held.takeInto(seq, 0, m):
		q.timers.take(m.until, seq)
		q.ages.take(m.born, seq)
	case q.shelves[Ready].take(seq, m):
		m.status = Ready
	case q.shelves[Delayed].take(seq, m):
		m.status = Delayed
	default:
		return false
	}
	if m.status == InFlight || m.moved() {
		q.positions.take(m.position, seq)
	}
	if m.parked() {
		q.parked.take(seq, 0)
	}
	q.countTracked(m, -1)
	q.makeUndeliverable(m)
	return true
}

func (q *queue) countTracked(m *tracked, change int) {
	q.detailText += change * m.detailSize()
	q.errorBytes += int64(change) * m.storedErrorBytes()
	q.countInGroup(&m.entry, m.status, change)
}
