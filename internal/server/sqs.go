package server

import (
	"net/http"

	"github.com/vowq/vowq/internal/broker"
)

// SQSConfig is the settings of the SQS and SNS front.
type SQSConfig struct{}

func (s *Server) newSQS(*broker.Broker) http.Handler { return http.NotFoundHandler() }
