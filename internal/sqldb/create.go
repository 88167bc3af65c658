package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"
)

const (
	// On PostgreSQL every writer queues behind a statement that waits for its
	// table's lock, so Create waits only briefly, steps aside and comes back.
	setLockTimeout = `SET LOCAL lock_timeout = '50ms'`
	createPause    = 250 * time.Millisecond

	// CreatePatience is how long [DB.Create] keeps coming back.
	CreatePatience = time.Minute

	lockNotAvailable = "55P03" // a SQLSTATE
)

// A Part is a table, an index or a column, with the statement that makes it.
type Part struct {
	Name      string // of the table or index, without its schema
	Column    string // empty: the table or index itself
	Statement string
}

// Script returns the parts' statements as a migration tool takes them.
func Script(parts ...Part) string {
	var script strings.Builder
	for _, part := range parts {
		script.WriteString(part.Statement + ";\n")
	}
	return script.String()
}

// Create makes those of the parts that are missing, in order. It has to look
// first: even with IF NOT EXISTS, PostgreSQL locks the table and wants its owner.
func (db *DB) Create(ctx context.Context, kind Kind, parts ...Part) error {
	return db.CreateWithin(ctx, kind, CreatePatience, parts...)
}

// CreateWithin is [DB.Create] with a limit of its own on the wait for each part's lock.
func (db *DB) CreateWithin(ctx context.Context, kind Kind, patience time.Duration, parts ...Part) error {
	for _, part := range parts {
		if err := db.createPart(ctx, kind, patience, part); err != nil {
			return err
		}
	}
	return nil
}

func (db *DB) createPart(ctx context.Context, kind Kind, patience time.Duration, part Part) error {
	var failure error
	for giveUp := time.Now().Add(patience); ; {
		// Also after a failure, which may be that of losing a race to create the part.
		if exists, err := db.exists(ctx, kind, part); exists || err != nil {
			return err
		}
		if failure != nil {
			if !TimedOutOnLock(failure) || time.Now().After(giveUp) {
				return failure
			}
			select {
			case <-time.After(createPause):
			case <-ctx.Done():
				return errors.Join(ctx.Err(), failure)
			}
		}
		if failure = db.define(ctx, kind, part.Statement); failure == nil {
			return nil
		}
	}
}

// exists looks where a CREATE would put the part, and locks nothing. It also looks for
// what belongs to the table beside it, which may be further along PostgreSQL's search path.
func (db *DB) exists(ctx context.Context, kind Kind, part Part) (exists bool, err error) {
	query, args := "", []any{db.Table.Schema, part.Name, part.Column}
	switch kind {
	case SQLite:
		query = `SELECT 1 FROM (SELECT coalesce(nullif(?, ''), 'main') AS db) JOIN ` + Name{db.Table.Schema, "sqlite_master"}.Quoted(kind) + ` m
			LEFT JOIN pragma_table_info(m.name, db) c WHERE lower(m.name) = ? AND ? IN ('', c.name)`
	case PostgreSQL:
		query = `SELECT 1 FROM pg_catalog.pg_class t JOIN pg_catalog.pg_namespace n ON n.oid = t.relnamespace
			JOIN pg_catalog.pg_attribute c ON c.attrelid = t.oid
			WHERE (n.oid IN (SELECT relnamespace FROM pg_catalog.pg_class WHERE relname = ? AND pg_catalog.pg_table_is_visible(oid))
				OR n.nspname = coalesce(nullif(?, ''), current_schema())) AND t.relname = ? AND ? IN ('', c.attname::text)`
		beside := ""
		if db.Table.Schema == "" && (part.Name != db.Table.Table || part.Column != "") {
			beside = db.Table.Table
		}
		args = append([]any{beside}, args...)
	default:
		query = `SELECT 1 FROM information_schema.columns
			WHERE table_schema = coalesce(nullif(?, ''), database()) AND table_name = ? AND ? IN ('', column_name)`
	}
	err = db.QueryRowContext(ctx, db.Table.SQL(kind, "SELECT EXISTS ("+query+")"), args...).Scan(&exists)
	return exists, err
}

func (db *DB) define(ctx context.Context, kind Kind, statement string) error {
	if kind != PostgreSQL {
		_, err := db.ExecContext(ctx, statement)
		return err
	}
	return db.Commit(ctx, nil, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, setLockTimeout); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, statement)
		return err
	})
}

// TimedOutOnLock reports whether a part is missing only because its table was in use.
func TimedOutOnLock(err error) bool {
	var failure interface{ SQLState() string }
	return errors.As(err, &failure) && failure.SQLState() == lockNotAvailable
}
