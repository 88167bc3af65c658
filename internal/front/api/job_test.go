package api

import (
	"encoding/json"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/wire"
)

func TestBadJobsNameTheirCauseAndStoreNothing(t *testing.T) {
	c := newCaller(t)
	c.ok("PUT /v1/queues/ordered", `{"fifo": true}`)
	for _, bad := range [][3]string{
		{"POST /v1/queues/q/messages?delay=1&at=2020-01-01T00:00:00Z", "x", "not both"},
		{"POST /v1/queues/q/messages?at=tomorrow", "x", "such as"},
		{"POST /v1/queues/q/messages?at=2200-01-01T00:00:00Z", "x", "ahead"},
		{"POST /v1/queues/q/messages?priority=3", "x", "-2 to 2"},
		{"POST /v1/queues/q/messages?unique=u&if_pending=wait", "x", "keep, replace or skip"},
		{"POST /v1/queues/q/messages?unique=u&max_wait=1s", "x", "replace"},
		{"POST /v1/queues/q/batch", `{"messages": [{"body": ""}, {"body": "", "if_pending": "keep"}]}`, "messages[1]: if_pending goes with a unique"},
		{"POST /v1/queues/q/batch", fmt.Sprintf(`{"messages": [{"body": "", "unique": "%01025d"}]}`, 0), "1024 bytes"},
		{"POST /v1/queues/ordered/messages?priority=1", "x", "FIFO"},
		{"PATCH /v1/queues/q/unique/u", `{}`, "either delay or at"},
		{"PUT /v1/queues/q/groups/g", `{"max_in_flight": -1}`, "negative"},
		{fmt.Sprintf("PUT /v1/queues/q/groups/%01025d", 0), `{"paused": true}`, "1024 bytes"},
		{"PATCH /v1/queues/q/groups/g", `{"max_messages": -1}`, "negative"},
		{"PATCH /v1/queues/q/groups/g", `{"unset": ["paused"]}`, "unset takes"},
		{"PATCH /v1/queues/q/groups/g", `{"rate": 1, "unset": ["rate"]}`, "not both"},
		{"GET /v1/queues/q/groups?after=x", "", "next"},
	} {
		c.refused(bad[0], bad[1], wire.Invalid, bad[2])
	}
	equal(t, "arrived", get[wire.Info](c, "GET /v1/queues/q", "").Counts.Arrived, 0)
}

func TestChangesToOneGroupAtOnceAreAllKept(t *testing.T) {
	c := newCaller(t)
	var calls sync.WaitGroup
	for _, change := range []string{`{"rate": 1}`, `{"max_in_flight": 2}`, `{"max_messages": 3}`, `{"paused": true}`} {
		calls.Go(func() { c.do("PATCH /v1/queues/q/groups/g", change) })
	}
	calls.Wait()
	got, _ := json.Marshal(get[wire.Group](c, "GET /v1/queues/q/groups/g", "").GroupOverride)
	equal(t, "override", string(got), `{"rate":1,"max_in_flight":2,"max_messages":3,"paused":true}`)
}

func TestAUniqueValueIsFoundMovedAndCancelledWithinItsGroup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCaller(t)
		const send, value = "POST /v1/queues/q/messages?unique=doc/1&group=a&delay=1h", "/v1/queues/q/unique/doc%2F1?group="
		first := get[wire.Sent](c, send, "one")
		equal(t, "kept", get[wire.Sent](c, send, "two"), wire.Sent{ID: first.ID, Outcome: wire.Kept})
		last := get[wire.Sent](c, send+"&if_pending=replace&priority=2", "three")
		equal(t, "outcomes", first.Outcome+" "+last.Outcome, "stored replaced")
		equal(t, "pending", get[wire.Pending](c, "GET "+value+"a", ""), wire.Pending{ID: last.ID, State: wire.Delayed, ReadyAt: wire.UTC(time.Now().Add(time.Hour)), Count: 1})
		c.refused("DELETE "+value+"b", "", wire.NotFound, `group "b"`)

		c.ok("PATCH "+value+"a", `{"delay": 0}`)
		got := c.receive("")
		equal(t, "delivery", fmt.Sprintf("%s %s %d", *got.Body, got.Unique, got.Priority), "three doc/1 2")
		c.refused("PATCH /v1/queues/q/messages/"+got.ID, `{"delay": 5}`, wire.Conflict, "in flight")
		c.ok("DELETE "+value+"a", "")
		equal(t, "extension", get[wire.Settled](c, "POST /v1/queues/q/extend", fmt.Sprintf(`{"receipts": [%q]}`, got.Receipt)).Results[0].Outcome, wire.Gone)
	})
}

func TestAnImportIsNeverDroppedForItsUniqueValue(t *testing.T) {
	c := newCaller(t)
	c.ok("PUT /v1/queues/ordered", `{"fifo": true}`)
	const line = `{"body": "", "unique": "u", "priority": 1, "sent_at": "2020-01-01T00:00:00Z"}`
	for _, name := range []string{"q", "ordered"} {
		c.ok("POST /v1/queues/"+name+"/batch", `{"messages": [`+line+`, `+line+`]}`)
		equal(t, name, get[wire.Info](c, "GET /v1/queues/"+name, "").Ready, 2)
	}
}

func TestAGroupIsLimitedPausedAndListed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCaller(t)
		c.ok("PUT /v1/queues/q/groups/small", `{"max_messages": 1}`)
		for _, group := range []string{"small", "large", "large"} {
			c.ok("POST /v1/queues/q/messages?group="+group, "job")
		}
		full := failureOf(t, c.do("POST /v1/queues/q/messages?group=small", "job"))
		equal(t, "refusal", string(full.Code)+" "+full.Group, "queue_full small")
		c.release(c.receive("").Receipt, `, "snooze": true, "pause_group": 30`)
		time.Sleep(2 * time.Second)

		first := get[wire.Groups](c, "GET /v1/queues/q/groups?limit=1", "")
		equal(t, "largest", fmt.Sprint(first.Groups[0]), fmt.Sprint(wire.Group{Name: "large", Ready: 2, OldestAge: wire.Duration(2 * time.Second), WaitingFor: "workers"}))
		last := get[wire.Groups](c, "GET /v1/queues/q/groups?after="+first.Next, "")
		equal(t, "the rest", fmt.Sprintf("%s %d %q", last.Groups[0].WaitingFor, *last.Groups[0].MaxMessages, last.Next), `pause_group 1 ""`)
	})
}

func TestARepeatedRequestGetsItsFirstIDs(t *testing.T) {
	c := newCaller(t).with(wire.RequestKeyHeader, "r-")
	const batch = `{"messages": [{"body": "a", "key": "r-0"}, {"body": "b", "key": "r-1"}]}`
	first, again := get[wire.BatchSent](c, "POST /v1/queues/q/batch", batch), get[wire.BatchSent](c, "POST /v1/queues/q/batch", batch)
	equal(t, "second message", again.Results[1], wire.Sent{ID: first.Results[1].ID, Repeat: true, Outcome: wire.Kept})
	equal(t, "its own key is remembered", get[wire.Sent](c.with("Idempotency-Key", "r-1"), "POST /v1/queues/q/messages", "b").Repeat, false)
}
