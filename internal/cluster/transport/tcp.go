package transport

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
	"sync/atomic"
	"time"

	"go.etcd.io/raft/v3/raftpb"
)

// A connection's first byte says what it is for.
const (
	forCall    = 'c'
	forPackets = 'p' // the sender's address follows, and then packets
)

const (
	// MaxInflight is how many messages with entries Raft may have on their way to one node.
	MaxInflight = 256
	// MaxMessageBytes is the size past which Raft adds no more entries to a message.
	MaxMessageBytes = 1 << 20

	// connectTimeout bounds a dial, and a handshake.
	connectTimeout = 2 * time.Second
	// laneLength is how many packets may wait for one connection.
	laneLength = 2 * MaxInflight
	// redialDelay is the pause after a connection, or an accept, has failed.
	redialDelay = 50 * time.Millisecond
	// The receiver of packets sends a byte this often. TCP alone would take
	// minutes to give up on a dead path, and to retry one that has healed.
	keepaliveInterval = 500 * time.Millisecond
	keepaliveTimeout  = 6 * keepaliveInterval
	// maxHandshakes bounds the connections that have yet to prove the secret.
	maxHandshakes = 256
	// maxIdleBuffer keeps a rare large packet from pinning its memory.
	maxIdleBuffer = 4 * MaxMessageBytes
)

// Options are what a node tells its transport. The functions are called on many goroutines.
type Options struct {
	// Address is where the other nodes reach this one, and Listen what it binds, if that differs.
	Address, Listen string
	// Secret and AlsoSecret are as for [TCP.SetSecrets].
	Secret, AlsoSecret []byte

	OnPacket func(Packet)
	// OnCall serves a connection from [TCP.Dial], which is closed when it returns.
	OnCall func(net.Conn)
	// Warn hears of failures, which may repeat many times a second.
	Warn func(message string, err error, args ...any)
}

// TCP is one node's end of the network.
type TCP struct {
	ctx        context.Context
	options    Options
	tls        atomic.Pointer[tls.Config]
	listener   net.Listener
	handshakes chan struct{}
	running    sync.WaitGroup

	mu    sync.Mutex
	lanes map[lane]chan Packet
}

// A lane is one connection for packets. Entries have their own, so that
// heartbeats and votes never wait behind them.
type lane struct {
	address string
	entries bool
}

// Listen binds the peer port. Every connection ends with ctx.
func Listen(ctx context.Context, o Options) (_ *TCP, err error) {
	t := &TCP{ctx: ctx, options: o, handshakes: make(chan struct{}, maxHandshakes), lanes: map[lane]chan Packet{}}
	if err = t.SetSecrets(o.Secret, o.AlsoSecret); err != nil {
		return nil, err
	}
	if t.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", cmp.Or(o.Listen, o.Address)); err != nil {
		return nil, fmt.Errorf("%w (this node's address in --peers, unless --peer-listen gives another)", err)
	}
	t.running.Go(t.accept)
	return t, nil
}

// Close returns when OnPacket and OnCall are no longer called. End the context first.
func (t *TCP) Close() {
	_ = t.listener.Close() // nothing is lost with it
	t.running.Wait()
}

// HangUp closes a connection at once. TLS's own goodbye can wait for seconds
// on a peer that does not read.
func HangUp(conn net.Conn) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	_ = conn.Close()
}

func (t *TCP) accept() {
	for {
		t.handshakes <- struct{}{}
		conn, err := t.listener.Accept()
		if err == nil {
			t.running.Go(func() { t.serve(tls.Server(conn, t.tls.Load())) })
			continue
		}
		if <-t.handshakes; !pause(t.ctx, redialDelay) {
			return
		}
	}
}

func (t *TCP) serve(conn *tls.Conn) {
	defer HangUp(conn)
	defer context.AfterFunc(t.ctx, func() { HangUp(conn) })()
	var purpose [1]byte
	_ = conn.SetDeadline(time.Now().Add(connectTimeout)) // the read reports a closed connection
	_, err := io.ReadFull(conn, purpose[:])
	<-t.handshakes
	switch {
	case err != nil || conn.SetDeadline(time.Time{}) != nil: // the caller reports a wrong secret
	case purpose[0] == forCall:
		t.options.OnCall(conn)
	case purpose[0] == forPackets:
		t.receive(conn)
	}
}

func (t *TCP) receive(conn net.Conn) {
	var address string
	if ReadJSON(conn, &address) != nil {
		return
	}
	t.running.Go(func() {
		for pause(t.ctx, keepaliveInterval) {
			if _, err := conn.Write([]byte{0}); err != nil {
				return
			}
		}
	})
	var record bytes.Buffer
	for readRecord(conn, &record, maxPacketSize) == nil {
		p, err := DecodePacket(record.Bytes())
		if err != nil {
			t.options.Warn("cannot read what another node sent", err, "from", address)
			return
		}
		p.Address = address
		if t.options.OnPacket(p); record.Cap() > maxIdleBuffer {
			record = bytes.Buffer{}
		}
	}
}

// Dial opens a connection to the OnCall of the node at address.
func (t *TCP) Dial(ctx context.Context, address string) (net.Conn, error) {
	return t.connect(ctx, address, forCall)
}

func (t *TCP) connect(ctx context.Context, address string, purpose byte) (net.Conn, error) {
	conn, err := (&tls.Dialer{Config: t.tls.Load()}).DialContext(ctx, "tcp", address)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, errWrongSecret
	}
	if err != nil {
		return nil, err
	}
	if _, err := conn.Write([]byte{purpose}); err != nil {
		HangUp(conn)
		return nil, err
	}
	return conn, nil
}

// Send never blocks. The packet may be lost, or overtake another.
func (t *TCP) Send(address string, p Packet) {
	l := lane{address, p.Message.GetType() == raftpb.MsgApp}
	t.mu.Lock()
	waiting := t.lanes[l]
	if waiting == nil {
		waiting = make(chan Packet, laneLength)
		t.lanes[l] = waiting
		t.running.Go(func() { t.sendLoop(address, waiting) })
	}
	t.mu.Unlock()
	select {
	case waiting <- p:
	default:
	}
}

// sendLoop connects whenever there is something to send.
func (t *TCP) sendLoop(address string, waiting chan Packet) {
	for {
		select {
		case first := <-waiting:
			if err := t.stream(address, first, waiting); err != nil {
				t.options.Warn("cannot reach the node at "+address, err)
				pause(t.ctx, redialDelay)
				for range len(waiting) { // Raft has fresher ones to come
					<-waiting
				}
			}
		case <-t.ctx.Done():
			return
		}
	}
}

// stream sends packets until the connection ends. It fails if it gets none.
func (t *TCP) stream(address string, p Packet, waiting chan Packet) error {
	dialing, cancel := context.WithTimeout(t.ctx, connectTimeout)
	defer cancel()
	conn, err := t.connect(dialing, address, forPackets)
	if err != nil {
		return err
	}
	alive, end := context.WithCancel(t.ctx)
	defer end()
	context.AfterFunc(alive, func() { HangUp(conn) })
	t.running.Go(func() {
		defer end()
		for keepalive := make([]byte, 1); conn.SetReadDeadline(time.Now().Add(keepaliveTimeout)) == nil; {
			if _, err := conn.Read(keepalive); err != nil {
				return
			}
		}
	})
	var record []byte
	for err = WriteJSON(conn, t.options.Address); err == nil; {
		if record, err = p.Encode(record); err == nil {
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

// pause reports whether ctx outlasted d.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
