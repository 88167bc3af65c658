package once

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/vowq/vowq/internal/sqldb"
)

// expireStep is the most rows that one statement removes, so that Expire never
// keeps other writers waiting for long.
const expireStep = 1000

// A Table holds the keys whose effect is finished. It is safe for concurrent
// use, also by several processes.
type Table struct {
	db   *sqldb.DB
	name sqldb.Name
}

// New returns a handle on the table with that name, which need not exist yet.
// A name is up to 48 lower-case letters, digits and underscores, and may have a
// schema before it, as in "jobs.finished".
func New(db *sql.DB, name string) (*Table, error) {
	parsed, err := sqldb.ParseName(name)
	if err != nil {
		return nil, fmt.Errorf("once: %w", err)
	}
	return &Table{sqldb.New(db, sqldb.Unknown, parsed), parsed}, nil
}

// Schema returns the statements that [Table.Create] runs on PostgreSQL, for a
// migration tool. They suit SQLite too, if the table's name has no schema.
func (t *Table) Schema() string { return sqldb.Script(t.parts(sqldb.PostgreSQL)...) }

// MySQLSchema is [Table.Schema] for MySQL and MariaDB.
func (t *Table) MySQLSchema() string { return sqldb.Script(t.parts(sqldb.MySQL)...) }

// Create makes the table unless it exists. Every process may call it at its
// start: where the table is there, it takes no lock and need not own it.
func (t *Table) Create(ctx context.Context) error {
	kind, err := t.db.Kind(ctx)
	if err == nil {
		err = t.db.Create(ctx, kind, t.parts(kind)...)
	}
	if err != nil {
		return fmt.Errorf("once: creating table %s: %w", t.name, err)
	}
	return nil
}

func (t *Table) parts(kind sqldb.Kind) []sqldb.Part {
	if kind == sqldb.MySQL {
		// As text, keys that differ in case, accents or trailing spaces would be one key.
		return []sqldb.Part{{Name: t.name.Table, Statement: t.name.SQL(kind, `CREATE TABLE IF NOT EXISTS {table} (
	effect_key  VARBINARY(1024) NOT NULL PRIMARY KEY,
	finished_at BIGINT NOT NULL, -- Unix milliseconds
	INDEX (finished_at)
) ENGINE = InnoDB`)}}
	}
	return []sqldb.Part{
		{Name: t.name.Table, Statement: t.name.SQL(kind, `CREATE TABLE IF NOT EXISTS {table} (
	effect_key  TEXT NOT NULL PRIMARY KEY,
	finished_at BIGINT NOT NULL -- Unix milliseconds
)`)},
		t.name.Index(kind, "_finished_at", "finished_at"),
	}
}

// Expire forgets the keys that were finished more than age ago, and returns how
// many there were. A message that comes after its key is forgotten has its effect
// again, so choose an age beyond the latest redrive or resend that you would make.
func (t *Table) Expire(ctx context.Context, age time.Duration) (int64, error) {
	if age <= 0 {
		return 0, fmt.Errorf("once: keys expire at an age above zero, not %s", age)
	}
	before := time.Now().Add(-age).UnixMilli()
	var total int64
	for {
		n, err := t.expireSome(ctx, before)
		if err != nil {
			return total, fmt.Errorf("once: expiring keys in %s: %w", t.name, err)
		}
		if total += n; n < expireStep {
			return total, nil
		}
	}
}

func (t *Table) expireSome(ctx context.Context, before int64) (int64, error) {
	kind, err := t.db.Kind(ctx)
	if err != nil {
		return 0, err
	}
	statement := `DELETE FROM {table} WHERE finished_at < ? AND effect_key IN (SELECT effect_key FROM {table} WHERE finished_at < ? LIMIT ?)`
	args := []any{before, before, expireStep}
	if kind == sqldb.MySQL {
		statement, args = `DELETE FROM {table} WHERE finished_at < ? ORDER BY finished_at, effect_key LIMIT ?`, args[1:]
	}
	return sqldb.RowsAffected(t.db.ExecContext(ctx, t.name.SQL(kind, statement), args...))
}
