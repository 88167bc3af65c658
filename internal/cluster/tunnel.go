package cluster

import (
	"context"
	"net"
	"net/netip"
	"time"

	"github.com/vowq/vowq/internal/cluster/transport"
)

// A Route leads to one leader in one term.
type Route struct {
	Leader string
	// Local says that this node is the leader.
	Local bool
	// Context ends with that leadership, as far as this node can tell.
	Context context.Context

	member  *member
	id      uint64
	term    uint64
	address string
}

// Dial returns a connection to the leader's [Config.OnTunnel]. It is closed
// when the route ends. The far end reports client as its remote address.
// One client's tunnel asks for pings. One that many share has no client, and brings its own.
func (r *Route) Dial(ctx context.Context, purpose, client string) (*Tunnel, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.Context, cancel)()
	req := request{Kind: callTunnel, Cluster: r.member.cluster, Purpose: purpose, Address: client, Pings: client != ""}
	conn, answer, err := r.member.node.openCall(ctx, r.address, req, callTimeout)
	if err != nil {
		return nil, err
	}
	return newTunnel(r.Context, conn, conn.RemoteAddr(), answer.Pings), nil
}

func (m *member) acceptTunnel(conn net.Conn, req request) {
	if !respond(conn, reply{Pings: req.Pings}, nil) || conn.SetDeadline(time.Time{}) != nil {
		return
	}
	client, _ := netip.ParseAddrPort(req.Address) // empty for a tunnel that many share
	t := newTunnel(m.ctx, conn, net.TCPAddrFromAddrPort(client), req.Pings)
	defer t.Close()
	m.node.config.OnTunnel(req.Purpose, t)
}

// A Tunnel carries a client's bytes between a follower and its leader.
type Tunnel struct {
	net.Conn
	// Pinged says that each end closes the tunnel when the other falls silent.
	Pinged bool

	remote net.Addr
	forget func() bool
}

func newTunnel(ctx context.Context, conn net.Conn, remote net.Addr, pinged bool) *Tunnel {
	if pinged {
		conn = transport.WithPings(conn)
	}
	return &Tunnel{conn, pinged, remote, context.AfterFunc(ctx, func() { transport.HangUp(conn) })}
}

// RemoteAddr is the client's at the leader's end.
func (t *Tunnel) RemoteAddr() net.Addr { return t.remote }

// Close never waits for the far end.
func (t *Tunnel) Close() error {
	t.forget()
	transport.HangUp(t.Conn)
	return nil
}

// CloseWrite tells the far end that no more will come.
func (t *Tunnel) CloseWrite() error { return transport.CloseWrite(t.Conn) }
