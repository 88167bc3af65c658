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
	queue, subscriber := r.broker.Queue("q", vowq.Settings{}), r.broker.Queue("subscriber", vowq.Settings{})
	topic := r.broker.Client.Topic("orders")
	check(r, topic.Create(r.ctx))
	check(r, topic.Subscribe(r.ctx, "subscriber"))

	r.exec(ReleasedTable[r.dialect])
	var err error
	r.outbox, err = outbox.New(r.db, r.dialect, "released")
	check(r, err)
	check(r, r.outbox.Create(r.ctx))
	r.flush(nil, outbox.Backlog{Refused: 1})
	r.exec("UPDATE released SET refusal = NULL")
	r.commit("q", vowq.Message{Key: "today's"})
	r.flush(nil, outbox.Backlog{})

	r.holds(subscriber, "topic")
	r.holdsWhole(queue, []vowq.Message{
		{Key: "nil"},
		{Key: "empty"},
		{Key: "ключ\x00", Group: "<tenant>", Body: []byte("\x00\xff\r\n'"), Attributes: map[string]string{"a": "\xfe\x00", "é": "b"}},
		{Key: "late", Delay: time.Hour},
		{Key: "refused", Body: []byte("far-too-large")},
		{Key: "today's"},
	})
}
