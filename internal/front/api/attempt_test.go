package api

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/wire"
)

func (c *caller) release(receipt, fields string) {
	c.t.Helper()
	c.ok("POST /v1/queues/q/release", fmt.Sprintf(`{"receipts": [%q]%s}`, receipt, fields))
}

func TestOnlyAFailureWithoutADelayGetsTheDefaultBackoff(t *testing.T) {
	for fields, waits := range map[string]bool{
		`, "error": "503"`: true, `, "error": "503", "delay": 0`: false, `, "error": "busy", "snooze": true`: false, ``: false,
	} {
		synctest.Test(t, func(t *testing.T) {
			c := newCaller(t)
			c.ok("POST /v1/queues/q/messages", "job")
			c.release(c.receive("").Receipt, fields)
			began := time.Now()
			c.receive("wait=5")
			if waited := time.Since(began); (waited >= time.Second/2) != waits || waited > time.Second {
				t.Errorf("after a release with %q the message waited %s", fields, waited)
			}
		})
	}
}

func TestADeadLetterQueueIsDeletedOnlyAfterItsSources(t *testing.T) {
	c := newCaller(t)
	c.ok("PUT /v1/queues/source", `{"max_attempts": 1, "dead_letter": "q"}`)
	c.refused("DELETE /v1/queues/q", "", wire.Conflict, "of source")
	c.refused("PATCH /v1/queues/q", `{"max_attempts": 1, "dead_letter": "source"}`, wire.Invalid, "loop")
	c.ok("DELETE /v1/queues/source", "")
	c.ok("DELETE /v1/queues/q", "")
}

func TestACancelRemovesOneCopyOfAnID(t *testing.T) {
	c := newCaller(t)
	c.ok("PUT /v1/topics/t", "")
	for _, name := range []string{"one", "two"} {
		c.ok("PUT /v1/queues/"+name, `{"max_attempts": 1, "dead_letter": "q"}`)
		c.ok("PUT /v1/topics/t/subscriptions/"+name, "")
	}
	id := get[wire.Sent](c, "POST /v1/topics/t/messages", "job").ID
	for _, name := range []string{"one", "two"} {
		got := get[wire.Received](c, "POST /v1/queues/"+name+"/receive", "")
		c.ok("POST /v1/queues/"+name+"/release", fmt.Sprintf(`{"receipts": [%q]}`, got.Messages[0].Receipt))
	}
	c.refused("DELETE /v1/queues/q/messages/"+id, "", wire.Conflict, "sequence")
	copies := get[wire.Peeked](c, "GET /v1/queues/q/messages", "").Messages
	c.ok(fmt.Sprintf("DELETE /v1/queues/q/messages/%s?sequence=%d", id, copies[0].Sequence), "")
	equal(t, "the source of the copy that is left", c.receive("").Source, "two")
}

func TestADryRunCountsWhatARetentionWouldRemove(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCaller(t)
		c.ok("POST /v1/queues/q/messages", "old")
		time.Sleep(time.Minute)
		c.ok("POST /v1/queues/q/messages", "new")
		equal(t, "matched", get[wire.Matched](c, "PATCH /v1/queues/q?dry_run=true", `{"retention": 7}`).Matched, 1)
		equal(t, "ready", get[wire.Info](c, "GET /v1/queues/q", "").Ready, 2)
	})
}
