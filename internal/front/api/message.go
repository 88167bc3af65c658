package api

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

// sendParameters are the fields that a single send takes in its query.
var sendParameters = []string{"delay", "at", "group", "priority", "unique", "if_pending", "max_wait", attributeParameter}

// singleMessage reads a send whose body is the message's body.
func (c *call) singleMessage() (_ queue.Message, err error) {
	m := wire.Message{Content: wire.Content{BodyBase64: c.body, Group: c.query.text("group")}}
	if c.query.values != nil {
		maxWait, _ := c.query.duration("max_wait", queue.MaxDelay)
		m.Priority, m.At = c.query.integer("priority", 0, wire.MinPriority, wire.MaxPriority), c.query.time("at")
		m.Unique, m.IfPending, m.MaxWait = c.query.text("unique"), c.query.text("if_pending"), wire.Duration(maxWait)
	}
	if c.body == nil {
		m.BodyBase64 = []byte{}
	}
	if delay, given := c.query.duration("delay", queue.MaxDelay); given {
		m.Delay = new(wire.Duration(delay))
	}
	if keys := c.r.Header["Idempotency-Key"]; len(keys) == 1 && keys[0] != "" && utf8.ValidString(keys[0]) {
		m.Key = keys[0]
	} else if len(keys) > 0 {
		return queue.Message{}, wire.Errorf(wire.Invalid, "give one Idempotency-Key, in UTF-8 and not empty")
	}
	if pairs := c.query.values[attributeParameter]; len(pairs) > 0 {
		m.Attributes, err = parseAttributes(pairs)
	}
	if err = cmp.Or(c.query.err, err); err != nil {
		return queue.Message{}, err
	}
	message, err := messageOf(&m)
	if err != nil {
		return queue.Message{}, wire.Errorf(wire.Invalid, "%v", err)
	}
	return message, nil
}

func parseAttributes(pairs []string) (map[string]wire.Attribute, error) {
	named := make(map[string]wire.Attribute, len(pairs))
	for _, pair := range pairs {
		name, value, found := strings.Cut(pair, "=")
		if _, twice := named[name]; !found || twice || name == "" {
			return nil, wire.Errorf(wire.Invalid, "each attribute is NAME=VALUE with a name of its own, unlike %.100q", name)
		}
		named[name] = wire.Attribute{Value: []byte(value)}
	}
	return named, nil
}

// messageOf checks a message and converts it for the broker.
func messageOf(m *wire.Message) (queue.Message, error) {
	body, err := m.Bytes()
	message := queue.Message{
		Body: body, Attributes: attributesOf(m.Attributes), System: attributesOf(m.System),
		Key: m.Key, Group: m.Group, SentAt: m.SentAt.Time, Attempts: m.Attempts,
		Priority: m.Priority, At: m.At.Time, Unique: m.Unique, MaxWait: time.Duration(m.MaxWait),
	}
	switch {
	case m.IfPending == wire.Replace:
		message.IfPending = queue.Replace
	case m.IfPending == wire.Skip:
		message.IfPending = queue.Skip
	case m.IfPending == "" && m.Unique != "" && !m.SentAt.IsZero():
		message.IfPending = queue.Join
	}
	if m.Delay != nil {
		message.Delay, message.NoQueueDelay = time.Duration(*m.Delay), true
	}
	return message, cmp.Or(err, m.Check())
}

func attributesOf(named map[string]wire.Attribute) (list []queue.Attribute) {
	if len(named) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		a := named[name]
		list = append(list, queue.Attribute{Name: name, Type: a.StoredType(), Value: a.Value})
	}
	return list
}

var states = map[queue.Status]string{queue.Ready: wire.Ready, queue.InFlight: wire.InFlight, queue.Delayed: wire.Delayed}

// showDeliveries converts the broker's messages for a receive or a peek. A binary
// answer has no use for bodies as text.
func showDeliveries(deliveries []queue.Delivery, now time.Time, binary bool) []wire.Delivery {
	shown := make([]wire.Delivery, len(deliveries))
	for i := range deliveries {
		d, m := &deliveries[i], &shown[i]
		*m = wire.Delivery{
			ID: d.ID.String(), Sequence: d.Sequence, Exhausted: d.Exhausted, State: states[d.Status],
			Attempts: d.Attempts, MaxAttempts: d.MaxAttempts, FirstDeliveredAt: wire.UTC(d.FirstDelivered),
			LastError: d.LastError, Source: d.Source, Redrives: d.Redrives,
			Content: showFields(&d.Message), ArrivedAt: wire.UTC(d.ArrivedAt), ReplayOf: d.ReplayOf(), Tries: showTries(d.Tries),
		}
		if m.BodyBase64 = d.Body; !binary || d.Body == nil {
			m.SetBody(d.Body)
		}
		switch d.Status {
		case queue.Delayed:
			m.ReadyAt = wire.UTC(d.Until)
		case queue.InFlight:
			m.Hold = showHold(d.Until, now)
		}
	}
	return shown
}

func showTries(tries []queue.Try) (shown []wire.Try) {
	for _, t := range tries {
		shown = append(shown, wire.Try{
			Attempt: t.Attempt, StartedAt: wire.UTC(t.Started), Duration: inMilliseconds(t.Took), Outcome: t.Ending, Worker: t.Worker, Error: t.Error,
		})
	}
	return shown
}

func showContent(m *queue.Message) wire.Content {
	content := showFields(m)
	content.SetBody(m.Body)
	return content
}

// showFields is all of the content but the body.
func showFields(m *queue.Message) wire.Content {
	return wire.Content{
		Key: m.Key, Group: m.Group, Priority: m.Priority, Unique: m.Unique, SentAt: wire.UTC(m.SentAt),
		Attributes: showAttributes(m.Attributes), System: showAttributes(m.System),
	}
}

// showMessage undoes messageOf, for a message that is yet to be sent.
func showMessage(m *queue.Message) wire.Message {
	shown := wire.Message{Content: showContent(m), MaxWait: wire.Duration(m.MaxWait)}
	shown.IfPending = map[queue.IfPending]string{queue.Replace: wire.Replace, queue.Skip: wire.Skip}[m.IfPending]
	if m.NoQueueDelay {
		shown.Delay = new(wire.Duration(m.Delay))
	}
	return shown
}

func showAttributes(list []queue.Attribute) map[string]wire.Attribute {
	if len(list) == 0 {
		return nil
	}
	named := make(map[string]wire.Attribute, len(list))
	for _, a := range list {
		named[a.Name] = wire.Attribute{Type: a.Type, Value: a.Value}
	}
	return named
}
