package server

import (
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/front/sns"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/service/push"
)

// pushGrace is how long a stop waits for the answers to push's requests.
const pushGrace = 5 * time.Second

func (s *Server) startPush(b *broker.Broker) (stop func(grace time.Duration)) {
	options, poster := s.config.Push, &sns.Poster{Broker: b, PublicURL: s.config.PublicURL.String()}
	options.Connections = &s.connections
	options.ProtocolOf = func(r *queue.PushRequest) push.Protocol {
		if poster.Serves(r) {
			return poster
		}
		return nil
	}
	return push.Start(b, s.logger, options)
}

// finishPushes runs while clients are still served, since an endpoint may call the broker as it works.
func (s *Server) finishPushes() {
	if f := s.fronts.Load(); f != nil {
		f.stopPush(pushGrace)
	}
}
