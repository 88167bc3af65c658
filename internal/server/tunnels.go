package server

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
)

// Limits on one follower's HTTP tunnel. It opens another when this one is full.
const (
	maxTunnelRequests = 1000
	tunnelWindow      = 3 << 20
	// answerWindow is how much of an answer the leader sends before the follower's client has read any: the
	// most that net/http takes.
	answerWindow = 4<<20 - 1
)

// tunnels is the leader's end of its followers' HTTP tunnels, as a listener.
type tunnels struct {
	server  *http.Server
	arrived chan net.Conn
	closed  context.Context
	close   context.CancelFunc
}

func (s *Server) openTunnels() {
	t := &s.tunnels
	t.arrived = make(chan net.Conn)
	t.closed, t.close = context.WithCancel(context.Background())
	t.server = s.newHTTPServer(http.HandlerFunc(s.serveProxied))
	t.server.Protocols = tunnelProtocols()
	t.server.HTTP2 = withPings(http.HTTP2Config{
		MaxConcurrentStreams: maxTunnelRequests, MaxReceiveBufferPerConnection: tunnelWindow,
	})
	t.server.MaxHeaderBytes *= 2                   // a follower adds to what it has accepted
	t.server.IdleTimeout = -1                      // closing an idle tunnel could cross a request
	s.serving.Go(func() { _ = t.server.Serve(t) }) // it returns when it is closed
}

func (t *tunnels) Accept() (net.Conn, error) {
	select {
	case conn := <-t.arrived:
		return conn, nil
	case <-t.closed.Done():
		return nil, net.ErrClosed
	}
}

func (t *tunnels) Close() error {
	t.close()
	return nil
}

func (*tunnels) Addr() net.Addr { return new(net.TCPAddr) }

// serveTunnel returns when the tunnel has ended.
func (s *Server) serveTunnel(purpose string, conn net.Conn) {
	switch purpose {
	case nsqTunnel:
		s.serveNSQ(conn)
	case httpTunnel:
		pinged := watchPings(conn)
		defer pinged.Close()
		select {
		case s.tunnels.arrived <- pinged:
			<-pinged.closed.Done()
		case <-s.tunnels.closed.Done():
		}
	}
}

// serveProxied shows the fronts a request as the follower got it. It is never
// passed on again, so no request goes round in circles.
func (s *Server) serveProxied(w http.ResponseWriter, r *http.Request) {
	e := portKind(r.Header.Get(portKindHeader))
	if r.RemoteAddr = r.Header.Get(clientHeader); r.Header.Get(secureHeader) != "" {
		r.TLS = &tls.ConnectionState{HandshakeComplete: true}
	}
	unwrapHeaders(r.Header)
	e.serve(s.fronts.Load(), w, r)
}
