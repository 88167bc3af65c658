package api

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

// receive expects one message in "q".
func (c *caller) receive(query string) wire.Delivery {
	c.t.Helper()
	got := get[wire.Received](c, "POST /v1/queues/q/receive?"+query, "")
	if len(got.Messages) != 1 {
		c.t.Fatalf("received %d messages", len(got.Messages))
	}
	return got.Messages[0]
}

func (c *caller) settle(action, receipt, more string) wire.Settlement {
	c.t.Helper()
	return get[wire.Settled](c, "POST /v1/queues/q/"+action, fmt.Sprintf(`{"receipts": [%q]%s}`, receipt, more)).Results[0]
}

func TestBodiesComeBackByteForByte(t *testing.T) {
	c := newCaller(t)
	for body, readable := range map[string]bool{
		"": true, "a=1&b=<2>": true, "\uFEFFgrüß\r\n": true, strings.Repeat("x", smallBody): true, strings.Repeat("y", 1<<20): true,
		"\x00": true, "\x1b[31mred\x1b[0m": true, strings.Repeat("\x1b[0m", 1<<18): true,
		strings.Repeat("\x00", 1<<20): false, "\xff\xfe": false, "\xed\xa0\x80": false,
	} {
		sent := get[wire.Sent](c.with("Content-Type", "application/x-www-form-urlencoded"), "POST /v1/queues/q/messages", body)
		m := c.receive("")
		got, err := m.Bytes()
		if err != nil || string(got) != body || (m.Body != nil) != readable || m.ID != sent.ID {
			t.Errorf("%.20q came back as %.20q (text: %v, error: %v)", body, got, m.Body != nil, err)
		}
	}
}

func TestAttributesKeepTheirTypes(t *testing.T) {
	c := newCaller(t)
	const attributes = `"attributes":{"bin":{"type":"Binary","value_base64":"/w=="},"n":{"type":"Number","value":"1"},"s":"text"}`
	c.ok("POST /v1/queues/q/batch", `{"messages": [{"body": "", `+attributes+`}]}`)
	c.ok("POST /v1/queues/q/messages?attribute=a=b=c&attribute=empty=&group=g", "")
	got := c.ok("GET /v1/queues/q/messages", "").Body.String()
	for _, want := range []string{attributes, `"group":"g","attributes":{"a":"b=c","empty":""}`} {
		if !strings.Contains(got, want) {
			t.Errorf("%s lacks %s", got, want)
		}
	}
}

func TestARepeatedKeyGetsTheFirstID(t *testing.T) {
	c := newCaller(t).with("Idempotency-Key", "order-1")
	first := get[wire.Sent](c, "POST /v1/queues/q/messages", "a")
	c.ok("DELETE /v1/queues/q/receipts/"+c.receive("").Receipt, "")
	repeat := wire.Sent{ID: first.ID, Repeat: true, Outcome: wire.Kept}
	equal(t, "single", get[wire.Sent](c, "POST /v1/queues/q/messages", "b"), repeat)
	equal(t, "batch", get[wire.BatchSent](c, "POST /v1/queues/q/batch", `{"messages": [{"body": "c", "key": "order-1"}]}`).Results[0], repeat)
	c.ok("POST /v1/queues/q/purge?forget_keys=true", "")
	equal(t, "repeat after forgetting", get[wire.Sent](c, "POST /v1/queues/q/messages", "d").Repeat, false)
}

func TestLifeOfAMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCaller(t)
		seconds := func(n time.Duration) wire.Duration { return wire.Duration(n * time.Second) }
		c.ok("POST /v1/queues/q/messages?delay=5", "work")
		equal(t, "empty receive", c.ok("POST /v1/queues/q/receive?wait=1", "").Body.String(), `{"messages":[],"waited":1}`+"\n")

		got := get[wire.Received](c, "POST /v1/queues/q/receive?wait=20s&visibility=10s", "")
		first := got.Messages[0]
		equal(t, "waited", got.Waited, seconds(4))
		equal(t, "hold", first.ExpiresIn, seconds(10))
		equal(t, "default extension", c.settle("extend", first.Receipt, "").ExpiresIn, seconds(30))
		equal(t, "extension", c.settle("extend", first.Receipt, `, "visibility": "1m"`).ExpiresIn, seconds(60))
		equal(t, "release", c.settle("release", first.Receipt, `, "delay": 7, "error": "provider down"`).Outcome, wire.Done)

		peeked := get[wire.Peeked](c, "GET /v1/queues/q/messages?state=delayed", "").Messages[0]
		equal(t, "peeked error", peeked.LastError, "provider down")
		equal(t, "peeked receipt", peeked.Receipt, "")
		equal(t, "time to ready", time.Until(peeked.ReadyAt.Time), 7*time.Second)

		second := c.receive("wait=20")
		equal(t, "attempts", second.Attempts, 2)
		equal(t, "stale delete", c.settle("delete", first.Receipt, "").Outcome, wire.Stale)
		c.refused("DELETE /v1/queues/q/receipts/"+first.Receipt, "", wire.StaleReceipt, "delivered again")
		equal(t, "delete", c.settle("delete", second.Receipt, "").Outcome, wire.Done)
		equal(t, "second delete", c.settle("delete", second.Receipt, "").Outcome, wire.Gone)
		c.ok("DELETE /v1/queues/q/receipts/"+second.Receipt, "")

		equal(t, "counts", get[wire.Info](c, "GET /v1/queues/q", "").Counts, wire.Counts{
			Totals:  wire.Totals{Arrived: 1, ArrivedBytes: 4, Delivered: 2, Extended: 2, Released: 1, Deleted: 1},
			Tallies: wire.Tallies{StaleReceipts: 2, LateReceipts: 2},
		})
	})
}

func TestAFullBatchGoesThroughInThreeCalls(t *testing.T) {
	c := newCaller(t)
	equal(t, "answers", len(get[wire.BatchSent](c, "POST /v1/queues/q/batch", batchOf(1000)).Results), 1000)
	var order wire.Deletion
	for _, m := range get[wire.Received](c, "POST /v1/queues/q/receive?max=1000", "").Messages {
		order.Receipts = append(order.Receipts, m.Receipt)
	}
	var body bytes.Buffer
	if err := wire.Encode(&body, order); err != nil {
		t.Fatal(err)
	}
	c.ok("POST /v1/queues/q/delete", body.String())
	equal(t, "deleted", get[wire.Info](c, "GET /v1/queues/q", "").Counts.Deleted, 1000)
}

func TestPeekPagesThroughEveryStateInOrder(t *testing.T) {
	c := newCaller(t)
	var ids []string
	for _, target := range []string{"?delay=1h", "", "", "?delay=1h", "", ""} {
		ids = append(ids, get[wire.Sent](c, "POST /v1/queues/q/messages"+target, "x").ID)
	}
	c.receive("")
	c.ok("DELETE /v1/queues/q/messages/"+ids[4], "")
	var pages []string
	for after, more := "", true; more; more = after != "" {
		page := get[wire.Peeked](c, "GET /v1/queues/q/messages?limit=2&after="+after, "")
		for _, m := range page.Messages {
			pages = append(pages, m.State)
		}
		pages, after = append(pages, "|"), page.Next
	}
	equal(t, "pages", strings.Join(pages, " "), "delayed in_flight | ready delayed | ready |")
}

func TestWireAgreesWithTheCore(t *testing.T) {
	equal(t, "key length", wire.MaxKeyLength, queue.MaxKeyLength)
	equal(t, "attributes", wire.MaxAttributes, queue.MaxAttributes)
	equal(t, "delay", time.Duration(wire.MaxDelay), queue.MaxDelay)
	equal(t, "running", wire.RedriveRunning, queue.RedriveRunning)
	for core, outcome := range map[queue.Outcome]wire.Outcome{
		queue.Done: wire.Done, queue.Gone: wire.Gone, queue.Stale: wire.Stale,
		queue.Lapsed: wire.Lapsed, queue.PastHoldLimit: wire.PastHoldLimit, queue.Foreign: wire.Foreign,
	} {
		equal(t, "outcome", core.String(), string(outcome))
	}
}
