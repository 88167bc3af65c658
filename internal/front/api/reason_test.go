package api

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/vfs"
	"github.com/vowq/vowq/internal/wire"
)

func TestDeadLettersAreCountedAndFoundByReasonAndSource(t *testing.T) {
	withOrders(t, func(c *caller, _ *vfs.Mem) {
		c.sendOrders(4)
		for _, why := range []string{"no mailbox", "order 1: no card", "order 2: no card", "no mailbox at all"} {
			c.settleOrders(1, "reject", `, "error": "`+why+`"`)
		}
		c.ok("POST /v1/queues/q/messages", "stray")
		page := get[wire.Reasons](c, "GET /v1/queues/q/reasons", "")
		equal(t, "page", fmt.Sprint(len(page.Reasons), page.Next, page.Reasons[0].Count, page.Reasons[0].Example), "42order 2: no card")
		var found []string
		for _, r := range page.Reasons {
			found = append(found, c.bodies("/v1/queues/q/messages?reason="+url.QueryEscape(r.Reason)))
		}
		equal(t, "by reason", strings.Join(found, ","), "o1 o2,o0,o3,stray")
		equal(t, "by source", len(get[wire.Reasons](c, "GET /v1/queues/q/reasons?source=orders", "").Reasons), 3)
		equal(t, "of another", c.bodies("/v1/queues/q/messages?source=order"), "")
		equal(t, "in the history", c.bodies(orders+"/history?reason=no+mailbox"), "o0")
	})
}

func TestUnlikeErrorsAreCountedInPages(t *testing.T) {
	withOrders(t, func(c *caller, _ *vfs.Mem) {
		c.sendOrders(1000)
		c.ok("POST "+orders+"/messages", "last")
		for n := range 1001 {
			c.settleOrders(1, "reject", fmt.Sprintf(`, "error": "%c"`, '一'+n))
		}
		first := get[wire.Reasons](c, "GET /v1/queues/q/reasons", "")
		second := get[wire.Reasons](c, "GET /v1/queues/q/reasons?after="+first.Next, "")
		equal(t, "pages", fmt.Sprint(len(first.Reasons), len(second.Reasons), second.Next), "1000 1")
	})
}

func TestAnyLooksInEveryField(t *testing.T) {
	withOrders(t, func(c *caller, _ *vfs.Mem) {
		sent := c.sendOrders(3)
		c.settleOrders(1, "release", `, "error": "SMTP 550", "delay": 0`)
		cases := map[string]string{sent[1].ID: "o1", "k2": "o2", "u1": "o1", "g2": "o2", "fals": "o1", "MTP": "o0", "o2": "o2", "none": ""}
		for text, want := range cases {
			equal(t, text, c.bodies(orders+"/messages?any="+text), want)
		}
		c.settleOrders(3, "delete", "")
		for text, want := range cases {
			equal(t, text+" in the history", c.bodies(orders+"/history?any="+text), want)
		}
	})
}

func TestADryRunsUntilSparesWhatCameAfterIt(t *testing.T) {
	withOrders(t, func(c *caller, _ *vfs.Mem) {
		c.ok("POST "+orders+"/messages", "old")
		time.Sleep(time.Hour)
		c.ok("POST "+orders+"/messages", "new")
		time.Sleep(time.Millisecond)
		for _, step := range [][2]string{{"text=o&until=30m", "new"}, {"text=n&until=2100-01-01T00:00:00Z", "o, nearly missed"}} {
			counted := get[wire.Matched](c, "POST "+orders+"/purge?dry_run=true&"+step[0], "")
			if time.Sleep(time.Hour); step[1] != "new" {
				c.ok("POST "+orders+"/messages", step[1])
			}
			c.ok("POST "+orders+"/purge?"+step[0][:len("text=o")]+"&until="+counted.Until.Format(time.RFC3339Nano), "")
			equal(t, step[0], fmt.Sprint(counted.Matched, c.bodies(orders+"/messages?")), "1"+step[1])
		}
	})
}

func TestACountAndItsUntilAgreeWithinAMillisecond(t *testing.T) {
	for _, query := range []string{"", "text=o&"} {
		withOrders(t, func(c *caller, _ *vfs.Mem) {
			time.Sleep(300 * time.Microsecond)
			c.ok("POST "+orders+"/messages", "old")
			c.ok("POST "+orders+"/messages?delay=1h", "old and delayed")
			counted := get[wire.Matched](c, "POST "+orders+"/purge?"+query+"dry_run=true", "")
			c.ok("POST "+orders+"/messages", "too late")
			purged := get[wire.Purged](c, "POST "+orders+"/purge?"+query+"until="+counted.Until.Format(time.RFC3339Nano), "")
			equal(t, query, fmt.Sprint(counted.Matched, purged.Purged, c.bodies(orders+"/messages?")), "2 2too late")
		})
	}
}

func TestARefusedSettingIsNamed(t *testing.T) {
	withOrders(t, func(c *caller, _ *vfs.Mem) {
		for body, want := range map[string]string{`{"visibility": "13h"}`: "visibility", `{"rate": -1}`: "rate", `{"dead_letter": "gone"}`: "dead_letter"} {
			equal(t, body, failureOf(t, c.do("PATCH "+orders, body)).Field, want)
		}
	})
}
