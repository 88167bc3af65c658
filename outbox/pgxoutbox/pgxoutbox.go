// Package pgxoutbox is package outbox for a program that uses pgx directly, as code
// from sqlc does. It is a package of its own so that other programs do not link pgx.
package pgxoutbox

import (
	"context"
	"database/sql"
	"database/sql/driver"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/outbox"
)

// A Table is an [outbox.Table] that sends inside a [pgx.Tx].
type Table struct{ *outbox.Table }

// New is [outbox.New] for a pool, from which the table borrows its connections.
// Make one for the life of the program.
func New(pool *pgxpool.Pool, name string) (*Table, error) {
	table, err := outbox.New(stdlib.OpenDBFromPool(pool), outbox.PostgreSQL, name)
	if err != nil {
		return nil, err
	}
	return &Table{table}, nil
}

// Send is [outbox.Table.Send]: the message is sent if tx commits, and never if it rolls back.
func (t *Table) Send(ctx context.Context, tx pgx.Tx, queue string, m vowq.Message) error {
	return t.Table.Send(ctx, sqlTx{tx}, queue, m)
}

// SendToTopic is [Table.Send] for a topic.
func (t *Table) SendToTopic(ctx context.Context, tx pgx.Tx, topic string, m vowq.Message) error {
	return t.Table.SendToTopic(ctx, sqlTx{tx}, topic, m)
}

// An sqlTx makes an [outbox.Tx] of pgx's transaction.
type sqlTx struct{ tx pgx.Tx }

func (s sqlTx) ExecContext(ctx context.Context, statement string, args ...any) (sql.Result, error) {
	tag, err := s.tx.Exec(ctx, statement, args...)
	return driver.RowsAffected(tag.RowsAffected()), err
}

func (s sqlTx) Commit() error { return s.tx.Commit(context.Background()) }
