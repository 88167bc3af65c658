package nsq

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/nsqmap"
	"github.com/vowq/vowq/internal/queue"
)

// A request is an HTTP request from a caller who has been let in.
type request struct {
	*http.Request
	query url.Values
	key   *auth.Key
	// broker is the front's, which logs changes as the caller's.
	broker *broker.Broker
}

// A handler returns nil for an empty reply, a string for text, or else a
// value for JSON. It checks the rights of the request's key.
type handler func(*Front, *request) (any, error)

const configPrefix = "/config/"

// routes holds nsqd's and nsqlookupd's, by path and method.
var routes = map[string]map[string]handler{
	"/pub":  {http.MethodPost: (*Front).httpPub},
	"/mpub": {http.MethodPost: (*Front).httpMpub},

	"/topic/create":  {http.MethodPost: (*Front).createTopic},
	"/topic/delete":  {http.MethodPost: (*Front).deleteTopic},
	"/topic/empty":   {http.MethodPost: (*Front).emptyTopic},
	"/topic/pause":   {http.MethodPost: onTopic(pause(true))},
	"/topic/unpause": {http.MethodPost: onTopic(pause(false))},

	"/channel/create":  {http.MethodPost: (*Front).createChannel},
	"/channel/delete":  {http.MethodPost: onChannel(deleteChannel)},
	"/channel/empty":   {http.MethodPost: onChannel(empty)},
	"/channel/pause":   {http.MethodPost: onChannel(pause(true))},
	"/channel/unpause": {http.MethodPost: onChannel(pause(false))},

	"/ping":      {http.MethodGet: (*Front).ping},
	"/info":      {http.MethodGet: (*Front).info},
	"/stats":     {http.MethodGet: (*Front).httpStats},
	configPrefix: {http.MethodGet: (*Front).getConfig, http.MethodPut: (*Front).putConfig},

	"/lookup":          {http.MethodGet: (*Front).lookup},
	"/topics":          {http.MethodGet: (*Front).topics},
	"/channels":        {http.MethodGet: (*Front).channels},
	"/nodes":           {http.MethodGet: (*Front).nodes},
	"/topic/tombstone": {http.MethodPost: (*Front).tombstone},
}

// A failure is the status and the body of an HTTP error.
type failure struct {
	status    int
	asText    bool   // the body is Code alone
	Code      string `json:"message"`
	Detail    string `json:"detail,omitzero"` // only where nsqd has no such error
	HTTPSPort uint16 `json:"https_port,omitzero"`
}

func (e *failure) Error() string { return e.Code }

func fail(status int, code string) error { return &failure{status: status, Code: code} }

func asFailure(err error) *failure {
	if known, ok := errors.AsType[*failure](err); ok {
		return known
	}
	status, code := http.StatusInternalServerError, "INTERNAL_ERROR"
	switch {
	case errors.Is(err, auth.ErrDenied):
		status, code = http.StatusForbidden, "FORBIDDEN"
	case errors.Is(err, queue.ErrTooLarge):
		return &failure{status: http.StatusRequestEntityTooLarge, Code: "MSG_TOO_BIG"}
	case errors.Is(err, queue.ErrInvalid), errors.Is(err, queue.ErrLimit):
		status, code = http.StatusBadRequest, "INVALID_REQUEST"
	case errors.Is(err, broker.ErrDiskFull):
		status, code = http.StatusServiceUnavailable, "DISK_FULL"
	case errors.Is(err, queue.ErrFull):
		status, code = http.StatusServiceUnavailable, "QUEUE_FULL"
	case errors.Is(err, broker.ErrStopped):
		status, code = http.StatusServiceUnavailable, "EXITING"
	}
	return &failure{status: status, Code: code, Detail: err.Error()}
}

// ServeHTTP answers nsqd's HTTP API and nsqlookupd's.
func (f *Front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reply, err := f.route(r)
	writeReply(w, reply, err)
}

// WriteUnavailable answers a request that came while there is no front.
func WriteUnavailable(w http.ResponseWriter, _ *http.Request) {
	writeReply(w, nil, fail(http.StatusServiceUnavailable, "NOT_READY"))
}

// WriteDenied refuses a request before it reaches the front.
func WriteDenied(w http.ResponseWriter, why string) {
	writeReply(w, nil, &failure{status: http.StatusForbidden, Code: "FORBIDDEN", Detail: why})
}

func writeReply(w http.ResponseWriter, reply any, err error) {
	header := w.Header()
	// Without this, go-nsq expects the wrapped form from before NSQ 1.0.
	header["X-Nsq-Content-Type"] = []string{"nsq; version=1.0"}
	status := http.StatusOK
	if err != nil {
		failed := asFailure(err)
		if reply, status = failed, failed.status; failed.asText {
			reply = failed.Code
		}
	}
	switch status {
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable:
		header.Set("Retry-After", "1")
	}
	text, isText := reply.(string)
	if isText {
		header.Set("Content-Type", "text/plain; charset=utf-8")
	} else if reply != nil {
		encoded, _ := json.Marshal(reply) // the replies are plain data
		text = string(encoded)
		header.Set("Content-Type", "application/json; charset=utf-8")
	}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text) // if the caller has left, nobody can be told
}

func (f *Front) route(r *http.Request) (any, error) {
	if f.options.RequireHTTPS && r.TLS == nil {
		return nil, &failure{status: http.StatusForbidden, Code: "TLS_REQUIRED", HTTPSPort: f.options.HTTPSAddress.Port()}
	}
	key := f.options.Guard.Authenticate(tokenOf(r))
	if key == nil {
		return nil, &failure{status: http.StatusUnauthorized, Code: "UNAUTHORIZED", Detail: "send Authorization: Bearer ID:SECRET"}
	}
	path := strings.TrimSuffix(r.URL.Path, "/") // nsqd redirects, and so scripts have it
	if strings.HasPrefix(path, configPrefix) {
		path = configPrefix
	}
	handle := routes[path][r.Method]
	query, err := url.ParseQuery(r.URL.RawQuery)
	switch {
	case routes[path] == nil:
		return nil, fail(http.StatusNotFound, "NOT_FOUND")
	case handle == nil:
		return nil, fail(http.StatusMethodNotAllowed, "METHOD_NOT_ALLOWED")
	case err != nil:
		return nil, fail(http.StatusBadRequest, "INVALID_REQUEST")
	}
	return handle(f, &request{r, query, key, f.broker.As(broker.Actor{Key: key.ID, From: r.RemoteAddr, Via: "nsq-http"})})
}

// tokenOf takes Basic too, for tools that can only be given a URL.
func tokenOf(r *http.Request) string {
	if id, secret, ok := r.BasicAuth(); ok {
		return id + ":" + secret
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return token
	}
	return ""
}

// argument returns a parameter that has to be there.
func (r *request) argument(name string) (string, error) {
	if !r.query.Has(name) {
		return "", fail(http.StatusBadRequest, "MISSING_ARG_"+strings.ToUpper(name))
	}
	return r.query.Get(name), nil
}

// name returns the topic or the channel; invalid is the code for a bad one.
func (r *request) name(parameter, invalid string) (string, error) {
	name, err := r.argument(parameter)
	if err == nil && !nsqmap.ValidName(name) {
		err = fail(http.StatusBadRequest, invalid)
	}
	return name, err
}

// isOff reports whether a parameter is given as false.
func (r *request) isOff(name string) bool {
	return r.query.Get(name) == "false" || r.query.Get(name) == "0"
}

func (r *request) sees(name string) bool { return r.key.May(auth.See, name) }
