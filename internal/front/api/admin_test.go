package api

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

func TestEverySettingIsStoredAndShown(t *testing.T) {
	c := newCaller(t)
	const settings = `{"visibility":1.5,"delay":2,"retention":3,"key_window":4,"max_message_size":5,"fifo":true,"paused":true,` +
		`"rate":6,"max_in_flight":7,"group_rate":0.5,"group_max_in_flight":13,"group_max_messages":14,"strict_priority":true,` +
		`"backoff":8,"max_backoff":9,"max_attempts":10,"dead_letter":"q","max_messages":11,` +
		`"max_bytes":12,"history":15,"history_bodies":true,"history_max_bytes":16,` +
		`"push_url":"https://example.com/hook","push_headers":{},"push_secret":"","push_timeout":17,"push_concurrency":18,"drop_unheard":false,"tags":{"a":"1","b":"2"}}`
	const target = "/v1/queues/t:c%23ephemeral"
	w := c.ok("PUT "+target, settings)
	equal(t, "first status", w.Code, http.StatusCreated)
	if got := w.Body.String(); !strings.Contains(got, settings) || !strings.Contains(got, `"name":"t:c#ephemeral"`) {
		t.Errorf("created %s", got)
	}
	equal(t, "second status", c.ok("PUT "+target, settings).Code, http.StatusOK)
	c.refused("PUT "+target, `{"tags": {"a": "other"}}`, wire.Conflict, "tags")

	c.ok("PATCH "+target, "\uFEFF{\"rate\": 0,\r\n\"tags\": {\"b\": null, \"c\": \"3\"}}\r\n")
	want := strings.NewReplacer(`"rate":6`, `"rate":0`, `"b":"2"`, `"c":"3"`, `"paused":true`, `"paused":false`).Replace(settings)
	if got := c.ok("POST "+target+"/resume", "").Body.String(); !strings.Contains(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}
	c.ok("DELETE "+target, "")
	c.refused("GET "+target, "", wire.NotFound, "t:c#ephemeral")
}

func TestTenThousandQueuesAreListedInPages(t *testing.T) {
	c := newCaller(t)
	var all []broker.Declaration
	for i := range 10_000 {
		all = append(all, broker.Declaration{Name: fmt.Sprintf("n%05d", i), Change: func(*queue.Settings) error { return nil }})
	}
	if err := c.broker.Declare(all); err != nil {
		t.Fatal(err)
	}
	seen, pages := 0, 0
	for after, more := "", true; more; more = after != "" {
		page := get[struct {
			Queues []map[string]any `json:"queues"`
			Next   string           `json:"next"`
		}](c, "GET /v1/queues?prefix=n&after="+after, "")
		for _, info := range page.Queues {
			equal[any](t, "name", info["name"], fmt.Sprintf("n%05d", seen))
			seen++
		}
		after, pages = page.Next, pages+1
	}
	equal(t, "queues and pages", [2]int{seen, pages}, [2]int{10_000, 10})
	equal(t, "no topics", c.ok("GET /v1/topics", "").Body.String(), `{"topics":[]}`+"\n")
}

func TestDeadLettersShowTheirErrorAndAreRedriven(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCaller(t)
		c.ok("PUT /v1/queues/dead", "")
		c.ok("PATCH /v1/queues/q", `{"max_attempts": 1, "dead_letter": "dead"}`)
		c.ok("POST /v1/queues/q/messages", "x")
		c.settle("release", c.receive("").Receipt, `, "error": "no such address"`)
		c.ok("POST /v1/queues/q/receive", "")
		dead := get[wire.Peeked](c, "GET /v1/queues/dead/messages", "").Messages[0]
		equal(t, "dead letter", dead.Source+": "+dead.LastError, "q: no such address")

		equal(t, "total", get[wire.Redrive](c, "POST /v1/queues/dead/redrive", "").Total, 1)
		equal(t, "attempts", c.receive("wait=5").Attempts, 1)
		equal(t, "status", get[wire.Info](c, "GET /v1/queues/dead", "").Redrives[0].Status, "completed")

		c.ok("POST /v1/queues/dead/batch", batchOf(100))
		c.ok("POST /v1/queues/dead/redrive", `{"to": "q", "rate": 1}`)
		c.refused("POST /v1/queues/dead/redrive", `{"to": "q"}`, wire.Conflict, "already running")
		time.Sleep(10 * time.Second)
		if task := get[wire.Redrive](c, "DELETE /v1/queues/dead/redrive", ""); task.Status != "cancelled" || task.Moved < 9 || task.Moved > 11 {
			t.Errorf("after 10 s at 1 a second: %+v", task)
		}
	})
}

func TestATopicCopiesToItsSubscribers(t *testing.T) {
	c := newCaller(t)
	c.ok("PUT /v1/topics/t", "")
	c.ok("POST /v1/topics/t/messages", "kept")
	equal(t, "kept", *get[wire.Peeked](c, "GET /v1/topics/t/messages", "").Messages[0].Body, "kept")
	c.ok("PUT /v1/topics/t/subscriptions/q", "")
	equal(t, "handed out", *c.receive("wait=60").Body, "kept")
	equal(t, "topics", fmt.Sprint(get[wire.Info](c, "GET /v1/queues/q", "").Topics), "[t]")

	filtered := queue.Subscription{Queue: "q", Wrapped: true, Notes: map[string]string{"sns.FilterPolicy": "{}"}}
	if err := c.broker.Subscribe("t", filtered); err != nil {
		t.Fatal(err)
	}
	c.ok("PUT /v1/topics/t/subscriptions/q", "")
	info, _ := c.broker.Info(queue.Topic, "t")
	equal(t, "subscription after a repeat", fmt.Sprint(info.Subscriptions), fmt.Sprint([]queue.Subscription{filtered}))

	c.ok("DELETE /v1/topics/t/subscriptions/q", "")
	c.ok("POST /v1/topics/t/batch", batchOf(2))
	equal(t, "purged from the topic", get[wire.Purged](c, "POST /v1/topics/t/purge", "").Purged, 2)
}
