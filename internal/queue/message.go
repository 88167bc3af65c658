package queue

import (
	"cmp"
	"time"
)

// A Message is what a sender hands over, and what a receiver gets back. A schedule
// stores one as JSON, so those names are part of the format.
type Message struct {
	// These are stored once, in the message's record.
	Body       []byte      `json:"body,omitzero"`
	Attributes []Attribute `json:"attributes,omitzero"`
	System     []Attribute `json:"system,omitzero"` // the fronts' own, such as SQS's AWSTraceHeader
	Key        string      `json:"key,omitzero"`
	Group      string      `json:"group,omitzero"`
	Unique     string      `json:"unique,omitzero"`  // names a piece of work within the group, while it is pending
	SentAt     time.Time   `json:"sent_at,omitzero"` // a sender leaves it zero, unless it imports

	// These are kept for each queue's copy.
	Priority int    `json:"priority,omitzero"` // MinPriority to MaxPriority; higher goes first
	Attempts uint32 `json:"attempts,omitzero"` // deliveries less snoozes; a sender leaves it zero, unless it imports

	// The rest only says how to send it.

	// Delay replaces the queue's delay if it is above zero or NoQueueDelay is set.
	Delay        time.Duration `json:"delay,omitzero"`
	At           time.Time     `json:"at,omitzero"` // in place of Delay; in the past it means now
	NoQueueDelay bool          `json:"no_queue_delay,omitzero"`
	KeyPerGroup  bool          `json:"key_per_group,omitzero"` // the same key in another group is no repeat
	// KeyOfRequest says that Key was made up for this very call, which is only
	// ever repeated whole. A series of such messages is remembered by the key
	// of its first alone.
	KeyOfRequest bool `json:"key_of_request,omitzero"`
	// Copy says that it repeats an earlier message on purpose, as in a replay.
	// Its key is neither checked nor remembered, and a FIFO queue takes it as it is.
	Copy      bool          `json:"copy,omitzero"`
	IfPending IfPending     `json:"if_pending,omitzero"`
	MaxWait   time.Duration `json:"max_wait,omitzero"` // with Replace: bounds the delay, from the first send that is still pending
	Skip      []string      `json:"skip,omitzero"`     // the subscribers of a topic that get no copy
}

// An Attribute is a named value beside a body. Type is SQS's data type, such
// as "String" or "Binary.gif"; empty means "String".
type Attribute struct {
	Name  string `json:"name,omitzero"`
	Type  string `json:"type,omitzero"`
	Value []byte `json:"value,omitzero"`
}

func (m *Message) check() error {
	switch {
	case len(m.Key) > MaxKeyLength || len(m.Group) > MaxKeyLength || len(m.Unique) > MaxKeyLength:
		return refuse(ErrInvalid, "a key, a group or a unique value is at most %d bytes long", MaxKeyLength)
	case len(m.Attributes) > MaxAttributes || len(m.System) > MaxAttributes:
		return refuse(ErrInvalid, "a message has at most %d attributes", MaxAttributes)
	case m.Attempts > MaxImportedAttempts:
		return refuse(ErrInvalid, "a message brings at most %d attempts, not %d", MaxImportedAttempts, m.Attempts)
	case m.Priority < MinPriority || m.Priority > MaxPriority:
		return refuse(ErrInvalid, "priority is %d to %d, not %d", MinPriority, MaxPriority, m.Priority)
	case m.hasDelay() && !m.At.IsZero():
		return refuse(ErrInvalid, "a message takes delay or at, not both")
	case m.IfPending >= ifPendingChoices || m.IfPending != Keep && m.Unique == "":
		return refuse(ErrInvalid, "if_pending is keep, replace or skip, and goes with a unique value")
	case m.MaxWait != 0 && m.IfPending != Replace:
		return refuse(ErrInvalid, "max_wait goes with a unique value and if_pending replace")
	case m.Delay == 0 && m.MaxWait == 0:
		return nil
	}
	return cmp.Or(checkPeriod("delay", m.Delay, MaxDelay), checkPeriod("max_wait", m.MaxWait, MaxDelay))
}

// Size is what counts against a queue's limit on one message.
func (m *Message) Size() int { return len(m.Body) + attributesSize(m.Attributes) }

func (m *Message) hasDelay() bool { return m.Delay > 0 || m.NoQueueDelay }

// delayUntil turns a time on the wall clock into a delay.
func delayUntil(at, wall time.Time) (time.Duration, error) {
	if at.Sub(wall) > MaxDelay {
		return 0, refuse(ErrInvalid, "at is at most %d days ahead, not %s", MaxDelay/day, at.Format(time.RFC3339))
	}
	return max(0, at.Sub(wall)), nil
}

// A Delivery is a message as a receive or a peek shows it. What is stored in
// the record is missing until [Delivery.SetContent].
type Delivery struct {
	Message

	ID       ID
	Receipt  Receipt // zero in a peek
	Sequence uint64  // rises with each arrival in this queue
	Status   Status

	Deliveries  uint32 // so far; unlike Attempts it never falls
	MaxAttempts int    // the queue's, plus the attempts that a dead letter came with

	Until          time.Time // the deadline or the end of the delay, if it is hidden and not Exhausted
	ArrivedAt      time.Time // in this queue
	FirstReady     time.Time
	FirstDelivered time.Time // zero if never

	Tries     []Try // in a peek, if a queue that it was tried in keeps a history
	LastError string
	Unread    ErrorRecords // the errors above that are missing until they are read from the log
	Source    string       // the queue that it was dead-lettered from
	Redrives  uint16       // how often a redrive has made it new
	Exhausted bool         // it is out of attempts or rejected, and its dead-letter queue is missing or full
	Wrapped   bool         // see Subscription.Wrapped

	Position uint64 // of its record in the log
	Size     uint32 // of its record
}

// SetContent completes d with what [DecodeRecord] found.
func (d *Delivery) SetContent(content *Message) {
	priority, attempts := d.Priority, d.Attempts
	d.Message = *content
	d.Priority, d.Attempts = priority, attempts
}

// show appends m as a Delivery.
func (d *Decider) show(into []Delivery, q *queue, m *tracked) []Delivery {
	into = append(into, Delivery{})
	shown := &into[len(into)-1]
	shown.Priority, shown.Attempts = int(m.priority), m.attempts()
	shown.ID, shown.Sequence, shown.Status = d.state.idAt(m.position), m.seq, m.status
	if shown.Deliveries = m.deliveries; q.Settings.MaxAttempts > 0 {
		shown.MaxAttempts = q.Settings.MaxAttempts + int(m.earlier)
	}
	shown.Until, shown.FirstReady, shown.FirstDelivered = d.onWall(m.until), d.onWall(m.born), d.onWall(m.firstDelivered)
	shown.ArrivedAt = d.onWall(m.arrivedAt())
	shown.Redrives, shown.Exhausted, shown.Wrapped = m.redrives, m.parked(), m.wrapped
	shown.Position, shown.Size = m.position, m.size
	if m.detail != nil {
		shown.LastError, shown.Unread.Last, shown.Source = m.lastError.text, m.lastError.stored, m.source
	}
	return into
}
