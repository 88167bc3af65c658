package api

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker/brokertest"
	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/service/task"
	"github.com/vowq/vowq/internal/vfs"
	"github.com/vowq/vowq/internal/wire"
)

const orders = "/v1/queues/orders"

// withOrders runs a test on a fake clock, with the queue "orders", which keeps
// bodies in its history and has "q" for its dead letters.
func withOrders(t *testing.T, test func(*caller, *vfs.Mem)) {
	synctest.Test(t, func(t *testing.T) {
		disk := vfs.NewMem(1)
		c := serving(t, disk)
		c.ok("PUT "+orders, `{"history": "24h", "history_bodies": true, "dead_letter": "q", "visibility": "12h"}`)
		test(c, disk)
	})
}

func serving(t testing.TB, disk *vfs.Mem) *caller {
	c := callerOf(t, brokertest.Open(t, disk), nil)
	t.Cleanup(task.Start(c.broker, slog.New(slog.DiscardHandler)))
	return c
}

// sendOrders sends the bodies "o0", "o1" and so on, in the groups "g0" to "g2".
func (c *caller) sendOrders(count int) []wire.Sent {
	messages := make([]string, count)
	for n := range messages {
		messages[n] = fmt.Sprintf(`{"body": "o%d", "key": "k%[1]d", "unique": "u%[1]d", "group": "g%d", "attributes": {"even": "%t"}}`, n, n%3, n%2 == 0)
	}
	return get[wire.BatchSent](c, "POST "+orders+"/batch", `{"messages": [`+strings.Join(messages, ",")+`]}`).Results
}

// settleOrders receives up to count orders, and settles them with one call.
func (c *caller) settleOrders(count int, verb, fields string) {
	var receipts []string
	for _, m := range get[wire.Received](c, fmt.Sprint("POST ", orders, "/receive?worker=w1&max=", count), "").Messages {
		receipts = append(receipts, `"`+m.Receipt+`"`)
	}
	c.ok("POST "+orders+"/"+verb, `{"receipts": [`+strings.Join(receipts, ",")+`]`+fields+`}`)
}

// found follows the pages of a peek or a history.
func (c *caller) found(target string) (all []wire.Delivery) {
	for after := ""; ; {
		page := get[wire.Peeked](c, "GET "+target+"&after="+after, "")
		if all, after = append(all, page.Messages...), page.Next; after == "" {
			return all
		}
	}
}

func (c *caller) bodies(target string) string {
	var bodies []string
	for _, m := range c.found(target) {
		body, _ := m.Bytes() // a purge's entry has none
		bodies = append(bodies, string(body))
	}
	return strings.Join(bodies, " ")
}

func progress(task wire.Redrive) string {
	return fmt.Sprint(task.Status, " ", task.Moved, "+", task.Skipped, "/", task.Total)
}

func TestEachConditionNarrowsAPeekAndADryRunAlike(t *testing.T) {
	withOrders(t, func(c *caller, _ *vfs.Mem) {
		sent := c.sendOrders(4)
		c.settleOrders(1, "release", `, "error": "SMTP 550", "delay": "9h"`)
		c.ok("POST "+orders+"/receive", "")
		time.Sleep(2 * time.Hour)
		c.ok("POST "+orders+"/messages", "late")
		for query, want := range map[string]string{
			"id=" + sent[3].ID + "&id=" + sent[1].ID + "&id=" + sent[3].ID: "o1 o3",
			"key=k2": "o2", "unique=u3": "o3", "group=g0": "o0 o3", "group=g0&state=ready": "o3", "state=in_flight": "o1",
			"failed=true": "o0", "failed=false&until=1h": "o1 o2 o3", "since=1h": "late", "attribute=even=true": "o0 o2",
			"error=550": "o0", "text=at": "late", "text=o&key=none": "",
			"since=" + url.QueryEscape(time.Now().Add(-time.Minute).Format(time.RFC3339)): "late",
		} {
			equal(t, query, c.bodies(orders+"/messages?limit=1&"+query), want)
			equal(t, query, get[wire.Matched](c, "POST "+orders+"/purge?dry_run=true&"+query, "").Matched, len(strings.Fields(want)))
		}
		equal(t, "dry run of all", get[wire.Matched](c, "POST "+orders+"/purge", `{"dry_run": true}`).Matched, 5)
	})
}

