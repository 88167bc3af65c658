package vowq

import (
	"time"

	"github.com/vowq/vowq/internal/wire"
)

// EndpointInfo says how the broker's latest requests to one push URL went. A
// restart or an election starts it afresh.
type EndpointInfo struct {
	// State is "ok", "failing", "probing" if it takes no connections, or "gone" if
	// it answered 410, which paused its group or the queue.
	State    string
	InFlight int
	// Slow says that it is kept apart from the queue's quick endpoints.
	Slow bool

	// Failures counts the latest requests in a row that failed.
	Failures     int
	FailingSince time.Time
	LastError    string
	// RetryAt is the time before which it gets no request, or zero.
	RetryAt time.Time
}

func endpointFromWire(e *wire.Endpoint) *EndpointInfo {
	if e == nil {
		return nil
	}
	return &EndpointInfo{
		State: e.State, InFlight: e.InFlight, Slow: e.Slow,
		Failures: e.Failures, FailingSince: e.FailingSince.Time, LastError: e.LastError, RetryAt: e.RetryAt.Time,
	}
}

func queueEndpoint(p *wire.Push) *EndpointInfo {
	if p == nil {
		return nil
	}
	return endpointFromWire(p.Endpoint)
}
