package aws

import (
	"bytes"
	"errors"
	"net/http"
	"strconv"

	"github.com/google/uuid"

	"github.com/vowq/vowq/internal/front/aws/query"
)

var (
	jsonContentType      = []string{"application/x-amz-json-1.0"}
	queryJSONContentType = []string{"application/json"}
	xmlContentType       = []string{"text/xml"}
)

// unchunkedSize is the longest answer for which net/http sets Content-Length itself.
const unchunkedSize = 2048

// WriteUnavailable answers a request that no broker can take now with the error
// that SDKs retry. It does not read the body.
func WriteUnavailable(w http.ResponseWriter, r *http.Request, why string) {
	refuse(w, r, unavailable.With("%s", why))
}

// WriteDenied refuses a request before it reaches a [Handler].
func WriteDenied(w http.ResponseWriter, r *http.Request, why string) {
	refuse(w, r, AccessDenied.With("%s", why))
}

// refuse answers without reading the body, so it cannot tell SNS from SQS and
// uses the errors of SQS.
func refuse(w http.ResponseWriter, r *http.Request, f *Fault) {
	h := &Handler{sqs: api{namespace: sqsNamespace}}
	h.newCall(r).answer(w, new(bytes.Buffer), nil, f)
}

// answer encodes an action's result or error in the request's protocol.
func (c *Call) answer(w http.ResponseWriter, out *bytes.Buffer, result any, err error) {
	header, requestID, status := w.Header(), uuid.NewString(), http.StatusOK
	header["X-Amzn-Requestid"] = []string{requestID}
	header["Content-Type"] = xmlContentType
	if c.SpeaksJSON() {
		header["Content-Type"] = jsonContentType
	} else if c.wantsQueryAsJSON() {
		header["Content-Type"] = queryJSONContentType
	}
	switch {
	case errors.Is(err, errNoAction):
		status, header["Content-Type"] = http.StatusNotFound, xmlContentType
		out.WriteString("<UnknownOperationException/>")
	case err != nil:
		status = c.writeFault(header, out, c.FaultOf(err), requestID)
	case c.wantsQueryAsJSON():
		writeJSON(out, query.ResultJSON(c.Action, result, requestID))
	case !c.SpeaksJSON():
		query.WriteResult(out, c.api.namespace, c.Action, result, requestID)
	case result == nil:
		out.WriteString("{}")
	default:
		writeJSON(out, result)
	}
	if out.Len() > unchunkedSize {
		header["Content-Length"] = []string{strconv.Itoa(out.Len())}
	}
	c.releaseInbox()
	w.WriteHeader(status)
	_, _ = w.Write(out.Bytes()) // it fails only if the caller has gone
}

func (c *Call) writeFault(header http.Header, out *bytes.Buffer, f *Fault, requestID string) (status int) {
	blame := "Sender"
	if f.Status >= http.StatusInternalServerError {
		blame = "Receiver"
	}
	switch e := (query.Error{Type: blame, Code: f.Code, Message: f.Message}); {
	case c.SpeaksJSON():
		header.Set("X-Amzn-Query-Error", f.Code+";"+blame)
		writeJSON(out, map[string]string{"__type": f.jsonType, "message": f.Message})
	case c.wantsQueryAsJSON():
		writeJSON(out, query.ErrorJSON(e, requestID))
	default:
		query.WriteError(out, c.api.namespace, e, requestID)
	}
	return f.Status
}
