package transport

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"net"
	"slices"
	"sync"
)

// A link is the socket under a connection to another node. The transport knows it from its handshake until it is
// closed, so that it can be cut off when its secret is gone.
type link struct {
	net.Conn
	transport *TCP
	dialled   bool // by this end

	// These are guarded by the transport.
	address   string // at which the far end listens; empty if it has made a call, which does not say
	near, far endID
	proof     proof // the latest that the far end has given
}

// An endID names one end of one connection. It follows from the handshake, so that no other connection has it,
// not even one that a go-between makes. The two ends differ, so that a node cannot be made to vouch for the
// far ends of its own links.
type endID [16]byte

func (l *link) Close() error {
	l.transport.mu.Lock()
	delete(l.transport.links, l)
	l.transport.mu.Unlock()
	return l.Conn.Close()
}

// admit records a connection whose handshake is done. It fails if its secret has been removed since that began.
func (t *TCP) admit(conn *tls.Conn) error {
	l, state := conn.NetConn().(*link), conn.ConnectionState()
	ids, err := state.ExportKeyingMaterial("EXPERIMENTAL vowq link", nil, 2*len(endID{}))
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if l.near, l.far = endID(ids), endID(ids[len(endID{}):]); !l.dialled {
		l.near, l.far = l.far, l.near
	}
	if l.proof = proofOf(state.PeerCertificates[0]); !slices.Contains(t.accepted, l.proof) {
		return errWrongSecret
	}
	t.links[l] = struct{}{}
	return nil
}

// CutOff closes the links whose far end has none of the secrets that [TCP.SetSecrets] left, and returns where
// they led. A link that was made with a removed secret stays if a node that proves a present one vouches for
// it, so an orderly rotation closes none. It waits up to keepaliveTimeout for those nodes.
func (t *TCP) CutOff() (closed []net.Addr) {
	doubted, peers := t.doubtedLinks()
	if len(doubted) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(t.ctx, keepaliveTimeout)
	defer cancel()
	var asking sync.WaitGroup
	for address := range peers {
		asking.Go(func() { t.askToVouch(ctx, address, doubted) })
	}
	asking.Wait()
	doubted, _ = t.doubtedLinks()
	for _, l := range doubted {
		closed = append(closed, l.RemoteAddr())
		_ = l.Close() // whoever uses it is told
	}
	return closed
}

// doubtedLinks returns those that rest on a removed secret, by their far ends, and the addresses of all links.
// The far end of a tunnel is among those, since a leader and its followers send each other packets all the time.
func (t *TCP) doubtedLinks() (doubted map[endID]*link, peers map[string]bool) {
	doubted, peers = map[endID]*link{}, map[string]bool{}
	t.mu.Lock()
	defer t.mu.Unlock()
	for l := range t.links {
		if !slices.Contains(t.accepted, l.proof) {
			doubted[l.far] = l
		}
		if l.address != "" {
			peers[l.address] = true
		}
	}
	return doubted, peers
}

// askToVouch has a node prove itself anew, and counts that proof for the links whose far ends it holds.
// Whatever fails here leaves them doubted. The first release hangs up.
func (t *TCP) askToVouch(ctx context.Context, address string, doubted map[endID]*link) {
	conn, err := t.connect(ctx, address, forVouching)
	if err != nil {
		return
	}
	defer HangUp(conn)
	defer context.AfterFunc(ctx, func() { HangUp(conn) })()
	fresh := proofOf(conn.ConnectionState().PeerCertificates[0])
	for ends := bufio.NewReader(conn); ; {
		var end endID
		if _, err := io.ReadFull(ends, end[:]); err != nil {
			return
		}
		if l := doubted[end]; l != nil {
			t.mu.Lock()
			l.proof = fresh
			t.mu.Unlock()
		}
	}
}

// vouch lists the ends of links that this node holds.
func (t *TCP) vouch(conn net.Conn) {
	var ends []byte
	t.mu.Lock()
	for l := range t.links {
		ends = append(ends, l.near[:]...)
	}
	t.mu.Unlock()
	_, _ = WithStallTimeout(conn).Write(ends) // the caller closes what it has not heard of
}
