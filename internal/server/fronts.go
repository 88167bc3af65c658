package server

import (
	"context"
	"net"
	"net/http"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/cluster"
	"github.com/vowq/vowq/internal/front/api"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/front/nsq"
	"github.com/vowq/vowq/internal/front/sns"
	"github.com/vowq/vowq/internal/service/schedule"
	"github.com/vowq/vowq/internal/service/task"
	"github.com/vowq/vowq/internal/wire"
)

// fronts are the protocols in front of one broker, and the services beside it.
type fronts struct {
	broker *broker.Broker
	sqs    http.Handler
	api    http.Handler
	nsq    *nsqFront

	stopSchedules, stopTasks func()
	stopSNS                  func()
	stopPush                 func(grace time.Duration)
}

func (s *Server) newFronts(b *broker.Broker) (*fronts, error) {
	nsq, err := s.newNSQ(b)
	if err != nil {
		return nil, err
	}
	return &fronts{
		broker: b, sqs: s.newSQS(b), api: s.newAPI(b), nsq: nsq,
		stopSchedules: schedule.Start(b, s.logger), stopTasks: task.Start(b, s.logger), stopPush: s.startPush(b),
		stopSNS: sns.StartUpkeep(b, s.logger),
	}, nil
}

// closeFronts returns the fronts that it closed, or nil if there were none.
func (s *Server) closeFronts() *fronts {
	f := s.fronts.Swap(nil)
	if f != nil {
		f.stopSchedules()
		f.stopTasks()
		f.stopSNS()
		f.stopPush(0) // the next leader must not wait
		f.nsq.close()
	}
	return f
}

// ready reports whether a call would be served.
func (s *Server) ready() bool {
	if node := s.node.Load(); node != nil {
		route := node.KnownRoute()
		return node.Status().Ready && route != nil && (route.Local || s.upstream.to(route).works())
	}
	f := s.fronts.Load()
	return f != nil && f.broker.Err() == nil
}

// A portKind says which fronts an HTTP port serves. A follower passes it to its
// leader by name.
type portKind string

const (
	mainPort portKind = "main" // SQS, SNS and /v1
	nsqPort  portKind = "nsq"
)

// serve answers with this node's own fronts.
func (e portKind) serve(f *fronts, w http.ResponseWriter, r *http.Request) {
	switch {
	case f == nil:
		e.refuse(w, r, "the broker is not ready")
	case e == nsqPort:
		f.nsq.ServeHTTP(w, r)
	case under(r, "/v1"):
		f.api.ServeHTTP(w, r)
	default:
		f.sqs.ServeHTTP(w, r)
	}
}

// refuse answers in the way that makes the request's kind of client try again.
func (e portKind) refuse(w http.ResponseWriter, r *http.Request, why string) {
	switch {
	case e == nsqPort:
		nsq.WriteUnavailable(w, r)
	case under(r, "/v1"):
		api.WriteError(w, wire.Errorf(wire.Unavailable, "%s", why))
	default:
		aws.WriteUnavailable(w, r, why)
	}
}

// routeElsewhere returns nil if a call is for this node's own fronts.
func (s *Server) routeElsewhere(ctx context.Context) (*cluster.Route, error) {
	node := s.node.Load()
	if node == nil {
		return nil, nil
	}
	route, err := node.Route(ctx)
	if err != nil || route.Local {
		return nil, err
	}
	return route, nil
}

// toLeader serves requests with the fronts of the broker that is in charge.
func (s *Server) toLeader(e portKind) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.awaitStart(r.Context(), e, startWait)
		switch route, err := s.routeElsewhere(r.Context()); {
		case err != nil:
			e.refuse(w, r, err.Error())
		case route != nil:
			s.proxy(route, e, w, r)
		default:
			e.serve(s.fronts.Load(), w, r)
		}
	})
}

// nsqConnToLeader closes a connection that it cannot serve: NSQ clients dial again by themselves.
func (s *Server) nsqConnToLeader(conn net.Conn) {
	s.awaitStart(s.stopping, nsqPort, nsqStartWait)
	switch route, err := s.routeElsewhere(s.stopping); {
	case err != nil:
		_ = conn.Close()
	case route != nil:
		s.relay(route, conn)
	default:
		defer conn.Close() // gives its place back to the connLimiter
		s.serveNSQ(conn.(*limitedConn).stream)
	}
}

func (s *Server) serveNSQ(conn net.Conn) {
	if f := s.fronts.Load(); f != nil {
		f.nsq.ServeConn(conn)
	} else {
		_ = conn.Close()
	}
}
