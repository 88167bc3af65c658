// Package pgxonce is package once for a program that uses pgx directly, as code
// from sqlc does. It is a package of its own so that other programs do not link pgx.
package pgxonce

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/vowq/vowq/internal/sqldb"
	"github.com/vowq/vowq/once"
	"github.com/vowq/vowq/once/internal/record"
)

// A Table is a [once.Table] whose effects get a [pgx.Tx].
type Table struct {
	*once.Table
	pool *pgxpool.Pool
	name sqldb.Name
}

// New is [once.New] for a pool, from which the table borrows its connections.
// Make one for the life of the program.
func New(pool *pgxpool.Pool, name string) (*Table, error) {
	parsed, err := sqldb.ParseName(name)
	if err != nil {
		return nil, fmt.Errorf("once: %w", err)
	}
	table, err := once.New(stdlib.OpenDBFromPool(pool), name)
	if err != nil {
		return nil, err
	}
	return &Table{table, pool, parsed}, nil
}

// DoTx is [once.Table.DoTx]: the record of key and all that effect does through
// tx commit together, or not at all. Effect must not commit or roll back.
func (t *Table) DoTx(ctx context.Context, key string, effect func(ctx context.Context, tx pgx.Tx) error) error {
	if err := record.CheckKey(key); err != nil {
		return err
	}
	var failure error // the effect's own
	err := pgx.BeginFunc(ctx, t.pool, func(tx pgx.Tx) error {
		// The record goes first, because its lock is what keeps a rival out.
		inserted, err := tx.Exec(ctx, record.Insert(sqldb.PostgreSQL, t.name), key, time.Now().UnixMilli())
		if err != nil || inserted.RowsAffected() != 1 {
			return err
		}
		if failure = effect(ctx, tx); failure != nil {
			return failure
		}
		_, err = tx.Exec(ctx, sqldb.RaiseSynchronousCommit)
		return err
	})
	if err != nil && failure == nil {
		return fmt.Errorf("once: recording the key in %s: %w", t.name, err)
	}
	return failure
}
