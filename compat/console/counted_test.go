package console_test

import (
	"net/http"
	"testing"

	"github.com/vowq/vowq/internal/wire"
)

func TestAPurgeOfEverythingEmptiesTheQueueAndSaysSo(t *testing.T) {
	b := start(t, "")
	b.create("mail", object{}, "1", "2")
	b.send("queues/mail", object{"body": "3", "delay": "1h"})
	p := open(t, b.URL, "#/queues/mail")
	p.press("button", "Purge…")
	p.see("dialog", "3 messages now, and what arrives before you confirm.")
	b.send("queues/mail", object{"body": "late"})
	p.fill("confirm", "mail")
	p.confirm("Purge")
	p.see("#notice .good", "Purged 4 messages.")
	b.holds("mail")
}

func TestAPurgeOfWhatWasFoundTakesOnlyWhatWasCounted(t *testing.T) {
	b := start(t, "")
	b.create("mail", object{}, "order 1", "order 2", "order 3")
	p := open(t, b.URL, "#/queues/mail?q=order")
	p.press("button:enabled", "Purge these")
	p.see("dialog", "Removes 3 messages")
	b.call(http.MethodPost, "queues/mail/delete", object{"receipts": b.receive("mail")}, nil)
	b.send("queues/mail", object{"body": "order 4"})
	p.fill("confirm", "mail")
	p.confirm("Purge")
	p.see("#notice .warn", "Purged 2 messages, where 3 had been counted.")
	b.holds("mail", "order 4")
}

func TestARedriveOfEverythingTakesOnlyWhatWasAgreedTo(t *testing.T) {
	b := start(t, "")
	b.withMail()
	b.call(http.MethodPatch, "queues/dead", object{"visibility": "1h"}, nil)
	b.reject("mail", "held", "no mailbox")
	b.reject("mail", "ready", "no mailbox")
	held := b.receive("dead")
	p := open(t, b.URL, "#/queues/dead")
	p.press("button", "Redrive…")
	p.see("dialog", "Moves 1 message")
	b.reject("mail", "late", "no mailbox")
	b.call(http.MethodPost, "queues/dead/release", wire.Release{Receipts: held, Delay: new(wire.Duration(0))}, nil)
	p.press("dialog footer button", "Redrive")
	p.see("dialog h2", "Redrive 2 messages?")
	b.holds("mail")
	p.confirm("Redrive them all")
	p.told("The redrive moved 2 messages.")
	b.holds("mail", "held", "ready")
	b.holds("dead", "late")
}

func TestAReplayAndAnErasureTakeOnlyWhatWasCounted(t *testing.T) {
	b := start(t, "")
	b.withMail()
	b.finish("mail", object{"body": "early", "group": "acme"})
	p := open(t, b.URL, "#/queues/mail?tab=history")
	p.press("button:enabled", "Replay these")
	p.see("dialog", "Sends a copy of 1 message")
	b.finish("mail", object{"body": "late", "group": "acme"})
	p.fill("to", "bills")
	p.confirm("Replay")
	p.told("The replay sent 1 message.")
	b.holds("bills", "early")

	p.search("group:acme")
	p.press("button:enabled", "Erase these")
	p.see("dialog", "The history forgets 2 messages")
	b.finish("mail", object{"body": "latest", "group": "acme"})
	p.fill("confirm", "mail")
	p.confirm("Erase")
	p.told("Erased 2 messages.")
	p.see(inHistory+".summary", "latest")
}
