package server

import (
	"net/http"

	"github.com/vowq/vowq/internal/broker"
)

// fronts are the protocols in front of one broker.
type fronts struct {
	broker *broker.Broker
	sqs    http.Handler
	api    http.Handler
	nsq    *nsqFront
}

func (s *Server) newFronts(b *broker.Broker) (*fronts, error) {
	if err := s.declare(b); err != nil {
		return nil, err
	}
	nsq, err := s.newNSQ(b)
	if err != nil {
		return nil, err
	}
	return &fronts{broker: b, sqs: s.newSQS(b), api: s.newAPI(b), nsq: nsq}, nil
}
