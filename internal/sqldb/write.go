package sqldb

import (
	"context"
	"database/sql"
)

// A write is a statement that waits for a commit.
type write struct {
	statement string
	args      []any
	done      chan error // with room for the one outcome
}

// Write is [DB.Commit] for one statement. SQLite has one writer at a time and
// would sync once for each, so there the calls that come during a commit share
// the next one, and succeed or fail together. The others share their syncs themselves.
func (db *DB) Write(ctx context.Context, statement string, args ...any) error {
	kind, err := db.Kind(ctx)
	if err != nil {
		return err
	}
	own := write{statement, args, make(chan error, 1)}
	if kind != SQLite {
		db.commitAll(ctx, []write{own})
		return <-own.done
	}

	db.mu.Lock()
	db.waiting = append(db.waiting, own)
	db.mu.Unlock()
	select {
	case err := <-own.done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case db.turn <- struct{}{}:
	}
	defer func() { <-db.turn }()
	if len(own.done) == 0 {
		db.mu.Lock()
		writes := db.waiting
		db.waiting = nil
		db.mu.Unlock()
		db.commitAll(ctx, writes)
	}
	return <-own.done
}

func (db *DB) commitAll(ctx context.Context, writes []write) {
	err := db.Commit(ctx, nil, func(tx *sql.Tx) error {
		for _, w := range writes {
			if _, err := tx.ExecContext(ctx, w.statement, w.args...); err != nil {
				return err
			}
		}
		return nil
	})
	for _, w := range writes {
		w.done <- err
	}
}
