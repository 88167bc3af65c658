package cluster

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"go.etcd.io/raft/v3/raftpb"
)

// A connection's first byte says what it is for.
const (
	forCall    = 'c'
	forPackets = 'p' // the sender's address follows, and then packets
)

const (
	// laneLength is how many packets may wait for one connection.
	laneLength = 2 * maxInflight
	// redialDelay is the pause after a connection, or an accept, has failed.
	redialDelay = 50 * time.Millisecond
	// The receiver of packets sends a byte this often. TCP alone would take
	// minutes to give up on a dead path, and to retry one that has healed.
	pulseInterval = 500 * time.Millisecond
	pulseTimeout  = 6 * pulseInterval
	// maxHandshakes bounds the connections that have yet to prove the secret.
	maxHandshakes = 256
	// maxIdleBuffer keeps a rare large packet from pinning its memory.
	maxIdleBuffer = 4 * maxMessageBytes
)

// tcpNetwork is the real network.
type tcpNetwork struct {
	node       *Node
	tls        *tls.Config
	listener   net.Listener
	handshakes chan struct{}
	running    sync.WaitGroup

	mu    sync.Mutex
	lanes map[lane]chan packet
}

// A lane is one connection for packets. Entries have their own, so that
// heartbeats and votes never wait behind them.
type lane struct {
	address string
	entries bool
}

func listenTCP(n *Node) (_ network, err error) {
	t := &tcpNetwork{node: n, handshakes: make(chan struct{}, maxHandshakes), lanes: map[lane]chan packet{}}
	if t.tls, err = tlsFromSecret(n.config.Secret); err != nil {
		return nil, err
	}
	address := cmp.Or(n.config.Listen, n.config.addressOf(n.config.Name))
	if t.listener, err = new(net.ListenConfig).Listen(n.ctx, "tcp", address); err != nil {
		return nil, fmt.Errorf("%w (this node's address in --peers, unless --peer-listen gives another)", err)
	}
	t.running.Go(t.accept)
	return t, nil
}

func (t *tcpNetwork) close() {
	_ = t.listener.Close() // nothing is lost with it
	t.running.Wait()
}

// hangUp closes a connection at once. TLS's own goodbye can wait for seconds
// on a peer that does not read.
func hangUp(conn net.Conn) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	_ = conn.Close()
}

func (t *tcpNetwork) accept() {
	for {
		t.handshakes <- struct{}{}
		conn, err := t.listener.Accept()
		if err == nil {
			t.running.Go(func() { t.serve(tls.Server(conn, t.tls)) })
			continue
		}
		if <-t.handshakes; !pause(t.node.ctx, redialDelay) {
			return
		}
	}
}

func (t *tcpNetwork) serve(conn *tls.Conn) {
	defer hangUp(conn)
	defer context.AfterFunc(t.node.ctx, func() { hangUp(conn) })()
	var purpose [1]byte
	_ = conn.SetDeadline(time.Now().Add(callTimeout)) // the read reports a closed connection
	_, err := io.ReadFull(conn, purpose[:])
	<-t.handshakes
	switch {
	case err != nil || conn.SetDeadline(time.Time{}) != nil: // the caller reports a wrong secret
	case purpose[0] == forCall:
		t.node.answer(conn)
	case purpose[0] == forPackets:
		t.receive(conn)
	}
}

func (t *tcpNetwork) receive(conn net.Conn) {
	var address string
	if readJSON(conn, &address) != nil {
		return
	}
	t.running.Go(func() {
		for pause(t.node.ctx, pulseInterval) {
			if _, err := conn.Write([]byte{0}); err != nil {
				return
			}
		}
	})
	var record bytes.Buffer
	for readRecord(conn, &record, maxPacketSize) == nil {
		p, err := decodePacket(record.Bytes())
		if err != nil {
			t.node.report("cannot read what another node sent", err, "from", address)
			return
		}
		p.address = address
		if t.node.receive(p); record.Cap() > maxIdleBuffer {
			record = bytes.Buffer{}
		}
	}
}

func (t *tcpNetwork) dial(ctx context.Context, address string) (net.Conn, error) {
	return t.connect(ctx, address, forCall)
}

func (t *tcpNetwork) connect(ctx context.Context, address string, purpose byte) (net.Conn, error) {
	conn, err := (&tls.Dialer{Config: t.tls}).DialContext(ctx, "tcp", address)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, errWrongSecret
	}
	if err != nil {
		return nil, err
	}
	if _, err := conn.Write([]byte{purpose}); err != nil {
		hangUp(conn)
		return nil, err
	}
	return conn, nil
}

func (t *tcpNetwork) send(address string, p packet) {
	l := lane{address, p.message.GetType() == raftpb.MsgApp}
	t.mu.Lock()
	waiting := t.lanes[l]
	if waiting == nil {
		waiting = make(chan packet, laneLength)
		t.lanes[l] = waiting
		t.running.Go(func() { t.drive(address, waiting) })
	}
	t.mu.Unlock()
	select {
	case waiting <- p:
	default:
	}
}

// drive connects whenever there is something to send.
func (t *tcpNetwork) drive(address string, waiting chan packet) {
	for {
		select {
		case first := <-waiting:
			if err := t.stream(address, first, waiting); err != nil {
				t.node.report("cannot reach the node at "+address, err)
				pause(t.node.ctx, redialDelay)
				for range len(waiting) { // Raft has fresher ones to come
					<-waiting
				}
			}
		case <-t.node.ctx.Done():
			return
		}
	}
}

// stream sends packets until the connection ends. It fails if it gets none.
func (t *tcpNetwork) stream(address string, p packet, waiting chan packet) error {
	dialing, cancel := context.WithTimeout(t.node.ctx, callTimeout)
	defer cancel()
	conn, err := t.connect(dialing, address, forPackets)
	if err != nil {
		return err
	}
	alive, end := context.WithCancel(t.node.ctx)
	defer end()
	context.AfterFunc(alive, func() { hangUp(conn) })
	t.running.Go(func() {
		defer end()
		for pulse := make([]byte, 1); conn.SetReadDeadline(time.Now().Add(pulseTimeout)) == nil; {
			if _, err := conn.Read(pulse); err != nil {
				return
			}
		}
	})
	var record []byte
	for err = writeJSON(conn, t.node.config.addressOf(t.node.config.Name)); err == nil; {
		if record, err = p.encode(record); err == nil {
			_, err = conn.Write(record)
		}
		if cap(record) > maxIdleBuffer {
			record = nil
		}
		if err == nil {
			select {
			case p = <-waiting:
			case <-alive.Done():
				return nil
			}
		}
	}
	return nil
}
