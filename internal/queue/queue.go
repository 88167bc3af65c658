package queue

// header is the small part of a queue or topic. A checkpoint keeps it as JSON.
// Its slices and maps are replaced, never changed, so a copy is a snapshot.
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
	Subscriptions []subscription `json:"subscriptions,omitempty"` // by queue id
	Orphans       []subscription `json:"orphans,omitempty"`       // by name
	// Shown is the sequence number before which a topic's ephemeral subscribers
	// have had their copies of what it keeps.
	Shown uint64 `json:"shown,omitzero"`
}

// stored is what a checkpoint keeps of a queue.
type stored struct {
	header
	backlog  backlog
	messages sorted[message] // by status and seq
	keys     sorted[keyUse]  // by the key's hash
}

// indexes follow from what is stored, and are rebuilt when that is loaded.
type indexes struct {
	timers    sorted[struct{}] // hidden messages, by until and seq
	ages      sorted[struct{}] // by born and seq
	positions sorted[struct{}] // by position and seq
	lineup
	inStatus   [statuses]int // not counting the backlog
	exhausted  int           // of the delayed ones
	bytes      int64
	detailText int // bytes of the messages' details
}

type queue struct {
	stored
	indexes
	keyAges    sorted[uint64] // by time of use and the hash's first half: its second half
	topics     []*queue       // that it subscribes to
	headerText int            // about how many bytes its tags, notes and subscriptions take

	lastingSubscribers int // those that are not ephemeral

	// The rest belongs to the Decider, and is not state.
	tallies Tallies
	due     Time   // under which it is in the schedule, or zero
	movedAt uint64 // position of the latest fact that moved messages here
	changed bool

	recheckAt Time // when exhausted messages next try to move
}

func (q *queue) size() int { return q.backlog.size + q.messages.size }

func (q *queue) count(status Status) int {
	if status == Ready {
		return q.inStatus[Ready] + q.backlog.size
	}
	return q.inStatus[status]
}

// add takes in a message, wherever it is cheapest to keep.
func (q *queue) add(m message) {
	q.bytes += m.weight()
	if m.plain() && !q.ordered() && q.backlog.accepts(m.entry) {
		q.backlog.push(m.entry)
		return
	}
	q.track(&m)
	q.place(m)
}

// remove lets go of a message.
func (q *queue) remove(seq uint64) (message, bool) {
	m, found := q.unplace(seq)
	if found {
		q.untrack(&m)
	} else if e, found := q.backlog.take(seq); found {
		m = waiting(e)
	} else {
		return m, false
	}
	q.bytes -= m.weight()
	return m, true
}

// lift takes a message out for a change of status; place puts it back.
func (q *queue) lift(seq uint64) (message, bool) {
	if m, found := q.unplace(seq); found {
		return m, true
	}
	e, found := q.backlog.take(seq)
	m := waiting(e)
	if found {
		q.track(&m)
	}
	return m, found
}

func (q *queue) track(m *message) {
	q.ages.put(pair{uint64(m.born), m.seq}, struct{}{})
	q.positions.put(pair{m.position, m.seq}, struct{}{})
}

func (q *queue) untrack(m *message) {
	q.ages.take(pair{uint64(m.born), m.seq})
	q.positions.take(pair{m.position, m.seq})
}

func (q *queue) place(m message) {
	if m.status != Ready {
		q.timers.put(pair{uint64(m.until), m.seq}, struct{}{})
	}
	if m.parked() {
		q.exhausted++
	}
	q.inStatus[m.status]++
	q.detailText += m.detailSize()
	q.lineUp(&m)
	q.messages.put(m.key(), m)
}

func (q *queue) unplace(seq uint64) (message, bool) {
	for status := range statuses {
		if q.inStatus[status] == 0 {
			continue
		}
		if m, found := q.messages.take(pair{uint64(status), seq}); found {
			if status != Ready {
				q.timers.take(pair{uint64(m.until), seq})
			}
			if m.parked() {
				q.exhausted--
			}
			q.inStatus[status]--
			q.detailText -= m.detailSize()
			q.stepOut(&m)
			return m, true
		}
	}
	return message{}, false
}

func (q *queue) findTracked(seq uint64) (message, bool) {
	for status := range statuses {
		if q.inStatus[status] == 0 {
			continue
		}
		if m, found := q.messages.get(pair{uint64(status), seq}); found {
			return m, true
		}
	}
	return message{}, false
}

func (q *queue) find(seq uint64) (message, bool) {
	if m, found := q.findTracked(seq); found {
		return m, true
	}
	s := q.backlog.fromSeq(seq)
	return waiting(s.entry), s.valid && s.seq == seq
}

// seqsAt lists the copies of the message whose record is at position.
func (q *queue) seqsAt(position uint64) (seqs []uint64) {
	c := q.positions.from(pair{a: position})
	for it := c.next(); it != nil && it.key.a == position; it = c.next() {
		seqs = append(seqs, it.key.b)
	}
	if s := q.backlog.fromPosition(position); s.valid && s.position == position {
		seqs = append(seqs, s.seq)
	}
	return seqs
}

// walk visits the messages in one status in the order of arrival, from seq on.
func (q *stored) walk(status Status, seq uint64, visit func(message) bool) {
	var s scan
	if status == Ready {
		s = q.backlog.fromSeq(seq)
	}
	c := q.messages.from(pair{uint64(status), seq})
	for it := c.next(); ; it = c.next() {
		more := it != nil && it.key.a == uint64(status)
		for ; s.valid && (!more || s.seq < it.key.b); s.advance() {
			if !visit(waiting(s.entry)) {
				return
			}
		}
		if !more || !visit(it.value) {
			return
		}
	}
}

// oldest returns the earliest birth in the queue.
func (q *queue) oldest() Time {
	born := Never
	if s := q.backlog.scan(); s.valid {
		born = s.born
	}
	if it, found := q.ages.first(); found {
		born = min(born, Time(it.key.a))
	}
	return born
}
