package api

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"sync"

	"github.com/vowq/vowq/internal/wire"
)

const (
	// smallBody is the size up to which a message is read without asking for
	// its queue's limit, which spares the usual send a turn at the broker's lock.
	smallBody = 16 << 10
	// maxPooledBuffer keeps a rare large request from pinning its memory.
	maxPooledBuffer = 64 << 10
)

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func recycle(buffer *bytes.Buffer) {
	if buffer.Cap() <= maxPooledBuffer {
		buffer.Reset()
		buffers.Put(buffer)
	}
}

// readBody grows buffer with the bytes that come, never with the length that
// was declared. The server caps the sum over all requests.
func readBody(buffer *bytes.Buffer, r *http.Request, limit int64) (err error) {
	if r.ContentLength != 0 && r.ContentLength <= limit {
		_, err = buffer.ReadFrom(io.LimitReader(r.Body, limit+1))
	}
	switch {
	case max(r.ContentLength, int64(buffer.Len())) > limit:
		return wire.Errorf(wire.TooLarge, "the request's body is over the limit of %d bytes", limit)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return wire.Errorf(wire.Timeout, "the request's body came too slowly")
	case err != nil:
		return wire.Errorf(wire.Invalid, "the request's body is broken: %v", err)
	}
	return nil
}

func (f *front) bodyLimit(route *route, c *call) (int64, error) {
	switch {
	case route.body == batchBody, route.body == failureBody:
		return wire.MaxBatchSize, nil
	case route.body != messageBody:
		return wire.MaxRequestSize, nil
	case 0 <= c.r.ContentLength && c.r.ContentLength <= smallBody:
		return smallBody, nil
	}
	settings, err := f.broker.RequireSettings(c.kind, c.name)
	return int64(settings.MaxMessageSize), err
}
