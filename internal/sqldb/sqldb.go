// Package sqldb does what packages once and outbox both need from a user's
// database, and what differs from one kind of database to the next: making a
// table without stalling its writers, and committing to disk.
package sqldb

import (
	"context"
	"database/sql"
	"sync"
	"sync/atomic"
)

// A Kind is a kind of database.
type Kind int32

// The kinds.
const (
	Unknown Kind = iota
	SQLite
	PostgreSQL
)

// A DB is a user's database. It is safe for concurrent use.
type DB struct {
	*sql.DB
	known atomic.Int32 // a Kind

	turn    chan struct{} // holds a token while a shared commit is under way
	mu      sync.Mutex
	waiting []write // for the next one
}

// New wraps db. If its kind is Unknown, the first call that needs it asks the database.
func New(db *sql.DB, kind Kind) *DB {
	wrapped := &DB{DB: db, turn: make(chan struct{}, 1)}
	wrapped.known.Store(int32(kind))
	return wrapped
}

func (db *DB) kind(ctx context.Context) (Kind, error) {
	if kind := Kind(db.known.Load()); kind != Unknown {
		return kind, nil
	}
	// PostgreSQL is asked first, because it would log the other question as an error.
	kind, version := PostgreSQL, ""
	if err := db.QueryRowContext(ctx, `SELECT current_setting('server_version')`).Scan(&version); err != nil {
		if db.QueryRowContext(ctx, `SELECT sqlite_version()`).Scan(&version) != nil {
			return Unknown, err
		}
		kind = SQLite
	}
	db.known.Store(int32(kind))
	return kind, nil
}
