package sqs

import (
	"bytes"
	"errors"
	"net/http"
	"strconv"

	"github.com/vowq/vowq/internal/front/sqs/query"
)

var (
	jsonContentType = []string{"application/x-amz-json-1.0"}
	treeContentType = []string{"application/json"}
	xmlContentType  = []string{"text/xml"}
)

// unchunkedSize is the answer up to which net/http works out the length itself.
const unchunkedSize = 2048

// WriteUnavailable answers a request that no broker can take now with the error
// that SDKs retry. It does not read the body.
func WriteUnavailable(w http.ResponseWriter, r *http.Request, why string) {
	newCall(nil, r).answer(w, new(bytes.Buffer), nil, unavailable.with("%s", why))
}

// WriteDenied refuses a request before it reaches the front.
func WriteDenied(w http.ResponseWriter, r *http.Request, why string) {
	newCall(nil, r).answer(w, new(bytes.Buffer), nil, accessDenied.with("%s", why))
}

// answer encodes an action's result or error in the request's protocol.
func (c *call) answer(w http.ResponseWriter, out *bytes.Buffer, result any, err error) {
	header, requestID, status := w.Header(), randomUUID(), http.StatusOK
	header["X-Amzn-Requestid"] = []string{requestID}
	header["Content-Type"] = xmlContentType
	if c.speaksJSON() {
		header["Content-Type"] = jsonContentType
	} else if c.wantsTree() {
		header["Content-Type"] = treeContentType
	}
	switch {
	case errors.Is(err, errNoAction):
		status, header["Content-Type"] = http.StatusNotFound, xmlContentType
		out.WriteString("<UnknownOperationException/>")
	case err != nil:
		status = c.writeFault(header, out, c.faultOf(err), requestID)
	case c.wantsTree():
		writeJSON(out, query.ResultTree(c.action, result, requestID))
	case !c.speaksJSON():
		query.WriteResult(out, c.service.namespace, c.action, result, requestID)
	case result == nil:
		out.WriteString("{}")
	default:
		writeJSON(out, result)
	}
	if out.Len() > unchunkedSize {
		header["Content-Length"] = []string{strconv.Itoa(out.Len())}
	}
	c.endTurn()
	w.WriteHeader(status)
	_, _ = w.Write(out.Bytes()) // a caller who has gone learns nothing either way
}

func (c *call) writeFault(header http.Header, out *bytes.Buffer, f *fault, requestID string) (status int) {
	blame := "Sender"
	if f.status >= http.StatusInternalServerError {
		blame = "Receiver"
	}
	switch e := (query.Error{Type: blame, Code: f.code, Message: f.message}); {
	case c.speaksJSON():
		header.Set("X-Amzn-Query-Error", f.code+";"+blame)
		writeJSON(out, map[string]string{"__type": f.jsonType, "message": f.message})
	case c.wantsTree():
		writeJSON(out, query.ErrorTree(e, requestID))
	default:
		query.WriteError(out, c.service.namespace, e, requestID)
	}
	return f.status
}
