package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

const (
	// On PostgreSQL every writer queues behind a statement that waits for its
	// table's lock, so Create waits only briefly, steps aside and comes back.
	setLockTimeout = `SET LOCAL lock_timeout = '50ms'`
	createPause    = 250 * time.Millisecond
	createPatience = time.Minute

	lockNotAvailable = "55P03" // a SQLSTATE
)

// These look where a CREATE would put the table or index, and lock neither.
var selectExists = map[Kind]string{
	SQLite: `SELECT EXISTS (SELECT 1 FROM sqlite_master WHERE lower(name) = $1)`,
	PostgreSQL: `SELECT EXISTS (SELECT 1 FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
		WHERE n.nspname = current_schema() AND c.relname = $1)`,
}

// Create runs schema, unless the tables and indexes with the
// needed names exist. It has to look first: even with IF NOT EXISTS, PostgreSQL
// locks the table and wants its owner.
func (db *DB) Create(ctx context.Context, schema []string, needed ...string) error {
	kind, err := db.kind(ctx)
	if err != nil {
		return err
	}
	var failure error
	for giveUp := time.Now().Add(createPatience); ; {
		// Also after a failure, which may be that of losing a race to create the table.
		if all, err := db.exist(ctx, kind, needed); all || err != nil {
			return err
		}
		if failure != nil {
			if !timedOutOnLock(failure) || time.Now().After(giveUp) {
				return failure
			}
			select {
			case <-time.After(createPause):
			case <-ctx.Done():
				return errors.Join(ctx.Err(), failure)
			}
		}
		if failure = db.define(ctx, kind, schema); failure == nil {
			return nil
		}
	}
}

func (db *DB) exist(ctx context.Context, kind Kind, names []string) (bool, error) {
	for _, name := range names {
		var exists bool
		if err := db.QueryRowContext(ctx, selectExists[kind], name).Scan(&exists); err != nil || !exists {
			return false, err
		}
	}
	return true, nil
}

func (db *DB) define(ctx context.Context, kind Kind, schema []string) error {
	run := func(exec func(context.Context, string, ...any) (sql.Result, error)) error {
		for _, statement := range schema {
			if _, err := exec(ctx, statement); err != nil {
				return err
			}
		}
		return nil
	}
	if kind == SQLite {
		// In a transaction, a statement that finds nothing to do takes a read
		// lock, and the next one then fails instead of waiting for a rival.
		return run(db.ExecContext)
	}
	return db.Commit(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, setLockTimeout); err != nil {
			return err
		}
		return run(tx.ExecContext)
	})
}

func timedOutOnLock(err error) bool {
	var failure interface{ SQLState() string }
	return errors.As(err, &failure) && failure.SQLState() == lockNotAvailable
}
