package server

import (
	"net/http"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/front/api"
)

func (s *Server) newAPI(b *broker.Broker) http.Handler {
	return api.New(b, api.Options{Guard: s.guard, Declared: s.declaredIndex})
}
