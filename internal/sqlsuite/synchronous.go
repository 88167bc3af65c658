package sqlsuite

import (
	"context"
	"database/sql"

	"github.com/vowq/vowq"
)

// These are for SQLite, whose syncs a test cannot take away. Those for
// PostgreSQL crash a server, in compat/sql.

// watchSyncs expects the changes to table that work makes to be committed with
// every sync, and the connection to get its own setting back.
func (r *rig) watchSyncs(change, table string, work func()) {
	r.Helper()
	const off, extra = "0", "3"
	r.db.SetMaxOpenConns(1)
	r.exec("CREATE TABLE levels (level)")
	r.exec("CREATE TRIGGER watch AFTER " + change + " ON " + table + " BEGIN INSERT INTO levels SELECT * FROM pragma_synchronous; END")
	work()
	var during, after string
	check(r, r.db.QueryRowContext(r.ctx, "SELECT group_concat(DISTINCT level), (SELECT * FROM pragma_synchronous) FROM levels").Scan(&during, &after))
	equal(r, "synchronous during the commit", during, extra)
	equal(r, "synchronous afterwards", after, off)
}

func recordsAreSynced(r *rig) {
	r.watchSyncs("INSERT", "finished", func() {
		r.runs("a")
		check(r, r.once.DoTx(r.ctx, "b", func(context.Context, *sql.Tx) error { return nil }))
		equal(r, "error", r.once.DoTx(r.ctx, "c", func(context.Context, *sql.Tx) error { return errFailed }), errFailed)
	})
}

func rowsAreSynced(r *rig) {
	r.broker.Queue("q", vowq.Settings{})
	r.commit("q", texts("1")...)
	// SQLite syncs only a commit that has written a page, which is when this number changes.
	other, err := r.db.Conn(r.ctx)
	check(r, err)
	version := func() (n int) {
		check(r, other.QueryRowContext(r.ctx, "PRAGMA data_version").Scan(&n))
		return n
	}
	before := version()
	r.flushAround(func() { equal(r, "a page was written before the send", version() != before, true) })
	check(r, other.Close())

	r.commit("q", texts("2")...)
	r.watchSyncs("UPDATE", "outbox_relay", func() { r.flush(nil, left{}) })
}
