package sqlsuite

import (
	"fmt"
	"strings"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/once"
	"github.com/vowq/vowq/outbox"
)

// insertPlain writes a row as the manual tells a program in another language to.
func (r *rig) insertPlain(destination, options, body string) {
	r.Helper()
	r.exec("INSERT INTO outbox (destination, options, body) VALUES ($1, $2, $3)", destination, options, []byte(body))
}

func plainInsert(r *rig) {
	queue, namesake := r.broker.Queue("q", vowq.Settings{Delay: time.Hour}), r.broker.Queue("Q", vowq.Settings{})
	r.exec("INSERT INTO outbox (destination, body) VALUES ('queue/Q', 'text')")
	r.insertPlain("queue/q", "", "queue's")
	r.insertPlain("queue/q", `{"delay": 600, "group": null}`, "seconds")
	r.insertPlain("queue/q", `{"at": "`+time.Now().Add(time.Hour).Format("2006-01-02 15:04:05-07")+`"}`, "at")
	r.insertPlain("queue/q", `{"unique": "u", "group": "é😀"}`, "old")
	r.insertPlain("queue/q", "\uFEFF"+`{"key": "k", "group": "é😀", "delay": 0, "priority": -1, "unique": "u",
		"if_pending": "replace", "max_wait": "2h", "attributes": {"kind": "email"}}`+"\r\n", "\x00\xff")
	b, err := r.outbox.Backlog(r.ctx)
	check(r, err)
	equal(r, "the rows' age", b.OldestAge.Round(10*time.Minute), 0)

	r.flush(nil, left{})
	r.holds(namesake, "text")
	r.holds(queue, "queue's seconds at \x00\xff")
	d := r.receive(queue, time.Hour)
	equal(r, "the fields", fmt.Sprintln(d.Key, d.Group, d.Priority, d.Unique, d.Attributes), "k é😀 -1 u map[kind:email]\n")
	info, err := queue.Info(r.ctx)
	check(r, err)
	equal(r, "delayed messages", info.Delayed, 3)
}

func badOptions(r *rig) {
	queue := r.broker.Queue("q", vowq.Settings{})
	bad := map[string]string{
		`{`:                       "not a JSON object",
		`{"grop": "a"}`:           "grop",
		`{"priority": 3}`:         "priority is -2 to 2",
		`{"at": "2030-01-01"}`:    "with a zone",
		`{"attributes": {"a":1}}`: "attributes",
		`{"delay": 1, "at": "2020-01-01T00:00:00Z"}`: "not both",
	}
	for options := range bad {
		r.insertPlain("queue/q", options, "bad")
	}
	r.exec("INSERT INTO outbox (destination, header, options) VALUES ('queue/q', '{}', '{}')")
	r.insertPlain("queue/q", "{}", "good")
	r.flush(vowq.ErrInvalid, left{Refused: len(bad) + 1})
	r.holds(queue, "good")
	for options, cause := range bad {
		equal(r, "refusals of "+options, r.rows("outbox WHERE options = '"+options+"' AND refusal LIKE '%"+cause+"%'"), 1)
	}

	r.exec("DELETE FROM outbox")
	for _, destination := range []string{"", "queue/q ", "queues/q"} {
		r.insertPlain(destination, "", "astray")
	}
	r.insertPlain("queue/q", "", "last")
	equal(r, "a flush succeeds", r.outbox.Flush(r.ctx, r.broker.Client) == nil, false)
	b, err := r.outbox.Backlog(r.ctx)
	check(r, err)
	equal(r, "reasons that name the cause", strings.Count(fmt.Sprint(b.Reasons), "a destination is queue/NAME"), 3)
	r.holds(queue, "good last")
}

// withSchema covers package once too. Tables of the same names stand in the connection's own schema.
func withSchema(r *rig) {
	if r.dialect == outbox.SQLite {
		r.db.SetMaxOpenConns(1) // an attachment belongs to one connection
		r.exec("ATTACH $1 AS jobs", r.TempDir()+"/jobs.db")
	} else {
		r.exec("CREATE SCHEMA jobs")
	}
	queue := r.broker.Queue("q", vowq.Settings{})
	var err error
	r.outbox, err = outbox.New(r.db, r.dialect, "jobs.outbox")
	check(r, err)
	r.once, err = once.New(r.db, "jobs.finished")
	check(r, err)
	for _, first := range []bool{true, false} {
		check(r, r.outbox.Create(r.ctx))
		check(r, r.once.Create(r.ctx))
		equal(r, "an effect", r.runs("k"), first)
	}
	r.commit("q", texts("1")...)
	equal(r, "rows in the schema", r.rows("jobs.outbox")+r.rows("jobs.finished"), 2)
	r.flush(nil, left{})
	equal(r, "rows outside it", r.rows("outbox")+r.rows("outbox_relay")+r.rows("finished"), 0)
	r.holds(queue, "1")
	_, err = r.once.Expire(r.ctx, time.Hour)
	check(r, err)
}
