package api

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/vowq/vowq/internal/broker/brokertest"
	"github.com/vowq/vowq/internal/wire"
	"github.com/vowq/vowq/internal/wire/compact"
)

func TestOnlyACallerWhoNamesTheBinaryTypeGetsIt(t *testing.T) {
	const binary, json = compact.ContentType, "application/json"
	batchOf := func(m wire.Content) []byte {
		data, _ := compact.Append(nil, wire.Batch{Messages: []wire.Message{{Content: m}}})
		return data
	}
	good := batchOf(wire.Content{BodyBase64: []byte{}})
	handler := New(brokertest.New(t), Options{})
	handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPut, "/v1/queues/q", nil))
	for _, c := range []struct {
		route, accept string
		body          []byte
		answer, holds string
	}{
		{"batch", "", good, json, `"stored"`},
		{"batch", "*/*", good, json, `"stored"`},
		{"batch", binary + ";q=0, " + json, good, json, `"stored"`},
		{"batch", json + ", " + strings.ToUpper(binary) + "; q=0.5", good, binary, "stored"},
		{"receive", binary, nil, binary, "in_flight"},
		{"batch", binary, good[:2], json, "ends too early"},
		{"batch", binary, batchOf(wire.Content{}), json, "exactly one of body"},
		{"batch", binary, batchOf(wire.Content{BodyBase64: []byte{}, Key: "\xff"}), json, "UTF-8"},
		{"release", binary, good, json, "takes JSON"},
	} {
		w, request := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/v1/queues/q/"+c.route, bytes.NewReader(c.body))
		request.Header = http.Header{"Content-Type": {binary}, "Accept": {c.accept}}
		if handler.ServeHTTP(w, request); w.Header().Get("Content-Type") != c.answer || !strings.Contains(w.Body.String(), c.holds) {
			t.Errorf("%s with %q: %v %q", c.route, c.accept, w.Header(), w.Body)
		}
	}
}
