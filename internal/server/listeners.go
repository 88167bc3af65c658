package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/vowq/vowq/internal/budget"
)

// Limits on every HTTP port.
const (
	headerTimeout = 10 * time.Second
	readTimeout   = time.Minute     // of a whole request
	writeTimeout  = 3 * time.Minute // covers the longest poll
	idleTimeout   = 2 * time.Minute
	maxHeaderSize = 64 << 10
	// stopTimeout is how long a stop waits for requests that are under way.
	stopTimeout = 2 * time.Second
)

// acceptRetry is the pause after a failed accept, as when descriptors run out.
const acceptRetry = 50 * time.Millisecond

// ports are the listeners and what serves them.
type ports struct {
	listeners   []net.Listener
	httpServers []*http.Server
	serving     sync.WaitGroup
	connections connLimiter
	bodies      budget.Budget
	nsqBodies   budget.Budget
}

// URL returns where the HTTP port is.
func (s *Server) URL() string {
	if s.config.TLS != nil {
		return "https://" + s.http.Addr().String()
	}
	return "http://" + s.http.Addr().String()
}

// A port is a listener that is yet to be bound.
type port struct {
	flag, address string
	guarded       bool // its callers prove who they are, even if the broker has no key
	mayBeOpen     bool // as with Config.Open, for this port alone
}

// checkExposure refuses a port that anyone on the network could use without a
// key, unless the operator has asked for that.
func (s *Server) checkExposure(p port, ip net.IP) error {
	switch {
	case ip.IsLoopback() || p.guarded || s.guard.Anonymous() == nil:
	case s.config.Open || p.mayBeOpen:
		s.logger.Warn("no key is set, so this port is open to anyone who can reach it; see --key", "flag", p.flag, "address", p.address)
	default:
		return fmt.Errorf("%s %s is not on loopback, and with no key anyone who reaches it could read and delete every message: "+
			"set a key with --key, --key-file or VOWQ_ADMIN_KEY, or allow that with --open", p.flag, p.address)
	}
	return nil
}

// listen binds a port, or in a rehearsal returns nil. Stop closes the listener.
func (s *Server) listen(p port) (net.Listener, error) {
	address, err := net.ResolveTCPAddr("tcp", p.address)
	if err != nil {
		return nil, fmt.Errorf("%w (choose another address with %s)", err, p.flag)
	}
	if err := s.checkExposure(p, address.IP); err != nil || s.rehearsing {
		return nil, err
	}
	l, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w (choose another address with %s)", err, p.flag)
	}
	return s.limit(l), nil
}

// listenUnix binds a Unix socket, which only this machine can reach. It takes
// the place of one that a killed process has left behind.
func (s *Server) listenUnix(flag, path string) (net.Listener, error) {
	// The bind would only say "invalid argument".
	if longest := len(syscall.RawSockaddrUnix{}.Path) - 1; len(path) > longest {
		return nil, fmt.Errorf("%s: a Unix socket's path has at most %d bytes on this system, not %d", flag, longest, len(path))
	}
	if s.rehearsing {
		return nil, nil
	}
	if file, err := os.Lstat(path); err == nil && file.Mode().Type() == os.ModeSocket {
		if conn, err := (&net.Dialer{Timeout: time.Second}).DialContext(s.stopping, "unix", path); err == nil {
			_ = conn.Close()
		} else if errors.Is(err, syscall.ECONNREFUSED) {
			_ = os.Remove(path) // if it stays, the bind says so
		}
	}
	l, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: path})
	if err != nil {
		return nil, fmt.Errorf("%w (choose another address with %s)", err, flag)
	}
	return s.limit(l), nil
}

// limit counts a new listener's connections together with those of the others.
func (s *Server) limit(l net.Listener) net.Listener {
	if len(s.listeners) == 0 {
		descriptors := int64(1)
		if s.config.Cluster.wanted() {
			descriptors = 2 // a follower has a tunnel for each NSQ connection
		}
		s.connections.limit, s.bodies.Limit = connectionLimit(descriptors), maxBodyBytes
	}
	s.listeners = append(s.listeners, l)
	return limitedListener{l, &s.connections}
}

// secure puts a listener behind the server's certificate, if there is one.
func (s *Server) secure(l net.Listener) net.Listener {
	if s.config.TLS == nil {
		return l
	}
	return tls.NewListener(l, s.config.TLS)
}

// serveHTTP serves l until Stop. A request's context ends when the stop begins.
func (s *Server) serveHTTP(l net.Listener, e portKind, handler http.Handler) {
	if s.guard.Anonymous() != nil {
		handler = s.whileKeyless(refuseOtherSites(s.hosts, s.config.PublicURL.origin(), e, handler), handler)
	}
	if e == mainPort {
		handler = s.config.PublicURL.withoutPrefix(handler)
	}
	server := s.newHTTPServer(handler)
	s.httpServers = append(s.httpServers, server)
	s.serving.Go(func() {
		if err := server.Serve(l); s.stopping.Err() == nil {
			s.logger.Error("a port has stopped serving", "address", l.Addr(), "error", err)
		}
	})
}

func (s *Server) newHTTPServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler:           meter(&s.bodies, handler),
		BaseContext:       func(net.Listener) context.Context { return s.stopping },
		ErrorLog:          log.New(httpLog{s.logger}, "", 0),
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       readTimeout,
		WriteTimeout:      writeTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderSize,
	}
}

// accept runs serve for each connection of l, until Stop. serve closes it, and
// has to return once the fronts are closed.
func (s *Server) accept(l net.Listener, serve func(net.Conn)) {
	s.serving.Go(func() {
		for {
			conn, err := l.Accept()
			switch {
			case err == nil:
				s.serving.Go(func() { serve(conn) })
			case errors.Is(err, net.ErrClosed):
				return
			default:
				time.Sleep(acceptRetry)
			}
		}
	})
}

func (s *Server) closeListeners() {
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	var closing sync.WaitGroup
	for _, server := range s.httpServers {
		closing.Go(func() {
			if server.Shutdown(ctx) != nil {
				_ = server.Close() // whoever is still there is cut off
			}
		})
	}
	closing.Wait()
	for _, l := range s.listeners {
		_ = l.Close() // those of the HTTP servers are closed already
	}
}
