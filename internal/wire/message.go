package wire

import (
	"errors"
	"fmt"
	"time"
	"unicode/utf8"
)

// A Message is one entry of a batch. System, SentAt and Attempts are for
// imports, and take the admin right.
type Message struct {
	Content
	Delay    *Duration `json:"delay,omitzero"` // nil: the queue's
	Attempts uint32    `json:"attempts,omitzero"`
}

// Check finds what is wrong with a message whatever its queue, so that a sender
// of many batches can name a bad one before the first is sent.
func (m *Message) Check() error {
	switch {
	case !utf8.ValidString(m.Key) || !utf8.ValidString(m.Group):
		return errors.New("a key or a group is UTF-8 text")
	case len(m.Key) > MaxKeyLength || len(m.Group) > MaxKeyLength:
		return fmt.Errorf("a key or a group is at most %d bytes long", MaxKeyLength)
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
	ID     string `json:"id"`
	Repeat bool   `json:"repeat"` // its key was in use, and ID names the first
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

// A Delivery is a message as a receive or a peek shows it, and a line of an export.
type Delivery struct {
	ID       string `json:"id"`
	Sequence uint64 `json:"sequence,omitzero"` // tells the copies of one id in a queue apart
	Receipt  string `json:"receipt,omitzero"`  // not in a peek
	Content
	State    string `json:"state"`
	Attempts uint32 `json:"attempts"`

	Hold
	ReadyAt          time.Time `json:"ready_at,omitzero"`  // if it is delayed, and not exhausted
	Exhausted        bool      `json:"exhausted,omitzero"` // out of attempts, with no dead-letter queue to take it
	FirstDeliveredAt time.Time `json:"first_delivered_at,omitzero"`

	LastError string `json:"last_error,omitzero"`
	Source    string `json:"source,omitzero"` // the queue that it was dead-lettered from
	Redrives  uint16 `json:"redrives,omitzero"`
}

// A Hold says how long a message in flight stays hidden.
type Hold struct {
	Deadline time.Time `json:"deadline,omitzero"`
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

// Peeked is one page of a peek.
type Peeked struct {
	Messages []Delivery `json:"messages"`
	Next     string     `json:"next,omitzero"` // the next page's "after"
}

// Deletion asks for a delete.
type Deletion struct {
	Receipts []string `json:"receipts"`
}

// Release asks for a release.
type Release struct {
	Receipts []string `json:"receipts"`
	// Delay is the least wait. If it is nil and there is an Error, a queue with
	// no backoff of its own uses the default one.
	Delay  *Duration `json:"delay,omitzero"`
	Error  string    `json:"error,omitzero"`
	Snooze bool      `json:"snooze,omitzero"` // gives the attempt back
}

// Extension asks for an extend.
type Extension struct {
	Receipts   []string  `json:"receipts"`
	Visibility *Duration `json:"visibility,omitzero"` // nil: the queue's
}

// Settled answers a Deletion, Release or Extension, in the order of its receipts.
type Settled struct {
	Results []Settlement `json:"results"`
}

// A Settlement says what one receipt did.
type Settlement struct {
	Outcome Outcome `json:"outcome"`
	Hold            // after an extension
}

// An Outcome other than Done changed nothing.
type Outcome string

// The outcomes.
const (
	Done          Outcome = "done"
	Gone          Outcome = "gone"
	Stale         Outcome = "stale"
	Lapsed        Outcome = "lapsed"
	PastHoldLimit Outcome = "past_hold_limit"
	Foreign       Outcome = "foreign"
)

// Err returns nil for Done, and otherwise says why the receipt did nothing.
func (o Outcome) Err() error {
	switch o {
	case Done:
		return nil
	case Gone:
		return Errorf(StaleReceipt, "the message has left the queue")
	case Stale:
		return Errorf(StaleReceipt, "the receipt is stale: the message was delivered again, or its queue was deleted")
	case Lapsed:
		return Errorf(StaleReceipt, "the hold has ended: the message was released, or its deadline passed and a cap or its group's order keeps it out")
	case PastHoldLimit:
		return Errorf(StaleReceipt, "the message has been held for as long as the hold limit allows")
	case Foreign:
		return Errorf(Invalid, "the receipt is not from this queue")
	}
	return Errorf(Internal, "unknown outcome %q", o)
}

// DeleteErr is Err for a delete, to which a message that is gone is success.
func (o Outcome) DeleteErr() error {
	if o == Gone {
		return nil
	}
	return o.Err()
}
