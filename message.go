package vowq

import (
	"bytes"
	"context"
	"maps"
	"time"

	"github.com/vowq/vowq/internal/wire"
)

// A Message is what a sender hands over. Every field is optional.
type Message struct {
	// Body is any bytes, up to the queue's limit: 1 MiB by default.
	Body []byte

	// Attributes travel beside the body, and count towards its limit.
	Attributes map[string]string

	// Key makes sends that share it, inside the queue's key window (5 minutes
	// by default), one message. Take it from the business, such as an order's
	// id. It holds across groups, so put the tenant into one that tenants could
	// share. Without one the client makes up a key, which covers its own retries
	// but not yours.
	Key string

	// Group is the unit of order in a FIFO queue, and the tenant in any other.
	Group string

	// Delay hides the message for up to 365 days. Zero means the queue's delay.
	Delay time.Duration
	// At hides it until that time instead. A time in the past means now.
	At time.Time

	// Priority is -2 to 2, and higher goes first. A FIFO queue refuses it.
	Priority int

	// Unique names a piece of work, within its Group, for as long as that work is
	// pending. Two messages of one value are never held together. A FIFO queue
	// refuses it.
	Unique string
	// IfPending says what to do if the Unique value has a message already:
	// [Keep], which is the default, [Replace] or [Skip].
	IfPending string
	// MaxWait bounds a debounce, which is Replace with a Delay. It counts from the
	// first send that is still pending.
	MaxWait time.Duration
}

// The values of [Message.IfPending].
const (
	// Keep stores nothing if a message of the value has yet to be delivered. A send
	// that comes during a run gets a run of its own.
	Keep = "keep"
	// Replace takes the place of every message of the value that is not in flight.
	Replace = "replace"
	// Skip stores nothing while the value has any message, even one in flight.
	Skip = "skip"
)

// A Delivery is a message as a receiver gets it.
type Delivery struct {
	// ID is the same in every delivery, but a producer that sends twice makes
	// two ids. To recognise work that is done, use a key from the business.
	ID string
	// Receipt names this delivery. It is good until the message is delivered again.
	Receipt string
	// Sequence tells apart the copies of one ID in a queue; see [Queue.CancelCopy].
	Sequence uint64

	Body       []byte
	Attributes map[string]string
	Key        string // the sender's, or the one that its client made up
	Group      string
	Priority   int
	Unique     string
	SentAt     time.Time
	// ArrivedAt is when it came into this queue: for a dead letter, when it failed.
	ArrivedAt time.Time

	// Attempts counts the deliveries so far, this one included, less those that
	// were snoozed.
	Attempts int
	// MaxAttempts is the queue's, or zero if it has none. An attempt that has
	// reached it is the last.
	MaxAttempts int
	// Deadline is when others may get the message, unless it is extended. It is
	// on this machine's clock and errs on the early side.
	Deadline time.Time

	// LastError is the reason given with the latest release.
	LastError string
	// Source is the queue that a dead letter came from.
	Source string
	// ReplayOf is the id of the message that [Queue.Replay] made this one from.
	ReplayOf string
}

// EffectKey returns the key to give package once and a provider. That is key
// itself, unless the message is a replay: its effect is wanted again, so it gets
// a key of its own, which is the same in each of its deliveries.
func (d Delivery) EffectKey(key string) string {
	if d.ReplayOf == "" || key == "" {
		return key
	}
	return key + "/replay-" + d.ID
}

// messageToWire adds the trace context.
func (c *Client) messageToWire(ctx context.Context, m Message) wire.Message {
	if c.config.Inject != nil {
		attributes := map[string]string{}
		c.config.Inject(ctx, attributes)
		maps.Copy(attributes, m.Attributes)
		m.Attributes = attributes
	}
	return wire.Draft(m).Message()
}

// deliveriesFromWire takes the messages of a reply. Deadlines count from answered,
// the earliest time on this machine's clock at which the reply was written. Each
// body is a copy, so that keeping it does not pin the whole reply.
func deliveriesFromWire(messages []wire.Delivery, answered time.Time) ([]Delivery, error) {
	deliveries := make([]Delivery, len(messages))
	for i := range messages {
		m := &messages[i]
		body, err := m.Bytes()
		if bodiless := m.State == wire.Finished && m.Body == nil; err != nil && !bodiless {
			return nil, publicError(err)
		}
		d := Delivery{
			ID: m.ID, Receipt: m.Receipt, Body: bytes.Clone(body), Key: m.Key, Group: m.Group, SentAt: m.SentAt.Time,
			Attempts: int(m.Attempts), LastError: m.LastError, Source: m.Source,
			Sequence: m.Sequence, Priority: m.Priority, Unique: m.Unique, MaxAttempts: m.MaxAttempts,
			ArrivedAt: m.ArrivedAt.Time, ReplayOf: m.ReplayOf,
			Attributes: attributesFromWire(m.Attributes),
		}
		if m.State == wire.InFlight {
			d.Deadline = answered.Add(time.Duration(m.ExpiresIn))
		}
		deliveries[i] = d
	}
	return deliveries, nil
}

func attributesFromWire(named map[string]wire.Attribute) map[string]string {
	attributes := make(map[string]string, len(named))
	for name, attribute := range named {
		attributes[name] = string(attribute.Value)
	}
	return attributes
}
