package api

import (
	"errors"
	"io"
	"net/http"
	"os"
	"sync"
	"sync/atomic"

	"github.com/vowq/vowq/internal/wire"
)

const (
	// smallBody is what a request may hold without asking the budget.
	smallBody = 16 << 10
	// maxBuffered bounds the larger request bodies that are in memory together.
	maxBuffered = 128 << 20
)

// A budget keeps many large requests from using up the memory.
type budget struct{ used atomic.Int64 }

// A buffer holds one request's body. It grows with the bytes that have come,
// never with the length that was declared.
type buffer struct {
	budget  *budget
	small   *[smallBody]byte
	claimed int64
}

var smallBuffers = sync.Pool{New: func() any { return new([smallBody]byte) }}

func (b *budget) buffer() buffer { return buffer{budget: b} }

func (b *buffer) release() {
	if b.small != nil {
		smallBuffers.Put(b.small)
	}
	if b.claimed > 0 {
		b.budget.used.Add(-b.claimed)
	}
}

func (b *buffer) read(r *http.Request, limit int) ([]byte, error) {
	switch {
	case r.ContentLength == 0:
		return nil, nil
	case r.ContentLength > int64(limit):
		return nil, tooLarge(limit)
	}
	b.small, _ = smallBuffers.Get().(*[smallBody]byte)
	data := b.small[:0]
	for {
		n, err := r.Body.Read(data[len(data):cap(data)])
		data = data[:len(data)+n]
		switch {
		case len(data) > limit:
			return nil, tooLarge(limit)
		case errors.Is(err, io.EOF):
			return data, nil
		case errors.Is(err, os.ErrDeadlineExceeded):
			return nil, wire.Errorf(wire.Timeout, "the request's body came too slowly")
		case err != nil:
			return nil, wire.Errorf(wire.Invalid, "the request's body is broken: %v", err)
		case len(data) == cap(data):
			if data, err = b.grow(data, min(2*len(data), limit+1)); err != nil {
				return nil, err
			}
		}
	}
}

func (b *buffer) grow(data []byte, size int) ([]byte, error) {
	more := int64(size) - b.claimed
	if b.claimed += more; b.budget.used.Add(more) > maxBuffered {
		return nil, wire.Errorf(wire.Unavailable, "the broker is reading too many large requests at once; try again")
	}
	return append(make([]byte, 0, size), data...), nil
}

func tooLarge(limit int) error {
	return wire.Errorf(wire.TooLarge, "the request's body is over the limit of %d bytes", limit)
}

func (f *front) bodyLimit(route *route, c *call) (int, error) {
	switch {
	case route.body == batchBody:
		return wire.MaxBatchSize, nil
	case route.body != messageBody:
		return wire.MaxRequestSize, nil
	case 0 <= c.r.ContentLength && c.r.ContentLength <= smallBody:
		return smallBody, nil // spares the usual send a turn at the broker's lock
	}
	settings, err := f.broker.Settings(c.kind, c.name)
	return settings.MaxMessageSize, err
}
