package server

import "github.com/vowq/vowq/internal/broker"

// NSQConfig is the settings of the NSQ front. An empty address closes its port.
type NSQConfig struct{ TCP, HTTP string }

// nsqPorts are bound once, and pass what arrives to the current s.fronts.
type nsqPorts struct{}

func (s *Server) listenNSQ() error { return nil }

// NSQAddresses returns where the NSQ ports are; empty if closed.
func (s *Server) NSQAddresses() (tcp, http string) { return "", "" }

type nsqFront struct{}

func (s *Server) newNSQ(*broker.Broker) (*nsqFront, error) { return &nsqFront{}, nil }

// close ends the front's connections, after answering what has been committed.
func (f *nsqFront) close() {}
