// Package sqlsuite holds the tests of packages once and outbox, so that the same
// ones run on SQLite beside those packages and on the servers in compat/sql.
package sqlsuite

import (
	"context"
	"database/sql"
	"net/http"
	"path/filepath"
	"regexp"
	"sync"
	"testing"
	"time"

	_ "modernc.org/sqlite" // the driver of SQLite

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/once"
	"github.com/vowq/vowq/outbox"
	"github.com/vowq/vowq/vowqtest"
)

// patience bounds a wait that only a failing test sits out.
const patience = time.Minute

// A Database is a kind of database to test on.
type Database struct {
	Dialect outbox.Dialect
	// Open returns an empty database that lasts until the test ends.
	Open func(*testing.T) *sql.DB
}

// SQLite gives each test a file, with as many connections as it likes.
var SQLite = Database{outbox.SQLite, func(t *testing.T) *sql.DB {
	t.Helper()
	path := filepath.Join(t.TempDir(), "test.db")
	db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(60000)&_pragma=journal_mode(wal)&_pragma=synchronous(off)")
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	check(t, db.Ping()) // connections that change the journal mode at once do not wait for each other
	return db
}}

// A rig is one test's database and broker.
type rig struct {
	*testing.T
	ctx     context.Context
	db      *sql.DB
	dialect outbox.Dialect
	once    *once.Table
	outbox  *outbox.Table
	broker  *vowqtest.Broker
}

func (d Database) run(t *testing.T, tests map[string]func(*rig)) {
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			r := &rig{T: t, ctx: ctx, db: d.Open(t), dialect: d.Dialect, broker: vowqtest.New(t)}
			var err error
			r.once, err = once.New(r.db, "finished")
			check(t, err)
			check(t, r.once.Create(ctx))
			r.outbox, err = outbox.New(r.db, d.Dialect, "outbox")
			check(t, err)
			check(t, r.outbox.Create(ctx))
			test(r)
		})
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

var placeholder = regexp.MustCompile(`\$\d`)

func (r *rig) exec(statement string, args ...any) {
	r.Helper()
	if r.dialect == outbox.MySQL {
		statement = placeholder.ReplaceAllString(statement, "?")
	}
	_, err := r.db.ExecContext(r.ctx, statement, args...)
	check(r, err)
}

func (r *rig) rows(table string) (n int) {
	r.Helper()
	check(r, r.db.QueryRowContext(r.ctx, "SELECT count(*) FROM "+table).Scan(&n))
	return n
}

// together runs n calls at once and waits for them.
func (r *rig) together(n int, call func() error) {
	var calls sync.WaitGroup
	for range n {
		calls.Go(func() {
			if err := call(); err != nil {
				r.Error(err)
			}
		})
	}
	calls.Wait()
}

// receive waits for one message.
func (r *rig) receive(queue *vowq.Queue, visibility time.Duration) vowq.Delivery {
	r.Helper()
	got, err := queue.Receive(r.ctx, vowq.ReceiveOptions{Wait: patience, Visibility: visibility})
	check(r, err)
	equal(r, "messages received", len(got), 1)
	return got[0]
}

// A network stands between a client and the broker.
type network func(*http.Request) (*http.Response, error)

func (n network) RoundTrip(request *http.Request) (*http.Response, error) { return n(request) }

// clientOver returns a client that never tries a call again.
func (r *rig) clientOver(n network) *vowq.Client {
	r.Helper()
	client, err := vowq.NewClient(vowq.Config{URL: r.broker.URL, RetryFor: -1, HTTPClient: &http.Client{Transport: n}})
	check(r, err)
	return client
}
