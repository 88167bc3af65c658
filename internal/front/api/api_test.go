package api

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/broker/brokertest"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/vfs"
	"github.com/vowq/vowq/internal/wire"
)

// A caller makes requests straight to the handler.
type caller struct {
	t       testing.TB
	broker  *broker.Broker
	handler http.Handler
	header  http.Header
}

// newCaller has the queue "q".
func newCaller(t testing.TB) *caller { return callerOf(t, brokertest.New(t), nil) }

func callerOf(t testing.TB, b *broker.Broker, guard *auth.Guard) *caller {
	t.Helper()
	if _, _, err := b.Create(queue.Queue, "q", queue.DefaultSettings()); err != nil {
		t.Fatal(err)
	}
	return &caller{t: t, broker: b, handler: New(b, Options{Guard: guard}), header: http.Header{}}
}

func (c *caller) with(header, value string) *caller {
	other := *c
	other.header = c.header.Clone()
	other.header.Set(header, value)
	return &other
}

// stream takes a line such as "GET /v1/queues".
func (c *caller) stream(line string, body io.Reader) *httptest.ResponseRecorder {
	method, target, _ := strings.Cut(line, " ")
	r, w := httptest.NewRequestWithContext(c.t.Context(), method, target, body), httptest.NewRecorder()
	r.Header = c.header
	c.handler.ServeHTTP(w, r)
	return w
}

func (c *caller) do(line, body string) *httptest.ResponseRecorder {
	return c.stream(line, strings.NewReader(body))
}

func (c *caller) ok(line, body string) *httptest.ResponseRecorder {
	c.t.Helper()
	w := c.do(line, body)
	if w.Code/100 != 2 {
		c.t.Fatalf("%s: %d %s", line, w.Code, w.Body)
	}
	return w
}

func get[T any](c *caller, line, body string) (v T) {
	c.t.Helper()
	if err := wire.Decode(c.ok(line, body).Body.Bytes(), &v); err != nil {
		c.t.Fatalf("%s: %v", line, err)
	}
	return v
}

func (c *caller) refused(line, body string, code wire.Code, text string) {
	c.t.Helper()
	if e := failureOf(c.t, c.do(line, body)); e.Code != code || !strings.Contains(e.Message, text) {
		c.t.Errorf("%s %.60q: got %s %q, want %s with %q", line, body, e.Code, e.Message, code, text)
	}
}

// failureOf returns the zero Error for a success.
func failureOf(t testing.TB, w *httptest.ResponseRecorder) wire.Error {
	t.Helper()
	if w.Code/100 == 2 {
		return wire.Error{}
	}
	var failure wire.Failure
	if err := json.Unmarshal(w.Body.Bytes(), &failure); err != nil || failure.Error == nil || failure.Error.Code.Status() != w.Code {
		t.Fatalf("not the error shape: %d %s", w.Code, w.Body)
	}
	return *failure.Error
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %.300v, want %.300v", what, any(got), any(want))
	}
}

