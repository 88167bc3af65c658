package cluster

import (
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"go.etcd.io/raft/v3/tracker"

	"github.com/vowq/vowq/internal/store"
)

// This file is about entries that are large or slow: that each crosses a link once, and that a leader
// tells a commit which is slow from one which is stuck.

const (
	// maxProbeBytes is how much of its entries a probe may carry. A new leader's first entry fits, which
	// spares an election a round trip.
	maxProbeBytes = 4 << 10
	// stallNotice is how long a commit may stand still before the nodes stop saying that they are ready.
	stallNotice = 2 * time.Second
	// slowestDisk is the bytes a second that a disk is expected to write. A write shows no progress
	// until it is done, so a large one gets more time.
	slowestDisk = 8 << 20
)

func framesSize(entries []*raftpb.Entry) (size uint64) {
	for _, e := range entries {
		size += store.FrameHeaderSize + uint64(len(e.GetData()))
	}
	return size
}

// lightenProbe takes large entries out of an append to a node whose log Raft is still comparing with its
// own. Raft repeats such a probe at every heartbeat until it is answered. The answer to an empty one tells
// it as much, and then it sends the entries once.
func (m *member) lightenProbe(message *raftpb.Message) {
	if framesSize(message.GetEntries()) <= maxProbeBytes {
		return
	}
	m.raft.WithProgress(func(id uint64, _ raft.ProgressType, p tracker.Progress) {
		if id == message.GetTo() && p.State == tracker.StateProbe {
			message.Entries = nil
		}
	})
}

// A refusal is the size of the entries for which this node had no room, and their leader's term.
type refusal struct{ size, term uint64 }

// hasRoomFor reports whether the disk can take an append. After it could not, empty appends are dropped
// too until there is room: their rejection would have the leader send the same entries again and again.
func (m *member) hasRoomFor(message *raftpb.Message) bool {
	size := framesSize(message.GetEntries())
	if m.refused.term == message.GetTerm() {
		size = max(size, m.refused.size)
	}
	if size == 0 || m.history.HasRoom(size) {
		m.refused = refusal{}
		return true
	}
	m.refused = refusal{size, message.GetTerm()}
	m.dropLeftovers()
	m.node.warnSometimes("this node's disk is full, so it takes no more of the log", nil)
	return false
}

// matches returns the last index that each member is known to have stored. This node has to lead.
func (m *member) matches() map[uint64]uint64 {
	match := map[uint64]uint64{m.id: m.committed.Index}
	m.raft.WithProgress(func(id uint64, _ raft.ProgressType, p tracker.Progress) { match[id] = max(match[id], p.Match) })
	return match
}

// canCommit reports whether a majority could take the next entry. A node that still fetches the log or a
// snapshot answers heartbeats, but is of no use for that.
func (m *member) canCommit() bool {
	match := m.matches()
	return m.roster.HasMajority(func(id uint64) bool { return m.reachable(id) && match[id] >= m.committed.Index })
}

// A progress changes while a follower is catching up.
type progress struct{ match, received uint64 }

// watchCommit ends the leadership if its commit stands still. A commit moves while this node has the
// entry on its disk, and a voter that lacks it is getting the log or a snapshot.
func (m *member) watchCommit() {
	l := m.log
	if l == nil || !l.committing.Load() {
		return
	}
	if index := m.committed.Index + 1; l.pending != nil && m.store.Tail().Index >= index {
		for id, match := range m.matches() {
			if seat, _ := m.roster.ByID(id); seat.Voter && id != m.id {
				c := m.peer(id)
				if now := (progress{match, c.received}); now != c.progress && c.progress.match < index {
					c.progress, l.movedAt = now, time.Now()
				}
			}
		}
	}
	if l.stalledFor() > commitTimeout {
		m.end(fmt.Errorf("%w: the commit of a batch made no progress in %v", errRestart, commitTimeout))
	}
}

func (l *Log) stalledFor() time.Duration {
	if !l.committing.Load() {
		return 0
	}
	return time.Since(l.movedAt) - time.Duration(l.pendingSize)*time.Second/slowestDisk
}

// A countedLink adds what it reads to a node's count of bytes received.
type countedLink struct {
	io.ReadWriter
	count *atomic.Uint64
}

func (c countedLink) Read(p []byte) (int, error) {
	n, err := c.ReadWriter.Read(p)
	c.count.Add(uint64(n))
	return n, err
}
