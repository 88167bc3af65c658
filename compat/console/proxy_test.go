package console_test

import (
	"testing"

	"github.com/vowq/vowq/compat/harness"
)

// This nginx leaves the prefix on, and replaces the Host.
func TestTheConsoleWorksAtAPublicURL(t *testing.T) {
	address := harness.Address(t)
	public := "http://" + address + "/tools/vowq"
	b := start(t, "", "--public-url", public)
	harness.Nginx(t, address, "location /tools/vowq { proxy_pass "+b.URL+"; }")
	b.create("mail", object{}, "order 1")
	p := open(t, public, "#/queues/mail")
	p.see(".summary", "order 1")
	p.press("button", "Pause")
	p.see(".finding", "Paused")
}
