package api

import (
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

func showPush(p *queue.PushInfo) *wire.Push {
	if p == nil {
		return nil
	}
	shown := &wire.Push{Endpoints: p.Endpoints, Endpoint: showEndpoint(p.Endpoint)}
	for i := range p.FailingGroups {
		shown.FailingGroups = append(shown.FailingGroups, *showEndpoint(&p.FailingGroups[i]))
	}
	return shown
}

func showEndpoint(e *queue.EndpointInfo) *wire.Endpoint {
	if e == nil {
		return nil
	}
	return &wire.Endpoint{
		Group: e.Group, State: string(e.State), InFlight: e.InFlight, Slow: e.Slow,
		Failures: e.Failures, FailingSince: wire.UTC(e.FailingSince), LastError: e.LastError, RetryAt: wire.UTC(e.RetryAt),
	}
}
