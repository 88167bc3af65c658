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
	streams map[net.Conn]link
	loss    float64
	delay   time.Duration // at most; each packet draws its own, which reorders them
	// hasty plants a bug: a follower answers for entries as they arrive, before its sync.
	hasty atomic.Bool
	// onBytes sees each write to a call's connection, and may block.
	onBytes func(from string, n int)
}

type link struct{ from, to string }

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
		ports: map[string]*port{}, cut: map[link]bool{}, streams: map[net.Conn]link{},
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

func (f *fakeNetwork) heal() {
	f.with(func() {
		clear(f.cut)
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
	arrived, err := transport.DecodePacket(record[transport.LengthSize:])
	if err != nil {
		panic(err)
	}
	arrived.Address = p.address
	time.AfterFunc(time.Duration(p.random.Int64N(int64(p.delay))), func() {
		p.with(func() {
			if to := p.ports[address]; to != nil && len(to.inbox) < cap(to.inbox) {
				to.inbox <- arrived
			}
		})
	})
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
