package console_test

import (
	"encoding/json"
	"net/http"
	"reflect"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/wire"
)

func TestSettingsChangeOnlyWhatWasEdited(t *testing.T) {
	b := start(t, "")
	b.create("mail", object{"rate": 5, "tags": object{"lines": "a\r\nb", "old": "1"}})
	p := open(t, b.URL, "#/queues/mail")
	p.press("button", "Settings…")
	b.call(http.MethodPatch, "queues/mail", object{"max_in_flight": 7}, nil)
	want := b.info("mail").Settings

	for name, text := range map[string]string{
		"rate": "None", "visibility": "1m 30s", "group_rate": "12.5/s", "max_messages": "10,000", "max_bytes": "1 MiB", "max_message_size": "1.5kib",
	} {
		p.fill(name, text)
	}
	p.press(`[aria-label="Remove the tag old"]`, "")
	p.press("dialog button", "Add tag")
	p.fill("tag-name", "__proto__")
	p.fill("tag-value", "shop")
	p.confirm("Save")

	want.Rate, want.Visibility, want.GroupRate = 0, wire.Duration(90*time.Second), 12.5
	want.MaxMessages, want.MaxBytes, want.MaxMessageSize = 10_000, 1<<20, 1536
	want.Tags = map[string]string{"lines": "a\r\nb", "__proto__": "shop"}
	if got := b.info("mail").Settings; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestEveryRefusalNamesItsField(t *testing.T) {
	b := start(t, "")
	b.create("mail", object{"rate": 5, "retention": "4d"}, "1")
	want := b.info("mail").Settings
	p := open(t, b.URL, "")
	p.press("button", "New queue")
	for typed, refusal := range map[string]string{"  ": "Name is empty", "no spaces": "Name takes up to 256 letters", "..": "Name: A browser cannot"} {
		p.fill("name", typed)
		p.refused("name", refusal)
	}

	p.visit("#/queues/mail")
	for _, c := range []struct{ form, name, typed, refusal string }{
		{"Settings…", "retention", "7", "Retention takes a time with its unit"},
		{"Settings…", "backoff", "1m30", "Backoff takes a time with its unit"},
		{"Settings…", "visibility", "none", "Visibility timeout takes a time"},
		{"Settings…", "rate", " ", "Rate is empty"},
		{"Settings…", "max_in_flight", "1,5", "Max in flight takes a whole number"},
		{"Settings…", "max_bytes", "1 MB", "Max bytes takes bytes, KiB"},
		{"Settings…", "visibility", "13h", "Visibility timeout is 0s to 12h"},
		{"Settings…", "max_attempts", "3", "Max attempts needs a dead-letter queue"},
		{"Settings…", "dead_letter", "gone", `Dead-letter queue "gone" does not exist`},
		{"Settings…", "push_url", "example.com", "Push URL: "},
		{"Send…", "delay", "7", "Delay takes a time with its unit"},
		{"Send…", "delay", "400d", "Delay is at most 365d"},
		{"Send…", "max_wait", "1m", "Max wait goes only with"},
		{"Redrive…", "to", "gone", `To: queue "gone"`},
		{"Redrive…", "rate", "-1", "Rate takes a number"},
	} {
		p.press("button", c.form)
		p.fill(c.name, c.typed)
		p.refused(c.name, c.refusal)
		p.confirm("Close")
	}
	if got := b.info("mail"); !reflect.DeepEqual(got.Settings, want) || got.Counts.Arrived != 1 {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestASendHasEveryFieldAndDropsNoAttribute(t *testing.T) {
	b := start(t, "")
	b.create("mail", object{})
	b.send("queues/mail", object{"body": "old", "group": "acme", "unique": "doc-7"})
	p := open(t, b.URL, "#/queues/mail")
	p.press("button", "Send…")
	for name, text := range map[string]string{"body": "/wAB", "key": "k-1", "group": "acme", "unique": "doc-7", "max_wait": "30d", "delay": "1h"} {
		p.fill(name, text)
	}
	p.choose("base64", true)
	p.choose("priority", "-1")
	p.choose("if_pending", "replace")
	at := time.Now().Add(48 * time.Hour).Truncate(time.Minute)
	p.choose("at", at.Format("2006-01-02T15:04"))
	p.refused("at", "At does not go with a delay")
	p.fill("delay", "")

	p.press("dialog button", "Add attribute")
	p.fill("attribute-value", "en")
	p.refused("attribute-name", "name is empty")
	p.fill("attribute-name", "lang")
	p.press("dialog button", "Add attribute")
	p.fill("attribute-name", "lang")
	p.fill("attribute-value", "7")
	p.refused("attribute-name", "“lang” is given twice")
	p.fill("attribute-name", "size")
	p.fill("attribute-type", "Number")
	p.confirm("Send")
	p.told("in place of the pending one")

	sent := b.peek("mail")
	sent[0].SentAt = wire.Time{}
	got, err := json.Marshal(sent[0].Content)
	const want = `{"body_base64":"/wAB","key":"k-1","group":"acme","priority":-1,"unique":"doc-7","attributes":{"lang":"en","size":{"type":"Number","value":"7"}}}`
	if err != nil || len(sent) != 1 || string(got) != want || sent[0].ReadyAt.Sub(at).Abs() >= time.Minute { // the field's own step
		t.Fatalf("%d messages, the first ready at %s: %s", len(sent), sent[0].ReadyAt, got)
	}
	p.press(".summary", "(binary)")
	p.press("button", "End its delay")
	p.see(".tabs", "Ready 1")
}

func TestWhatTheConfigFileWillPutBackIsSaid(t *testing.T) {
	const putsBack = "The config file puts"
	b := start(t, "", configured(t, `
[queues.mail]
rate = 5
paused = false
tags = { team = "shop" }
[queues.mail.groups.acme]
rate = 1
[topics.orders]
subscribers = ["mail"]
[schedules.nightly]
cron = "@daily"
queue = "mail"
`)...)
	p := open(t, b.URL, "#/queues/mail")
	p.press("button", "Settings…")
	p.see(`.field:has([name="rate"])`, putsBack)
	p.see(".pair", putsBack)
	p.seeNo(`.field:has([name="delay"])`, putsBack)
	p.fill("rate", "50")
	p.confirm("Save")
	p.see("#notice .warn", putsBack+" back rate")
	p.press("button", "Pause")
	p.see("#notice .warn", "Paused mail. "+putsBack)
	for _, c := range []struct{ view, button, says string }{
		{"queues/mail?tab=groups", "Limits…", putsBack},
		{"queues/mail", "Delete…", "The config file creates it again"},
		{"topics/orders", "Unsubscribe…", putsBack},
		{"schedules/nightly", "Edit…", putsBack},
	} {
		p.visit("#/" + c.view)
		p.press("button", c.button)
		p.see("dialog", c.says)
	}
}
