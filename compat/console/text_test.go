package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

const markup = `"'></textarea><b id=planted>b</b><img src=x onerror="document.title='ran'"><script>document.title='ran'</script>&amp;`

func TestUsersTextStaysText(t *testing.T) {
	b := start(t, "")
	b.create("constructor", object{"tags": object{markup + "tag": markup + "value"}})
	b.create("javascript:void", object{"max_attempts": 1, "dead_letter": "constructor"})
	b.send("queues/javascript:void", object{
		"body": markup + "body", "key": markup + "key", "group": markup + "group",
		"attributes": object{markup + "name": markup + "attribute"},
	})
	b.deadLetter("javascript:void", markup+"error")
	b.send("queues/constructor", object{"body_base64": []byte{0xff, 0, 1}})

	p := open(t, b.URL, "")
	inert := func() {
		t.Helper()
		p.await(`!document.querySelector("#planted, body script, main img, a:not([href^='#/'])") && document.title !== "ran"`)
	}
	p.see(".finding", markup+"error")
	inert()
	p.press("td a", "constructor")
	p.see(".summary", markup+"body", markup+"error")
	p.see("aside", markup+"tag", markup+"value")
	p.press(".summary", "body")
	p.see(".whole", markup+"body", markup+"key", markup+"group", markup+"name", markup+"attribute", markup+"error")
	inert()
	p.press(".summary", "(binary)")
	p.see(".whole pre", "/wAB")
	p.press("nav a", "Errors")
	p.see(".reasons", markup+"error")
	p.press(".reasons button", "Purge…")
	p.see("dialog", markup+"error", "Removes 1 message")
	inert()
	p.confirm("Close")
	p.press("nav a", "Tenants")
	p.press("td a", markup+"group")
	p.see(`.place[data-key="own"] .summary`, markup+"body")
	inert()
	p.press("button", "Settings…")
	p.see("dialog textarea", markup+"value")
	p.fill("visibility", "<b id=planted>")
	p.press("dialog button", "Save")
	p.see("dialog .refusal", "<b id=planted>")
	inert()

	p.await(script("location.hash = '#/queues/' + encodeURIComponent(%v) + '%%E0%%'", markup))
	p.see("h1", markup)
	p.see("main", "There is no such queue")
	inert()
}

// A browser would turn /v1/queues/./messages into the address of the queue "messages".
func TestANameOfDotsNeverReachesAnotherQueue(t *testing.T) {
	b := start(t, "")
	b.create(".", object{}, "1")
	b.create("messages", object{})
	p := open(t, b.URL, "#/queues/.")
	p.see(".tabs", "Ready 1")
	p.see(".place", "Use the vowq command")
	p.press("button", "Pause")
	p.see("#notice", "Use the vowq command")
}

func TestNothingOverflowsAPhone(t *testing.T) {
	b := start(t, "")
	long := strings.Repeat("w", 80)
	b.create(long+"-dead", object{})
	b.create(long, object{"tags": object{long: long}, "dead_letter": long + "-dead"})
	b.reject(long, long, long)
	b.call(http.MethodPost, "queues/"+long+"/pause", nil, nil)
	b.send("queues/"+long, object{"body": strings.Repeat(long, 2000), "group": long, "key": long})
	b.call(http.MethodPut, "schedules/"+long, object{"cron": "@daily", "queue": long}, nil)
	p := open(t, b.URL, "")
	p.do(chromedp.EmulateViewport(360, 740))
	fits := func() {
		t.Helper()
		p.await(`[document.documentElement, ...document.querySelectorAll("dialog")].every((e) => e.scrollWidth <= e.clientWidth)`)
	}
	p.see(".finding", "Paused")
	fits()
	p.visit("#/queues/" + long)
	p.press(".summary", long)
	p.see(".whole", "vowq peek --json prints all of it")
	fits()
	for _, form := range []string{"Settings…", "Send…", "Redrive…"} {
		p.press("button", form)
		p.see("dialog", long)
		fits()
		p.confirm("Close")
	}
	for _, view := range []string{"queues/" + long + "?q=w", "queues/" + long + "?tab=groups", "schedules", "schedules/" + long} {
		p.visit("#/" + view)
		p.seeNo("main", "Reading…")
		p.see("main :is(td, .figures)", long)
		fits()
	}
}
