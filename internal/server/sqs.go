package server

import (
	"net/http"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/front/sqs"
)

// SQSConfig is the settings of the SQS and SNS front. The zero value gives AWS's behaviour.
type SQSConfig = sqs.Config

func (s *Server) newSQS(b *broker.Broker) http.Handler {
	return sqs.New(b, sqs.Options{Config: s.config.SQS, Guard: s.guard, Logger: s.logger})
}
