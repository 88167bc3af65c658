package cluster

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"time"
)

// A call is one request and one reply on a connection of its own. The last
// three kinds go on to use the connection.
const (
	askGreeting = "greeting"
	askSeat     = "seat"
	askAdd      = "add"
	askRemove   = "remove"
	askTransfer = "transfer"
	askVacate   = "vacate"
	askSnapshot = "snapshot"
	askBody     = "body"
	askTunnel   = "tunnel"
)

type request struct {
	Kind    string `json:"kind"`
	Cluster uint64 `json:"cluster,omitzero"`
	Knows   int    `json:"knows,omitzero"` // the caller's highest format

	Name    string `json:"name,omitzero"`
	Address string `json:"address,omitzero"` // of the applicant, or of a tunnel's client
	ID      uint64 `json:"id,omitzero"`

	Index    uint64 `json:"index,omitzero"`
	Position uint64 `json:"position,omitzero"`
	Size     uint64 `json:"size,omitzero"`
	Purpose  string `json:"purpose,omitzero"`
}

type reply struct {
	Error    string   `json:"error,omitzero"`
	Cause    string   `json:"cause,omitzero"` // a key of causes
	Greeting greeting `json:"greeting,omitzero"`
	Index    uint64   `json:"index,omitzero"` // from which a snapshot includes the seat
}

// causes are the errors that keep their identity from one node to another.
var causes = map[string]error{
	"unavailable": ErrUnavailable, "unknown": ErrUnknownNode, "refused": ErrRefused, "no copy": errNoCopy,
}

// A remoteError is another node's answer.
type remoteError struct{ text, cause string }

func (e remoteError) Error() string { return e.text }
func (e remoteError) Unwrap() error { return causes[e.cause] }

// open makes a call, and returns its connection unless it fails.
func (n *Node) open(ctx context.Context, address string, ask request, timeout time.Duration) (_ net.Conn, answer reply, err error) {
	dialing, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	conn, err := n.network.dial(dialing, address)
	if err != nil {
		return nil, answer, err
	}
	asking, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	inTime := context.AfterFunc(asking, func() { hangUp(conn) })
	ask.Knows = n.config.knows()
	if err = writeJSON(conn, ask); err == nil {
		err = readJSON(conn, &answer)
	}
	if !inTime() {
		err = asking.Err()
	} else if err == nil && answer.Error != "" {
		err = remoteError{answer.Error, answer.Cause}
	}
	if err != nil {
		hangUp(conn)
		return nil, answer, err
	}
	return conn, answer, nil
}

func (n *Node) ask(ctx context.Context, address string, ask request, timeout time.Duration) (reply, error) {
	conn, answer, err := n.open(ctx, address, ask, timeout)
	if err == nil {
		hangUp(conn)
	}
	return answer, err
}

// answer serves a call from the network, which closes the connection afterwards.
func (n *Node) answer(conn net.Conn) {
	var ask request
	if readJSON(impatient{conn}, &ask) != nil {
		return
	}
	switch m := n.member.Load(); {
	case ask.Kind == askGreeting:
		g, err := n.greeting()
		respond(conn, reply{Greeting: g}, err)
	case m == nil:
		respond(conn, reply{}, ErrUnavailable)
	case ask.Cluster != m.cluster:
		respond(conn, reply{}, errors.New("it belongs to another cluster"))
	case ask.Kind == askTunnel:
		m.acceptTunnel(conn, ask)
	default:
		defer context.AfterFunc(m.ctx, func() { hangUp(conn) })()
		if err := m.within(func() error { return m.answer(conn, ask) }); err != nil {
			respond(conn, reply{}, err)
		}
	}
}

// answer returns an error only if it has not responded.
func (m *member) answer(conn net.Conn, ask request) (err error) {
	switch ask.Kind {
	case askSeat, askAdd, askRemove, askTransfer, askVacate:
		err = m.node.asLeader(m.ctx, func(s *steward) error { return s.obey(ask) })
		if err == nil {
			respond(conn, reply{Index: m.store.Membership(math.MaxUint64).Index}, nil)
		}
	case askSnapshot:
		if err = m.prepareSnapshot(ask.Index); err == nil {
			err = checkFormat(ask.Knows, m.store.Format())
		}
		if err == nil && respond(conn, reply{}, nil) {
			m.sendSnapshot(conn)
		}
	case askBody:
		var body []byte
		if body, err = m.readBody(ask.Position, ask.Size); err == nil && respond(conn, reply{}, nil) {
			_, _ = impatient{conn}.Write(body) // the caller notices
		}
	default:
		err = fmt.Errorf("it does not know the call %.40q", ask.Kind)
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
	return writeJSON(impatient{conn}, answer) == nil
}
