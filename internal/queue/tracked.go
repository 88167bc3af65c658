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

// A tracked message is an entry with a past or a future: it is held, delayed,
// tried before, dead-lettered or unique. All others are packed into backlogs.
// It has this form while it is held or being changed, and otherwise lies on a shelf.
type tracked struct {
	entry
	delivery                 // the latest
	until          Time      // the deadline, or the end of the delay
	holdUntil      Time      // the latest delivery's hold limit, which the messages of one receive share
	firstDelivered Time      // or zero
	arrived        Time      // if that is not when it was born; see arrivedAt
	receiver       *receiver // of the latest delivery, in a queue that keeps a history
	ticket         ticket    // its place among the returned, if any; a checkpoint does not keep it
	*detail                  // never changed once set
	earlier        uint32    // attempts that it came to this queue with
	snoozes        uint32    // deliveries that were no attempts
	status         Status
	queueDelayed   bool // in a FIFO queue: it waits for the queue's delay, and follows a change of it
	returned       bool // see givenBack
	rejected       bool // and not delivered since
}

// detail is what few messages have.
type detail struct {
	lastError errorText
	source    string   // the queue that it was dead-lettered from
	skip      []uint64 // in a topic: subscriptions that get no copy
	unique    uniqueness
	tries     []endedTry
}

var noDetail detail

// detailSize is about how many bytes the details add to a checkpoint.
func (m *tracked) detailSize() int {
	size := 0
	if m.receiver != nil {
		size = 10 + len(m.receiver.name)
	}
	if m.detail == nil {
		return size
	}
	return size + triesSize(m.tries) + m.lastError.size() + len(m.source) + 3*len(m.skip) + int(flag(m.hasUnique(), uniquenessSize))
}

func (m *tracked) details() detail {
	if m.detail == nil {
		return detail{}
	}
	return *m.detail
}

func (m *tracked) setDetails(d detail) {
	m.detail = nil
	if !d.lastError.empty() || d.source != "" || len(d.skip)+len(d.tries) > 0 || d.unique.value != (digest{}) {
		m.detail = new(d)
	}
}

// packable reports whether m's entry says all there is to say.
func (m *tracked) packable() bool {
	return m.status == Ready && m.delivery == delivery{} && m.until|m.holdUntil|m.firstDelivered|m.arrived == 0 &&
		m.detail == nil && m.earlier|m.snoozes == 0 && !m.queueDelayed && !m.rejected && !m.returned
}

// moved reports whether m has come from another queue, so that its position says nothing of its seq.
func (m *tracked) moved() bool { return m.redrives > 0 || m.detail != nil && m.source != "" }

func (m *tracked) arrivedAt() Time {
	if m.arrived != 0 {
		return m.arrived
	}
	return m.born
}

// setBirth says when m first is ready, and keeps its arrival apart from that if the format can.
func (s *State) setBirth(m *tracked, at Time) {
	if s.Format() >= 2 {
		m.arrived = m.arrivedAt()
	}
	m.born = at.roundedUp()
}

func waiting(e entry) tracked { return tracked{entry: e, status: Ready} }

func (m *tracked) heldAt(now Time) bool { return m.status == InFlight && m.until > now }
