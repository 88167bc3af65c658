package once

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/sqldb"
)

// expireStep is the most rows that one statement removes, so that Expire never
// keeps other writers waiting for long.
const expireStep = 1000

// A name leaves room for its index's suffix in PostgreSQL's 63 bytes.
var tableName = regexp.MustCompile(`^[a-z_][a-z0-9_]{0,47}$`)

// A Table holds the keys whose effect is finished. It is safe for concurrent
// use, also by several processes.
type Table struct {
	db   *sqldb.DB
	name string
}

// New returns a handle on the table with that name, which need not exist yet.
// A name is up to 48 lower-case letters, digits and underscores.
func New(db *sql.DB, name string) (*Table, error) {
	if !tableName.MatchString(name) {
		return nil, fmt.Errorf("once: a table's name is 1 to 48 of a-z, 0-9 and _, with no digit first, unlike %.100q", name)
	}
	return &Table{sqldb.New(db, sqldb.Unknown), name}, nil
}

// Schema returns the statements that [Table.Create] runs, for a migration tool.
func (t *Table) Schema() string { return strings.Join(t.schema(), ";\n") + ";\n" }

// Create makes the table unless it exists. Every process may call it at its
// start: where the table is there, it takes no lock and needs no right to it.
func (t *Table) Create(ctx context.Context) error {
	if err := t.db.Create(ctx, t.schema(), t.name, t.name+"_finished_at"); err != nil {
		return fmt.Errorf("once: creating table %s: %w", t.name, err)
	}
	return nil
}

func (t *Table) schema() []string {
	return []string{
		t.sql(`CREATE TABLE IF NOT EXISTS "{table}" (
	effect_key  TEXT NOT NULL PRIMARY KEY,
	finished_at BIGINT NOT NULL -- Unix milliseconds
)`),
		t.sql(`CREATE INDEX IF NOT EXISTS "{table}_finished_at" ON "{table}" (finished_at)`),
	}
}

// Expire forgets the keys that were finished more than age ago, and returns how
// many there were. A message that comes after its key is forgotten has its effect
// again, so choose an age beyond the latest redrive or resend that you would make.
func (t *Table) Expire(ctx context.Context, age time.Duration) (int64, error) {
	if age <= 0 {
		return 0, fmt.Errorf("once: keys expire at an age above zero, not %s", age)
	}
	statement := t.sql(`DELETE FROM "{table}" WHERE finished_at < $1 AND effect_key IN
		(SELECT effect_key FROM "{table}" WHERE finished_at < $1 LIMIT $2)`)
	before := time.Now().Add(-age).UnixMilli()
	var total int64
	for {
		n, err := rowsAffected(t.db.ExecContext(ctx, statement, before, expireStep))
		if err != nil {
			return total, fmt.Errorf("once: expiring keys in %s: %w", t.name, err)
		}
		if total += n; n < expireStep {
			return total, nil
		}
	}
}

func (t *Table) sql(statement string) string { return strings.ReplaceAll(statement, "{table}", t.name) }

func rowsAffected(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}
