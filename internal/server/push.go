package server

import (
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/service/push"
)

// pushGrace is how long a stop waits for the answers to push's requests.
const pushGrace = 5 * time.Second

func (s *Server) startPush(b *broker.Broker) (stop func(grace time.Duration)) {
	return push.Start(b, s.logger, s.config.Push)
}

// finishPushes runs while clients are still served, since an endpoint may call the broker as it works.
func (s *Server) finishPushes() {
	if f := s.fronts.Load(); f != nil {
		f.stopPush(pushGrace)
	}
}
