package once

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	// maxKeyLength is that of a message's key, and fits PostgreSQL's index.
	maxKeyLength = 1024
	// recordTimeout bounds the writing of a record, which goes on after the caller's context has ended.
	recordTimeout = 30 * time.Second

	selectKey = `SELECT EXISTS (SELECT 1 FROM "{table}" WHERE effect_key = $1)`
	insertKey = `INSERT INTO "{table}" (effect_key, finished_at) VALUES ($1, $2) ON CONFLICT DO NOTHING`
)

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
	if err := checkKey(key); err != nil {
		return err
	}
	var finished bool
	if err := t.db.QueryRowContext(ctx, t.sql(selectKey), key).Scan(&finished); err != nil {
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
	if err := t.db.Write(ctx, t.sql(insertKey), key, time.Now().UnixMilli()); err != nil {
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
// timeout, PostgreSQL above read committed), it returns an error and can be
// tried again.
func (t *Table) DoTx(ctx context.Context, key string, effect func(ctx context.Context, tx *sql.Tx) error) error {
	if err := checkKey(key); err != nil {
		return err
	}
	var failure error // the effect's own
	err := t.db.Commit(ctx, func(tx *sql.Tx) error {
		// The record goes first, because its lock is what keeps a rival out.
		inserted, err := rowsAffected(tx.ExecContext(ctx, t.sql(insertKey), key, time.Now().UnixMilli()))
		if err != nil || inserted == 0 {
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

func checkKey(key string) error {
	switch {
	case key == "" || len(key) > maxKeyLength:
		return fmt.Errorf("once: a key is 1 to %d bytes long, not %d", maxKeyLength, len(key))
	case !utf8.ValidString(key) || strings.ContainsRune(key, 0):
		return errors.New("once: a key is UTF-8 text without a NUL")
	}
	return nil
}
