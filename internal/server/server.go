// Package server wires a broker to its fronts and listeners, and shuts them
// down in order.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/cluster"
	"github.com/vowq/vowq/internal/service/schedule"
	"github.com/vowq/vowq/internal/store"
)

// A Server is a running broker with its listeners.
type Server struct {
	config Config
	logger *slog.Logger
	guard  *auth.Guard
	hosts  hostNames

	// What a reload replaces, beside the guard's keys.
	declared        atomic.Pointer[declarations]
	mainTLS, nsqTLS renewableTLS
	authTLS         atomic.Pointer[tls.Config] // for NSQ's auth servers
	reloads         reloads

	cluster    cluster.Config // as read at the start
	rehearsing bool           // it checks each port, and binds none

	// stopping ends long polls and connections when the server begins to stop.
	stopping    context.Context
	beginToStop context.CancelFunc

	ports
	startup
	http net.Listener
	nsq  nsqPorts

	observer observer
	fronts   atomic.Pointer[fronts] // nil unless this node's broker serves
	failed   <-chan struct{}

	store atomic.Pointer[store.Store] // a lone broker's

	node     atomic.Pointer[cluster.Node] // nil for a lone broker
	upstream upstream
	tunnels  tunnels
}

// Start returns once calls are served, or in a cluster once the node is running.
// The ports are bound first, so that a port in use leaves the directory
// untouched, and /healthz answers while a long log is replayed. Calls wait meanwhile.
func Start(config Config) (_ *Server, err error) {
	s, err := newServer(config)
	if err != nil {
		return nil, err
	}
	s.stopping, s.beginToStop = context.WithCancel(context.Background())
	s.opened, s.firstLed = make(chan struct{}), make(chan struct{})
	defer func() {
		if err != nil {
			_ = s.Stop() // err is the cause to report
		}
	}()
	if err = s.listenAll(); err != nil {
		return nil, err
	}
	s.serveHTTP(s.secure(s.http), mainPort, s.routes())

	config.Store.Logger = s.logger
	start := s.startAlone
	if config.Cluster.wanted() {
		start = s.startNode
	}
	if err = start(config.Store); err != nil {
		return nil, err
	}
	s.finishStart()
	return s, nil
}

// newServer reads and checks what config names. [Check] and a reload run it too, and then listenAll.
func newServer(config Config) (_ *Server, err error) {
	s := &Server{config: config, logger: cmp.Or(config.Logger, slog.New(slog.DiscardHandler))}
	if s.guard, err = auth.NewGuard(config.Keys); err != nil {
		return nil, err
	}
	s.reloads.keys = config.Keys
	if level := config.NSQ.Options.LogLevel; level != nil {
		s.reloads.level = level.Level()
	}
	declared, err := newDeclarations(&config)
	if err != nil {
		return nil, err
	}
	s.declared.Store(declared)
	s.config.TLS = s.mainTLS.begin(config.TLS)
	if s.hosts, err = newHostNames(config); err != nil {
		return nil, err
	}
	if config.Cluster.wanted() {
		if s.cluster, err = config.Cluster.resolve(config.Endings); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *Server) listenAll() (err error) {
	if s.http, err = s.listen(port{flag: "--http", address: s.config.HTTP}); err != nil {
		return err
	}
	return s.listenNSQ()
}

func (s *Server) startAlone(options store.Options) error {
	open, err := store.Open(s.config.Data, options)
	if err != nil {
		return err
	}
	b, err := broker.Alone(open, s.brokerOptions())
	if err != nil {
		return err
	}
	if err := s.declareAllOrNothing(b); err != nil {
		return errors.Join(err, b.Close())
	}
	f, err := s.newFronts(b)
	if err != nil {
		return errors.Join(err, b.Close())
	}
	s.failed = b.Done()
	s.store.Store(open)
	s.fronts.Store(f)
	return nil
}

// openStore returns nil while there is none. A cluster's node opens its
// directory anew from time to time.
func (s *Server) openStore() *store.Store {
	if node := s.node.Load(); node != nil {
		return node.Store()
	}
	return s.store.Load()
}

// Advance moves the broker's clock forward, for a test, and fires the schedules on the way.
func (s *Server) Advance(by time.Duration) error {
	f := s.fronts.Load()
	if f == nil {
		return broker.ErrStopped
	}
	return schedule.Advance(f.broker, s.logger, by)
}

// Failed is closed when the server has ended by itself. Stop then says why.
func (s *Server) Failed() <-chan struct{} { return s.failed }

// Stop ends long polls, lets other calls finish and commits. A lone broker then
// writes a checkpoint; a cluster's leader hands over before all but push.
func (s *Server) Stop() (err error) {
	s.finishPushes()
	node := s.node.Load()
	if node != nil {
		s.resign(node)
	}
	s.beginToStop()
	s.closeListeners()
	if node != nil {
		err = node.Stop()
	}
	if s.tunnels.server != nil {
		_ = s.tunnels.server.Close() // its connections have ended with the node
	}
	f := s.closeFronts()
	s.serving.Wait()
	if f == nil {
		return err
	}
	return f.broker.Close()
}
