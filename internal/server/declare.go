package server

import "github.com/vowq/vowq/internal/broker"

func (s *Server) declare(*broker.Broker) error { return nil }
