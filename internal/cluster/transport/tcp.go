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
	forCall     = 'c'
	forPackets  = 'p' // the sender's address follows, and then packets
	forVouching = 'v' // the answer is the ends of links that the node holds
)

const (
	// MaxMessageBytes is the size past which Raft adds no more entries to a message.
	MaxMessageBytes = 1 << 20

	// connectTimeout bounds a dial, and a handshake.
	connectTimeout = 2 * time.Second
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
	// smallPacketSize is the size up to which a packet takes no time to speak of, even on a slow link.
	smallPacketSize = 64 << 10
)

// Options are what a node tells its transport. The functions are called on many goroutines.
type Options struct {
	// Address is where the other nodes reach this one, and Listen what it binds, if that differs.
	Address, Listen string
	// Secret and AlsoSecret are as for [TCP.SetSecrets].
	Secret, AlsoSecret []byte

	// Sockets is nil for the machine's own.
	Sockets Sockets

	OnPacket func(Packet)
	// OnProgress hears how many bytes of a large packet have arrived, whenever that has grown.
	OnProgress func(arrived int)
	// OnCall serves a connection from [TCP.Dial], which is closed when it returns.
	OnCall func(net.Conn)
	// Warn hears of failures, which may repeat many times a second.
	Warn func(message string, err error, args ...any)
}

// Sockets make connections. A test has its own, which are as slow as it likes.
type Sockets interface {
	Listen(ctx context.Context, network, address string) (net.Listener, error)
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
}

type systemSockets struct {
	net.ListenConfig
	net.Dialer
}

// TCP is one node's end of the network.
type TCP struct {
	ctx        context.Context
	options    Options
	tls        atomic.Pointer[tls.Config]
	listener   net.Listener
	handshakes chan struct{}
	running    sync.WaitGroup

	mu       sync.Mutex
	lanes    map[laneKey]*lane
	links    map[*link]struct{}
	accepted []proof
}

// Listen binds the peer port. Every connection ends with ctx.
func Listen(ctx context.Context, o Options) (_ *TCP, err error) {
	if o.Sockets == nil {
		o.Sockets = new(systemSockets)
	}
	t := &TCP{ctx: ctx, options: o, handshakes: make(chan struct{}, maxHandshakes), lanes: map[laneKey]*lane{}, links: map[*link]struct{}{}}
	if err = t.SetSecrets(o.Secret, o.AlsoSecret); err != nil {
		return nil, err
	}
	if t.listener, err = o.Sockets.Listen(ctx, "tcp", cmp.Or(o.Listen, o.Address)); err != nil {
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
			t.running.Go(func() { t.serve(tls.Server(&link{Conn: conn, transport: t}, t.tls.Load())) })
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
	case err != nil || t.admit(conn) != nil || conn.SetDeadline(time.Time{}) != nil: // the caller reports a wrong secret
	case purpose[0] == forCall:
		t.options.OnCall(conn)
	case purpose[0] == forPackets:
		t.receive(conn)
	case purpose[0] == forVouching:
		t.vouch(conn)
	}
}

func (t *TCP) receive(conn *tls.Conn) {
	var address string
	if ReadJSON(conn, &address) != nil {
		return
	}
	t.mu.Lock()
	conn.NetConn().(*link).address = address
	t.mu.Unlock()
	t.running.Go(func() {
		for pause(t.ctx, keepaliveInterval) {
			if _, err := conn.Write([]byte{0}); err != nil {
				return
			}
		}
	})
	var record bytes.Buffer
	for from := (packetReader{conn: conn, onProgress: t.options.OnProgress}); from.next(&record) == nil; {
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

// A packetReader waits for a packet for as long as it takes. Within a large one it reports progress, and
// gives up when there is none, so that a dead connection does not keep its memory.
type packetReader struct {
	conn       net.Conn
	onProgress func(arrived int)
	read       int // of this packet
}

func (r *packetReader) next(record *bytes.Buffer) error {
	r.read = 0
	if err := readRecord(r, record, maxPacketSize); err != nil || r.read <= smallPacketSize {
		return err
	}
	return r.conn.SetReadDeadline(time.Time{})
}

func (r *packetReader) Read(p []byte) (n int, err error) {
	if r.read > smallPacketSize {
		if n, err = (stallLimited{r.conn}).Read(p); n > 0 {
			r.onProgress(r.read + n)
		}
	} else {
		n, err = r.conn.Read(p)
	}
	r.read += n
	return n, err
}

// Dial opens a connection to the OnCall of the node at address.
func (t *TCP) Dial(ctx context.Context, address string) (net.Conn, error) {
	conn, err := t.connect(ctx, address, forCall)
	if err != nil {
		return nil, err
	}
	return conn, nil
}

func (t *TCP) connect(ctx context.Context, address string, purpose byte) (*tls.Conn, error) {
	socket, err := t.options.Sockets.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	conn := tls.Client(&link{Conn: socket, transport: t, dialled: true, address: address}, t.tls.Load())
	if err = conn.HandshakeContext(ctx); err == nil {
		err = t.admit(conn)
	}
	if err == nil {
		_, err = conn.Write([]byte{purpose})
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		err = errWrongSecret
	}
	if err != nil {
		HangUp(conn)
		return nil, err
	}
	return conn, nil
}

// Send never blocks. The packet may be lost, or overtake another.
func (t *TCP) Send(address string, p Packet) {
	key := laneKey{address, p.Message.GetType() == raftpb.MsgApp}
	t.mu.Lock()
	l := t.lanes[key]
	if l == nil {
		l = newLane(key)
		t.lanes[key] = l
		t.running.Go(func() { t.sendLoop(l) })
	}
	t.mu.Unlock()
	l.add(p)
}

// sendLoop connects whenever there is something to send.
func (t *TCP) sendLoop(l *lane) {
	for t.ctx.Err() == nil {
		first, found := l.take(t.ctx.Done())
		if !found {
			return
		}
		err := t.stream(l, first)
		if err != nil {
			t.options.Warn("cannot reach the node at "+l.address, err)
			pause(t.ctx, redialDelay)
		}
		// Raft has fresher packets to come. Entries that follow lost ones would cross only to be rejected.
		if err != nil || l.entries {
			l.clear()
		}
	}
}

// stream sends packets until the connection ends. It fails if it gets none.
func (t *TCP) stream(l *lane, p Packet) error {
	dialing, cancel := context.WithTimeout(t.ctx, connectTimeout)
	defer cancel()
	conn, err := t.connect(dialing, l.address, forPackets)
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
			var more bool
			if p, more = l.take(alive.Done()); !more {
				break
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
