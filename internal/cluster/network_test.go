package cluster

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vowq/vowq/internal/cluster/transport"

	"go.etcd.io/raft/v3/raftpb"
)

// A fakeNetwork is the fake network. A node's address is its name and ":1", unless it has moved.
type fakeNetwork struct {
	mu      sync.Mutex
	random  *rand.Rand
	ports   map[string]*port
	cut     map[link]bool
	slow    map[link]*slowLink
	streams map[net.Conn]link
	loss    float64
	delay   time.Duration // at most; each packet draws its own, which reorders them
	// hasty plants a bug: a follower answers for entries as they arrive, before its sync.
	hasty atomic.Bool
	// onBytes sees each write to a call's connection, and may block.
	onBytes func(from string, n int)
}

type link struct{ from, to string }

// A slowLink carries so many bytes a second in one direction. With a rate of 0 it
// swallows all, and unlike a severed link tells neither end.
type slowLink struct {
	rate    int
	freeAt  time.Time     // when the entries and the calls' bytes that it has taken have crossed
	healing chan struct{} // closed when the link is sound again
}

// maxBacklog is how much a slow link holds before it drops packets.
const maxBacklog = 20 * time.Second

// take returns how long it is until n more bytes have crossed.
func (l *slowLink) take(n int) time.Duration {
	l.freeAt = time.Now().Add(max(time.Until(l.freeAt), 0) + time.Duration(n)*time.Second/time.Duration(l.rate))
	return time.Until(l.freeAt)
}

// A port is one process's connection to the fake network.
type port struct {
	*fakeNetwork
	node    *Node
	address string
	inbox   chan transport.Packet
	busy    sync.WaitGroup
}

func newFabric(seed uint64) *fakeNetwork {
	return &fakeNetwork{
		random: rand.New(rand.NewPCG(seed, 1)), delay: 2 * time.Millisecond,
		ports: map[string]*port{}, cut: map[link]bool{}, slow: map[link]*slowLink{}, streams: map[net.Conn]link{},
	}
}

func addressOf(name string) string { return name + ":1" }

func (f *fakeNetwork) connect(n *Node) (network, error) {
	p := &port{fakeNetwork: f, node: n, address: n.config.addressOf(n.config.Name), inbox: make(chan transport.Packet, 2*transport.MaxInflight)}
	p.busy.Go(p.deliver)
	f.with(func() { f.ports[p.address] = p })
	return p, nil
}

