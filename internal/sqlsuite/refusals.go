package sqlsuite

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/outbox"
)

// small takes every body of these tests but one that ends in tooLarge.
var small = vowq.Settings{FIFO: true, MaxMessageSize: 8}

const tooLarge = "-far-too-large"

// grouped gives each message the first letter of its body as its group, or none for "_".
func grouped(bodies string) []vowq.Message {
	messages := texts(bodies)
	for i, m := range messages {
		messages[i].Group = strings.Trim(string(m.Body[:1]), "_")
	}
	return messages
}

func (r *rig) raiseLimit(queue *vowq.Queue) {
	r.Helper()
	check(r, queue.Configure(r.ctx, func(s *vowq.Settings) { s.MaxMessageSize = 100 }))
	r.exec("UPDATE outbox SET refusal = NULL")
}

// insert writes a row as something other than Send might.
func (r *rig) insert(queue, header, body string) {
	r.Helper()
	r.exec("INSERT INTO outbox (stored_at, destination, header, body) VALUES (1, $1, $2, $3)", "queue/"+queue, header, []byte(body))
}

func groupWaits(r *rig) {
	queue := r.broker.Queue("q", small)
	r.commit("q", grouped("a1 b1 a2"+tooLarge+" _1 a3 _2"+tooLarge+" b2 _3")...)
	r.flush(vowq.ErrInvalid, left{Waiting: 2, Refused: 2})
	r.commit("q", grouped("a4 b3")...)
	r.flush(vowq.ErrInvalid, left{Waiting: 3, Refused: 2})
	r.holds(queue, "a1 b1 _1 b2 b3")
	if err := r.outbox.Flush(r.ctx, r.broker.Client); !strings.Contains(fmt.Sprint(err), "row 5 waits behind row 3") {
		r.Errorf("the error %q does not name the rows", err)
	}

	r.exec("DELETE FROM outbox WHERE id = 6")
	r.flush(vowq.ErrInvalid, left{Waiting: 2, Refused: 1})
	r.raiseLimit(queue)
	r.flush(nil, left{})
	r.holds(queue, "a1 b1 _1 b2 b3 _3 a2"+tooLarge+" a3 a4")
}

func tenantGoesOn(r *rig) {
	queue := r.broker.Queue("q", vowq.Settings{MaxMessageSize: small.MaxMessageSize})
	r.commit("q", grouped("a1"+tooLarge+" a2")...)
	r.flush(vowq.ErrInvalid, left{Refused: 1})
	r.commit("q", grouped("a3")...)
	r.flush(nil, left{Refused: 1})
	r.holds(queue, "a2 a3")
}

func topicGroupWaits(r *rig) {
	queue, topic := r.broker.Queue("q", vowq.Settings{FIFO: true}), r.broker.Client.Topic("t")
	check(r, topic.Create(r.ctx))
	check(r, topic.Subscribe(r.ctx, "q"))
	large := strings.Repeat("x", 1<<20)
	tx := r.begin()
	for _, m := range grouped("a1" + large + " a2 b1 _1" + large + " _2 b2") {
		check(r, r.outbox.SendToTopic(r.ctx, tx, "t", m))
	}
	check(r, tx.Commit())
	for range 2 {
		r.flush(vowq.ErrInvalid, left{Waiting: 2, Refused: 2})
	}
	r.holds(queue, "b1 b2")
	r.exec("DELETE FROM outbox WHERE refusal IS NOT NULL")
	r.flush(nil, left{})
	r.holdsByGroup(queue, "b1 b2 a2 _2")
}

func unorderedTopic(r *rig) {
	queue, topic := r.broker.Queue("q", vowq.Settings{MaxBytes: 1000}), r.broker.Client.Topic("t")
	check(r, topic.Create(r.ctx))
	check(r, topic.Subscribe(r.ctx, "q"))
	tx := r.begin()
	for _, m := range grouped("a1" + strings.Repeat("x", 1000) + " a2") {
		check(r, r.outbox.SendToTopic(r.ctx, tx, "t", m))
	}
	check(r, tx.Commit())
	r.flush(vowq.ErrInvalid, left{Refused: 1})
	r.holds(queue, "a2")
}

// holdsByGroup is holds for bodies that start with their group, where only a group's own order counts.
func (r *rig) holdsByGroup(queue *vowq.Queue, want string) {
	r.Helper()
	var bodies []string
	for _, m := range r.peek(queue) {
		bodies = append(bodies, string(m.Body))
	}
	equal(r, "messages in "+queue.Name(), byGroup(bodies), byGroup(strings.Fields(want)))
}

