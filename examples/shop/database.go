package main

import (
	"database/sql"
	"net/url"
	"path/filepath"

	_ "modernc.org/sqlite" // pure Go, so that the sale needs nothing installed
)

// openDatabase opens a file that several processes may share.
func openDatabase(o options, name string) (*sql.DB, error) {
	source := url.URL{
		Scheme: "file", Path: filepath.Join(o.Dir, name),
		RawQuery: "_pragma=busy_timeout(30000)&_pragma=journal_mode(wal)&_pragma=synchronous(full)",
	}
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // SQLite has one writer, and Go's queue for it is the fairer
	return db, nil
}
