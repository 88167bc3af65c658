package wire

import (
	"fmt"
	"net/http"
)

// A Code names a kind of failure. Codes never change their meaning.
type Code string

// The codes.
const (
	Invalid          Code = "invalid"
	Unauthenticated  Code = "unauthenticated"
	Denied           Code = "denied"
	NotFound         Code = "not_found"
	UnknownRoute     Code = "unknown_route"
	MethodNotAllowed Code = "method_not_allowed"
	Timeout          Code = "timeout"
	Conflict         Code = "conflict"
	LimitReached     Code = "limit_reached"
	StaleReceipt     Code = "stale_receipt"
	TooLarge         Code = "too_large"
	QueueFull        Code = "queue_full"
	DiskFull         Code = "disk_full"
	Unavailable      Code = "unavailable"
	Internal         Code = "internal"
)

var codes = map[Code]struct {
	status    int
	retryable bool
}{
	Invalid:          {http.StatusBadRequest, false},
	Unauthenticated:  {http.StatusUnauthorized, false},
	Denied:           {http.StatusForbidden, false},
	NotFound:         {http.StatusNotFound, false},
	UnknownRoute:     {http.StatusNotFound, false},
	MethodNotAllowed: {http.StatusMethodNotAllowed, false},
	Timeout:          {http.StatusRequestTimeout, true},
	Conflict:         {http.StatusConflict, false},
	LimitReached:     {http.StatusConflict, false},
	StaleReceipt:     {http.StatusConflict, false},
	TooLarge:         {http.StatusRequestEntityTooLarge, false},
	QueueFull:        {http.StatusTooManyRequests, true},
	DiskFull:         {http.StatusInsufficientStorage, true},
	Unavailable:      {http.StatusServiceUnavailable, true},
	Internal:         {http.StatusInternalServerError, true},
}

// Status returns the HTTP status that goes with the code.
func (c Code) Status() int { return codes[c].status }

// An Error is a failed call.
type Error struct {
	Code      Code   `json:"code"`
	Message   string `json:"message"`
	Retryable bool   `json:"retryable"`      // the same call may succeed later
	Group     string `json:"group,omitzero"` // of a queue_full that is about one group alone
	Field     string `json:"field,omitzero"` // the setting, cron or zone that was refused
}

// Errorf makes an Error that is retryable if its code is.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...), Retryable: codes[code].retryable}
}

func (e *Error) Error() string { return e.Message }

// Failure is the body of every reply whose status is not 2xx.
type Failure struct {
	Error *Error `json:"error"`
}
