package sqlsuite

import (
	"bytes"
	"database/sql"
	"errors"
	"maps"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/outbox"
)

// Outbox tests package outbox.
func Outbox(t *testing.T, d Database) {
	tests := map[string]func(*rig){
		"a send follows its transaction":          followsTransaction,
		"a message arrives unchanged":             arrivesUnchanged,
		"a topic is not the queue of that name":   topics,
		"large messages go in several batches":    largeMessages,
		"a missing queue holds up no other":       missingQueue,
		"a full queue takes what fits, in order":  fullQueue,
		"a refused message is kept and passed":    refusedMessage,
		"bad input is refused":                    badOutboxInput,
		"the schema and racing creates both work": createOutbox,
		"a lost OK makes no second message":       lostOK,
		"rival relays keep count and order":       rivalRelays,
		"a slow relay removes only what it sent":  slowRelay,
		"a relay outlasts an outage":              relayOutage,
		"Send refuses what no broker takes":       refusedAtSend,
		"a FIFO group waits behind a refusal":     groupWaits,
		"a tenant passes its refused message":     tenantGoesOn,
		"a topic's group waits behind a refusal":  topicGroupWaits,
		"a long wait holds up no other group":     longWait,
		"a rival's refusal holds up its group":    refusedMeanwhile,
		"rival relays keep a group waiting":       rivalsKeepGroups,
		"a message over the cap is set aside":     overTheCap,
		"a damaged header is set aside":           damagedHeaders,
		"a damaged header keeps FIFO order":       damagedHeadersInOrder,
		"a newer header waits for a newer relay":  newerHeader,
		"a row without a key is sent once":        headerWithoutKey,
		"times, priorities and values pass":       jobFields,
		"a full group waits, in order":            fullGroup,
		"a relay passes a full group and queue":   relayPassesTheFull,
		"a unique value keeps its order":          uniqueInOrder,
		"rivals keep order through caps":          rivalsUnderCaps,
		"rows that wait are not read again":       heldRowsAreNotRead,
		"a topic without order passes a refusal":  unorderedTopic,
		"the backlog says why and how long":       backlogReasons,
		"a plain INSERT sends":                    plainInsert,
		"bad options are set aside":               badOptions,
		"a dead relay's lease runs out":           deadRelay,
		"a name may have a schema":                withSchema,
		"a stopped relay removes what it sent":    stoppedRelay,
	}
	if d.Dialect != outbox.MySQL {
		tests["a released table is shipped whole"] = releasedTable
		tests["the migration keeps a released table's rows"] = migratedTable
		tests["a relay migrates a released table"] = unmigratedTable
	}
	if d.Dialect != outbox.SQLite { // SQLite has one writer at a time
		tests["a commit that others overtook is sent"] = overtakenCommit
	} else {
		tests["rows are on disk before they are sent"] = rowsAreSynced
		tests["a destination that is not text stops no other"] = blobDestination
	}
	d.run(t, tests)
}

func (r *rig) begin() *sql.Tx {
	r.Helper()
	tx, err := r.db.BeginTx(r.ctx, nil)
	check(r, err)
	return tx
}

// commit puts messages into the outbox.
func (r *rig) commit(queue string, messages ...vowq.Message) {
	r.Helper()
	tx := r.begin()
	for _, m := range messages {
		check(r, r.outbox.Send(r.ctx, tx, queue, m))
	}
	check(r, tx.Commit())
}

func texts(bodies string) (messages []vowq.Message) {
	for body := range strings.FieldsSeq(bodies) {
		messages = append(messages, vowq.Message{Body: []byte(body)})
	}
	return messages
}

// left counts the rows that stay in the table.
type left struct{ Waiting, Refused int }

// flush expects an error that matches want, which may be nil, and what is left.
func (r *rig) flush(want error, rows left) outbox.Backlog {
	r.Helper()
	if err := r.outbox.Flush(r.ctx, r.broker.Client); !errors.Is(err, want) {
		r.Fatalf("flush: got %v, want %v", err, want)
	}
	backlog, err := r.outbox.Backlog(r.ctx)
	check(r, err)
	equal(r, "backlog", left{backlog.Waiting, backlog.Refused}, rows)
	return backlog
}

func (r *rig) peek(queue *vowq.Queue) []vowq.Delivery {
	r.Helper()
	messages, err := queue.Peek(r.ctx, vowq.MaxBatch)
	check(r, err)
	return messages
}

// holds expects these bodies, with spaces between them.
func (r *rig) holds(queue *vowq.Queue, want string) {
	r.Helper()
	var bodies []string
	for _, m := range r.peek(queue) {
		bodies = append(bodies, string(m.Body))
	}
	equal(r, "messages in "+queue.Name(), strings.Join(bodies, " "), want)
}

func followsTransaction(r *rig) {
	queue := r.broker.Queue("q", vowq.Settings{})
	for _, end := range []func(*sql.Tx) error{(*sql.Tx).Rollback, (*sql.Tx).Commit} {
		tx := r.begin()
		check(r, r.outbox.Send(r.ctx, tx, "q", vowq.Message{Body: []byte("order")}))
		r.flush(nil, left{})
		r.holds(queue, "")
		check(r, end(tx))
		r.flush(nil, left{})
	}
	r.holds(queue, "order")
}

func arrivesUnchanged(r *rig) {
	queue := r.broker.Queue("q", vowq.Settings{})
	sent := []vowq.Message{
		{Key: "nil"},
		{Key: "empty", Body: []byte{}},
		{Key: "ключ\x00", Group: "<tenant>", Body: []byte("\x00\xff\r\n'"), Attributes: map[string]string{"a": "\xfe\x00", "é": "b"}},
		{Key: "late", Delay: time.Hour},
	}
	r.commit("q", sent...)
	r.flush(nil, left{})
	r.holdsWhole(queue, sent)
}

