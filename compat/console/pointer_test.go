package console_test

import (
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"
)

type point struct{ X, Y float64 }

// point moves the mouse onto an element, and remembers that as window.aimedAt.
func (p *tab) point(selector, text string) (at point) {
	p.t.Helper()
	p.see(selector, text)
	at = evaluate[point](p, `((box) => ({ X: box.x + box.width / 2, Y: box.y + box.height / 2 }))
		((window.aimedAt = `+holding(selector, text)+`).getBoundingClientRect())`)
	p.move(at)
	return at
}

func (p *tab) move(to point) {
	p.t.Helper()
	p.do(chromedp.MouseEvent("mouseMoved", to.X, to.Y))
}

// click is the nth click of a double or triple click.
func (p *tab) click(at point, nth int) {
	p.t.Helper()
	p.do(chromedp.MouseClickXY(at.X, at.Y, chromedp.ClickCount(nth)))
}

func (p *tab) stillUnder(at point) {
	p.t.Helper()
	if !evaluate[bool](p, script("aimedAt.contains(document.elementFromPoint(%v, %v))", at.X, at.Y)) {
		p.t.Fatalf("%q has moved from under the pointer", evaluate[string](p, "aimedAt.textContent"))
	}
}

// countChanges keeps the number of calls that change something in window.changes.
func (p *tab) countChanges() {
	p.t.Helper()
	p.await(`((plain) => {
		window.changes = 0;
		return window.fetch = (request) => (changes += request.method !== "GET" && !request.url.includes("dry_run"), plain(request));
	})(fetch)`)
}

func (p *tab) madeChanges(want int) {
	p.t.Helper()
	if got := evaluate[int](p, "changes"); got != want {
		p.t.Fatalf("%d calls changed something, want %d", got, want)
	}
}

func TestADoubleClickIsOneAction(t *testing.T) {
	b := start(t, "")
	b.create("a", object{"paused": true}, "1")
	b.create("b", object{"paused": true}, "1")
	p := open(t, b.URL, "")
	p.countChanges()

	at := p.point(".finding button", "Resume")
	p.click(at, 1)
	p.seeNo(`tr[data-key="a"]`, "Paused")
	p.stillUnder(at)
	p.click(at, 2)
	p.click(at, 1) // too slow to be a double click
	p.madeChanges(1)

	p.visit("#/queues/a")
	at = p.point(".toggle", "Pause")
	p.click(at, 1)
	p.see(".toggle:not([aria-disabled])", "Resume")
	p.click(at, 2)
	p.madeChanges(2)

	p.press("button", "Send…")
	at = p.point("dialog footer button", "Send")
	p.click(at, 1)
	p.click(at, 2)
	p.told("Sent message")
	p.madeChanges(3)
	if !b.info("a").Settings.Paused || !b.info("b").Settings.Paused {
		t.Error("a second click has resumed a queue")
	}
}

func TestAButtonThatHasJustTurnedIntoItsOppositeTakesNoClick(t *testing.T) {
	b := start(t, "")
	b.create("mail", object{})
	p := open(t, b.URL, "#/queues/mail")
	p.see(".toggle", "Pause")
	p.countChanges()
	p.await(`((toggle) => (new MutationObserver(() => toggle.click()).observe(toggle, { attributeFilter: ["data-does"] }), true))
		(document.querySelector(".toggle"))`)
	b.call(http.MethodPost, "queues/mail/pause", nil, nil) // as by a colleague
	p.hurry()
	p.see(".toggle", "Resume")
	p.madeChanges(0)
}

func TestNothingMovesUnderThePointer(t *testing.T) {
	b := start(t, "")
	b.create("mail", object{"delay": "1h"}, "first", "second") // ready messages would become a trouble in their own time
	b.create("resting", object{"paused": true}, "1")
	b.create("zebra", object{})
	p := open(t, b.URL, "")
	away := point{5, 5}

	// A worse trouble would get a card above this one, and its row would pass the others.
	for _, c := range []struct{ selector, text, queue string }{{".finding button", "Resume", "full-1"}, {"td a", "zebra", "full-2"}} {
		at := p.point(c.selector, c.text)
		b.create(c.queue, object{"max_messages": 1, "delay": "1h"}, "1")
		p.hurry()
		p.see(".held", "Holding still")
		p.stillUnder(at)
		p.move(away)
		p.see(".finding", c.queue)
		p.see("td a", c.queue)
	}

	p.visit("#/queues/mail")
	at := p.point(".summary", "second")
	b.call(http.MethodDelete, "queues/mail/messages/"+b.peek("mail")[0].ID, nil, nil)
	b.call(http.MethodPost, "queues/mail/pause", nil, nil)
	p.hurry()
	p.see(".messages .gone", "first")
	p.see(".toggle", "Resume")
	p.stillUnder(at)
	b.Kill()
	p.hurry()
	p.see("#outage", "does not answer")
	p.stillUnder(at)
	p.move(away)
	p.seeNo(".summary", "first")
}

func TestATapMissesAButtonThatHasJustComeOrMoved(t *testing.T) {
	b := start(t, "")
	b.create("b", object{"paused": true}, "1")
	p := open(t, b.URL, "")
	p.see(".finding button", "Resume")
	p.countChanges()
	// An event has the time of its making, so this tap is on its way while the page changes.
	p.await(`window.tap = new MouseEvent("click", { bubbles: true, cancelable: true })`)
	b.create("a", object{"paused": true}, "1")
	p.hurry()
	p.see(".finding:nth-child(2) button", "Resume")
	const touch = `dispatchEvent(new PointerEvent("pointerdown", { pointerType: "touch" }))`
	p.await(`(` + touch + `, document.querySelectorAll(".finding button").forEach((button) => button.dispatchEvent(tap)), true)`)
	p.madeChanges(0)

	p.await(`(` + touch + `, document.querySelector(".finding button").click(), changes === 1)`)
}
