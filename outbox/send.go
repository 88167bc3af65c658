package outbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/vowq/vowq"
)

const (
	queuePrefix = "queue/"
	topicPrefix = "topic/"

	maxNameLength = 256 // the broker's
)

// A header is all of a message but its body. Rows outlive upgrades, so the JSON
// names never change.
type header struct {
	Key        string            `json:"key"`
	Group      string            `json:"group,omitzero"`
	Delay      time.Duration     `json:"delay,omitzero"`
	Attributes map[string][]byte `json:"attributes,omitempty"` // values need not be text
}

// Send stores a message for the queue with that name. It is sent if tx commits,
// and never if tx rolls back. Tx must be on the table's database.
//
// A message without a Key gets a random one. Its Delay counts from when the
// relay sends it. [vowq.Config.Inject] sees only the relay's context, so put a
// trace into the Attributes yourself.
func (t *Table) Send(ctx context.Context, tx *sql.Tx, queue string, m vowq.Message) error {
	return t.store(ctx, tx, queuePrefix, queue, &m)
}

// SendToTopic is [Table.Send] for a topic.
func (t *Table) SendToTopic(ctx context.Context, tx *sql.Tx, topic string, m vowq.Message) error {
	return t.store(ctx, tx, topicPrefix, topic, &m)
}

func (t *Table) store(ctx context.Context, tx *sql.Tx, prefix, name string, m *vowq.Message) error {
	if name == "" || len(name) > maxNameLength || !utf8.ValidString(name) || strings.ContainsRune(name, 0) {
		return fmt.Errorf("outbox: %w: %.100q is not the name of a queue or topic", vowq.ErrInvalid, name)
	}
	encoded, err := encodeHeader(m)
	if err != nil {
		return fmt.Errorf("outbox: %w: %w", vowq.ErrInvalid, err)
	}
	statement := t.sql(`INSERT INTO "{table}" (stored_at, destination, header, body) VALUES ($1, $2, $3, $4)`)
	if _, err := tx.ExecContext(ctx, statement, time.Now().UnixMilli(), prefix+name, string(encoded), m.Body); err != nil {
		return fmt.Errorf("outbox: storing a message in %s: %w", t.name, err)
	}
	return nil
}

// encodeHeader refuses what JSON would alter. The broker judges the rest.
func encodeHeader(m *vowq.Message) ([]byte, error) {
	if !utf8.ValidString(m.Key) || !utf8.ValidString(m.Group) {
		return nil, errors.New("a key or a group is UTF-8 text")
	}
	h := header{Key: cmp.Or(m.Key, rand.Text()), Group: m.Group, Delay: m.Delay, Attributes: map[string][]byte{}}
	for name, value := range m.Attributes {
		if !utf8.ValidString(name) {
			return nil, errors.New("an attribute's name is UTF-8 text")
		}
		h.Attributes[name] = []byte(value)
	}
	return json.Marshal(h)
}

func decodeMessage(encoded, body []byte) (vowq.Message, error) {
	var h header
	if err := json.Unmarshal(encoded, &h); err != nil {
		return vowq.Message{}, err
	}
	m := vowq.Message{Body: body, Key: h.Key, Group: h.Group, Delay: h.Delay, Attributes: map[string]string{}}
	for name, value := range h.Attributes {
		m.Attributes[name] = string(value)
	}
	return m, nil
}