func (f *fakeNetwork) with(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

// sever stops what goes from one node to another, and breaks their connections.
func (f *fakeNetwork) sever(from, to string) {
	l := link{addressOf(from), addressOf(to)}
	f.with(func() { f.cut[l] = true })
	f.breakStreams(func(s link) bool { return s == l || s == link{l.to, l.from} })
}

// throttle slows what goes from one node to another, unless that is slow already.
func (f *fakeNetwork) throttle(from, to string, bytesASecond int) {
	l := link{addressOf(from), addressOf(to)}
	f.with(func() {
		if f.slow[l] == nil {
			f.slow[l] = &slowLink{rate: bytesASecond, healing: make(chan struct{})}
		}
	})
}

func (f *fakeNetwork) heal() {
	f.with(func() {
		clear(f.cut)
		for _, l := range f.slow {
			close(l.healing)
		}
		clear(f.slow)
		f.loss, f.delay = 0, 2*time.Millisecond
	})
}

// unplug takes a node's process off the network, as its death does.
func (f *fakeNetwork) unplug(name string) {
	address := addressOf(name)
	f.with(func() {
		for _, p := range f.ports {
			if p.node.config.Name == name {
				address = p.address
			}
		}
		delete(f.ports, address)
	})
	f.breakStreams(func(s link) bool { return s.from == address || s.to == address })
}

func (f *fakeNetwork) breakStreams(matches func(link) bool) {
	f.with(func() {
		for _, conn := range slices.Collect(maps.Keys(f.streams)) {
			if matches(f.streams[conn]) {
				_ = conn.Close()
				delete(f.streams, conn)
			}
		}
	})
}

func (p *port) Send(address string, sent transport.Packet) {
	record, err := sent.Encode(nil)
	if err != nil {
		panic(err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ports[p.address] != p || p.cut[link{p.address, address}] || p.random.Float64() < p.loss {
		return
	}
	delay := time.Duration(p.random.Int64N(int64(p.delay)))
	switch slow := p.slow[link{p.address, address}]; {
	case slow == nil:
	case slow.rate == 0:
		return
	case sent.Message.GetType() != raftpb.MsgApp: // entries have a connection of their own, so the rest do not wait for them
	case time.Until(slow.freeAt) > maxBacklog:
		return
	default:
		delay += slow.take(len(record))
		if len(record) > smallPacketSize {
			go p.reportProgress(address, slow, delay)
		}
	}
	arrived, err := transport.DecodePacket(record[transport.LengthSize:])
	if err != nil {
		panic(err)
	}
	arrived.Address = p.address
	time.AfterFunc(delay, func() {
		p.with(func() {
			if to := p.ports[address]; to != nil && len(to.inbox) < cap(to.inbox) {
				to.inbox <- arrived
			}
		})
	})
}

// smallPacketSize is the size past which the transport tells a node that a packet is arriving.
const smallPacketSize = 64 << 10

// reportProgress does that for as long as a large packet takes, or the link is slow.
func (p *port) reportProgress(address string, slow *slowLink, crossing time.Duration) {
	const interval = 250 * time.Millisecond
	for ; crossing > 0; crossing -= interval {
		select {
		case <-time.After(interval):
		case <-slow.healing:
			return
		}
		p.with(func() {
			if to := p.ports[address]; to != nil && p.ports[p.address] == p {
				to.node.intake.steps.Add(1)
			}
		})
	}
}

func (p *port) deliver() {
	for {
		select {
		case arrived := <-p.inbox:
			if p.hasty.Load() {
				p.answerBeforeSync(arrived)
			}
			p.node.receive(arrived)
		case <-p.node.ctx.Done():
			return
		}
	}
}

func (p *port) answerBeforeSync(arrived transport.Packet) {
	m, message := p.node.member.Load(), arrived.Message
	if m == nil || m.id != arrived.To {
		return
	}
	if message.GetType() == raftpb.MsgHeartbeat { // or the node would notice the bug before the test could
		message.Commit, message.LogTerm = nil, nil
	}
	if len(message.GetEntries()) == 0 || !m.holds(message.GetIndex(), message.GetLogTerm()) {
		return
	}
	p.Send(arrived.Address, transport.Packet{Cluster: arrived.Cluster, From: arrived.To, To: arrived.From, Message: &raftpb.Message{
		Type: raftpb.MsgAppResp.Enum(), From: message.To, To: message.From, Term: message.Term,
		Index: new(message.GetIndex() + uint64(len(message.GetEntries()))),
	}})
}

func (p *port) Dial(_ context.Context, address string) (net.Conn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	to := p.ports[address]
	if to == nil || p.ports[p.address] != p || p.cut[link{p.address, address}] || p.cut[link{address, p.address}] {
		return nil, errors.New("no route")
	}
	near, far := net.Pipe()
	near, far = p.overLink(near, link{p.address, address}), p.overLink(far, link{address, p.address})
	p.streams[far] = link{p.address, address}
	onBytes := p.onBytes
	to.busy.Go(func() {
		defer context.AfterFunc(to.node.ctx, func() { _ = far.Close() })()
		to.node.serveCall(watchedStream{far, address, onBytes})
		_ = far.Close()
		p.with(func() { delete(p.streams, far) })
	})
	return near, nil
}

// A linkEnd is one end of a call's connection, whose writes take the time that their link needs.
type linkEnd struct {
	net.Conn
	network *fakeNetwork
	link    link
	closed  context.Context
	close   context.CancelFunc
	writeBy atomic.Pointer[time.Time]
}

func (f *fakeNetwork) overLink(conn net.Conn, l link) net.Conn {
	e := &linkEnd{Conn: conn, network: f, link: l}
	e.closed, e.close = context.WithCancel(context.Background())
	return e
}

func (e *linkEnd) Close() error {
	e.close()
	return e.Conn.Close()
}

func (e *linkEnd) SetDeadline(t time.Time) error {
	e.writeBy.Store(&t)
	return e.Conn.SetDeadline(t)
}

func (e *linkEnd) SetWriteDeadline(t time.Time) error {
	e.writeBy.Store(&t)
	return e.Conn.SetWriteDeadline(t)
}

func (e *linkEnd) Write(p []byte) (written int, err error) {
	const step = 16 << 10
	for piece := range slices.Chunk(p, step) {
		e.awaitCrossing(len(piece))
		n, err := e.Conn.Write(piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

// awaitCrossing returns early if the write is going to fail.
func (e *linkEnd) awaitCrossing(n int) {
	var slow *slowLink
	wait := time.Hour
	e.network.with(func() {
		if slow = e.network.slow[e.link]; slow != nil && slow.rate > 0 {
			wait = slow.take(n)
		}
	})
	if slow == nil {
		return
	}
	if by := e.writeBy.Load(); by != nil && !by.IsZero() {
		wait = min(wait, time.Until(*by)+time.Nanosecond)
	}
	select {
	case <-time.After(wait):
	case <-slow.healing:
	case <-e.closed.Done():
	}
}

type watchedStream struct {
	net.Conn
	from    string
	onBytes func(from string, n int)
}

func (s watchedStream) Write(p []byte) (int, error) {
	if s.onBytes != nil {
		s.onBytes(s.from, len(p))
	}
	return s.Conn.Write(p)
}

func (p *port) Close() {
	var plugged bool
	p.with(func() { plugged = p.ports[p.address] == p })
	if plugged {
		p.unplug(p.node.config.Name)
	}
	p.busy.Wait()
}
