package console_test

import (
	"net/http"
	"testing"
)

func TestWhatChangedNothingIsNoSuccess(t *testing.T) {
	b := start(t, "")
	b.create("mail", object{})
	b.call(http.MethodPut, "topics/orders", nil, nil)
	b.call(http.MethodPut, "topics/orders/subscriptions/mail", nil, nil)
	b.send("queues/mail", object{"body": "1", "key": "order-1", "unique": "doc-7"})
	p := open(t, b.URL, "")
	p.press("button", "New queue")
	p.fill("name", "mail")
	p.refused("name", "Name: a queue named mail exists already.")

	p.visit("#/topics/orders")
	p.press("button", "Subscribe a queue")
	p.fill("queue", "mail")
	p.refused("queue", "subscribed already")

	p.visit("#/queues/mail")
	for _, c := range [][3]string{{"key", "order-1", "has that key"}, {"unique", "doc-7", "pending with that unique value"}} {
		p.press("button", "Send…")
		p.fill(c[0], c[1])
		p.confirm("Send")
		p.see("#notice .warn", c[2])
	}
	p.press("button", "Settings…")
	p.press("dialog button", "Save")
	p.see("dialog .refusal", "Nothing was edited")
	p.confirm("Close")

	p.press("button", "Purge…")
	p.see("dialog", "1 message now")
	b.call(http.MethodPost, "queues/mail/purge", nil, nil)
	p.fill("confirm", "mail")
	p.confirm("Purge")
	p.see("#notice .warn", "Nothing was purged")
	p.press("button", "Redrive…")
	p.see("dialog", "there is nothing to do")
	p.see("dialog button:disabled", "Redrive")
}

func TestARedriveThatMovedNothingSaysSoUntilItIsDismissed(t *testing.T) {
	b := start(t, "")
	b.create("dead", object{}, "stray")
	p := open(t, b.URL, "#/queues/dead")
	p.press("button", "Redrive…")
	p.confirm("Redrive")
	p.see("#notice .bad", "The redrive moved nothing and skipped 1")
	p.seeNo("#notice .good", "")
	p.press("#notice button", "Dismiss")
	p.seeNo("#notice p", "")
	p.press(".finding button", "Dismiss")
	p.reload()
	p.see(".tasks", "0 of 1, 1 skipped")
	p.seeNo(".finding", "Redrive left messages")
}

func TestTheMessagePanelAgreesWithItsTabs(t *testing.T) {
	b := start(t, "")
	b.create("mail", object{"visibility": "1h"}, "first")
	p := open(t, b.URL, "#/queues/mail?state=ready")
	p.see(".summary", "first")
	// Every state that the page passes through is checked, and not only the last.
	p.await(`(new MutationObserver(() => {
		const [tab, listed] = [document.querySelector(".tabs [aria-current]").textContent, document.querySelectorAll(".summary").length];
		if (!tab.endsWith(" " + listed) && !document.body.textContent.includes("Reading…")) console.error(tab, "over", listed, "messages");
	}).observe(document.body, { subtree: true, childList: true, characterData: true }), true)`)

	b.send("queues/mail", object{"body": "second"})
	b.send("queues/mail", object{"body": "third"})
	b.receive("mail")
	p.hurry()
	p.press(".summary", "third")
	p.seeNo(".summary", "first")

	// An open message holds the panel still, with its tabs.
	b.receive("mail")
	b.receive("mail")
	p.hurry()
	p.see(".chart", "In flight 3")
	p.see(".tabs", "Ready 2")
	p.press("button", "Refresh")
	p.see(".place", "Ready 0", "No messages")
	p.press(".tabs a", "In flight 3")
	p.see(".summary", "first")
}

func TestALimitIsNeverRounded(t *testing.T) {
	b := start(t, "")
	b.create("mail", object{"rate": 12.5, "group_rate": 0.125, "max_bytes": 1<<20 + 1, "max_message_size": 1536})
	p := open(t, b.URL, "#/queues/mail")
	p.see("aside", "Rate12.5/s", "Group rate0.125/s", "Max bytes1,048,577 B", "Max message size1.5 KiB")
	p.await(`import("./core/format.js").then(({ rate }) => rate(12.5) === "12.5/s")`)
}
