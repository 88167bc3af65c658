package sqlsuite

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/outbox"
)

func edit(unique, body string) vowq.Message {
	return vowq.Message{Group: body[:1], Unique: unique, IfPending: vowq.Replace, Body: []byte(body)}
}

func jobFields(r *rig) {
	queue := r.broker.Queue("q", vowq.Settings{})
	debounced := edit("doc", "a2")
	debounced.Delay, debounced.MaxWait = time.Hour, time.Millisecond
	r.commit("q",
		vowq.Message{Body: []byte("later"), At: time.Now().Add(time.Hour)},
		edit("doc", "a1"), debounced,
		vowq.Message{Body: []byte("urgent"), Priority: 2},
	)
	r.flush(nil, left{})
	r.holds(queue, "later a2 urgent")
	equal(r, "the priority", r.receive(queue, time.Hour).Priority, 2)
	equal(r, "the value, which only max_wait brings this soon", r.receive(queue, time.Hour).Unique, "doc")
	info, err := queue.Info(r.ctx)
	check(r, err)
	equal(r, "delayed messages", info.Delayed, 1)
}

func fullGroup(r *rig) {
	queue := r.broker.Queue("q", vowq.Settings{GroupMaxMessages: 2})
	r.commit("q", grouped("a1 a2 a3 b1 a4 _1")...)
	r.flush(vowq.ErrFull, left{Waiting: 2})
	r.commit("q", grouped("a5 b2")...)
	r.gives(r.flush(vowq.ErrFull, left{Waiting: 3}), `queue/q: row 3 waits: vowq: group "a"`)
	r.holds(queue, "a1 a2 b1 _1 b2")

	check(r, queue.Configure(r.ctx, func(s *vowq.Settings) { s.GroupMaxMessages = 4 }))
	r.commit("q", grouped("a6")...)
	r.flush(vowq.ErrFull, left{Waiting: 2})
	check(r, queue.Configure(r.ctx, func(s *vowq.Settings) { s.GroupMaxMessages = 0 }))
	r.gives(r.flush(nil, left{}))
	r.holds(queue, "a1 a2 b1 _1 b2 a3 a4 a5 a6")
}

func relayPassesTheFull(r *rig) {
	r.broker.Queue("full", vowq.Settings{MaxMessages: 1})
	queue := r.broker.Queue("q", vowq.Settings{GroupMaxMessages: 1})
	r.commit("full", texts("1 2")...)
	r.commit("missing", texts("1")...)
	r.commit("q", grouped("a1 a2 a3")...)
	r.relays(1)
	first := r.receive(queue, time.Hour)
	r.commit("q", grouped("b1")...)
	equal(r, "body", string(r.receive(queue, time.Hour).Body), "b1")
	check(r, queue.Delete(r.ctx, first.Receipt))
	equal(r, "body", string(r.receive(queue, time.Hour).Body), "a2")
}

func uniqueInOrder(r *rig) {
	queue := r.broker.Queue("q", vowq.Settings{MaxMessageSize: small.MaxMessageSize})
	r.commit("q", edit("doc", "a-old"+tooLarge), edit("doc", "a-new"), edit("other", "a-other"), edit("doc", "b-own"))
	r.flush(vowq.ErrInvalid, left{Waiting: 1, Refused: 1})
	r.commit("q", edit("doc", "a-last"))
	r.flush(vowq.ErrInvalid, left{Waiting: 2, Refused: 1})
	r.holds(queue, "a-other b-own")

	// Now the group is full as well, so that the value's rows change lanes.
	check(r, queue.Configure(r.ctx, func(s *vowq.Settings) { s.GroupMaxMessages = 1 }))
	r.raiseLimit(queue)
	r.flush(vowq.ErrFull, left{Waiting: 3})
	check(r, queue.Configure(r.ctx, func(s *vowq.Settings) { s.GroupMaxMessages = 0 }))
	r.flush(nil, left{})
	r.holds(queue, "a-other b-own a-last")
}

// rivalsUnderCaps has three relays, a sender and a receiver at work at once.
func rivalsUnderCaps(r *rig) {
	queue := r.forgetful(vowq.Settings{FIFO: true, MaxMessages: 40, GroupMaxMessages: 15})
	r.relays(3)
	random := rand.New(rand.NewPCG(3, 4))
	var sent, got []string
	take := func() {
		deliveries, err := queue.Receive(r.ctx, vowq.ReceiveOptions{Max: 100, Wait: patience})
		check(r, err)
		for _, d := range deliveries {
			got = append(got, string(d.Body))
			check(r, queue.Delete(r.ctx, d.Receipt))
		}
	}
	for range 6 {
		for range 50 {
			sent = append(sent, string("aaaabcd"[random.IntN(7)])+strconv.Itoa(len(sent)))
		}
		r.commit("q", grouped(strings.Join(sent[len(sent)-50:], " "))...)
		if len(got) < len(sent) {
			take()
		}
	}
	for len(got) < len(sent) {
		take()
	}
	r.flush(nil, left{})
	r.holds(queue, "")
	equal(r, "messages", byGroup(got), byGroup(sent))
}

// heldRowsAreNotRead damages rows that wait. A relay that read them would set them aside.
func heldRowsAreNotRead(r *rig) {
	queue := r.broker.Queue("q", vowq.Settings{GroupMaxMessages: 1})
	r.commit("q", grouped("a1 a2"+strings.Repeat(" a", 20))...)
	r.flush(vowq.ErrFull, left{Waiting: 21})
	r.exec("UPDATE outbox SET header = '{' WHERE id > 2")
	r.commit("q", grouped("b1")...)
	r.flush(vowq.ErrFull, left{Waiting: 21})
	r.holds(queue, "a1 b1")
}

// gives expects reasons that start in these ways.
func (r *rig) gives(b outbox.Backlog, starts ...string) {
	r.Helper()
	equal(r, fmt.Sprintf("reasons in %q", b.Reasons), len(b.Reasons), len(starts))
	for i, start := range starts {
		if !strings.HasPrefix(b.Reasons[i], start) {
			r.Errorf("the reason %q does not start with %q", b.Reasons[i], start)
		}
	}
}

func backlogReasons(r *rig) {
	r.broker.Queue("small", small)
	r.commit("small", texts(tooLarge)...)
	r.exec("UPDATE outbox SET stored_at = stored_at - 7200000")
	r.commit("emials", texts("1")...)
	r.exec("UPDATE outbox SET stored_at = stored_at - 3600000")
	r.flush(vowq.ErrNotFound, left{Waiting: 1, Refused: 1})

	elsewhere, err := outbox.New(r.db, r.dialect, "outbox")
	check(r, err)
	b, err := elsewhere.Backlog(r.ctx)
	check(r, err)
	equal(r, "the age of the oldest waiting row", b.OldestAge.Round(10*time.Minute), time.Hour)
	r.gives(b, "queue/emials: vowq: ", "queue/small: row 1 is set aside: vowq: a message of 14 bytes")

	r.broker.Queue("emials", vowq.Settings{})
	r.exec("DELETE FROM outbox WHERE id = 1")
	b = r.flush(nil, left{})
	r.gives(b)
	equal(r, "the age with no rows", b.OldestAge, 0)
}