func byGroup(bodies []string) string {
	slices.SortStableFunc(bodies, func(a, b string) int { return int(a[0]) - int(b[0]) })
	return strings.Join(bodies, " ")
}

func longWait(r *rig) {
	const waiting = 2000 // several shipments
	queue := r.broker.Queue("q", small)
	r.commit("q", grouped("a"+tooLarge+strings.Repeat(" a", waiting)+" b1")...)
	r.flush(vowq.ErrInvalid, left{Waiting: waiting, Refused: 1})
	r.commit("q", grouped("b2")...)
	r.flush(vowq.ErrInvalid, left{Waiting: waiting, Refused: 1})
	r.holds(queue, "b1 b2")
}

// refusedMeanwhile has a rival refuse a row that this flush has not come to.
func refusedMeanwhile(r *rig) {
	queue := r.broker.Queue("q", vowq.Settings{FIFO: true})
	messages := grouped(strings.Repeat("b ", 8) + "a1 a2")
	for i := range 8 { // they fill the first shipment
		messages[i].Body = make([]byte, 1<<20)
	}
	r.commit("q", messages...)
	err := r.outbox.Flush(r.ctx, r.clientOver(func(request *http.Request) (*http.Response, error) {
		r.exec("UPDATE outbox SET refusal = 'by a rival' WHERE id = 9")
		return http.DefaultTransport.RoundTrip(request)
	}))
	equal(r, "a2 waits", strings.Contains(fmt.Sprint(err), "row 10 waits behind row 9"), true)
	equal(r, "messages", len(r.peek(queue)), 8)
}

func rivalsKeepGroups(r *rig) {
	queue := r.forgetful(small)
	random := rand.New(rand.NewPCG(1, 2))
	var all, first, later []string
	refused := map[byte]bool{}
	for i := range 900 {
		group := byte('a' + random.IntN(12))
		body := string(group) + strconv.Itoa(i)
		if random.IntN(100) == 0 {
			body, refused[group] = body+tooLarge, true
		}
		if all = append(all, body); refused[group] {
			later = append(later, body)
		} else {
			first = append(first, body)
		}
	}
	r.commit("q", grouped(strings.Join(all, " "))...)
	flushAll := func() {
		r.together(4, func() error {
			if err := r.outbox.Flush(r.ctx, r.broker.Client); !errors.Is(err, vowq.ErrInvalid) {
				return err
			}
			return nil
		})
	}
	flushAll()
	r.holds(queue, strings.Join(first, " "))
	r.raiseLimit(queue)
	flushAll()
	r.holdsByGroup(queue, strings.Join(slices.Concat(first, later), " "))
}

func overTheCap(r *rig) {
	queue := r.broker.Queue("q", vowq.Settings{MaxBytes: 1000})
	r.commit("q", texts("1 "+strings.Repeat("x", 1001)+" 2")...)
	r.flush(vowq.ErrInvalid, left{Refused: 1})
	r.holds(queue, "1 2")
	r.commit("q", texts(strings.Repeat("x", 950))...) // this one fits once the others have gone
	r.flush(vowq.ErrFull, left{Waiting: 1, Refused: 1})

	// Around the cap, whatever the broker adds to a message's size, none waits at an empty queue.
	r.exec("DELETE FROM outbox")
	sent := 0
	for size := 992; size <= 1000; size++ {
		name := strconv.Itoa(size)
		empty := r.broker.Queue(name, vowq.Settings{MaxBytes: 1000})
		r.commit(name, vowq.Message{Key: "k", Attributes: map[string]string{"a": "b"}, Body: make([]byte, size)})
		if err := r.outbox.Flush(r.ctx, r.broker.Client); !errors.Is(err, vowq.ErrInvalid) {
			check(r, err)
		}
		sent += len(r.peek(empty))
	}
	r.flush(nil, left{Refused: 9 - sent})
	equal(r, "some went, and not all", sent > 0 && sent < 9, true)
}

