package console_test

import (
	"net/http"
	"testing"
)

func TestAListKeepsItsFilterSortAndPage(t *testing.T) {
	b := start(t, "")
	b.createAll(30, "shop-%02d", "")
	b.create("other", object{})
	b.sendAll("shop-07", 1000, "%d")
	b.send("queues/shop-07", object{"body": "later", "delay": "1h"})
	b.sendAll("shop-20", 9, "%d")
	p := open(t, b.URL, "")
	p.fill("filter", "shop")
	p.press("th button", "Backlog")
	p.see(`th[aria-sort="descending"]`, "Backlog")
	p.see(`tbody tr:first-child [data-label="Backlog"]`, "1,001")
	p.press("th button", "Backlog")
	p.see(`th[aria-sort="ascending"]`, "Backlog")
	p.press("button", "Next")
	inPlace := func() {
		t.Helper()
		p.see(".pager", "26–30 of 30")
		p.see("tbody tr:last-child", "shop-07")
		p.await(`document.querySelector("[name=filter]").value === "shop"`)
	}
	inPlace()
	p.reload()
	inPlace()
	for _, back := range []string{"history.back()", `document.querySelector("nav a").click()`} {
		p.press("td a", "shop-20")
		p.see("h1", "shop-20")
		p.await("(" + back + ", true)")
		inPlace()
	}
}

func TestAQueueKeepsItsTabPageAndOpenMessage(t *testing.T) {
	b := start(t, "")
	b.create("mail", object{"visibility": "1h"})
	b.sendAll("mail", 23, "order %d.")
	b.receive("mail")
	p := open(t, b.URL, "#/queues/mail")
	p.press(".tabs a", "Ready 22")
	p.seeNo(".summary", "order 0.")
	for _, last := range []string{"order 10.", "order 20."} {
		p.see(".summary", last)
		p.press(".place button", "Next")
	}
	p.press(".summary", "order 22.")
	p.reload()
	p.see(".tabs [aria-current]", "Ready")
	p.see(".whole", "order 22.")
	p.press(".place button", "Previous")
	p.see(".summary", "order 11.")

	p.search("order 5.")
	p.press("nav a", "History")
	p.reload()
	p.see(".switcher [aria-current]", "History")
	p.await("(history.back(), true)")
	p.see(".summary", "order 5.")
	p.await(`document.querySelector("[name=q]").value === "order 5."`)
	if info := b.info("mail"); info.Counts.Delivered != 1 {
		t.Errorf("looking made %d deliveries", info.Counts.Delivered-1)
	}
}

func TestEachOfATopicsManySubscriptionsCanBeReached(t *testing.T) {
	b := start(t, "")
	b.call(http.MethodPut, "topics/orders", nil, nil)
	b.createAll(129, "shop-%03d", "orders")
	b.createAll(1, "audit-%d", "orders") // the last to subscribe is the first by name
	p := open(t, b.URL, "#/topics/orders?subscriber_page=13")
	p.see(".links", "shop-128")
	p.seeNo(".links", "audit")
	p.fill("subscriber", "117")
	p.seeNo(".links", "shop-128")
	p.press("button", "Unsubscribe…")
	p.confirm("Unsubscribe")
	if topics := b.info("shop-117").Topics; len(topics) != 0 {
		t.Errorf("still subscribed to %q", topics)
	}
}