func TestBadRequestsNameTheirCauseAndChangeNothing(t *testing.T) {
	c := newCaller(t)
	before := c.ok("GET /v1/queues", "").Body.String()
	for _, bad := range []struct {
		line, body string
		code       wire.Code
		text       string
	}{
		{"GET /v1", "", wire.UnknownRoute, "openapi.yaml"},
		{"GET /v1/queues/", "", wire.UnknownRoute, "/v1/queues/"},
		{"DELETE /v1/queues//q", "", wire.UnknownRoute, "//"},
		{"DELETE /v1/queues/q/messages/..", "", wire.UnknownRoute, ".."},
		{"POST /v1/topics/q/receive", "", wire.UnknownRoute, "receive"},
		{"GET /v1/queues/q/receive", "", wire.MethodNotAllowed, "takes POST"},
		{"POST /v1/queues/none/messages", "x", wire.NotFound, `"none"`},
		{"POST /v1/queues/q/messages?delay=5&at=0001-01-01T00:00:00Z", "x", wire.Invalid, "not both"},
		{"POST /v1/queues/q/batch", `{"messages": [{"body": "x", "delay": 5, "at": "0001-01-01T01:00:00+01:00"}]}`, wire.Invalid, "not both"},
		{"PATCH /v1/queues/q/unique/v", `{"delay": 5, "at": "0001-01-01T00:00:00Z"}`, wire.Invalid, "either delay or at"},
		{"PUT /v1/queues/a%2Fb", "", wire.Invalid, "'/'"},
		{"PUT /v1/queues/new", `{"visibilty": 5}`, wire.Invalid, `unknown field "visibilty"`},
		{"PUT /v1/queues/new", `{"visibility": "soon"}`, wire.Invalid, `"soon" is not a duration`},
		{"PUT /v1/queues/new", `{"visibility": 1e300}`, wire.Invalid, "not a duration"},
		{"PUT /v1/queues/new", `{"rate": "9"}`, wire.Invalid, `"rate" takes a number`},
		{"PUT /v1/queues/new", `{"drop_unheard": true}`, wire.Invalid, "topics"},
		{"PUT /v1/queues/new", `{} {}`, wire.Invalid, "more text"},
		{"PUT /v1/queues/new", `rate=5`, wire.Invalid, "JSON object"},
		{"PUT /v1/queues/q", `{"rate": 5, "visibility": 30}`, wire.Conflict, "other settings: rate"},
		{"PATCH /v1/queues/q", `{"rate": 5, "fifo": true}`, wire.Invalid, "fifo is fixed"},
		{"PATCH /v1/queues/q", strings.Repeat(" ", wire.MaxRequestSize+1), wire.TooLarge, "1048576"},
		{"GET /v1/queues?limit=0", "", wire.Invalid, "1 to 10000"},
		{"GET /v1/queues?a=%zz", "", wire.Invalid, "bad query"},
		{"POST /v1/queues/q/messages?dealy=1", "x", wire.Invalid, `"dealy"; its query takes delay`},
		{"POST /v1/queues/q/messages?delay=1&delay=2", "x", wire.Invalid, "twice"},
		{"POST /v1/queues/q/messages?delay=366d", "x", wire.Invalid, "0s to 365d"},
		{"POST /v1/queues/q/messages?group=%ff", "x", wire.Invalid, "UTF-8"},
		{"POST /v1/queues/q/messages?attribute=a", "x", wire.Invalid, "NAME=VALUE"},
		{"POST /v1/queues/q/messages", strings.Repeat("x", 1<<20+1), wire.TooLarge, "1048576"},
		{"POST /v1/queues/q/batch", `{"messages": []}`, wire.Invalid, "1 to 1000"},
		{"POST /v1/queues/q/batch", batchOf(1001), wire.Invalid, "not 1001"},
		{"POST /v1/queues/q/batch", batchOf(wire.MaxValues + 1), wire.Invalid, "values"},
		{"POST /v1/queues/q/batch", `{"messages": [{"body": "a"}, {}]}`, wire.Invalid, "messages[1]: give exactly one"},
		{"POST /v1/queues/q/batch", `{"messages": [{"body": "\ud800"}]}`, wire.Invalid, "surrogate"},
		{"POST /v1/queues/q/batch", "{\"messages\": [{\"body\": \"\xff\"}]}", wire.Invalid, "UTF-8"},
		{"POST /v1/queues/q/batch", `{"messages": [{"body_base64": "!"}]}`, wire.Invalid, "base64"},
		{"POST /v1/queues/q/batch", `{"messages": [{"body": {"a": 1}}]}`, wire.Invalid, `"body" takes a string`},
		{"POST /v1/queues/q/batch", `{"messages": [{"body": "", "attributes": {"a": 1}}]}`, wire.Invalid, "an attribute is a string"},
		{"POST /v1/queues/q/batch", `{"messages": [{"body": "", "sent_at": "9999-01-01T00:00:00Z"}]}`, wire.Invalid, "sent_at"},
		{"POST /v1/queues/q/receive", `{"max": 10}`, wire.Invalid, "no body; its query takes max"},
		{"POST /v1/queues/q/receive?max=1001", "", wire.Invalid, "1 to 1000"},
		{"POST /v1/queues/q/receive?wait=61", "", wire.Invalid, "0s to 1m"},
		{"POST /v1/queues/q/delete", `{"receipts": ["nonsense"]}`, wire.Invalid, "not a receipt"},
		{"POST /v1/queues/q/purge?forget_keys=yes", "", wire.Invalid, "true or false"},
		{"GET /v1/queues/q/messages?state=done", "", wire.Invalid, "ready, in_flight or delayed"},
		{"GET /v1/queues/q/messages?after=-1", "", wire.Invalid, "after"},
		{"DELETE /v1/queues/q/messages/0000000000000001", "", wire.NotFound, "no message"},
		{"DELETE /v1/queues/q/redrive", "", wire.NotFound, "redrive"},
	} {
		c.refused(bad.line, bad.body, bad.code, bad.text)
	}
	c.with("Idempotency-Key", "").refused("POST /v1/queues/q/messages", "x", wire.Invalid, "Idempotency-Key")
	timeless := regexp.MustCompile(`"window":.*?,"settings"`) // of the outlook
	equal(t, "queues", timeless.ReplaceAllString(c.ok("GET /v1/queues", "").Body.String(), ""), timeless.ReplaceAllString(before, ""))
}

