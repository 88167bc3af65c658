package server

import "github.com/vowq/vowq/internal/broker"

type observer struct{}

func (s *Server) brokerOptions() broker.Options { return broker.Options{Logger: s.logger} }
