package console_test

import (
	"fmt"
	"net/http"
	"reflect"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/wire"
)

func TestTenantsShowTheirLimitsAndCanBePausedAndLimited(t *testing.T) {
	const name, first = "<b>acme#1", ".groups tbody tr:first-child"
	b := start(t, "")
	b.create("mail", object{"visibility": "1h", "group_rate": 12.5})
	b.call(http.MethodPut, "queues/mail/groups/"+name, object{"max_in_flight": 1, "max_messages": 50}, nil)
	b.send("queues/mail", object{"body": "urgent", "group": name})
	b.send("queues/mail", object{"body": "next", "group": name})
	b.receive("mail")
	for i := range 20 {
		b.send("queues/mail", object{"body": "small", "group": fmt.Sprint("small-", i)})
	}
	override := func(group string) wire.GroupOverride {
		var shown wire.Group
		b.call(http.MethodGet, "queues/mail/groups/"+group, nil, &shown)
		return shown.GroupOverride
	}
	p := open(t, b.URL, "#/queues/mail?tab=groups")
	p.see(first, name, "Its cap", "12.5/s")
	p.see(first+" b", "50")
	for _, step := range [][2]string{{"Pause", "A resume"}, {"Resume", "Its cap"}} {
		p.press(first+" button", step[0])
		p.see(first, step[1])
	}

	p.press(first+" button", "Limits…")
	p.fill("rate", "fast")
	p.refused("rate", "Rate takes a number")
	p.fill("rate", "none")
	p.fill("max_messages", "")
	p.confirm("Save")
	if got, want := override(name), (wire.GroupOverride{Rate: new(0.0), MaxInFlight: new(1)}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}

	p.press(".groups .pager button", "Next")
	p.see(first, "small-")
	p.fill("group", "newcomer")
	p.press("button", "Look up")
	p.see(first, "newcomer")
	p.press(first+" button", "Limits…")
	p.fill("max_messages", "1,000")
	p.confirm("Save")
	if got := override("newcomer").MaxMessages; got == nil || *got != 1000 {
		t.Errorf("a group with no messages got the cap %v", got)
	}
}

func TestResumeEndsAWorkersPause(t *testing.T) {
	b := start(t, "")
	b.create("mail", object{})
	b.send("queues/mail", object{"body": "x", "group": "acme"})
	b.call(http.MethodPost, "queues/mail/release", wire.Release{Receipts: b.receive("mail"), Snooze: true, PauseGroup: wire.Duration(time.Hour)}, nil)
	p := open(t, b.URL, "#/queues/mail")
	p.press(".finding a", "See the group")
	p.see(".groups td", "Resumes in ")
	p.press(".finding button", "Resume the group")
	p.told("Resumed group acme.")
	p.see(".groups td", "A worker")
}
