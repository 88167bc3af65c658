package outbox

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/internal/wire"
)

const (
	queuePrefix = "queue/"
	topicPrefix = "topic/"

	// maxMessageSize is the highest that a queue's own limit goes.
	maxMessageSize = 32 << 20
)

// destinationName is the broker's rule for the names of queues and topics.
var destinationName = regexp.MustCompile(`^[A-Za-z0-9_.:#-]{1,256}$`)

// A Tx is a [*sql.Tx], or a type that wraps one. The outbox never calls Commit,
// which is here so that a [*sql.DB] cannot be passed by mistake.
type Tx interface {
	ExecContext(ctx context.Context, statement string, args ...any) (sql.Result, error)
	Commit() error
}

// Send stores a message for the queue with that name. It is sent if tx commits,
// and never if tx rolls back. Tx must be on the table's database.
//
// A name or a message that no broker would take is a [vowq.ErrInvalid], which
// leaves tx as it was. The queue's own limit on size is known only to the broker.
//
// A message without a Key gets a random one. A Key holds for the whole queue, so
// put the tenant into one that tenants could share. Delay and MaxWait count from
// when the relay sends the message. [vowq.Config.Inject] sees only the relay's
// context, so put a trace into the Attributes yourself.
func (t *Table) Send(ctx context.Context, tx Tx, queue string, m vowq.Message) error {
	return t.store(ctx, tx, queuePrefix, queue, &m)
}

// SendToTopic is [Table.Send] for a topic.
func (t *Table) SendToTopic(ctx context.Context, tx Tx, topic string, m vowq.Message) error {
	return t.store(ctx, tx, topicPrefix, topic, &m)
}

func (t *Table) store(ctx context.Context, tx Tx, prefix, name string, m *vowq.Message) error {
	if err := check(name, m); err != nil {
		return fmt.Errorf("outbox: %w: %w", vowq.ErrInvalid, err)
	}
	encoded, err := encodeHeader(m)
	if err != nil {
		return fmt.Errorf("outbox: %w: %w", vowq.ErrInvalid, err)
	}
	statement := t.sql(`INSERT INTO {table} (stored_at, destination, header, body) VALUES ({now}, ?, ?, ?)`)
	if _, err := tx.ExecContext(ctx, statement, prefix+name, string(encoded), m.Body); err != nil {
		return fmt.Errorf("outbox: storing a message in %s: %w", t.name, err)
	}
	return nil
}

// check finds what the broker would refuse whatever the queue's settings, while
// the sender can still hear of it.
func check(name string, m *vowq.Message) error {
	if err := checkName(name); err != nil {
		return err
	}
	if size := sizeOf(m); size > maxMessageSize {
		return fmt.Errorf("a message of %d bytes is over the %d that any queue can take", size, maxMessageSize)
	}
	sent := wire.Draft(*m).Message()
	return sent.Check()
}

func checkName(name string) error {
	if !destinationName.MatchString(name) {
		return fmt.Errorf("the name of a queue or topic is 1 to 256 letters, digits and _ - . : #, unlike %.100q", name)
	}
	return nil
}

// sizeOf is the least that the broker counts for a message.
func sizeOf(m *vowq.Message) int {
	size := len(m.Body)
	for name, value := range m.Attributes {
		size += len(name) + len(value)
	}
	return size
}
