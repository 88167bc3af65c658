package server

import (
	"container/list"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxBodyBytes bounds the request and response bodies that are in memory
	// over all HTTP connections, beyond the first freeBodyBytes of each.
	maxBodyBytes  = 256 << 20
	freeBodyBytes = 8 << 10
)

// A budget counts bodies as their bytes arrive or wait to leave. Past its limit
// it cuts off whoever has held memory longest. Refusing the newcomer instead
// would let a few slow clients lock out everyone else.
type budget struct {
	limit  int64
	cutOff atomic.Uint64

	mu      sync.Mutex
	used    int64
	holders list.List // of *exchange, oldest first
}

// An exchange is one request and its response, metered.
type exchange struct {
	http.ResponseWriter
	body   meteredBody
	budget *budget
	read   int64

	// Guarded by the budget.
	held  int64
	place *list.Element
	cut   bool // it is about to end, and holds nothing any more
}

type meteredBody struct {
	io.ReadCloser
	exchange *exchange
}

func (b *budget) meter(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		e := &exchange{ResponseWriter: w, budget: b}
		if r.ContentLength < 0 || r.ContentLength > freeBodyBytes {
			e.body = meteredBody{r.Body, e}
			metered := *r // the server still needs its own request's body
			metered.Body = &e.body
			r = &metered
			defer b.hold(e, 0)
		}
		next.ServeHTTP(e, r)
	})
}

func (m *meteredBody) Read(p []byte) (int, error) {
	n, err := m.ReadCloser.Read(p)
	e := m.exchange
	if e.read += int64(n); e.read > freeBodyBytes {
		e.budget.hold(e, e.read)
	}
	return n, err
}

func (e *exchange) Write(p []byte) (int, error) {
	if len(p) > freeBodyBytes {
		e.budget.hold(e, e.read+int64(len(p)))
		defer e.budget.hold(e, e.read)
	}
	return e.ResponseWriter.Write(p)
}

// Unwrap is for http.ResponseController.
func (e *exchange) Unwrap() http.ResponseWriter { return e.ResponseWriter }

// hold sets how many bytes e holds.
func (b *budget) hold(e *exchange, bytes int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !e.cut {
		b.set(e, bytes)
	}
	for b.used > b.limit {
		oldest, _ := b.holders.Front().Value.(*exchange)
		b.set(oldest, 0)
		oldest.cut = true
		b.cutOff.Add(1)
		// Its handler is still running, since it leaves the list under this lock.
		connection, past := http.NewResponseController(oldest.ResponseWriter), time.Unix(1, 0)
		_, _ = connection.SetReadDeadline(past), connection.SetWriteDeadline(past) // fail only if it is closed
	}
}

func (b *budget) set(e *exchange, bytes int64) {
	b.used, e.held = b.used+bytes-e.held, bytes
	if bytes > 0 && e.place == nil {
		e.place = b.holders.PushBack(e)
	} else if bytes == 0 && e.place != nil {
		b.holders.Remove(e.place)
		e.place = nil
	}
}
