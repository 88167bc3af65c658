package api

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/vowq/vowq/internal/wire"
)

// An endless reader counts what is taken from it.
type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	e.read += len(p)
	return len(p), nil
}

func TestAnEndlessBodyIsCutAtTheLimit(t *testing.T) {
	var body endless
	equal(t, "code", failureOf(t, newCaller(t).stream("POST /v1/queues/q/messages", &body)).Code, wire.TooLarge)
	equal(t, "bytes read", body.read, 1<<20+1)
}

func TestADeclaredLengthIsNotTrusted(t *testing.T) {
	var buffer bytes.Buffer
	r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader("short"))
	r.ContentLength = wire.MaxBatchSize
	if err := readBody(&buffer, r, wire.MaxBatchSize); err != nil || buffer.Cap() > smallBody {
		t.Errorf("5 bytes took %d: %v", buffer.Cap(), err)
	}

	var body endless
	r = httptest.NewRequest(http.MethodPost, "/", &body)
	r.ContentLength = 1 << 40
	if err := readBody(&buffer, r, wire.MaxBatchSize); classify(err).Code != wire.TooLarge || body.read > 0 {
		t.Errorf("got %v after reading %d bytes", err, body.read)
	}
}

func TestAPartOfABodyIsNotStored(t *testing.T) {
	c := newCaller(t)
	for cause, code := range map[error]wire.Code{io.ErrUnexpectedEOF: wire.Invalid, os.ErrDeadlineExceeded: wire.Timeout} {
		w := c.stream("POST /v1/queues/q/messages", io.MultiReader(strings.NewReader("half"), iotest.ErrReader(cause)))
		equal(t, "code", failureOf(t, w).Code, code)
	}
	equal(t, "ready", get[wire.Info](c, "GET /v1/queues/q", "").Ready, 0)
}

// Only a broker that can still commit knows that a queue is missing: in a cluster another may lead by now.
func TestABrokerThatHasEndedCallsNoQueueMissing(t *testing.T) {
	c := newCaller(t)
	equal(t, "the stop", c.broker.Abandon(), nil)
	c.refused("POST /v1/queues/new/messages", strings.Repeat("x", smallBody+1), wire.Unavailable, "")
	c.refused("POST /v1/queues/new/extend", `{"receipts": []}`, wire.Unavailable, "")
}
