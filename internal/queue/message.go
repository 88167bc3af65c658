package queue

// Status is the state that a message is in.
type Status uint8

// The states, in the order in which a lookup is likeliest to find a message.
const (
	InFlight Status = iota
	Ready
	Delayed
	statuses
)

// AnyStatus makes a peek show messages in every state.
const AnyStatus = statuses

func (s Status) String() string { return [...]string{"in_flight", "ready", "delayed", "any"}[s] }

// A message is an entry with a past or a future: it is held, delayed, tried
// before, moved or grouped. The rest of a queue is its backlog.
type message struct {
	entry
	delivery              // the latest
	until          Time   // the deadline, or the end of the delay
	holdUntil      Time   // the latest delivery's hold limit, or zero once it is given back
	firstDelivered Time   // or zero
	group          uint64 // a hash of its name, or zero
	ticket         pair   // its place in a line, if any; a checkpoint does not keep it
	*detail               // never changed once set
	earlier        uint32 // attempts that it came to this queue with
	snoozes        uint32 // deliveries that were no attempts
	redrives       uint16
	status         Status
	queueDelayed   bool // in a FIFO queue: it waits for the queue's delay, and follows a change of it
}

// detail is what few messages have.
type detail struct {
	lastError string
	source    string   // the queue that it was dead-lettered from
	skip      []uint64 // in a topic: subscribers that get no copy
}

// detailSize is about how many bytes the details add to a checkpoint.
func (m *message) detailSize() int {
	d := m.details()
	return len(d.lastError) + len(d.source) + 3*len(d.skip)
}

func (m *message) details() detail {
	if m.detail == nil {
		return detail{}
	}
	return *m.detail
}

func (m *message) setDetails(d detail) {
	m.detail = nil
	if d.lastError != "" || d.source != "" || len(d.skip) > 0 {
		m.detail = new(d)
	}
}

// plain reports whether m's entry says all there is to say.
func (m *message) plain() bool { return *m == waiting(m.entry) }

func waiting(e entry) message { return message{entry: e, status: Ready} }

func (m *message) heldAt(now Time) bool { return m.status == InFlight && m.until > now }

func (m *message) key() pair { return pair{uint64(m.status), m.seq} }

// weight is what a message counts against a cap on bytes.
func (e *entry) weight() int64 { return int64(e.size) - recordOverhead }
