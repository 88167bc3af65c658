package console_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/wire"
)

func TestAQueueFromCreationToDeletion(t *testing.T) {
	b := start(t, "")
	p := open(t, b.URL, "")
	p.press("button", "New queue")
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
	p.press(".tabs a", "Delayed 1")
	p.see(".tabs [aria-current]", "Delayed")
	p.seeNo(".summary", "now")
	p.press(".summary", "later")
	p.press("button", "Cancel this message")
	p.confirm("Cancel the message")
	p.see(".place", "No messages")

	p.press("button", "Pause")
	p.press(".finding button", "Resume")
	p.seeNo(".finding", "Paused")

	p.press("button", "Purge…")
	p.fill("confirm", "orders")
	p.press("dialog button", "Purge")
	p.see("dialog .refusal", "is not orders:mail#eu")
	if info := b.info("orders:mail#eu"); info.Ready != 1 || info.Counts.Cancelled != 1 || info.Settings.Paused {
		t.Fatalf("before the purge is confirmed: %+v", info)
	}
	p.fill("confirm", "orders:mail#eu")
	p.confirm("Purge")
	p.told("Purged 1 message.")

	p.press("button", "Delete…")
	p.fill("confirm", "orders:mail#eu")
	p.confirm("Delete")
	p.see("h1", "0 queues")
	if b.try(http.MethodGet, "queues/orders:mail#eu", nil, nil) == nil {
		t.Error("the queue is still there")
	}
}

func TestDeadLettersAreRedrivenFromTheFirstPage(t *testing.T) {
	b := start(t, "")
	b.create("mail-dead", object{})
	b.create("mail", object{"max_attempts": 1, "dead_letter": "mail-dead"}, "order 1")
	b.deadLetter("mail", "no such mailbox")
	p := open(t, b.URL, "")
	p.see(".finding", "Holds dead letters", "dead-letter queue of mail", "Last error: no such mailbox")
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

func TestAChangeThatRemovesMessagesCountsThemAndAsks(t *testing.T) {
	b := start(t, "")
	b.create("mail", object{}, "1")
	p := open(t, b.URL, "#/queues/mail")
	p.see(".tabs a", "All 1")
	// A hidden tab reads nothing, so the page's own figures stay behind.
	p.await(`Object.defineProperty(document, "hidden", { value: true })`)
	b.send("queues/mail", object{"body": "2"})
	for _, verb := range []string{"Purge…", "Delete…"} {
		p.press("button", verb)
		p.see("dialog", "2 messages now")
		p.confirm("Close")
	}

	p.press("button", "Settings…")
	p.fill("retention", "1ms")
	p.press("dialog button", "Save")
	p.see("dialog + dialog", "A retention of 0.001s removes 2 messages from mail")
	p.press("dialog + dialog button", "Close")
	p.see("dialog .refusal", "Nothing was changed")
	if info := b.info("mail"); info.Ready != 2 || info.Settings.Retention != 0 {
		t.Fatalf("after a no: %+v", info)
	}
	p.press("dialog button", "Save")
	p.confirm("Remove and save")
	if got := b.info("mail").Settings.Retention; got != wire.Duration(time.Millisecond) {
		t.Errorf("after a yes, the retention is %s", got)
	}

	p.press("button", "Settings…")
	p.fill("history", "none")
	p.press("dialog button", "Save")
	p.see("dialog + dialog", "The history of mail forgets everything")
}

func TestADeadLetterQueueWithTwoCopiesOfOneMessageAndAStray(t *testing.T) {
	b := start(t, "")
	b.create("dead", object{}, "stray")
	b.call(http.MethodPut, "topics/orders", nil, nil)
	for _, queue := range []string{"bills", "mail"} {
		b.create(queue, object{"max_attempts": 1, "dead_letter": "dead"})
		b.call(http.MethodPut, "topics/orders/subscriptions/"+queue, nil, nil)
	}
	b.send("topics/orders", object{"body": "order 1"})
	b.deadLetter("bills", "no card")
	b.deadLetter("mail", "no mailbox")
	p := open(t, b.URL, "#/queues/dead")
	p.press(".summary", "no mailbox")
	p.press("button", "Cancel this message")
	p.confirm("Cancel the message")
	p.see(".tabs a", "All 2")

	p.press("button", "Delete…")
	p.fill("confirm", "dead")
	p.press("dialog button", "Delete")
	p.see("dialog .refusal", "dead-letter queue of bills, mail")
	p.confirm("Close")

	p.press("button", "Redrive…")
	p.confirm("Redrive")
	p.see("#notice .warn", "moved 1 message and skipped 1: a message was not dead-lettered")
	b.receive("bills")
}
