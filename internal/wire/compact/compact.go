// Package compact is the binary content type of the calls that a busy program
// makes: send a batch, receive, delete and extend. It holds the same values as
// their JSON, and docs/binary.md describes its bytes.
package compact

import (
	"errors"

	"github.com/vowq/vowq/internal/wire"
)

// ContentType names the encoding in Content-Type and Accept.
const ContentType = "application/vnd.vowq.compact"

// ErrNoForm means that a value travels only as JSON.
var ErrNoForm = errors.New("this call takes JSON, not " + ContentType)

// Append appends v's encoding. It reports false if v has none.
func Append(to []byte, v any) ([]byte, bool) {
	w := writer(to)
	switch v := v.(type) {
	case wire.Batch:
		w.batch(&v)
	case wire.BatchSent:
		w.batchSent(&v)
	case wire.Received:
		w.received(&v)
	case wire.Deletion:
		w.deletion(&v)
	case wire.Extension:
		w.extension(&v)
	case wire.Settled:
		w.settled(&v)
	default:
		return to, false
	}
	return w, true
}

// Decode reads data into what v points to. The result shares the bytes of bodies
// and of attributes' values with data. A request with an unknown field is
// refused, since its sender counts on that field; an answer's is passed over.
func Decode(data []byte, v any) error {
	r := reader{rest: data}
	switch v := v.(type) {
	case *wire.Batch:
		r.batch(v)
	case *wire.BatchSent:
		r.isAnswer = true
		r.batchSent(v)
	case *wire.Received:
		r.isAnswer = true
		r.received(v)
	case *wire.Deletion:
		r.deletion(v)
	case *wire.Extension:
		r.extension(v)
	case *wire.Settled:
		r.isAnswer = true
		r.settled(v)
	default:
		return ErrNoForm
	}
	if len(r.rest) > 0 {
		r.fail("has bytes after its end")
	}
	return r.err
}
