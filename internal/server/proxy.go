package server

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"sync"
	"time"

	"github.com/vowq/vowq/internal/cluster"
)

// What a follower's tunnels to its leader carry.
const (
	httpTunnel = "http" // many clients' requests, as HTTP/2
	nsqTunnel  = "nsq"  // one client's connection
)

// What a follower tells its leader about a request.
const (
	portKindHeader = "Vowq-Entrance"
	clientHeader   = "Vowq-Client"
	secureHeader   = "Vowq-Secure"
)

const (
	// relayGrace is how long a stop waits for the leader's answers. It is for
	// commits; a long poll is cut off.
	relayGrace     = 250 * time.Millisecond
	copyBufferSize = 32 << 10
)

// tunnelProtocols is HTTP/2 alone: over HTTP/1, net/http would send some
// requests again after a connection broke.
func tunnelProtocols() *http.Protocols {
	var p http.Protocols
	p.SetUnencryptedHTTP2(true) // the tunnel is encrypted
	return &p
}

var (
	proxyBuffers = bufferPool{sync.Pool{New: func() any { return new([copyBufferSize]byte) }}}
	// proxyLog is silent: the client is told, and the cluster logs its changes of leader.
	proxyLog = log.New(io.Discard, "", 0)
)

type bufferPool struct{ sync.Pool }

func (p *bufferPool) Get() []byte  { return p.Pool.Get().(*[copyBufferSize]byte)[:] }
func (p *bufferPool) Put(b []byte) { p.Pool.Put((*[copyBufferSize]byte)(b)) }

// proxy passes a request to the leader, once.
func (s *Server) proxy(route *cluster.Route, e portKind, w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
	defer cancel()
	defer context.AfterFunc(r.Context(), func() {
		if s.stopping.Err() != nil {
			time.Sleep(relayGrace)
		}
		cancel()
	})()
	proxy := httputil.ReverseProxy{
		Transport: s.upstream.to(route), BufferPool: &proxyBuffers, ErrorLog: proxyLog,
		Rewrite: func(p *httputil.ProxyRequest) { forLeader(e, p) },
		ModifyResponse: func(answer *http.Response) error {
			holdBehind(w, answer.ContentLength)
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) {
			e.refuse(w, r, "this node has lost its leader; the call may or may not have been carried out")
		},
	}
	proxy.ServeHTTP(w, r.WithContext(ctx))
}

// forLeader keeps all that a signature or a queue's URL may depend on.
func forLeader(e portKind, p *httputil.ProxyRequest) {
	out := p.Out
	out.URL.Scheme, out.URL.Host, out.URL.RawQuery = "http", "leader", p.In.URL.RawQuery
	if local, ok := p.In.Context().Value(http.LocalAddrContextKey).(net.Addr); ok && out.Host == "" {
		out.Host = local.String() // HTTP/1.0 needs none, but HTTP/2 does
	}
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		if values := p.In.Header[name]; values != nil {
			out.Header[name] = values
		}
	}
	out.Header.Del("Upgrade") // no front takes one, and HTTP/2 refuses to carry it
	out.Header.Del("Connection")
	out.Header.Set(portKindHeader, string(e))
	out.Header.Set(clientHeader, p.In.RemoteAddr)
	if out.Header.Del(secureHeader); p.In.TLS != nil {
		out.Header.Set(secureHeader, "true")
	}
	wrapHeaders(p.In, out.Header)
}

// relay joins a client's NSQ connection to the leader, until either ends it.
func (s *Server) relay(route *cluster.Route, client net.Conn) {
	defer client.Close()
	tunnel, err := route.Dial(s.stopping, nsqTunnel, client.RemoteAddr().String())
	if err != nil {
		return
	}
	defer tunnel.Close()
	defer context.AfterFunc(route.Context, func() { _ = client.Close() })()
	if !tunnel.Pinged {
		// The leader has the first release. What cuts off an HTTP tunnel has most likely cut off this one too.
		witness, release, err := s.upstream.to(route).take(s.stopping)
		if err != nil {
			return
		}
		release()
		defer context.AfterFunc(witness.lost, func() { _, _ = tunnel.Close(), client.Close() })()
	}
	defer context.AfterFunc(s.stopping, func() {
		_ = client.SetReadDeadline(time.Now()) // the leader answers what it has got, and closes
		time.Sleep(relayGrace)
		_, _ = tunnel.Close(), client.Close()
	})()
	sent := make(chan struct{})
	s.serving.Go(func() {
		defer close(sent)
		_, _ = io.Copy(tunnel, client) // however it ends, no more comes
		_ = tunnel.CloseWrite()
	})
	_, _ = io.Copy(client, tunnel)
	// Closing with bytes unread would reset the connection, and lose the leader's last frames.
	if half, ok := client.(interface{ CloseWrite() error }); ok && half.CloseWrite() == nil {
		select {
		case <-sent:
		case <-time.After(relayGrace):
		}
	}
}
