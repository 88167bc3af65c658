package console_test

import (
	"net/http"
	"reflect"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/wire"
)

func TestAQueueFromCreationToDeletion(t *testing.T) {
	b := start(t, "")
	p := open(t, b.URL, "")
	p.press("button", "New queue")
	p.fill("name", "no spaces")
	p.press("dialog button", "Create")
	p.see("dialog .refusal", "use letters, digits")
	p.fill("name", "orders:mail#eu")
	p.confirm("Create")
	p.see("h1", "orders:mail#eu")

	for body, delay := range map[string]string{"now": "", "later": "1h"} {
		p.press("button", "Send…")
		p.fill("body", body)
		p.fill("delay", delay)
		p.confirm("Send")
		p.see(".summary", body)
	}
	p.press(".tabs button", "Delayed 1")
	p.seeNo(".summary", "now")
	p.press(".summary", "later")
	p.press("button", "Cancel this message")
	p.confirm("Cancel the message")
	p.see(".peek", "No messages")

	p.press("button", "Pause")
	p.press(".finding button", "Resume")
	p.seeNo(".finding", "Paused")

	p.press("button", "Purge…")
	p.fill("confirm", "orders")
	p.press("dialog button", "Purge")
	p.see("dialog .refusal", "not the queue's name")
	if info := b.info("orders:mail#eu"); info.Ready != 1 || info.Counts.Cancelled != 1 || info.Settings.Paused {
		t.Fatalf("before the purge is confirmed: %+v", info)
	}
	p.fill("confirm", "orders:mail#eu")
	p.confirm("Purge")
	p.see("#notice", "Purged 1 message.")

	p.press("button", "Delete…")
	p.fill("confirm", "orders:mail#eu")
	p.confirm("Delete")
	p.see("h1", "0 queues")
	if b.try(http.MethodGet, "queues/orders:mail#eu", nil, nil) == nil {
		t.Error("the queue is still there")
	}
}

func TestSettingsChangeOnlyWhatWasEdited(t *testing.T) {
	b := start(t, "")
	b.create("mail", object{"rate": 5, "tags": object{"lines": "a\r\nb", "old": "1"}})
	p := open(t, b.URL, "#/queues/mail")
	p.press("button", "Settings…")
	b.call(http.MethodPatch, "queues/mail", object{"max_in_flight": 7}, nil)
	want := b.info("mail").Settings

	p.fill("rate", "fast")
	p.press("dialog button", "Save")
	p.see("dialog .refusal", "Rate takes a number")
	p.fill("rate", "")
	p.fill("visibility", "1m 30s")
	p.fill("tag-name", "")
	p.press("dialog button", "Add tag")
	p.fill("tag-name", "__proto__")
	p.fill("tag-value", "shop")
	p.confirm("Save")

	want.Rate, want.Visibility = 0, wire.Duration(90*time.Second)
	want.Tags = map[string]string{"lines": "a\r\nb", "__proto__": "shop"}
	if got := b.info("mail").Settings; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestDeadLettersAreRedrivenFromTheFirstPage(t *testing.T) {
	b := start(t, "")
	b.create("mail-dead", object{})
	b.create("mail", object{"max_attempts": 1, "dead_letter": "mail-dead"}, "order 1")
	b.deadLetter("mail", "no such mailbox")
	p := open(t, b.URL, "")
	p.see(".finding", "Holds dead letters", "1 message from mail", "Last error: no such mailbox")
	p.press(".finding button", "Redrive…")
	p.confirm("Redrive")
	p.seeNo(".finding", "dead letters")
	b.receive("mail")
}

func TestATopicKeepsMessagesUntilAQueueSubscribes(t *testing.T) {
	b := start(t, "")
	b.create("mail", object{})
	b.call(http.MethodPut, "topics/orders", nil, nil)
	b.send("topics/orders", object{"body": "order 1"})
	p := open(t, b.URL, "")
	p.press("nav a", "Topics")
	p.see(".finding", "No subscriptions")
	p.press("td a", "orders")
	p.see(".summary", "order 1")
	p.press(".finding button", "Subscribe a queue")
	p.fill("queue", "mail")
	p.confirm("Subscribe")
	b.receive("mail")
	p.press("button", "Unsubscribe…")
	p.confirm("Unsubscribe")
	if topics := b.info("mail").Topics; len(topics) != 0 {
		t.Errorf("still subscribed to %q", topics)
	}
}

func TestPeekTurnsPagesAndTakesNothing(t *testing.T) {
	b := start(t, "")
	b.create("mail", object{}, "held", "2", "3", "4", "5", "6", "7", "8", "9", "10", "eleventh")
	b.receive("mail")
	p := open(t, b.URL, "#/queues/mail")
	p.see(".summary", "held")
	p.press(".peek button", "Next")
	p.see(".summary", "eleventh")
	p.press(".peek button", "Previous")
	p.seeNo(".summary", "eleventh")
	p.press(".tabs button", "In flight 1")
	p.seeNo(".summary", "Ready")
	p.see(".summary", "held", "1 attempt")
	if info := b.info("mail"); info.Counts.Delivered != 1 {
		t.Errorf("%d deliveries", info.Counts.Delivered)
	}
}
