package console_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/wire"
)

func TestGroupsSayWhatTheyWaitForAndCanBePaused(t *testing.T) {
	const name, first = "<b>acme#1", ".groups tbody tr:first-child"
	b := start(t, "")
	b.create("mail", object{"visibility": "1h"})
	b.call(http.MethodPut, "queues/mail/groups/"+name, object{"max_in_flight": 1}, nil)
	b.send("queues/mail", object{"body": "urgent", "group": name, "priority": 2, "unique": "doc-7"})
	b.send("queues/mail", object{"body": "next", "group": name})
	b.receive("mail")
	for i := range 10 {
		b.send("queues/mail", object{"body": "small", "group": fmt.Sprint("small-", i)})
	}
	p := open(t, b.URL, "#/queues/mail")
	p.see(first, name, "Its cap")
	p.press(".summary", "priority 2")
	p.see(".whole", "Priority2", "Unique valuedoc-7")

	for _, step := range [][2]string{{"Pause", "A resume"}, {"Resume", "Its cap"}} {
		p.press(first+" button", step[0])
		p.see(first, step[1])
		var group wire.Group
		if b.call(http.MethodGet, "queues/mail/groups/"+name, nil, &group); group.MaxInFlight == nil {
			t.Fatalf("%s lost the group's cap", step[0])
		}
	}

	p.press(".groups .pager button", "Next")
	p.seeNo(".groups", name)
	p.see(first, "small-")
	p.press(".groups .pager button", "Previous")
	p.see(first, name)
}

func TestResumeEndsAWorkersPause(t *testing.T) {
	b := start(t, "")
	b.create("mail", object{})
	b.send("queues/mail", object{"body": "x", "group": "acme"})
	b.call(http.MethodPost, "queues/mail/release", wire.Release{Receipts: b.receive("mail"), Snooze: true, PauseGroup: wire.Duration(time.Hour)}, nil)
	p := open(t, b.URL, "#/queues/mail")
	p.see(".groups td", "A worker's pause to end, in ")
	p.press(".groups button", "Resume")
	p.see("#notice", "Resumed group acme.")
	p.seeNo(".groups td", "pause to end")
}

func TestAPausedGroupIsNotBlamedOnTheQueuesRate(t *testing.T) {
	b := start(t, "")
	b.create("mail", object{"rate": 100})
	b.call(http.MethodPut, "queues/mail/groups/acme", object{"paused": true}, nil)
	b.send("queues/mail", object{"body": "x", "group": "acme"})
	b.create("strict", object{}, "bad")
	idle := make(chan struct{})
	t.Cleanup(func() { <-idle })
	go func() {
		defer close(idle)
		for b.try(http.MethodPost, "queues/mail/receive?wait=1m", nil, nil) == nil { // until the test's context ends
			continue
		}
	}()
	p := open(t, b.URL, "")
	p.see(`tr[data-key="mail"]`, "Groups held back")
	b.call(http.MethodPost, "queues/strict/reject", wire.Rejection{Receipts: b.receive("strict")}, nil)
	p.see(".finding", "1 rejected, with no dead-letter queue")
}
