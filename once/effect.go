package once

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/vowq/vowq/internal/sqldb"
	"github.com/vowq/vowq/once/internal/record"
)

// recordTimeout bounds the writing of a record, which goes on after the caller's context has ended.
const recordTimeout = 30 * time.Second

// Do runs effect unless key is finished, and records the key if effect returns
// nil. Nil from Do means that the effect has happened, now or earlier, and that
// the message can be deleted. An error from effect is returned as it is.
//
// Effect gets the key to hand to the provider. Without that, it happens twice if
// this process dies between the effect and the record, or if two calls with one
// key overlap. No connection to the database is held while it runs.
//
// A key is 1 to 1,024 bytes of UTF-8 text.
func (t *Table) Do(ctx context.Context, key string, effect func(ctx context.Context, key string) error) error {
	if err := record.CheckKey(key); err != nil {
		return err
	}
	var finished bool
	kind, err := t.db.Kind(ctx)
	if err == nil {
		err = t.db.QueryRowContext(ctx, t.name.SQL(kind, `SELECT EXISTS (SELECT 1 FROM {table} WHERE effect_key = ?)`), key).Scan(&finished)
	}
	if err != nil {
		return fmt.Errorf("once: looking for the key in %s: %w", t.name, err)
	}
	if finished {
		return nil
	}
	if err := effect(ctx, key); err != nil {
		return err
	}
	// A lost hold cancels ctx, and that is just when another delivery is coming.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	if err := t.db.Write(ctx, record.Insert(kind, t.name), key, time.Now().UnixMilli()); err != nil {
		return fmt.Errorf("once: the effect has happened, but recording its key in %s failed: %w", t.name, err)
	}
	return nil
}

// DoTx is [Table.Do] for an effect in the table's own database. The record and
// all that effect does through tx commit together, or after an error or a panic
// not at all. Effect must not commit or roll back.
//
// Of two calls with one key that overlap, the second waits for the outcome of
// the first. Where the database refuses it instead (SQLite past its busy
// timeout, PostgreSQL above read committed, MySQL with a deadlock), it returns
// an error and can be tried again.
func (t *Table) DoTx(ctx context.Context, key string, effect func(ctx context.Context, tx *sql.Tx) error) error {
	if err := record.CheckKey(key); err != nil {
		return err
	}
	kind, err := t.db.Kind(ctx)
	if err != nil {
		return fmt.Errorf("once: recording the key in %s: %w", t.name, err)
	}
	var failure error // the effect's own
	err = t.db.Commit(ctx, nil, func(tx *sql.Tx) error {
		// The record goes first, because its lock is what keeps a rival out.
		inserted, err := sqldb.RowsAffected(tx.ExecContext(ctx, record.Insert(kind, t.name), key, time.Now().UnixMilli()))
		if err != nil || inserted != 1 {
			return err
		}
		failure = effect(ctx, tx)
		return failure
	})
	if err != nil && failure == nil {
		return fmt.Errorf("once: recording the key in %s: %w", t.name, err)
	}
	return failure
}
