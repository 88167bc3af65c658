package sql_test

import (
	"context"
	"database/sql"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/once/pgxonce"
	"github.com/vowq/vowq/vowqtest"
)

// crashAfter runs work while nothing writes the log in the background, and then
// crashes the server, which starts again by itself.
func crashAfter(t *testing.T, db *sql.DB, work func()) {
	// The writer is stopped only while it sleeps, when it holds no lock.
	walWriter := func(other int) (pid int) {
		for giveUp := time.Now().Add(patience); time.Now().Before(giveUp); time.Sleep(10 * time.Millisecond) {
			row := db.QueryRowContext(t.Context(), "SELECT pid FROM pg_stat_activity WHERE wait_event = 'WalWriterMain' AND pid <> $1", other)
			if row.Scan(&pid) == nil {
				return pid
			}
		}
		t.Fatal("PostgreSQL has no WAL writer")
		return 0
	}
	execute(t, db, "CHECKPOINT")
	pid := walWriter(0)
	check(t, syscall.Kill(pid, syscall.SIGSTOP))
	work()
	check(t, syscall.Kill(pid, syscall.SIGKILL))
	db.SetMaxIdleConns(0) // the crash ends them
	walWriter(pid)
}

func TestACrashWithSynchronousCommitOff(t *testing.T) {
	p := startPostgres(t, "synchronous_commit=off", "wal_writer_delay=10s", "autovacuum=off", "bgwriter_lru_maxpages=0")
	ctx := t.Context()
	// survives expects table to have so many rows after work and a crash.
	survives := func(name, table string, want int, work func(*testing.T, *sql.DB)) {
		t.Run(name, func(t *testing.T) {
			db := p.open(t)
			create(ctx, t, db, "outbox")
			execute(t, db, "CREATE TABLE orders (id INTEGER)")
			crashAfter(t, db, func() { work(t, db) })
			if got := count(t, db, table); got != want {
				t.Errorf("%s has %d rows, want %d", table, got, want)
			}
		})
	}
	order := func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, "INSERT INTO orders VALUES (1)")
		return err
	}
	checkout := func(t *testing.T, db *sql.DB) {
		box, _ := tables(t, db, "outbox")
		tx, err := db.BeginTx(ctx, nil)
		check(t, err)
		check(t, order(ctx, tx))
		check(t, box.Send(ctx, tx, "q", vowq.Message{}))
		check(t, tx.Commit())
	}

	survives("loses an order whose message was not sent", "orders", 0, checkout)
	survives("keeps an order whose message was sent", "orders", 1, func(t *testing.T, db *sql.DB) {
		broker := vowqtest.New(t)
		broker.Queue("q", vowq.Settings{})
		checkout(t, db)
		box, _ := tables(t, db, "outbox")
		check(t, box.Flush(ctx, broker.Client))
	})
	survives("keeps the effect of DoTx", "orders", 1, func(t *testing.T, db *sql.DB) {
		_, finished := tables(t, db, "outbox")
		check(t, finished.DoTx(ctx, "k", order))
	})
	survives("keeps the effect of pgxonce's DoTx", "orders", 1, func(t *testing.T, _ *sql.DB) {
		finished, err := pgxonce.New(openPool(t, p.url(p.schema())), "finished")
		check(t, err)
		check(t, finished.DoTx(ctx, "k", func(ctx context.Context, tx pgx.Tx) error {
			_, err := tx.Exec(ctx, "INSERT INTO orders VALUES (1)")
			return err
		}))
	})
	survives("keeps the record of Do", "finished", 1, func(t *testing.T, db *sql.DB) {
		_, finished := tables(t, db, "outbox")
		check(t, finished.Do(ctx, "k", func(context.Context, string) error { return nil }))
	})
}