// refusedAtSend holds Send to the broker's judgement, on both sides of each limit.
func refusedAtSend(r *rig) {
	const maxSize, maxDelay = 32 << 20, 365 * 24 * time.Hour
	attributes := func(n int) map[string]string {
		named := map[string]string{}
		for i := range n {
			named[strconv.Itoa(i)] = "v"
		}
		return named
	}
	tx := r.begin()
	stored := 0
	agree := func(what, name string, m vowq.Message) {
		queue := r.broker.Client.Queue(name)
		want := queue.Create(r.ctx, vowq.Settings{MaxMessageSize: maxSize})
		if want == nil {
			_, want = queue.Send(r.ctx, m)
		}
		got := r.outbox.Send(r.ctx, tx, name, m)
		if got == nil {
			stored++
		}
		if (got == nil) != (want == nil) || got != nil && !errors.Is(got, vowq.ErrInvalid) {
			r.Errorf("%s: the outbox says %v, and the broker %v", what, got, want)
		}
	}
	for _, name := range []string{"aZ09_-.:#", "a b", "a/b", "é", "a\n", strings.Repeat("n", 256), strings.Repeat("n", 257)} {
		agree("the name "+name, name, vowq.Message{})
	}
	for over := range 2 {
		agree("key", "q", vowq.Message{Key: strings.Repeat("k", 1024+over)})
		agree("group", "q", vowq.Message{Group: strings.Repeat("g", 1024+over)})
		agree("attributes", "q", vowq.Message{Attributes: attributes(256 + over)})
		agree("long delay", "q", vowq.Message{Delay: maxDelay + time.Duration(over)*time.Second})
		agree("short delay", "q", vowq.Message{Delay: -time.Duration(over) * time.Second})
	}
	agree("attribute without a name", "q", vowq.Message{Attributes: map[string]string{"": "v"}})
	agree("size", "q", vowq.Message{Body: make([]byte, maxSize), Attributes: attributes(1)})
	check(r, tx.Commit())
	equal(r, "messages taken", stored, 7)
	equal(r, "rows", r.rows("outbox"), stored)
}

func damagedHeaders(r *rig) {
	queue := r.broker.Queue("q", vowq.Settings{})
	headers := []string{" ", "{", "null", "[]", `"key"`, `{"key":1}`, `{"delay":"soon"}`, `{"attributes":{"a":"?"}}`, "{} {}"}
	if r.dialect == outbox.SQLite { // the others do not store it
		headers = append(headers, "{\"key\":\"\xff\"}")
	}
	r.commit("q", texts("1")...)
	for _, header := range headers {
		r.insert("q", header, "damaged")
	}
	r.commit("q", texts("2")...)
	r.flush(vowq.ErrInvalid, left{Refused: len(headers)})
	r.flush(nil, left{Refused: len(headers)})
	r.holds(queue, "1 2")
	equal(r, "refusals that name the cause", r.rows("outbox WHERE refusal LIKE '%header%'"), len(headers))
}

func damagedHeadersInOrder(r *rig) {
	queue := r.broker.Queue("q", small)
	r.commit("q", grouped("a1")...)
	r.insert("q", `{"delay":"soon","group":"a"}`, "a2")
	r.commit("q", grouped("a3 b1")...)
	r.insert("q", `{"gro`, "b2")
	r.commit("q", grouped("b3")...)
	for range 2 {
		r.flush(vowq.ErrInvalid, left{Waiting: 2, Refused: 2})
	}
	r.exec(`UPDATE outbox SET header = '{"group":"b"}', refusal = NULL WHERE id = 5`)
	r.flush(vowq.ErrInvalid, left{Waiting: 1, Refused: 1})
	r.holds(queue, "a1 b1 b2 b3")
}

func blobDestination(r *rig) {
	queue := r.broker.Queue("q", vowq.Settings{})
	r.exec("INSERT INTO outbox (stored_at, destination, header) VALUES (1, CAST('queue/a' AS BLOB), '{}')")
	r.commit("q", texts("1")...)
	r.flush(nil, left{Waiting: 1})
	r.holds(queue, "1")
}

func newerHeader(r *rig) {
	queue := r.broker.Queue("q", small)
	r.insert("q", `{"key":"k","group":"a","yet_to_come":1}`, "a1")
	r.commit("q", grouped("a2 b1")...)
	if err := r.outbox.Flush(r.ctx, r.broker.Client); !strings.Contains(fmt.Sprint(err), "yet_to_come") {
		r.Errorf("the error %q does not name the field", err)
	}
	r.holds(queue, "b1")
	equal(r, "rows left for a newer relay", r.rows("outbox WHERE refusal IS NULL"), 2)
}

func headerWithoutKey(r *rig) {
	queue := r.broker.Queue("q", vowq.Settings{})
	for range 2 {
		r.insert("q", "{}", "same")
	}
	if r.outbox.Flush(r.ctx, r.clientOver(loseAnswer)) == nil {
		r.Fatal("a flush without an OK succeeded")
	}
	r.flush(nil, left{})
	r.holds(queue, "same same")
}
