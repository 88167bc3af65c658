package server

import (
	"context"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/vowq/vowq/internal/cluster"
)

// upstream is a follower's tunnels to its present leader.
type upstream struct {
	mu    sync.Mutex
	route *cluster.Route
	pool  *tunnelPool
}

func (u *upstream) to(route *cluster.Route) *tunnelPool {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.route != route { // the last one's tunnels have ended with it
		u.route, u.pool = route, &tunnelPool{dial: func(ctx context.Context) (net.Conn, error) {
			tunnel, err := route.Dial(ctx, httpTunnel, "")
			if err != nil {
				return nil, err
			}
			return tunnel, nil
		}}
	}
	return u.pool
}

// A tunnelPool sends requests through as few tunnels as hold them. An [http.Transport] would dial once for
// every request that finds the others full, and go on using a tunnel that has fallen silent.
type tunnelPool struct {
	dial func(context.Context) (net.Conn, error)

	mu      sync.Mutex
	tunnels []*pooledTunnel
	opening *opening // or nil
}

type pooledTunnel struct {
	*pingedConn
	client   *http.ClientConn
	requests int // guarded by the pool
}

// An opening is a dial, which all who need another tunnel wait for.
type opening struct {
	done chan struct{}
	err  error
}

// take returns a tunnel from which something has come lately, with a place in it. release gives that back.
func (p *tunnelPool) take(ctx context.Context) (_ *pooledTunnel, release func(), _ error) {
	for {
		t, next := p.takeOrOpen()
		if t != nil {
			return t, sync.OnceFunc(func() {
				p.mu.Lock()
				defer p.mu.Unlock()
				t.requests--
			}), nil
		}
		select {
		case <-next.done:
			if next.err != nil {
				return nil, nil, next.err
			}
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		}
	}
}

func (p *tunnelPool) takeOrOpen() (*pooledTunnel, *opening) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, t := range p.tunnels {
		if t.requests < maxTunnelRequests && !t.suspect() && t.client.Err() == nil {
			t.requests++
			return t, nil
		}
	}
	if p.opening == nil {
		p.opening = &opening{done: make(chan struct{})}
		go p.open(p.opening)
	}
	return nil, p.opening
}

func (p *tunnelPool) open(o *opening) {
	defer close(o.done)
	t := new(pooledTunnel)
	transport := &http.Transport{
		Protocols: tunnelProtocols(), DisableCompression: true,
		HTTP2: withPings(http.HTTP2Config{MaxReceiveBufferPerStream: answerWindow}),
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			conn, err := p.dial(ctx)
			if err != nil {
				return nil, err
			}
			t.pingedConn = watchPings(conn)
			return t.pingedConn, nil
		},
	}
	t.client, o.err = transport.NewClientConn(context.Background(), "http", "leader:80")
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.opening = nil; o.err == nil {
		p.tunnels = append(slices.DeleteFunc(p.tunnels, func(old *pooledTunnel) bool { return old.client.Err() != nil }), t)
	}
}

// RoundTrip never sends a request twice.
func (p *tunnelPool) RoundTrip(r *http.Request) (*http.Response, error) {
	t, release, err := p.take(r.Context())
	if err != nil {
		return nil, err
	}
	response, err := t.client.RoundTrip(r)
	if err != nil {
		release()
		return nil, err
	}
	response.Body = releasingBody{response.Body, release}
	return response, nil
}

type releasingBody struct {
	io.ReadCloser
	release func()
}

func (b releasingBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}

// works reports whether a request would get through.
func (p *tunnelPool) works() bool {
	const dialWait = 500 * time.Millisecond // well within a health check's usual second
	ctx, cancel := context.WithTimeout(context.Background(), dialWait)
	defer cancel()
	_, release, err := p.take(ctx)
	if err == nil {
		release()
	}
	return err == nil
}
