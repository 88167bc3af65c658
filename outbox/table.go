package outbox

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/vowq/vowq/internal/sqldb"
)

// A Dialect names the kind of database.
type Dialect int

// The dialects.
const (
	SQLite Dialect = iota + 1
	PostgreSQL
	MySQL // and MariaDB
)

// A dialect has what differs between databases, as the words that statements
// have in braces, each followed by its text.
type dialect struct {
	kind  sqldb.Kind
	words []string
}

// {now} is the database's clock in Unix milliseconds, which all relays share. An
// {id} is never used again, or a slow relay would remove a row that it has not sent.
var dialects = map[Dialect]dialect{
	SQLite: {sqldb.SQLite, []string{
		"{now}", "CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER)",
		"{id}", "INTEGER PRIMARY KEY AUTOINCREMENT", "{name}", "TEXT", "{lane}", "TEXT", "{text}", "TEXT", "{bytes}", "BLOB",
		"{index}", "", "{engine}", "", "{by lane}", "", "{unless there}", "ON CONFLICT DO NOTHING",
	}},
	PostgreSQL: {sqldb.PostgreSQL, []string{
		"{now}", "(extract(epoch FROM clock_timestamp()) * 1000)::bigint",
		"{id}", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY", "{name}", "TEXT", "{lane}", `TEXT COLLATE "C"`, "{text}", "TEXT", "{bytes}", "BYTEA",
		"{index}", "", "{engine}", "", "{by lane}", "", "{unless there}", "ON CONFLICT DO NOTHING",
	}},
	// Names are bytes, since MySQL's text ignores case and trailing spaces.
	MySQL: {sqldb.MySQL, []string{
		"{now}", "timestampdiff(MICROSECOND, '1970-01-01', utc_timestamp(3)) DIV 1000",
		"{id}", "BIGINT AUTO_INCREMENT PRIMARY KEY", "{name}", "VARBINARY(512)", "{lane}", "VARBINARY(64)", "{text}", "LONGTEXT", "{bytes}", "LONGBLOB",
		"{index}", ",\n\tINDEX lanes (destination, lane, id)", "{engine}", " ENGINE = InnoDB, CHARACTER SET utf8mb4",
		"{by lane}", "FORCE INDEX (lanes)", "{unless there}", "ON DUPLICATE KEY UPDATE holder = holder",
	}},
}

// leaseSuffix names the second table, in which relays take turns.
const leaseSuffix = "_relay"

// briefPatience is how long a migration waits for its lock where no relay asks for it.
// A dump can keep the table in use for hours, and sends work without the migration.
const briefPatience = 3 * time.Second

// A Table holds messages from their transaction until the broker has them. It
// is safe for concurrent use, also by several processes.
type Table struct {
	db       *sqldb.DB
	kind     sqldb.Kind
	name     sqldb.Name
	words    *strings.Replacer
	upToDate atomic.Bool
}

// New returns a handle on the table with that name, which need not exist yet.
// A name is up to 48 lower-case letters, digits and underscores, and may have a
// schema before it, as in "jobs.outbox".
func New(db *sql.DB, dialect Dialect, name string) (*Table, error) {
	d, known := dialects[dialect]
	if !known {
		return nil, fmt.Errorf("outbox: the dialect is SQLite, PostgreSQL or MySQL, not %d", dialect)
	}
	parsed, err := sqldb.ParseName(name)
	if err != nil {
		return nil, fmt.Errorf("outbox: %w", err)
	}
	words := strings.NewReplacer(append([]string{"{leases}", parsed.WithSuffix(leaseSuffix).Quoted(d.kind)}, d.words...)...)
	return &Table{db: sqldb.New(db, d.kind, parsed), kind: d.kind, name: parsed, words: words}, nil
}

// Schema returns the statements that make the table, for a migration tool. They
// also make a small one for its relays, whose name ends in _relay.
func (t *Table) Schema() string { return sqldb.Script(append(t.table(), t.relayParts()...)...) }

// Migration returns the statements that bring up to date a table that has no
// column named lane, for a migration tool. Its rows stay.
func (t *Table) Migration() string { return sqldb.Script(t.migration()...) }

// Create runs what is needed of [Table.Schema] or [Table.Migration]. Every process may
// call it at its start: where nothing is needed, it takes no lock and need not own the table.
// If the table is too busy to migrate, Create leaves that to the relays.
func (t *Table) Create(ctx context.Context) error {
	if err := t.db.Create(ctx, t.kind, t.table()...); err != nil {
		return fmt.Errorf("outbox: creating table %s: %w", t.name, err)
	}
	if err := t.migrate(ctx, briefPatience); !sqldb.TimedOutOnLock(err) || ctx.Err() != nil {
		return err
	}
	return nil
}

// migrate comes before a relay's work too, since not every program calls Create.
func (t *Table) migrate(ctx context.Context, patience time.Duration) error {
	if t.upToDate.Load() {
		return nil
	}
	switch err := t.db.CreateWithin(ctx, t.kind, patience, t.migration()...); {
	case sqldb.TimedOutOnLock(err):
		return fmt.Errorf("outbox: table %s is out of date, and a long transaction keeps its migration waiting: %w", t.name, err)
	case err != nil:
		return fmt.Errorf("outbox: table %s is missing or out of date, and its owner has to run its schema or migration: %w", t.name, err)
	}
	t.upToDate.Store(true)
	return nil
}

func (t *Table) table() []sqldb.Part {
	return []sqldb.Part{{Name: t.name.Table, Statement: t.sql(`CREATE TABLE IF NOT EXISTS {table} (
	id          {id},
	stored_at   BIGINT NOT NULL DEFAULT ({now}), -- Unix milliseconds
	destination {name} NOT NULL, -- queue/NAME or topic/NAME
	refusal     {text}, -- why the row is set aside
	header      {text} NOT NULL DEFAULT (''), -- JSON, from the Go library
	body        {bytes},
	options     {text}, -- JSON, from a plain INSERT
	lane        {lane} NOT NULL DEFAULT ''{index}
){engine}`)}}
}

func (t *Table) relayParts() []sqldb.Part {
	leases := sqldb.Part{Name: t.name.Table + leaseSuffix, Statement: t.sql(`CREATE TABLE IF NOT EXISTS {leases} (
	destination {name} NOT NULL PRIMARY KEY,
	holder      {name} NOT NULL,
	expires_at  BIGINT NOT NULL, -- Unix milliseconds
	failure     {text}, -- why all of its rows wait
	held_for    {text} -- why some do
){engine}`)}
	if t.kind == sqldb.MySQL {
		return []sqldb.Part{leases}
	}
	return []sqldb.Part{t.name.Index(t.kind, "_lanes", "destination, lane, id"), leases}
}

func (t *Table) migration() []sqldb.Part {
	add, defaults := `ALTER TABLE {table} ADD COLUMN `, ""
	if t.kind == sqldb.PostgreSQL { // SQLite has neither
		add += `IF NOT EXISTS ` // a relay may have come before the migration tool
		defaults = `, ALTER COLUMN stored_at SET DEFAULT {now}, ALTER COLUMN header SET DEFAULT ''`
	}
	return append([]sqldb.Part{
		{Name: t.name.Table, Column: "options", Statement: t.sql(add + `options {text}` + defaults)},
		{Name: t.name.Table, Column: "lane", Statement: t.sql(add + `lane {lane} NOT NULL DEFAULT ''`)},
	}, t.relayParts()...)
}

func (t *Table) sql(statement string) string { return t.name.SQL(t.kind, t.words.Replace(statement)) }
