package sqldb

import (
	"context"
	"database/sql"
	"fmt"
)

// RaiseSynchronousCommit has PostgreSQL put one transaction on disk before it answers the
// commit. Every value but off does so already, and says which standbys to wait for too.
const RaiseSynchronousCommit = `SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`

// Commit runs work in a transaction, and commits it unless work fails or panics.
// An error from work is returned as it is.
//
// If work wrote anything, the commit is on disk when Commit returns, even where
// the database is set not to wait for that. So is every commit that work could
// see, because the database writes them all to one log. Other transactions keep
// the setting that they had. MySQL is the exception: its setting belongs to the
// whole server, and waits for the disk by default.
func (db *DB) Commit(ctx context.Context, options *sql.TxOptions, work func(*sql.Tx) error) error {
	kind, err := db.Kind(ctx)
	if err != nil {
		return err
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return fmt.Errorf("connecting: %w", err)
	}
	defer conn.Close()
	if kind == SQLite {
		restore, err := raiseSynchronous(ctx, conn, db.Table.Schema)
		if err != nil {
			return fmt.Errorf("setting synchronous: %w", err)
		}
		defer restore()
	}

	tx, err := conn.BeginTx(ctx, options)
	if err != nil {
		return fmt.Errorf("beginning a transaction: %w", err)
	}
	defer tx.Rollback() //nolint:errcheck // it has committed, or another error is on its way
	if err := work(tx); err != nil {
		return err
	}
	if kind == PostgreSQL {
		if _, err := tx.ExecContext(ctx, RaiseSynchronousCommit); err != nil {
			return fmt.Errorf("committing: %w", err)
		}
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("committing: %w", err)
	}
	return nil
}

// raiseSynchronous sets SQLite's one level that is safe in every journal mode.
// It belongs to the connection, and cannot change inside a transaction.
func raiseSynchronous(ctx context.Context, conn *sql.Conn, schema string) (restore func(), err error) {
	pragma := "PRAGMA " + Name{schema, "synchronous"}.Quoted(SQLite)
	var level int
	if err := conn.QueryRowContext(ctx, pragma).Scan(&level); err != nil {
		return nil, err
	}
	if _, err := conn.ExecContext(ctx, pragma+" = EXTRA"); err != nil {
		return nil, err
	}
	return func() {
		// A failure leaves the connection slower, and no less safe.
		_, _ = conn.ExecContext(context.WithoutCancel(ctx), fmt.Sprint(pragma, " = ", level))
	}, nil
}