func TestABadFilterChangesNothing(t *testing.T) {
	withOrders(t, func(c *caller, _ *vfs.Mem) {
		c.sendOrders(2)
		c.settleOrders(1, "delete", "")
		for _, line := range []string{"POST " + orders + "/purge", "POST " + orders + "/redrive", "POST " + orders + "/replay", "DELETE " + orders + "/history"} {
			for filter, cause := range map[string]string{
				`null`: "no condition", `{}`: "no condition", `""`: "an object", `[]`: "an object", `{"grup": "g1"}`: "grup", `{"Group": "g1"}`: "Group",
				`{"group": ""}`: "group is empty", `{"group": null, "failed": false}`: "group is empty", `{"id": []}`: "id is empty", `{"id": null}`: "id is empty",
				`{"attribute": [""]}`: "attribute is empty", `{"failed": null}`: "failed is empty", `{"since": "1767000000"}`: "with a unit",
				`{"since": "0001-01-01T00:00:00Z"}`: "1970", `{"attribute": "even"}`: "NAME=VALUE", `{"key": "a", "key": "b"}`: "twice",
				`{"state": "redy"}`: "state is", `{"outcome": "done"}`: "outcome is",
			} {
				c.refused(line, `{"filter": `+filter+`}`, wire.Invalid, cause)
			}
			c.refused(line, `{"dry_run": null}`, wire.Invalid, "true or false")
			c.refused(line, `{"fitler": {"group": "g1"}}`, wire.Invalid, "fitler")
			c.refused(line, `{"group": "g1"}`, wire.Invalid, "group")
			c.refused(line+"?key=k", `{"filter": {"group": "g1"}}`, wire.Invalid, "not in both")
			for query, cause := range map[string]string{
				"group=": "empty", "state=": "empty", "text&failed=false": "empty", "grup=g1": "grup", "filter=": "filter", "failed=no": "true or false", "dry_run": "true or false",
			} {
				c.refused(line+"?"+query, "", wire.Invalid, cause)
			}
		}
		c.refused("DELETE "+orders+"/history", "", wire.Invalid, "needs a filter")
		equal(t, "queue, history", c.bodies(orders+"/messages?")+","+c.bodies(orders+"/history?"), "o1,o0")
	})
}

func TestAFilteredPurgeIsOneEntryOfTheHistory(t *testing.T) {
	withOrders(t, func(c *caller, _ *vfs.Mem) {
		c.sendOrders(900)
		equal(t, "purged", get[wire.Purged](c, "POST "+orders+"/purge", `{"filter": {"group": "g1"}}`).Purged, 300)
		info, history := get[wire.Info](c, "GET "+orders, ""), c.found(orders+"/history?")
		equal(t, "after", fmt.Sprint(info.Ready, info.Counts.Purged, len(history), history[0].Count, c.found(orders+"/messages?group=g1")), "600 300 1 300 []")
	})
}

func TestAMessageTellsItsStory(t *testing.T) {
	withOrders(t, func(c *caller, _ *vfs.Mem) {
		one := "GET " + orders + "/messages/" + c.sendOrders(1)[0].ID
		c.settleOrders(1, "release", `, "error": "SMTP 550", "delay": 0`)
		equal(t, "after a wait that runs out", get[wire.Delivery](c, one+"?wait=30s", "").State, wire.Ready)
		time.AfterFunc(time.Second, func() { c.settleOrders(1, "delete", `, "result": "sent"`) })
		m := get[wire.Delivery](c, one+"?wait=30s", "")
		equal(t, "end", fmt.Sprintln(m.State, m.Outcome, m.Result, *m.Body, m.FinishedAt.Sub(m.ArrivedAt.Time).Round(time.Second)), "finished deleted sent o0 31s\n")
		equal(t, "tries", fmt.Sprintln(len(m.Tries), m.Tries[0].Outcome, m.Tries[0].Error, m.Tries[1].Worker), "2 released SMTP 550 w1\n")

		id := get[wire.Sent](c, "POST /v1/queues/q/messages", "x").ID
		time.AfterFunc(time.Second, func() { c.ok("DELETE /v1/queues/q/messages/"+id, "") })
		m = get[wire.Delivery](c, "GET /v1/queues/q/messages/"+id+"?wait=30s", "")
		equal(t, "with no history", m.State+m.Outcome, wire.Finished)
		c.refused("GET /v1/queues/q/messages/"+id+"?wait=30s", "", wire.NotFound, "keeps no history")
	})
}

