package cluster

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"time"

	"github.com/vowq/vowq/internal/cluster/transport"
)

// A call is one request and one reply on a connection of its own. The last
// three kinds go on to use the connection.
const (
	callInfo     = "greeting"
	callSeat     = "seat"
	callAdd      = "add"
	callRemove   = "remove"
	callTransfer = "transfer"
	callVacate   = "vacate"
	callSnapshot = "snapshot"
	callBody     = "body"
	callTunnel   = "tunnel"
)

type request struct {
	Kind      string `json:"kind"`
	Cluster   uint64 `json:"cluster,omitzero"`
	MaxFormat int    `json:"knows,omitzero"` // the caller's highest format

	Name    string `json:"name,omitzero"`
	Address string `json:"address,omitzero"` // of the node that joins, or of a tunnel's client
	ID      uint64 `json:"id,omitzero"`

	Index    uint64 `json:"index,omitzero"`
	Position uint64 `json:"position,omitzero"`
	Size     uint64 `json:"size,omitzero"`
	Purpose  string `json:"purpose,omitzero"`
	Resume   bool   `json:"resume,omitzero"` // the caller has a part of a snapshot
	Pings    bool   `json:"pings,omitzero"`  // the caller wants them in its tunnel
}

type reply struct {
	Error string   `json:"error,omitzero"`
	Cause string   `json:"cause,omitzero"` // a key of causes
	Info  nodeInfo `json:"greeting,omitzero"`
	Index uint64   `json:"index,omitzero"` // the first frame at which a snapshot includes the caller's seat
	// Resume says that only the rest of the snapshot follows. An older release sends all of it.
	Resume bool `json:"resume,omitzero"`
	// Pings says that the tunnel has them. An older release knows of none.
	Pings bool `json:"pings,omitzero"`
}

// causes are the errors that keep their identity from one node to another.
var causes = map[string]error{
	"unavailable": ErrUnavailable, "unknown": ErrUnknownNode, "refused": ErrRefused, "no copy": errNoCopy,
}

// A remoteError is another node's answer.
type remoteError struct{ text, cause string }

func (e remoteError) Error() string { return e.text }
func (e remoteError) Unwrap() error { return causes[e.cause] }

// openCall makes a call, and returns its connection unless it fails.
func (n *Node) openCall(ctx context.Context, address string, req request, timeout time.Duration) (_ net.Conn, answer reply, err error) {
	dialing, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	conn, err := n.network.Dial(dialing, address)
	if err != nil {
		return nil, answer, err
	}
	asking, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	inTime := context.AfterFunc(asking, func() { transport.HangUp(conn) })
	req.MaxFormat = n.config.maxFormat()
	if err = transport.WriteJSON(conn, req); err == nil {
		err = transport.ReadJSON(conn, &answer)
	}
	if !inTime() {
		err = asking.Err()
	} else if err == nil && answer.Error != "" {
		err = remoteError{answer.Error, answer.Cause}
	}
	if err != nil {
		transport.HangUp(conn)
		return nil, answer, err
	}
	return conn, answer, nil
}

func (n *Node) call(ctx context.Context, address string, req request, timeout time.Duration) (reply, error) {
	conn, answer, err := n.openCall(ctx, address, req, timeout)
	if err == nil {
		transport.HangUp(conn)
	}
	return answer, err
}

// serveCall serves a call from the network, which closes the connection afterwards.
func (n *Node) serveCall(conn net.Conn) {
	var req request
	if transport.ReadJSON(transport.WithStallTimeout(conn), &req) != nil {
		return
	}
	switch m := n.member.Load(); {
	case req.Kind == callInfo:
		g, err := n.info()
		respond(conn, reply{Info: g}, err)
	case m == nil:
		respond(conn, reply{}, ErrUnavailable)
	case req.Cluster != m.cluster:
		respond(conn, reply{}, errors.New("it belongs to another cluster"))
	case req.Kind == callTunnel:
		m.acceptTunnel(conn, req)
	default:
		defer context.AfterFunc(m.ctx, func() { transport.HangUp(conn) })()
		if err := m.withStoreOpen(func() error { return m.serveCall(conn, req) }); err != nil {
			respond(conn, reply{}, err)
		}
	}
}

// serveCall returns an error only if it has not responded.
func (m *member) serveCall(conn net.Conn, req request) (err error) {
	switch req.Kind {
	case callSeat, callAdd, callRemove, callTransfer, callVacate:
		err = m.node.asLeader(m.ctx, func(s *leaderLoop) error { return s.execute(req) })
		if err == nil {
			respond(conn, reply{Index: m.store.Membership(math.MaxUint64).Index}, nil)
		}
	case callSnapshot:
		if err = m.prepareSnapshot(req.Index); err == nil {
			err = checkFormat(req.MaxFormat, m.store.Format())
		}
		if err == nil && respond(conn, reply{Resume: req.Resume}, nil) {
			m.sendSnapshot(conn, req.Resume)
		}
	case callBody:
		var body []byte
		if body, err = m.readBody(req.Position, req.Size); err == nil && respond(conn, reply{}, nil) {
			_, _ = transport.WithStallTimeout(conn).Write(body) // the caller notices
		}
	default:
		err = fmt.Errorf("it does not know the call %.40q", req.Kind)
	}
	return err
}

// respond reports whether the reply went out.
func respond(conn net.Conn, answer reply, err error) bool {
	if err != nil {
		answer = reply{Error: err.Error()}
	}
	for name, cause := range causes {
		if errors.Is(err, cause) {
			answer.Cause = name
		}
	}
	return transport.WriteJSON(transport.WithStallTimeout(conn), answer) == nil
}

// A network carries packets and calls between nodes, and hands those that arrive to Node.receive and
// Node.serveCall. It is a [transport.TCP], or a fake one in tests.
type network interface {
	// Send never blocks. The packet may be lost, or overtake another.
	Send(address string, p transport.Packet)
	Dial(ctx context.Context, address string) (net.Conn, error)
	// Close returns when nothing is handed over any more. The node's context has ended.
	Close()
}