func batchOf(n int) string {
	return `{"messages": [` + strings.Repeat(`{"body":"x"},`, n-1) + `{"body":"x"}]}`
}

func TestPassingTroubleIsRetryable(t *testing.T) {
	disk := vfs.NewMem(1)
	disk.SetCapacity(8 << 20)
	c := callerOf(t, brokertest.Open(t, disk), nil)
	expect := func(w *httptest.ResponseRecorder, code wire.Code) {
		t.Helper()
		if e := failureOf(t, w); e.Code != code || !e.Retryable || w.Header().Get("Retry-After") == "" {
			t.Errorf("got %+v with %v, want a retryable %s", e, w.Header(), code)
		}
	}
	c.ok("PUT /v1/queues/capped", `{"max_messages": 1}`)
	expect(c.do("POST /v1/queues/capped/batch", batchOf(2)), wire.QueueFull)

	w := c.ok("POST /v1/queues/q/messages", "first")
	for i := 0; i < 200 && w.Code == http.StatusOK; i++ {
		w = c.do("POST /v1/queues/q/messages", strings.Repeat("x", 100<<10))
	}
	expect(w, wire.DiskFull)
	equal(t, "peek on a full disk", *get[wire.Peeked](c, "GET /v1/queues/q/messages?limit=1", "").Messages[0].Body, "first")
	c.ok("DELETE /v1/queues/q/receipts/"+c.receive("").Receipt, "")

	disk.Cut()
	c.do("POST /v1/queues/q/purge", "")
	<-c.broker.Done()
	expect(c.do("POST /v1/queues/q/messages", "x"), wire.Unavailable)
}

func FuzzRequests(f *testing.F) {
	all := routes()
	for i := range all {
		f.Add(uint8(i), "limit=1", `{"messages": [{"body": "\ud83d\ude00", "attributes": {"a": {"value_base64": "/w=="}}}]}`)
		f.Add(uint8(i), "", `{"visibility": "1d2h", "tags": {"a": null}}`)
	}
	f.Fuzz(func(t *testing.T, pick uint8, query, body string) {
		c, route := newCaller(t), all[int(pick)%len(all)]
		r, w := httptest.NewRequest(route.method, fillPath(route.path, "q"), strings.NewReader(body)), httptest.NewRecorder()
		r.URL.RawQuery = query
		c.ok("POST /v1/queues/q/messages", "so that no receive waits")
		c.handler.ServeHTTP(w, r)
		if e := failureOf(t, w); e.Code == wire.Internal {
			t.Fatal(e.Message)
		}
	})
}
