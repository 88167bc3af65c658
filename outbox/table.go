package outbox

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"strings"

	"github.com/vowq/vowq/internal/sqldb"
)

// A Dialect names the kind of database.
type Dialect int

// The dialects.
const (
	SQLite Dialect = iota + 1
	PostgreSQL
)

// An id is never used again, or a slow relay would remove a row that it has not
// sent. SQLite promises that only with AUTOINCREMENT.
var dialects = map[Dialect]struct {
	kind      sqldb.Kind
	id, bytes string // the types of columns
}{
	SQLite:     {sqldb.SQLite, "INTEGER PRIMARY KEY AUTOINCREMENT", "BLOB"},
	PostgreSQL: {sqldb.PostgreSQL, "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY", "BYTEA"},
}

// A name leaves room for its index's suffix in PostgreSQL's 63 bytes.
var tableName = regexp.MustCompile(`^[a-z_][a-z0-9_]{0,47}$`)

// A Table holds messages from their transaction until the broker has them. It
// is safe for concurrent use, also by several processes.
type Table struct {
	db      *sqldb.DB
	dialect Dialect
	name    string
}

// New returns a handle on the table with that name, which need not exist yet.
// A name is up to 48 lower-case letters, digits and underscores.
func New(db *sql.DB, dialect Dialect, name string) (*Table, error) {
	if _, known := dialects[dialect]; !known {
		return nil, fmt.Errorf("outbox: the dialect is SQLite or PostgreSQL, not %d", dialect)
	}
	if !tableName.MatchString(name) {
		return nil, fmt.Errorf("outbox: a table's name is 1 to 48 of a-z, 0-9 and _, with no digit first, unlike %.100q", name)
	}
	return &Table{sqldb.New(db, dialects[dialect].kind), dialect, name}, nil
}

// Schema returns the statements that [Table.Create] runs, for a migration tool.
func (t *Table) Schema() string { return strings.Join(t.schema(), ";\n") + ";\n" }

// Create makes the table unless it exists. Every process may call it at its
// start: where the table is there, it takes no lock and needs no right to it.
func (t *Table) Create(ctx context.Context) error {
	// The index of refused rows only saves time, and is not worth locking a table in use.
	if err := t.db.Create(ctx, t.schema(), t.name, t.name+"_waiting"); err != nil {
		return fmt.Errorf("outbox: creating table %s: %w", t.name, err)
	}
	return nil
}

func (t *Table) schema() []string {
	types := dialects[t.dialect]
	return []string{
		t.sql(`CREATE TABLE IF NOT EXISTS "{table}" (
	id          ` + types.id + `,
	stored_at   BIGINT NOT NULL, -- Unix milliseconds
	destination TEXT NOT NULL,   -- queue/NAME or topic/NAME
	refusal     TEXT,
	header      TEXT NOT NULL,   -- JSON
	body        ` + types.bytes + `
)`),
		t.sql(`CREATE INDEX IF NOT EXISTS "{table}_waiting" ON "{table}" (destination, id) WHERE refusal IS NULL`),
		t.sql(`CREATE INDEX IF NOT EXISTS "{table}_refused" ON "{table}" (destination, id) WHERE refusal IS NOT NULL`),
	}
}

// A Backlog counts the messages that the broker does not have yet. Alert if
// Waiting keeps growing, or if Refused is not zero.
type Backlog struct {
	Waiting int // for a relay, for the broker, or behind a refused row
	Refused int // set aside until someone clears or deletes them
}

// Backlog counts the table's rows.
func (t *Table) Backlog(ctx context.Context) (Backlog, error) {
	var b Backlog
	row := t.db.QueryRowContext(ctx, t.sql(`SELECT count(*) - count(refusal), count(refusal) FROM "{table}"`))
	if err := row.Scan(&b.Waiting, &b.Refused); err != nil {
		return Backlog{}, fmt.Errorf("outbox: counting the rows of %s: %w", t.name, err)
	}
	return b, nil
}

func (t *Table) sql(statement string) string { return strings.ReplaceAll(statement, "{table}", t.name) }
