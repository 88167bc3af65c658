package server

import (
	"context"
	"time"
)

// The ports are bound before the broker serves, and whoever has waited for a port
// takes it that the broker is there. So calls wait for the start, within these limits.
const (
	// startWait leaves an HTTP request time to send its body within readTimeout.
	startWait = 30 * time.Second
	// nsqStartWait is for a TCP connection, whose client cannot be told to try again.
	nsqStartWait = 10 * time.Minute
	// firstLeaderWait is how long after a node's start NSQ's ports wait for it to find a
	// leader. On the main port a call is refused sooner, since its client tries another node.
	firstLeaderWait = 30 * time.Second
)

// startup says how far the start has come.
type startup struct {
	opened   chan struct{} // closed when a lone broker serves, or a cluster's node runs
	firstLed chan struct{} // closed when there has been a leader too, or firstLeaderWait has passed
}

func (s *Server) finishStart() {
	close(s.opened)
	s.serving.Go(func() {
		const pause = 10 * time.Millisecond
		defer close(s.firstLed)
		ctx, cancel := context.WithTimeout(s.stopping, firstLeaderWait)
		defer cancel()
		for _, err := s.routeElsewhere(ctx); err != nil && ctx.Err() == nil; _, err = s.routeElsewhere(ctx) {
			time.Sleep(pause)
		}
	})
}

// awaitStart returns at once after the start.
func (s *Server) awaitStart(ctx context.Context, e portKind, limit time.Duration) {
	started := s.opened
	if e == nsqPort {
		started = s.firstLed
	}
	select {
	case <-started:
		return
	default:
	}
	select {
	case <-started:
	case <-ctx.Done():
	case <-time.After(limit):
	}
}
