//go:build unix

package console_test

import (
	"net/http"
	"syscall"
	"testing"
)

func TestAFrozenBrokerIsNotCalledLive(t *testing.T) {
	b := start(t, "")
	b.create("mail", object{}, "order 1")
	p := open(t, b.URL, "#/queues/mail")
	p.see(".summary", "order 1")
	b.Signal(syscall.SIGSTOP)
	p.see("#outage", "has not answered for") // the words of a call that has not timed out yet
	p.see(".pulse.bad", "Figures are")
	p.see(".stale .summary", "order 1")
	b.Signal(syscall.SIGCONT)
	p.see(".pulse.good", "Live")
}

func TestAnOutageWipesNothingAndIsOutlasted(t *testing.T) {
	b := start(t, "")
	b.create("before", object{})
	b.create("brief", object{}, "order 1")
	p := open(t, b.URL, "#/queues/brief")
	p.see(".summary", "order 1")
	b.Kill()
	p.press("button", "Refresh")
	p.see(".place .refusal", "does not answer")
	p.see(".stale .summary", "order 1")
	p.press("nav a", "Queues")
	p.see("#outage", "does not answer")
	p.see("header", "Figures are")
	p.see(".stale td", "before")
	p.focus(holding("td a", "brief"))

	b.Restart()
	b.call(http.MethodDelete, "queues/before", nil, nil)
	b.create("after", object{})
	p.hurry()
	p.see("td", "after")
	p.seeNo("td", "before")
	p.seeNo("#outage p", "")
	p.await(`document.activeElement.textContent === "brief"`)
}
