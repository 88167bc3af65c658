package console_test

import (
	"net/http"
	"testing"

	"github.com/vowq/vowq/internal/wire"
)

const (
	inQueue       = `.place[data-key="own"] `
	inDeadLetters = `.place[data-key="dead"] `
	inHistory     = `.place[data-key="history"] `
)

// withMail makes the queues mail and bills, which share a dead-letter queue.
func (b *broker) withMail() {
	b.t.Helper()
	b.create("dead", object{})
	b.create("mail", object{"dead_letter": "dead", "history_bodies": true})
	b.create("bills", object{"dead_letter": "dead"})
}

func (b *broker) finish(queue string, message object) {
	b.t.Helper()
	b.send("queues/"+queue, message)
	b.call(http.MethodPost, "queues/"+queue+"/delete", object{"receipts": b.receive(queue), "result": "sent"}, nil)
}

func TestOneBoxSearchesAQueueItsDeadLettersAndItsHistory(t *testing.T) {
	b := start(t, "")
	b.withMail()
	b.finish("mail", object{"body": "done", "key": "order:4127", "group": "acme corp"})
	b.reject("mail", "failed", "order:4127 has no mailbox")
	b.reject("bills", "order:4127 of another queue", "no card")
	b.send("queues/mail", object{"body": "waits for order:4127"})
	b.send("queues/mail", object{"body": "unrelated"})
	p := open(t, b.URL, "#/queues/mail")
	p.search("order:4127")
	p.see(inQueue+".summary", "waits for")
	p.see(inDeadLetters+".summary", "failed")
	p.see(inHistory+".summary", "done", "Dead-lettered")
	p.seeNo(".summary", "unrelated")
	p.seeNo(".summary", "another queue")

	p.search(`group:"acme corp" since:1h`)
	p.see(inQueue, "No message matches")
	p.see(inHistory+".summary", "done")
	p.search(b.peek("mail")[1].ID)
	p.see(inQueue+".summary", "unrelated")
	for typed, says := range map[string]string{"done key:": "key: needs a value", "key:a key:b": "given twice", "since:7": "a duration with a unit"} {
		p.search(typed)
		p.see("main", says)
		p.seeNo("button:enabled", "Purge these")
	}
	p.visit("#/queues/bills?q=text:order")
	p.see(inHistory, "Not searched: this history keeps no bodies")
}

func TestAMessagesTriesAreATimeline(t *testing.T) {
	b := start(t, "")
	b.withMail()
	b.send("queues/mail", object{"body": "order 1"})
	for range 11 {
		b.call(http.MethodPost, "queues/mail/release", wire.Release{Receipts: b.receive("mail"), Error: "busy", Delay: new(wire.Duration(0))}, nil)
	}
	b.call(http.MethodPost, "queues/mail/reject", wire.Rejection{Receipts: b.receive("mail"), Error: "no mailbox"}, nil)
	p := open(t, b.URL, "#/queues/mail?tab=dead")
	p.press(".summary", "12 attempts")
	p.see(".step:nth-child(1)", "Sent")
	p.see(".step:nth-child(2)", "Try 1 by mailer-1: released after", "busy")
	p.see(".step:nth-child(3)", "2 more attempts, not remembered")
	p.see(".step:nth-child(12)", "Try 12", "rejected", "no mailbox")
	p.see(".step:nth-child(13)", "Dead-lettered from mail")
	p.press("button", "Redrive this message")
	p.confirm("Redrive")
	p.told("The redrive moved 1 message.")
	b.holds("mail", "order 1")
}

func TestDeadLettersAreRedrivenAndPurgedByErrorAsTheyWereCounted(t *testing.T) {
	b := start(t, "")
	b.withMail()
	b.reject("mail", "m1", "order 1: no mailbox")
	b.reject("mail", "m2", "order 2: no mailbox")
	b.reject("mail", "m3", "order 3: no mailbox today")
	b.reject("bills", "b1", "order 4: no mailbox")
	p := open(t, b.URL, "#/queues/mail?tab=dead")
	p.see(".reasons tbody tr:first-child", "order #: no mailbox2")
	p.press(".reasons a", "today")
	p.see(".chosen", "today")
	p.press("button", "Purge these")
	p.see("dialog", "Removes 1 message from dead")
	b.reject("mail", "late", "order 5: no mailbox today")
	p.fill("confirm", "dead")
	p.confirm("Purge")
	p.told("Purged 1 message.")

	p.press(`[aria-label="Redrive order #: no mailbox"]`, "")
	p.see("dialog", "Moves 2 messages")
	b.reject("mail", "later", "order 6: no mailbox")
	p.confirm("Redrive")
	p.told("The redrive moved 2 messages.")
	b.holds("mail", "m1", "m2")
	b.holds("dead", "b1", "late", "later")
}

func TestWhatIsFoundInTheHistoryIsReplayedOrErased(t *testing.T) {
	b := start(t, "")
	b.withMail()
	b.finish("mail", object{"body": "a1", "group": "acme"})
	b.finish("mail", object{"body": "g1", "group": "globex"})
	p := open(t, b.URL, "#/queues/mail?q=group:acme")
	p.press(inHistory+".summary", "a1")
	p.see(".whole", "Resultsent")
	p.press("button", "Replay these")
	p.see("dialog", "Sends a copy of 1 message")
	p.confirm("Replay")
	p.told("The replay sent 1 message.")
	b.holds("mail", "a1")

	p.press("button", "Erase these")
	p.see("dialog", "The history forgets 1 message")
	p.fill("confirm", "mail")
	p.confirm("Erase")
	p.see(inHistory, "No message matches")
	p.press("nav a", "History")
	p.see(".summary", "g1")
}

func TestAPurgeAsksAgainIfOlderMessagesHaveComeToMatch(t *testing.T) {
	b := start(t, "")
	b.create("mail", object{"backoff": "1h"}, "1", "2", "3")
	b.fail("mail", "provider is down")
	p := open(t, b.URL, "#/queues/mail?tab=errors")
	p.press(`[aria-label="Purge provider is down"]`, "")
	p.see("dialog", "Removes 1 message from mail")
	b.fail("mail", "provider is down")
	p.fill("confirm", "mail")
	p.press("dialog footer button", "Purge")
	p.see("dialog h2", "Purge 2 messages?")
	b.holds("mail", "1", "2", "3")
	p.confirm("Purge them all")
	p.told("Purged 2 messages.")
	b.holds("mail", "3")
}
