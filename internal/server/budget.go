package server

import (
	"io"
	"net/http"
	"time"

	"github.com/vowq/vowq/internal/budget"
)

const (
	// maxBodyBytes bounds the request and response bodies that are in memory
	// over all HTTP connections, beyond the first freeBodyBytes of each.
	maxBodyBytes  = 256 << 20
	freeBodyBytes = 8 << 10
	// maxNSQBodyBytes is the same for NSQ's TCP connections.
	maxNSQBodyBytes = 512 << 20
)

// A meteredCall is one request and its response, whose bodies count against a budget.
type meteredCall struct {
	http.ResponseWriter
	body   meteredBody
	budget *budget.Budget
	share  budget.Share
	read   int64
	behind int64 // bytes of the response that may wait in a tunnel's buffer
}

type meteredBody struct {
	io.ReadCloser
	call *meteredCall
}

func meter(b *budget.Budget, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		e := &meteredCall{ResponseWriter: w, budget: b}
		e.share.Holder = e
		if r.ContentLength < 0 || r.ContentLength > freeBodyBytes {
			e.body = meteredBody{r.Body, e}
			metered := *r // the server still needs its own request's body
			metered.Body = &e.body
			r = &metered
			defer e.hold(0)
		}
		next.ServeHTTP(e, r)
	})
}

func (m *meteredBody) Read(p []byte) (int, error) {
	n, err := m.ReadCloser.Read(p)
	e := m.call
	if e.read += int64(n); e.read > freeBodyBytes {
		e.hold(e.read)
	}
	return n, err
}

func (e *meteredCall) Write(p []byte) (int, error) {
	if len(p) > freeBodyBytes {
		e.hold(e.read + max(int64(len(p)), e.behind))
		defer e.hold(e.read)
	}
	return e.ResponseWriter.Write(p)
}

// holdBehind counts an answer from the leader, of that length or -1, against the budget while its
// client is slow to take it.
func holdBehind(w http.ResponseWriter, length int64) {
	if e, metered := w.(*meteredCall); metered {
		if e.behind = answerWindow; length >= 0 {
			e.behind = min(length, answerWindow)
		}
	}
}

// Unwrap is for http.ResponseController.
func (e *meteredCall) Unwrap() http.ResponseWriter { return e.ResponseWriter }

func (e *meteredCall) hold(bytes int64) { e.budget.Hold(&e.share, bytes) }

// CutOff fails the call's reads and writes. The ResponseWriter is still valid,
// because a handler gives up its share before it returns.
func (e *meteredCall) CutOff() {
	connection, past := http.NewResponseController(e.ResponseWriter), time.Unix(1, 0)
	_, _ = connection.SetReadDeadline(past), connection.SetWriteDeadline(past) // fail only if it is closed
}
