package wire

import (
	"errors"
	"fmt"
	"time"
	"unicode/utf8"
)

// Content is the part of a message that is both sent and delivered. A field
// here passes through peek, receive, export and import with no further code.
type Content struct {
	// One of these two is set: Body for text, BodyBase64 for anything.
	Body       *string `json:"body,omitzero"`
	BodyBase64 []byte  `json:"body_base64,omitzero"`

	Key        string               `json:"key,omitzero"`
	Group      string               `json:"group,omitzero"`
	Priority   int                  `json:"priority,omitzero"`
	Unique     string               `json:"unique,omitzero"`
	Attributes map[string]Attribute `json:"attributes,omitempty"`
	System     map[string]Attribute `json:"system_attributes,omitempty"`
	SentAt     Time                 `json:"sent_at,omitzero"`
}

// SetBody stores body as text if it is UTF-8 that JSON holds compactly. It may keep body.
func (c *Content) SetBody(body []byte) { c.Body, c.BodyBase64 = textOrBinary(body) }

// Bytes returns the body, in whichever field it came.
func (c *Content) Bytes() ([]byte, error) { return either("body", c.Body, c.BodyBase64) }

// A Message is one entry of a batch: Content, and what matters only to the send.
// System, SentAt and Attempts are for imports, and take the admin right.
type Message struct {
	Content
	Delay     *Duration `json:"delay,omitzero"` // nil, with no At: the queue's
	At        Time      `json:"at,omitzero"`
	IfPending string    `json:"if_pending,omitzero"` // empty: Keep, but an import is always stored
	MaxWait   Duration  `json:"max_wait,omitzero"`
	Attempts  uint32    `json:"attempts,omitzero"`
}

// A Draft is a message as a Go program writes it. It has the same fields as the
// public vowq.Message, so that each converts to the other and the compiler keeps
// them alike.
//
// Its JSON is the header of an outbox's row. Rows outlive upgrades, so these
// names never change, and a new field is left out when it is zero.
type Draft struct {
	Body       []byte            `json:"-"` // in a column of its own
	Attributes map[string]string `json:"-"` // the outbox adds them in base64
	Key        string            `json:"key"`
	Group      string            `json:"group,omitzero"`
	Delay      time.Duration     `json:"delay,omitzero"`
	At         time.Time         `json:"at,omitzero"`
	Priority   int               `json:"priority,omitzero"`
	Unique     string            `json:"unique,omitzero"`
	IfPending  string            `json:"if_pending,omitzero"`
	MaxWait    time.Duration     `json:"max_wait,omitzero"`
}

// Message returns the draft as the API takes it.
func (d Draft) Message() Message {
	// The body goes in base64: as JSON text it can double, and a full batch would be refused.
	m := Message{
		Content: Content{
			BodyBase64: d.Body, Attributes: TextAttributes(d.Attributes), Key: d.Key, Group: d.Group, Priority: d.Priority, Unique: d.Unique,
		},
		At: UTC(d.At), IfPending: d.IfPending, MaxWait: Duration(d.MaxWait),
	}
	if d.Body == nil {
		m.BodyBase64 = []byte{}
	}
	if d.Delay != 0 {
		m.Delay = new(Duration(d.Delay))
	}
	return m
}

