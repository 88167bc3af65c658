package outbox

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/sqldb"
)

// A relay holds a destination's lease for one shipment, so that no rival sends the same
// rows, or later ones first. The lease is a row and not a lock: it ties up no connection
// while the broker is called, works through PgBouncer, and ends by itself if its holder dies.
const (
	leaseTime = 15 * time.Second
	// slowestLink, in bytes a second, lengthens the lease of a large shipment.
	slowestLink = 256 << 10
	// longestLease is more than any shipment gets. An end beyond it was written by a clock that has since been set back.
	longestLease = 10 * time.Minute
	// settleTime is the last part of a lease. The broker is not called in it, so that there is time to remove the rows.
	settleTime = 5 * time.Second
	// databaseTimeout bounds each of a relay's transactions.
	databaseTimeout = 30 * time.Second
)

// errRival means that another relay holds the lease.
var errRival = errors.New("another relay is sending")

type lease struct {
	holder string
	ends   time.Time // on this machine's clock, and never later than in the database
}

// claim takes the lease, or returns errRival.
func (r *route) claim(ctx context.Context, tx *sql.Tx) (lease, error) {
	t, l := r.table, lease{rand.Text(), time.Now().Add(leaseTime)}
	if _, err := tx.ExecContext(ctx, t.sql(`INSERT INTO {leases} (destination, holder, expires_at) VALUES (?, '', 0) {unless there}`), r.destination); err != nil {
		return l, err
	}
	taken, err := sqldb.RowsAffected(tx.ExecContext(ctx, t.sql(`UPDATE {leases} SET holder = ?, expires_at = {now} + ?
		WHERE destination = ? AND expires_at - {now} NOT BETWEEN 0 AND ?`), l.holder, leaseTime.Milliseconds(), r.destination, longestLease.Milliseconds()))
	if err == nil && taken == 0 {
		err = errRival
	}
	return l, err
}

// lengthen makes time to send so many bytes.
func (r *route) lengthen(ctx context.Context, tx *sql.Tx, l *lease, size int) error {
	more := min(time.Duration(size/slowestLink)*time.Second, longestLease/2)
	if more == 0 {
		return nil
	}
	l.ends = l.ends.Add(more)
	_, err := tx.ExecContext(ctx, r.table.sql(`UPDATE {leases} SET expires_at = expires_at + ? WHERE destination = ?`), more.Milliseconds(), r.destination)
	return err
}

// release ends the lease, and leaves for [Table.Backlog] why the shipment's rows stay.
func (s *shipment) release(ctx context.Context, tx *sql.Tx, failure error) error {
	statement, args := `UPDATE {leases} SET expires_at = 0, failure = ?`, []any{storable(failure)}
	if s.heldFor != nil || s.from != mainLane {
		statement, args = statement+`, held_for = ?`, append(args, storable(s.heldFor))
	}
	_, err := tx.ExecContext(ctx, s.table.sql(statement+` WHERE destination = ? AND holder = ?`), append(args, s.destination, s.lease.holder)...)
	return err
}

// storable returns an error's text as every database takes it, or NULL for none.
func storable(err error) sql.NullString {
	if err == nil {
		return sql.NullString{}
	}
	text := strings.ReplaceAll(strings.ToValidUTF8(fmt.Sprintf("%.2000s", err), "?"), "\x00", "?")
	return sql.NullString{String: text, Valid: true}
}

// commit runs one of a relay's transactions, and returns once it is on disk.
func (t *Table) commit(ctx context.Context, work func(context.Context, *sql.Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, databaseTimeout)
	defer cancel()
	// At a higher level, rivals would fail each other, and MySQL would lock out senders.
	options := &sql.TxOptions{Isolation: sql.LevelReadCommitted}
	if t.kind == sqldb.SQLite {
		options = nil
	}
	return t.db.Commit(ctx, options, func(tx *sql.Tx) error {
		if t.kind == sqldb.PostgreSQL {
			// A relay whose machine vanished now would keep the lease's row locked for hours.
			if _, err := tx.ExecContext(ctx, fmt.Sprint(`SET LOCAL idle_in_transaction_session_timeout = `, leaseTime.Milliseconds())); err != nil {
				return err
			}
		}
		return work(ctx, tx)
	})
}
