package transport

import (
	"sync"

	"go.etcd.io/raft/v3/raftpb"
)

const (
	// MaxInflight is how many messages with entries Raft may have on their way to one node.
	MaxInflight = 256
	// MaxInflightBytes is the size of those entries at which it sends no more.
	MaxInflightBytes = 16 << 20

	// laneSlack is what may wait in a lane beside the entries that Raft has in flight.
	laneSlack = 1 << 20
	// packetOverhead is about what a packet costs in memory beside its payload.
	packetOverhead = 512
)

// A laneKey names one connection for packets. Entries have their own, so that
// heartbeats and votes never wait behind them.
type laneKey struct {
	address string
	entries bool
}

// A lane is the packets that wait for one connection.
type lane struct {
	laneKey
	filled chan struct{} // holds a token after each add

	mu      sync.Mutex
	waiting []Packet
	bytes   int
}

func newLane(key laneKey) *lane { return &lane{laneKey: key, filled: make(chan struct{}, 1)} }

func (p Packet) size() int {
	size := packetOverhead + len(p.Status)
	for _, e := range p.Message.GetEntries() {
		size += len(e.GetData())
	}
	return size
}

func (p Packet) isEmptyAppend() bool {
	return p.Message.GetType() == raftpb.MsgApp && len(p.Message.GetEntries()) == 0
}

// add drops the packet if the lane is full. A lane that is not takes one of any size.
func (l *lane) add(p Packet) {
	l.mu.Lock()
	defer l.mu.Unlock()
	limit := laneSlack
	if l.entries {
		limit += MaxInflightBytes
		l.dropOutdated(p)
	}
	if l.bytes >= limit {
		return
	}
	l.waiting, l.bytes = append(l.waiting, p), l.bytes+p.size()
	select {
	case l.filled <- struct{}{}:
	default:
	}
}

// dropOutdated drops the appends that next makes useless. Raft sends an empty one for each heartbeat
// that is answered while an entry is on its way, and the last says it all.
func (l *lane) dropOutdated(next Packet) {
	switch last := len(l.waiting) - 1; {
	case last < 0:
	case l.waiting[last].Message.GetTerm() < next.Message.GetTerm():
		l.waiting, l.bytes = nil, 0
	case l.waiting[last].isEmptyAppend() && next.isEmptyAppend() && l.waiting[last].To == next.To:
		l.waiting, l.bytes = l.waiting[:last], l.bytes-packetOverhead
	}
}

// take waits for the oldest packet. It reports false if done is closed first.
func (l *lane) take(done <-chan struct{}) (Packet, bool) {
	for {
		if p, found := l.first(); found {
			return p, true
		}
		select {
		case <-l.filled:
		case <-done:
			return Packet{}, false
		}
	}
}

func (l *lane) first() (p Packet, found bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) == 0 {
		return p, false
	}
	p, l.waiting[0] = l.waiting[0], p
	l.waiting, l.bytes = l.waiting[1:], l.bytes-p.size()
	return p, true
}

func (l *lane) clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting, l.bytes = nil, 0
}
