package api

import (
	"strings"
	"testing"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

func TestAnErrorTextNeverRefusesItsRequest(t *testing.T) {
	c := newCaller(t)
	c.ok("PUT /v1/queues/dead", "")
	c.ok("PATCH /v1/queues/q", `{"dead_letter": "dead"}`)
	for literal, want := range map[string]string{
		`cut \ud83d`:                      "cut \ufffd",
		`\ude00`:                          "\ufffd",
		"caf\xe9":                         "caf\ufffd",
		`\u001b[31m\u0000\ud83d\ude00`:    "\x1b[31m\x00😀",
		strings.Repeat("x", 2<<20):        strings.Repeat("x", queue.MaxErrorLength),
		strings.Repeat(`\u0001`, 1<<18):   strings.Repeat("\x01", queue.MaxErrorLength),
		strings.Repeat(`\\`, 1<<20) + "x": strings.Repeat(`\`, queue.MaxErrorLength),
	} {
		for action, endsIn := range map[string]string{"release": "q", "reject": "dead"} {
			c.ok("POST /v1/queues/q/messages", "job")
			c.settle(action, c.receive("").Receipt, `, "error": "`+literal+`"`)
			if got := get[wire.Peeked](c, "GET /v1/queues/"+endsIn+"/messages", "").Messages; len(got) != 1 || got[0].LastError != want {
				t.Errorf("a %s with %.30q left %.30v", action, literal, got)
			}
			c.ok("POST /v1/queues/"+endsIn+"/purge", "")
		}
	}
	c.refused("POST /v1/queues/q/release", `{"error": "x", "receipts": ["\ud83d"]}`, wire.Invalid, "surrogate")
	c.refused("POST /v1/queues/q/release", `{"error": "x", "receipts": ["`+strings.Repeat("r", 1<<20)+`"]}`, wire.TooLarge, "1048576")
}
