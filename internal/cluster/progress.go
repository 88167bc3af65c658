package cluster

import (
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"go.etcd.io/raft/v3/tracker"

	"github.com/vowq/vowq/internal/cluster/membership"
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
	// maxRestarts is how often a transfer may start over and still count as progress.
	maxRestarts = 2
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
	if index := m.committed.Index + 1; l.pending != nil && m.store.Tail().Index >= index && m.votersMoved(index) {
		l.movedAt = time.Now()
	}
	if l.stalledFor() > commitTimeout {
		m.giveUp("a batch")
	}
}

// watchFirstCommit is watchCommit for a new leader's own entry, which has no caller. So once that is on
// this node's disk, the node stays unless the others might do better without it. It also stays while it offers
// a snapshot, of which an older release reports no progress and cannot resume the transfer.
func (m *member) watchFirstCommit() {
	own, tail := m.raft.BasicStatus(), m.store.Tail()
	if own.RaftState != raft.StateLeader || m.log != nil {
		m.stalled = 0
		return
	}
	_, offers := m.roster.Find(func(s membership.Seat) bool { return s.Voter && !m.peer(s.ID).snapshotOfferedAt.IsZero() })
	needed := !m.roster.HasMajority(func(id uint64) bool { return id != m.id && m.reachable(id) })
	if tail.Term == own.GetTerm() && (m.votersMoved(tail.Index) || offers || needed) {
		m.stalled = 0
	} else if m.stalled += tickInterval; m.stalled > commitTimeout {
		m.giveUp("its first entry")
	}
}

func (m *member) giveUp(entry string) {
	m.node.gaveUpAt = time.Now()
	m.end(fmt.Errorf("%w: the commit of %s made no progress in %v", errRestart, entry, commitTimeout))
}

// votersMoved reports whether a voter that lacked that entry has got further since the last look.
func (m *member) votersMoved(index uint64) (moved bool) {
	for id, match := range m.matches() {
		if seat, _ := m.roster.ByID(id); seat.Voter && id != m.id {
			c := m.peer(id)
			if now := (progress{match, c.received}); now != c.progress && c.progress.match < index {
				c.progress, moved = now, true
			}
		}
	}
	return moved
}

func (l *Log) stalledFor() time.Duration {
	if !l.committing.Load() {
		return 0
	}
	return time.Since(l.movedAt) - time.Duration(l.pendingSize)*time.Second/slowestDisk
}

// An intake counts the steps by which a large entry or a snapshot comes closer to this node. A transfer that
// fails at the same point each time moves bytes for ever. So once it has started over more than maxRestarts
// times with no frame stored, only what gets further than before is a step.
type intake struct {
	steps atomic.Uint64

	mu             sync.Mutex
	tail           store.Mark // the rest is about the time since the log has ended here
	last, furthest int64
	restarts       int
}

// noteArrival takes how many bytes of a large packet, or of a snapshot, are here.
func (n *Node) noteArrival(arrived int64) {
	var tail store.Mark
	if s := n.Store(); s != nil {
		tail = s.Tail()
	}
	in := &n.intake
	in.mu.Lock()
	defer in.mu.Unlock()
	if tail != in.tail {
		in.tail, in.last, in.furthest, in.restarts = tail, 0, 0, 0
	}
	if arrived <= in.last {
		in.restarts++
	}
	if in.restarts <= maxRestarts || arrived > in.furthest {
		in.steps.Add(1)
	}
	in.last, in.furthest = arrived, max(in.furthest, arrived)
}

// A countedLink tells a node how much of a snapshot has arrived.
type countedLink struct {
	io.ReadWriter
	node    *Node
	arrived int64
}

func (c *countedLink) Read(p []byte) (int, error) {
	n, err := c.ReadWriter.Read(p)
	if c.arrived += int64(n); n > 0 {
		c.node.noteArrival(c.arrived)
	}
	return n, err
}
