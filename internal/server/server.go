// Package server wires a broker to its fronts and listeners, and shuts them
// down in order.
package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"sync/atomic"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/store"
)

// A Server is a running broker with its listeners.
type Server struct {
	config Config
	logger *slog.Logger
	guard  *auth.Guard

	// stopping ends long polls and connections when the server begins to stop.
	stopping    context.Context
	beginToStop context.CancelFunc

	ports
	http net.Listener
	nsq  nsqPorts

	observer observer
	store    *store.Store
	fronts   atomic.Pointer[fronts] // nil until a call would be served
}

// Start returns once calls are served. The ports are bound first, so that a
// port in use leaves the directory untouched, and /healthz answers while a
// long log is replayed.
func Start(config Config) (_ *Server, err error) {
	s := &Server{config: config, logger: cmp.Or(config.Logger, slog.New(slog.DiscardHandler))}
	if s.guard, err = auth.NewGuard(config.Keys); err != nil {
		return nil, err
	}
	s.stopping, s.beginToStop = context.WithCancel(context.Background())
	defer func() {
		if err != nil {
			_ = s.Stop() // err is the cause to report
		}
	}()
	if s.http, err = s.listen("--http", config.HTTP); err != nil {
		return nil, err
	}
	if err = s.listenNSQ(); err != nil {
		return nil, err
	}
	s.serveHTTP(s.http, s.routes())

	config.Store.Logger = s.logger
	if s.store, err = store.Open(config.Data, config.Store); err != nil {
		return nil, err
	}
	b, err := broker.Alone(s.store, s.brokerOptions())
	if err != nil {
		return nil, err
	}
	f, err := s.newFronts(b)
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	s.fronts.Store(f)
	return s, nil
}

// Failed is closed when the broker has ended by itself. Stop then says why.
func (s *Server) Failed() <-chan struct{} { return s.fronts.Load().broker.Done() }

// Stop ends long polls, lets other calls finish, commits and writes a checkpoint.
func (s *Server) Stop() error {
	s.beginToStop()
	s.closeListeners()
	f := s.fronts.Swap(nil)
	if f != nil {
		f.nsq.close()
	}
	s.serving.Wait()
	if f == nil {
		return nil
	}
	return f.broker.Close()
}
