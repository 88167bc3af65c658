// Package sqldb does what packages once and outbox both need from a user's
// database, and what differs from one kind of database to the next: names and
// placeholders, making a table without stalling its writers, and committing to disk.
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
	MySQL // and MariaDB
)

// A DB is a user's database, and one table in it. It is safe for concurrent use.
type DB struct {
	*sql.DB
	Table Name
	known atomic.Int32 // a Kind

	turn    chan struct{} // holds a token while a shared commit is under way
	mu      sync.Mutex
	waiting []write // for the next one
}

// New wraps db. If its kind is Unknown, the first call that needs it asks the database.
func New(db *sql.DB, kind Kind, table Name) *DB {
	wrapped := &DB{DB: db, Table: table, turn: make(chan struct{}, 1)}
	wrapped.known.Store(int32(kind))
	return wrapped
}

// Each question is one that only its kind can answer. PostgreSQL is asked first,
// because it would log the others as errors.
var questions = []struct {
	kind  Kind
	query string
}{
	{PostgreSQL, `SELECT current_setting('server_version')`},
	{SQLite, `SELECT sqlite_version()`},
	{MySQL, `SELECT @@version`},
}

// Kind returns the kind of the database.
func (db *DB) Kind(ctx context.Context) (Kind, error) {
	if kind := Kind(db.known.Load()); kind != Unknown {
		return kind, nil
	}
	var first error
	for _, question := range questions {
		err := db.QueryRowContext(ctx, question.query).Scan(new(string))
		if err == nil {
			db.known.Store(int32(question.kind))
			return question.kind, nil
		}
		if first == nil {
			first = err
		}
	}
	return Unknown, first
}

// RowsAffected takes the results of an ExecContext.
func RowsAffected(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}