func TestTheHistoryIsSearchedAndErased(t *testing.T) {
	withOrders(t, func(c *caller, _ *vfs.Mem) {
		c.sendOrders(5)
		for _, verb := range []string{"delete", "delete", "reject", "delete", "delete"} {
			c.settleOrders(1, verb, "")
		}
		for query, want := range map[string]string{"": "o4 o3 o2 o1 o0", "key=k3": "o3", "failed=true": "o2", "outcome=deleted&attribute=even=true": "o4 o0", "until=1h": ""} {
			equal(t, query, c.bodies(orders+"/history?limit=2&"+query), want)
		}
		equal(t, "dry run", get[wire.Matched](c, "DELETE "+orders+"/history?group=g0&dry_run=true", "").Matched, 2)
		equal(t, "erased", get[wire.Erased](c, "DELETE "+orders+"/history?group=g0", "").Erased, 2)
		equal(t, "left", c.bodies(orders+"/history?"), "o4 o2 o1")
	})
}

func TestTasksKeepTheirRateAndGoOnAfterAPowerCut(t *testing.T) {
	withOrders(t, func(c *caller, disk *vfs.Mem) {
		c.sendOrders(900)
		c.settleOrders(900, "reject", "")
		c.ok("POST /v1/queues/q/messages?group=g1", "never dead-lettered")
		c.ok("PUT /v1/queues/copies", "")
		c.ok("POST /v1/queues/q/redrive", `{"filter": {"group": "g1"}, "rate": 10}`)
		c.ok("POST "+orders+"/replay", `{"filter": {"group": "g2"}, "rate": 10, "to": "copies"}`)
		c.refused("POST "+orders+"/replay", "", wire.Conflict, "already running")
		time.Sleep(9950 * time.Millisecond)
		tasks := func() string {
			return progress(get[wire.Info](c, "GET /v1/queues/q", "").Redrives[0]) + ", " + progress(get[wire.Info](c, "GET "+orders, "").Replays[0])
		}
		equal(t, "before", tasks(), "running 100+0/301, running 100+0/300")
		disk.Cut()
		_ = c.broker.Abandon()
		c = serving(c.t, disk)
		time.Sleep(time.Minute)
		equal(t, "after", tasks(), "completed 300+1/301, completed 300+0/300")
		for name, first := range map[string]int{"orders": 1, "copies": 2} {
			var want []string
			for n := first; n < 900; n += 3 {
				want = append(want, fmt.Sprint("o", n))
			}
			equal(t, name, c.bodies("/v1/queues/"+name+"/messages?limit=1000"), strings.Join(want, " "))
		}
	})
}

func TestAReplayWaitsForRoomAndLeavesItsOwnCopiesAlone(t *testing.T) {
	withOrders(t, func(c *caller, _ *vfs.Mem) {
		c.refused("POST /v1/queues/q/replay", "", wire.Conflict, "history_bodies")
		c.ok("PATCH "+orders, `{"history_bodies": false}`)
		c.ok("POST "+orders+"/messages", "its body is not kept")
		c.settleOrders(1, "delete", "")
		c.ok("PATCH "+orders, `{"history_bodies": true}`)
		sent := c.sendOrders(7)
		c.settleOrders(7, "delete", "")
		c.ok("POST "+orders+"/messages", strings.Repeat("too large later", 10))
		c.settleOrders(1, "delete", "")
		c.ok("PATCH "+orders, `{"max_messages": 3, "max_message_size": 100}`)
		c.ok("POST "+orders+"/replay", "")
		for _, want := range []string{"running 3+1/9", "running 6+1/9", "completed 7+2/9"} {
			time.Sleep(time.Minute)
			equal(t, "replay", progress(get[wire.Info](c, "GET "+orders, "").Replays[0]), want)
			c.settleOrders(3, "delete", "")
		}
		again := c.found(orders + "/history?key=k0")
		equal(t, "the copy", fmt.Sprint(len(again), again[0].ReplayOf == sent[0].ID, again[0].ID != sent[0].ID, again[0].Attempts), "2 true true 1")

		c.ok("POST "+orders+"/replay?group=g0", "")
		time.Sleep(time.Minute)
		equal(t, "cancelled", progress(get[wire.Replay](c, "DELETE "+orders+"/replay", "")), "cancelled 3+0/6")
		c.ok("POST "+orders+"/purge", "")
		time.Sleep(time.Minute)
		equal(t, "sent since", c.bodies(orders+"/messages?"), "")
	})
}

