package api

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

// send is the hot path: it uses neither reflection nor a copy of the body.
func (f *front) send(c *call) error {
	m := queue.Message{Body: c.body, Group: c.query.text("group")}
	m.Delay, m.NoQueueDelay = c.query.duration("delay", queue.MaxDelay)
	if keys := c.r.Header["Idempotency-Key"]; len(keys) == 1 && keys[0] != "" && utf8.ValidString(keys[0]) {
		m.Key = keys[0]
	} else if len(keys) > 0 {
		return wire.Errorf(wire.Invalid, "give one Idempotency-Key, in UTF-8 and not empty")
	}
	var err error
	if pairs := c.query.values[attributeParameter]; len(pairs) > 0 {
		m.Attributes, err = parseAttributes(pairs)
	}
	if err = cmp.Or(c.query.err, err); err != nil {
		return err
	}
	sent, err := f.broker.Send(c.kind, c.name, m)
	if err != nil {
		return err
	}
	reply := sent[0].ID.Append(append(make([]byte, 0, 48), `{"id":"`...))
	reply = strconv.AppendBool(append(reply, `","repeat":`...), sent[0].Repeat)
	c.w.Header()["Content-Type"] = jsonType
	_, _ = c.w.Write(append(reply, "}\n"...)) // only a caller who has left can fail it
	return nil
}

func parseAttributes(pairs []string) ([]queue.Attribute, error) {
	named := make(map[string]wire.Attribute, len(pairs))
	for _, pair := range pairs {
		name, value, found := strings.Cut(pair, "=")
		if _, twice := named[name]; !found || twice || name == "" {
			return nil, wire.Errorf(wire.Invalid, "each attribute is NAME=VALUE with a name of its own, unlike %.100q", name)
		}
		named[name] = wire.Attribute{Value: []byte(value)}
	}
	return attributesOf(named), nil
}

func (f *front) sendBatch(c *call) error {
	var batch wire.Batch
	if err := c.decode(&batch); err != nil {
		return err
	}
	if err := checkBatch("messages", len(batch.Messages)); err != nil {
		return err
	}
	messages := make([]queue.Message, len(batch.Messages))
	for i := range batch.Messages {
		m := &batch.Messages[i]
		if len(m.System) > 0 || !m.SentAt.IsZero() || m.Attempts > 0 {
			if err := c.key.Check(auth.Admin, c.name); err != nil {
				return fmt.Errorf("%w, which sent_at, attempts and system_attributes need", err)
			}
		}
		var err error
		if messages[i], err = messageOf(m); err != nil {
			return wire.Errorf(wire.Invalid, "messages[%d]: %v", i, err)
		}
	}
	sent, err := f.broker.Send(c.kind, c.name, messages...)
	if err != nil {
		return err
	}
	results := make([]wire.Sent, len(sent))
	for i, s := range sent {
		results[i] = wire.Sent{ID: s.ID.String(), Repeat: s.Repeat}
	}
	return c.reply(wire.BatchSent{Results: results})
}

func checkBatch(field string, n int) error {
	if n < 1 || n > wire.MaxBatch {
		return wire.Errorf(wire.Invalid, "a call takes 1 to %d %s, not %d", wire.MaxBatch, field, n)
	}
	return nil
}

func messageOf(m *wire.Message) (queue.Message, error) {
	body, err := m.Bytes()
	message := queue.Message{
		Body: body, Attributes: attributesOf(m.Attributes), System: attributesOf(m.System),
		Key: m.Key, Group: m.Group, SentAt: m.SentAt, Attempts: m.Attempts,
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
