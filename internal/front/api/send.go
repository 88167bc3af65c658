package api

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

// send is the hot path: it uses neither reflection nor a copy of the body.
func (f *front) send(c *call) error {
	m, err := c.singleMessage()
	if err != nil {
		return err
	}
	sent, err := f.broker.Send(c.kind, c.name, m)
	if err != nil {
		return err
	}
	reply := sent[0].ID.Append(append(make([]byte, 0, 80), `{"id":"`...))
	reply = strconv.AppendBool(append(reply, `","repeat":`...), sent[0].Repeat)
	reply = append(append(reply, `,"outcome":"`...), sent[0].Effect.String()...)
	c.w.Header()["Content-Type"] = jsonType
	_, _ = c.w.Write(append(reply, "\"}\n"...)) // only a caller who has left can fail it
	return nil
}

func (f *front) sendBatch(c *call) error {
	var batch wire.Batch
	if err := c.decode(&batch); err != nil {
		return err
	}
	if err := checkBatch("messages", len(batch.Messages)); err != nil {
		return err
	}
	messages, requestKey := make([]queue.Message, len(batch.Messages)), c.r.Header.Get(wire.RequestKeyHeader)
	for i := range batch.Messages {
		m := &batch.Messages[i]
		err := c.checkImport(m)
		if err != nil {
			return err
		}
		if messages[i], err = messageOf(m); err != nil {
			return wire.Errorf(wire.Invalid, "messages[%d]: %v", i, err)
		}
		messages[i].KeyOfRequest = requestKey != "" && strings.HasPrefix(m.Key, requestKey)
	}
	sent, err := f.broker.Send(c.kind, c.name, messages...)
	if err != nil {
		return err
	}
	results := make([]wire.Sent, len(sent))
	for i, s := range sent {
		results[i] = wire.Sent{ID: s.ID.String(), Repeat: s.Repeat, Outcome: s.Effect.String()}
	}
	return c.replyAsAccepted(wire.BatchSent{Results: results})
}

// checkImport guards the fields that say where a message has been before.
func (c *call) checkImport(m *wire.Message) error {
	if len(m.System) == 0 && m.SentAt.IsZero() && m.Attempts == 0 {
		return nil
	}
	if err := c.key.Check(auth.Admin, c.name); err != nil {
		return fmt.Errorf("%w, which sent_at, attempts and system_attributes need", err)
	}
	// Only a topic's copies get an envelope.
	if named, found := m.System[queue.PublishedTopicAttribute]; found && c.kind == queue.Topic {
		if err := c.key.Check(auth.Send, string(named.Value)); err != nil {
			return fmt.Errorf("%w, for which the system attribute %s would have an envelope signed", err, queue.PublishedTopicAttribute)
		}
	}
	return nil
}

func checkBatch(field string, n int) error {
	if n < 1 || n > wire.MaxBatch {
		return wire.Errorf(wire.Invalid, "a call takes 1 to %d %s, not %d", wire.MaxBatch, field, n)
	}
	return nil
}
