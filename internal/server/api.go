package server

import (
	"net/http"

	"github.com/vowq/vowq/internal/broker"
)

func (s *Server) newAPI(*broker.Broker) http.Handler { return http.NotFoundHandler() }
