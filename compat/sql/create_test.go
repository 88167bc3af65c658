package sql_test

import (
	"context"
	"database/sql"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/internal/sqlsuite"
	"github.com/vowq/vowq/once"
	"github.com/vowq/vowq/outbox"
	"github.com/vowq/vowq/vowqtest"
)

func tables(t *testing.T, db *sql.DB, name string) (*outbox.Table, *once.Table) {
	box, err := outbox.New(db, outbox.PostgreSQL, name)
	check(t, err)
	finished, err := once.New(db, "finished")
	check(t, err)
	return box, finished
}

func create(ctx context.Context, t *testing.T, db *sql.DB, name string) {
	t.Helper()
	box, finished := tables(t, db, name)
	check(t, box.Create(ctx))
	check(t, finished.Create(ctx))
}

func send(ctx context.Context, t *testing.T, db *sql.DB, box *outbox.Table) {
	t.Helper()
	tx, err := db.BeginTx(ctx, nil)
	check(t, err)
	check(t, box.Send(ctx, tx, "q", vowq.Message{}))
	check(t, tx.Commit())
}

// write begins a transaction that has the locks of one that wrote to the tables.
func write(ctx context.Context, t *testing.T, db *sql.DB, tables string) *sql.Tx {
	tx, err := db.BeginTx(ctx, nil)
	check(t, err)
	_, err = tx.ExecContext(ctx, "LOCK "+tables+" IN ROW EXCLUSIVE MODE")
	check(t, err)
	return tx
}

func TestCreate(t *testing.T) {
	p := startPostgres(t)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()

	t.Run("waits for no writer", func(t *testing.T) {
		db := p.open(t)
		create(ctx, t, db, "outbox")
		execute(t, db, sqlsuite.ReleasedTable[outbox.PostgreSQL])
		create(ctx, t, db, "released")
		writer := write(ctx, t, db, "outbox, released, finished")
		create(ctx, t, db, "outbox")
		create(ctx, t, db, "released")
		check(t, writer.Commit())
	})

	t.Run("needs no owner", func(t *testing.T) {
		db := p.open(t)
		create(ctx, t, db, "outbox")
		execute(t, db, "CREATE ROLE app LOGIN; GRANT USAGE ON SCHEMA "+p.schema()+" TO app")
		execute(t, db, "GRANT SELECT, INSERT, UPDATE, DELETE ON outbox, outbox_relay, finished TO app")
		app := p.connect(t, "app")
		create(ctx, t, app, "outbox")
		box, _ := tables(t, app, "outbox")
		broker := vowqtest.New(t)
		broker.Queue("q", vowq.Settings{})
		send(ctx, t, app, box)
		check(t, box.Flush(ctx, broker.Client))

		send(ctx, t, app, box)
		execute(t, db, "ALTER TABLE outbox ENABLE ROW LEVEL SECURITY; CREATE POLICY look ON outbox FOR SELECT USING (true)")
		if err := box.Flush(ctx, broker.Client); err == nil || !strings.Contains(err.Error(), "may not delete") {
			t.Errorf("a relay that can only read: got %v", err)
		}
		execute(t, db, sqlsuite.ReleasedTable[outbox.PostgreSQL]+"GRANT ALL ON released TO app")
		released, _ := tables(t, app, "released")
		send(ctx, t, app, released)
		if err := released.Flush(ctx, broker.Client); err == nil || !strings.Contains(err.Error(), "its owner has to run") {
			t.Errorf("a released table that the relay may not migrate: got %v", err)
		}
		if b, err := released.Backlog(ctx); err != nil || b.Waiting == 0 || b.Refused != 1 || b.OldestAge <= 0 ||
			len(b.Reasons) != 1 || !strings.Contains(b.Reasons[0], "its owner has to run") {
			t.Errorf("the backlog of that table: got %+v and %v", b, err)
		}
		missing, _ := tables(t, app, "missing")
		if _, err := missing.Backlog(ctx); err == nil {
			t.Error("a missing table has a backlog")
		}
		if err := missing.Create(ctx); err == nil || !strings.Contains(err.Error(), "permission denied") {
			t.Errorf("creating a table without the right: got %v", err)
		}
	})

	t.Run("lets sends pass while it waits to migrate", func(t *testing.T) {
		db := p.open(t)
		execute(t, db, sqlsuite.ReleasedTable[outbox.PostgreSQL])
		box, _ := tables(t, db, "released")
		writer := write(ctx, t, db, "released")
		created := make(chan error, 1)
		go func() { created <- box.Create(ctx) }()
		for count(t, db, "pg_locks WHERE NOT granted") == 0 {
			check(t, ctx.Err())
			time.Sleep(time.Millisecond)
		}
		send(ctx, t, db, box)
		check(t, writer.Commit())
		check(t, <-created)
	})

	t.Run("may come before a migration tool", func(t *testing.T) {
		db := p.open(t)
		execute(t, db, sqlsuite.ReleasedTable[outbox.PostgreSQL])
		box, _ := tables(t, db, "released")
		check(t, box.Create(ctx))
		execute(t, db, box.Migration())
	})

	t.Run("leaves the migration to a relay while a dump runs", func(t *testing.T) {
		db := p.open(t)
		execute(t, db, sqlsuite.ReleasedTable[outbox.PostgreSQL]+"DELETE FROM released")
		box, _ := tables(t, db, "released")
		dump, err := db.BeginTx(ctx, nil)
		check(t, err)
		_, err = dump.ExecContext(ctx, "LOCK released IN ACCESS SHARE MODE")
		check(t, err)
		check(t, box.Create(ctx))
		send(ctx, t, db, box)
		check(t, dump.Commit())
		broker := vowqtest.New(t)
		broker.Queue("q", vowq.Settings{})
		check(t, box.Flush(ctx, broker.Client))
		execute(t, db, "DROP INDEX released_lanes")
	})

	t.Run("finds a table further along the search path", func(t *testing.T) {
		db, shared := p.open(t), p.schema()
		execute(t, db, sqlsuite.ReleasedTable[outbox.PostgreSQL]+"DELETE FROM released")
		create(ctx, t, db, "outbox")
		p.newSchema(t)
		app := connect(t, "pgx", p.url(p.schema())+"&search_path="+p.schema()+","+shared)
		broker := vowqtest.New(t)
		broker.Queue("q", vowq.Settings{})
		for _, name := range []string{"outbox", "released", "released"} { // the last is a restart
			box, _ := tables(t, app, name)
			send(ctx, t, app, box)
			check(t, box.Flush(ctx, broker.Client))
		}
		// As CREATE TABLE does, Create gives the first schema a table of its own.
		create(ctx, t, app, "outbox")
		execute(t, app, "DROP INDEX "+p.schema()+".outbox_lanes; DROP TABLE "+p.schema()+".outbox_relay")
	})
}