// Check finds what is wrong with a message whatever its queue, so that a sender
// of many batches can name a bad one before the first is sent.
func (m *Message) Check() error {
	switch {
	case !utf8.ValidString(m.Key) || !utf8.ValidString(m.Group) || !utf8.ValidString(m.Unique):
		return errors.New("a key, a group or a unique value is UTF-8 text")
	case len(m.Key) > MaxKeyLength || len(m.Group) > MaxKeyLength || len(m.Unique) > MaxKeyLength:
		return fmt.Errorf("a key, a group or a unique value is at most %d bytes long", MaxKeyLength)
	case m.Priority < MinPriority || m.Priority > MaxPriority:
		return fmt.Errorf("priority is %d to %d, not %d", MinPriority, MaxPriority, m.Priority)
	case m.Delay != nil && !m.At.IsZero():
		return errors.New("a message takes delay or at, not both")
	case !m.At.IsZero() && time.Until(m.At.Time) > time.Duration(MaxDelay):
		return fmt.Errorf("at is at most %s ahead, not %s", MaxDelay, m.At.Format(time.RFC3339))
	case m.IfPending != "" && m.IfPending != Keep && m.IfPending != Replace && m.IfPending != Skip:
		return fmt.Errorf("if_pending is keep, replace or skip, not %.40q", m.IfPending)
	case m.IfPending != "" && m.Unique == "":
		return errors.New("if_pending goes with a unique value")
	case m.MaxWait < 0 || m.MaxWait > MaxDelay || m.MaxWait != 0 && m.IfPending != Replace:
		return fmt.Errorf("max_wait is at most %s, and goes with if_pending replace", MaxDelay)
	case len(m.Attributes) > MaxAttributes || len(m.System) > MaxAttributes:
		return fmt.Errorf("a message has at most %d attributes", MaxAttributes)
	case m.Delay != nil && (*m.Delay < 0 || *m.Delay > MaxDelay):
		return fmt.Errorf("a delay is 0s to %s, not %s", MaxDelay, *m.Delay)
	case !m.SentAt.IsZero() && (m.SentAt.Year() < firstYear || m.SentAt.Year() > lastYear):
		return fmt.Errorf("sent_at lies in the years %d to %d", firstYear, lastYear)
	case m.Attempts > maxAttempts:
		return fmt.Errorf("attempts is at most %d", maxAttempts)
	}
	for _, named := range []map[string]Attribute{m.Attributes, m.System} {
		for name := range named {
			if name == "" || !utf8.ValidString(name) {
				return errors.New("an attribute's name is UTF-8 text and not empty")
			}
		}
	}
	return nil
}

// A Batch is sent whole or not at all.
type Batch struct {
	Messages []Message `json:"messages"`
}

// Sent answers one message.
type Sent struct {
	ID      string `json:"id"`
	Repeat  bool   `json:"repeat"`           // its key was in use, and ID names the first
	Outcome string `json:"outcome,omitzero"` // Stored, Kept or Replaced; ID is the one that is now pending
}

// BatchSent answers a Batch, in its order.
type BatchSent struct {
	Results []Sent `json:"results"`
}

// The states of a message.
const (
	Ready    = "ready"
	InFlight = "in_flight"
	Delayed  = "delayed"
)

// A Delivery is a message as a receive, a peek or a history shows it, and a line of an export.
// A finished one has a body only if its queue has history_bodies.
type Delivery struct {
	ID       string `json:"id,omitzero"`
	Sequence uint64 `json:"sequence,omitzero"` // tells the copies of one id in a queue apart
	Receipt  string `json:"receipt,omitzero"`  // not in a peek
	Content
	State       string `json:"state"`
	Attempts    uint32 `json:"attempts"`
	MaxAttempts int    `json:"max_attempts,omitzero"` // of the queue

	Hold
	ReadyAt          Time `json:"ready_at,omitzero"`  // if it is delayed, and not exhausted
	Exhausted        bool `json:"exhausted,omitzero"` // out of attempts, with no dead-letter queue to take it
	FirstDeliveredAt Time `json:"first_delivered_at,omitzero"`

	LastError string `json:"last_error,omitzero"`
	Source    string `json:"source,omitzero"` // the queue that it was dead-lettered from
	Redrives  uint16 `json:"redrives,omitzero"`

	ArrivedAt Time   `json:"arrived_at,omitzero"` // in this queue; for a dead letter, when it failed
	ReplayOf  string `json:"replay_of,omitzero"`  // the id of the message that it is a copy of
	Tries     []Try  `json:"tries,omitempty"`     // not in a receive
	Ending
}

// A Hold says how long a message in flight stays hidden.
type Hold struct {
	Deadline Time `json:"deadline,omitzero"`
	// ExpiresIn counts from the reply, for callers whose clock differs.
	ExpiresIn Duration `json:"expires_in,omitzero"`
}

// Received answers a receive.
type Received struct {
	Messages []Delivery `json:"messages"`
	// Waited is how long the broker had the call. A hold lasts at least
	// Waited plus ExpiresIn from when the caller made it.
	Waited Duration `json:"waited"`
}

// Peeked is one page of a peek or a history. With a filter it may be short, or
// empty, and still have a Next.
type Peeked struct {
	Messages []Delivery `json:"messages"`
	Next     string     `json:"next,omitzero"` // the next page's "after"
}
