package server

import (
	"net/http"
	"sync"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/front/api"
	"github.com/vowq/vowq/internal/metrics"
)

// An observer holds the metrics. They belong to the server, since a cluster's
// node has a new broker for each term that it leads.
type observer struct {
	once    sync.Once
	metrics *metrics.Metrics
}

func (s *Server) metrics() *metrics.Metrics {
	s.observer.once.Do(func() { s.observer.metrics = metrics.New(s.config.Version, s.reading) })
	return s.observer.metrics
}

func (s *Server) brokerOptions() broker.Options {
	return broker.Options{Logger: s.logger, OnCommit: s.metrics().ObserveCommit, OnSend: s.config.OnSend, Advanced: s.config.Advanced}
}

func (s *Server) reading() metrics.Reading {
	r := metrics.Reading{
		Ready: s.ready(), Cluster: s.clusterReading(), Reloads: s.reloadsReading(),
		Connections: s.connections.open.Load(), MaxConnections: s.connections.limit,
		RefusedConnections: s.connections.refused.Load(), CutOff: s.bodies.CutOffs() + s.nsqBodies.CutOffs(),
	}
	if f := s.fronts.Load(); f != nil {
		r.Broker = f.broker
	}
	if open := s.openStore(); open != nil {
		r.Disk, r.DiskFull = new(open.Usage()), broker.StoreFull(open)
	}
	return r
}

// metricsRoute names every queue, so it takes a right on all of them.
func (s *Server) metricsRoute() http.Handler {
	scrape := s.metrics()
	return api.Protect(s.guard, func(w http.ResponseWriter, r *http.Request, key *auth.Key) error {
		if err := key.CheckAll(auth.See); err != nil {
			return err
		}
		scrape.ServeHTTP(w, r)
		return nil
	})
}