func TestALongSearchComesInPagesThatMayBeEmpty(t *testing.T) {
	c := newCaller(t)
	if _, err := c.broker.Send(queue.Queue, "q", append(make([]queue.Message, 100_500), queue.Message{Body: []byte("needle")})...); err != nil {
		t.Fatal(err)
	}
	first := get[wire.Peeked](c, "GET /v1/queues/q/messages?text=needle", "")
	equal(t, "first page", fmt.Sprint(first.Messages, first.Next != ""), "[] true")
	equal(t, "all pages", c.bodies("/v1/queues/q/messages?text=needle"), "needle")
}

// A stoppingContext has ended from a certain look at it on.
type stoppingContext struct {
	context.Context
	looks *int
	stop  func()
}

func (c stoppingContext) Err() error {
	if *c.looks--; *c.looks > 0 {
		return nil
	} else if *c.looks == 0 {
		c.stop()
	}
	return context.Canceled
}

func TestAPurgeThatIsCutOffStillHasItsEntry(t *testing.T) {
	for _, crash := range []bool{false, true} {
		withOrders(t, func(c *caller, disk *vfs.Mem) {
			c.sendOrders(900)
			ctx := stoppingContext{c.t.Context(), new(6), func() {
				if c.ok("GET "+orders, ""); crash { // that call commits the steps so far
					_ = c.broker.Abandon()
				}
			}}
			if _, err := c.broker.PurgeMatching(ctx, queue.Queue, "orders", &filter.Search{Text: []byte("o")}); err == nil {
				c.t.Fatal("the purge was not cut off")
			}
			if crash {
				c = serving(c.t, disk)
			}
			left, history := get[wire.Info](c, "GET "+orders, "").Ready, c.found(orders+"/history?")
			equal(c.t, "entries, messages", fmt.Sprint(len(history), history[0].Count+left, left > 0 && left < 900), "1 900 true")
		})
	}
}

func TestAWaitIsForTheCopyThatItNames(t *testing.T) {
	for _, history := range []string{"0", "1h"} {
		withOrders(t, func(c *caller, _ *vfs.Mem) {
			c.ok("PATCH /v1/queues/q", `{"history": "`+history+`"}`)
			c.ok("PUT /v1/topics/t", "")
			c.ok("PUT /v1/topics/t/subscriptions/q", "")
			c.ok("PUT /v1/topics/t/subscriptions/orders", "")
			c.ok("POST /v1/topics/t/messages", "twice in q")
			c.settleOrders(1, "reject", "")
			copies := c.found("/v1/queues/q/messages?")
			pathOf := func(i int) string {
				return fmt.Sprint("/v1/queues/q/messages/", copies[i].ID, "?sequence=", copies[i].Sequence)
			}
			began := time.Now()
			time.AfterFunc(time.Second, func() { c.ok("DELETE "+pathOf(1), "") })
			m := get[wire.Delivery](c, "GET "+pathOf(1)+"&wait=30s", "")
			equal(t, "with history "+history, fmt.Sprint(m.State, " ", time.Since(began).Round(time.Second)), "finished 1s")
		})
	}
}

func TestAReplayCopiesOnceAMessageThatLeftSeveralTimes(t *testing.T) {
	withOrders(t, func(c *caller, _ *vfs.Mem) {
		c.sendOrders(300)
		for range 2 {
			c.settleOrders(300, "reject", "")
			c.ok("POST /v1/queues/q/redrive", "")
			time.Sleep(time.Minute)
		}
		c.settleOrders(200, "delete", "")
		c.ok("POST "+orders+"/purge", "")
		for query, want := range map[string]int{"": 300, "outcome=dead_lettered": 300, "outcome=deleted": 200, "key=k7": 1} {
			equal(t, query, get[wire.Matched](c, "POST "+orders+"/replay?dry_run=true&"+query, "").Matched, want)
		}
		c.ok("POST "+orders+"/replay", "")
		time.Sleep(time.Minute)
		bodies := strings.Fields(c.bodies(orders + "/messages?limit=1000"))
		equal(t, "copies, and different ones", fmt.Sprint(len(bodies), len(slices.Compact(slices.Sorted(slices.Values(bodies))))), "300 300")
		equal(t, "replay", progress(get[wire.Info](c, "GET "+orders, "").Replays[0]), "completed 300+0/300")
	})
}
