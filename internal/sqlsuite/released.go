package sqlsuite

import (
	_ "embed" // for the samples
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/outbox"
)

var (
	//go:embed testdata/919259d.sqlite.sql
	releasedOnSQLite string
	//go:embed testdata/919259d.postgres.sql
	releasedOnPostgreSQL string
)

// ReleasedTable has the statements that restore an outbox table named
// "released", with its rows, as release 919259d left it.
var ReleasedTable = map[outbox.Dialect]string{outbox.SQLite: releasedOnSQLite, outbox.PostgreSQL: releasedOnPostgreSQL}

func releasedTable(r *rig) {
	r.shipReleased(func() { r.together(4, func() error { return r.outbox.Create(r.ctx) }) })
}

func migratedTable(r *rig) {
	r.shipReleased(func() { r.exec(r.outbox.Migration()) })
}

func unmigratedTable(r *rig) { r.shipReleased(func() {}) }

func (r *rig) shipReleased(migrate func()) {
	queue, subscriber := r.broker.Queue("q", vowq.Settings{}), r.broker.Queue("subscriber", vowq.Settings{})
	topic := r.broker.Client.Topic("orders")
	check(r, topic.Create(r.ctx))
	check(r, topic.Subscribe(r.ctx, "subscriber"))

	r.exec(ReleasedTable[r.dialect])
	var err error
	r.outbox, err = outbox.New(r.db, r.dialect, "released")
	check(r, err)
	migrate()
	r.flush(nil, left{Refused: 1})
	r.exec("UPDATE released SET refusal = NULL")
	r.commit("q", vowq.Message{Key: "today's"})
	r.flush(nil, left{})

	if r.dialect == outbox.SQLite {
		r.exec("INSERT INTO released (stored_at, header, destination, body) VALUES (unixepoch() * 1000, '', 'topic/orders', 'plain')")
	} else {
		r.exec("INSERT INTO released (destination, body) VALUES ('topic/orders', 'plain')")
	}
	r.flush(nil, left{})

	r.holds(subscriber, "topic plain")
	r.holdsWhole(queue, []vowq.Message{
		{Key: "nil"},
		{Key: "empty"},
		{Key: "ключ\x00", Group: "<tenant>", Body: []byte("\x00\xff\r\n'"), Attributes: map[string]string{"a": "\xfe\x00", "é": "b"}},
		{Key: "late", Delay: time.Hour},
		{Key: "refused", Body: []byte("far-too-large")},
		{Key: "today's"},
	})
}
