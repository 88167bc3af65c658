package api

import (
	"bytes"
	"errors"
	"net/http"
	"strconv"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

var causes = []struct {
	err  error
	code wire.Code
}{
	{broker.ErrStopped, wire.Unavailable},
	{broker.ErrDiskFull, wire.DiskFull},
	{auth.ErrGone, wire.Unauthenticated},
	{auth.ErrDenied, wire.Denied},
	{queue.ErrNotFound, wire.NotFound},
	{queue.ErrInvalid, wire.Invalid},
	{queue.ErrTooLarge, wire.TooLarge},
	{queue.ErrFull, wire.QueueFull},
	{queue.ErrLimit, wire.LimitReached},
	{queue.ErrConflict, wire.Conflict},
}

// WriteError answers in the API's one error shape. It knows the errors of the
// broker, the queue and the keys; use [wire.Errorf] for any other code.
func WriteError(w http.ResponseWriter, err error) {
	failure := classify(err)
	if failure.Retryable {
		w.Header().Set("Retry-After", "1")
	}
	if failure.Code == wire.Unauthenticated {
		w.Header().Set("WWW-Authenticate", `Bearer realm="vowq"`)
	}
	writeJSON(w, failure.Code.Status(), wire.Failure{Error: failure})
}

func classify(err error) *wire.Error {
	if failure, ok := errors.AsType[*wire.Error](err); ok {
		return failure
	}
	if full, ok := errors.AsType[*queue.GroupFullError](err); ok {
		failure := wire.Errorf(wire.QueueFull, "%v", err)
		failure.Group = full.Group
		return failure
	}
	if _, ok := errors.AsType[*queue.OverCapError](err); ok {
		return &wire.Error{Code: wire.QueueFull, Message: err.Error(), Retryable: false}
	}
	for _, cause := range causes {
		if errors.Is(err, cause.err) {
			failure := wire.Errorf(cause.code, "%v", err)
			if refused, ok := errors.AsType[*queue.SettingError](err); ok {
				failure.Field = refused.Setting
			}
			return failure
		}
	}
	return wire.Errorf(wire.Internal, "%v", err)
}

// Shared by every reply, to spare each one the allocations.
var (
	jsonType = []string{"application/json"}
	noSniff  = []string{"nosniff"}
	noStore  = []string{"no-store"}
)

// unchunkedSize is the longest answer for which net/http sets Content-Length itself.
const unchunkedSize = 2 << 10

func writeJSON(w http.ResponseWriter, status int, v any) {
	header := w.Header()
	header["Content-Type"], header["X-Content-Type-Options"], header["Cache-Control"] = jsonType, noSniff, noStore
	buffer, _ := buffers.Get().(*bytes.Buffer)
	defer recycle(buffer)
	// A follower that passes the answer on counts it against its memory by its length.
	if _ = wire.Encode(buffer, v); buffer.Len() > unchunkedSize { // the API's types always encode
		header["Content-Length"] = []string{strconv.Itoa(buffer.Len())}
	}
	w.WriteHeader(status)
	_, _ = w.Write(buffer.Bytes()) // only a caller who has left can fail it
}

func (c *call) reply(v any) error {
	writeJSON(c.w, http.StatusOK, v)
	return nil
}

// A pacedReply ends its inbox's turn once the answer is encoded, so that a slow
// reader keeps nobody waiting.
type pacedReply struct {
	http.ResponseWriter
	inbox broker.Inbox
}

func (p *pacedReply) Write(encoded []byte) (int, error) {
	p.inbox.Release()
	return p.ResponseWriter.Write(encoded)
}

func (c *call) pacedInbox() *broker.Inbox {
	paced := &pacedReply{c.w, broker.Inbox{Throttled: true}}
	c.w = paced
	return &paced.inbox
}

// done answers a call that has nothing to tell, unless it failed.
func (c *call) done(err error) error {
	if err == nil {
		c.w.WriteHeader(http.StatusNoContent)
	}
	return err
}