// holdsWhole expects these messages, one of which is delayed.
func (r *rig) holdsWhole(queue *vowq.Queue, sent []vowq.Message) {
	r.Helper()
	got := r.peek(queue)
	equal(r, "messages", len(got), len(sent))
	for i, m := range sent {
		if d := got[i]; d.Key != m.Key || d.Group != m.Group || !bytes.Equal(d.Body, m.Body) || !maps.Equal(d.Attributes, m.Attributes) {
			r.Errorf("got %+v, want %+v", d, m)
		}
	}
	info, err := queue.Info(r.ctx)
	check(r, err)
	equal(r, "delayed messages", info.Delayed, 1)
}

func topics(r *rig) {
	namesake, subscriber := r.broker.Queue("orders", vowq.Settings{}), r.broker.Queue("q", vowq.Settings{})
	topic := r.broker.Client.Topic("orders")
	check(r, topic.Create(r.ctx))
	check(r, topic.Subscribe(r.ctx, "q"))
	tx := r.begin()
	check(r, r.outbox.SendToTopic(r.ctx, tx, "orders", vowq.Message{Body: []byte("topic")}))
	check(r, r.outbox.Send(r.ctx, tx, "orders", vowq.Message{Body: []byte("queue")}))
	check(r, tx.Commit())
	r.flush(nil, left{})
	r.holds(subscriber, "topic")
	r.holds(namesake, "queue")
}

func largeMessages(r *rig) {
	queue := r.broker.Queue("q", vowq.Settings{})
	large := vowq.Message{Body: make([]byte, 1<<20)}
	for range 9 {
		r.commit("q", large)
	}
	r.flush(nil, left{})
	info, err := queue.Info(r.ctx)
	check(r, err)
	equal(r, "messages", info.Ready, 9)
}

func missingQueue(r *rig) {
	other := r.broker.Queue("b", vowq.Settings{})
	r.commit("a", texts("1 2")...)
	r.commit("b", texts("3")...)
	r.flush(vowq.ErrNotFound, left{Waiting: 2})
	r.holds(other, "3")
	late := r.broker.Queue("a", vowq.Settings{})
	r.flush(nil, left{})
	r.holds(late, "1 2")
}

func fullQueue(r *rig) {
	queue := r.broker.Queue("q", vowq.Settings{MaxMessages: 3})
	r.commit("q", texts("1 2 3 4 5")...)
	r.flush(vowq.ErrFull, left{Waiting: 2})
	r.holds(queue, "1 2 3")
	check(r, queue.Configure(r.ctx, func(s *vowq.Settings) { s.MaxMessages = 0 }))
	r.flush(nil, left{})
	r.holds(queue, "1 2 3 4 5")
}

func refusedMessage(r *rig) {
	queue := r.broker.Queue("q", vowq.Settings{MaxMessageSize: 8})
	r.commit("q", texts("1 2 far-too-large 3 4")...)
	r.flush(vowq.ErrInvalid, left{Refused: 1})
	r.flush(nil, left{Refused: 1})
	r.holds(queue, "1 2 3 4")
	var refusal string
	check(r, r.db.QueryRowContext(r.ctx, "SELECT refusal FROM outbox").Scan(&refusal))
	if !strings.Contains(refusal, "bytes") {
		r.Errorf("the refusal %q does not name the cause", refusal)
	}

	check(r, queue.Configure(r.ctx, func(s *vowq.Settings) { s.MaxMessageSize = 100 }))
	r.exec("UPDATE outbox SET refusal = NULL")
	r.flush(nil, left{})
	r.holds(queue, "1 2 3 4 far-too-large")
}

func badOutboxInput(r *rig) {
	tx := r.begin()
	for i, err := range []error{
		r.outbox.Send(r.ctx, tx, "", vowq.Message{}),
		r.outbox.Send(r.ctx, tx, "a\x00", vowq.Message{}),
		r.outbox.SendToTopic(r.ctx, tx, strings.Repeat("t", 257), vowq.Message{}),
		r.outbox.Send(r.ctx, tx, "q", vowq.Message{Key: "\xff"}),
		r.outbox.Send(r.ctx, tx, "q", vowq.Message{Group: "\xff"}),
		r.outbox.Send(r.ctx, tx, "q", vowq.Message{Attributes: map[string]string{"\xff": ""}}),
	} {
		if !errors.Is(err, vowq.ErrInvalid) {
			r.Errorf("send %d: got %v, want ErrInvalid", i, err)
		}
	}
	check(r, tx.Commit())
	equal(r, "rows", r.rows("outbox"), 0)

	for _, name := range badNames {
		if _, err := outbox.New(r.db, r.dialect, name); err == nil {
			r.Errorf("the name %q was taken", name)
		}
	}
	if _, err := outbox.New(r.db, 0, "outbox"); err == nil {
		r.Error("no dialect was taken for one")
	}
	if r.outbox.Relay(r.ctx, r.broker.Client, outbox.RelayOptions{Poll: -1}) == nil {
		r.Error("a negative poll was taken")
	}
}

func createOutbox(r *rig) {
	queue := r.broker.Queue("q", vowq.Settings{})
	for i, name := range []string{"order", "a", "b", strings.Repeat("c", 48)} {
		var err error
		r.outbox, err = outbox.New(r.db, r.dialect, name)
		check(r, err)
		if i == 0 {
			r.exec(r.outbox.Schema())
		} else {
			r.together(8, func() error { return r.outbox.Create(r.ctx) })
		}
		r.commit("q", texts(strconv.Itoa(i))...)
		r.flush(nil, left{})
	}
	r.holds(queue, "0 1 2 3")
}
