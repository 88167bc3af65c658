package cluster

import (
	"fmt"
	"math"
	"slices"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"

	"github.com/vowq/vowq/internal/cluster/membership"
	"github.com/vowq/vowq/internal/store"
)

// Raft assumes that no node forgets what it has acknowledged. If an operator puts back an old copy of
// one directory, a majority may elect a leader that lacks committed frames, even in a term that has
// had a leader before. Raft would then overwrite those frames on the node that still has them. The
// checks in this file make that node exit instead, with its files intact.

const (
	// leaderHistoryFormat is the first format in which a roster holds the history of leaders. An older
	// release would drop that field.
	leaderHistoryFormat = 2
	// committedSyncInterval is how often the file `committed` is synced, and so how far a power cut can
	// set it back.
	committedSyncInterval = 250 * time.Millisecond
)

// conflicts reports whether a log that has a frame of that index and term cannot
// also have c, since terms only rise along a log. A term of 0 is unknown.
func conflicts(index, term uint64, c store.Committed) bool {
	return term != 0 && (index <= c.Index && term > c.Term || index >= c.Index && term < c.Term)
}

// divergedError is the error with which a node exits if the others lack its committed frames.
func (n *Node) divergedError(c store.Committed) error {
	return fmt.Errorf("node %s stops, and keeps its files: %s holds committed frames (up to %d, of term %d) that the other nodes "+
		"cannot show to have, so it may be the only one with some answered messages. That comes of putting back a copy of another "+
		"node's directory, or of being away for %d elections. Move the directory away, and start this node with an empty one. "+
		"To save the messages, run `vowq repair --alone` on the moved directory, serve it on other ports, and bring them over "+
		"with `vowq queue export` and `vowq queue import`", n.config.Name, n.config.Dir, c.Index, c.Term, membership.MaxLeaderships)
}

// A leaderTerm is a leader in one term.
type leaderTerm struct{ id, term uint64 }

// verifyLeader reports whether a leader's message may reach Raft, which it may once that leader's log
// is known to have this node's last committed frame. If the message shows that it does not, the member
// ends. If it cannot tell, it asks the leader for its history.
func (m *member) verifyLeader(message *raftpb.Message) bool {
	from := leaderTerm{message.GetFrom(), message.GetTerm()}
	if from.term < m.raft.BasicStatus().GetTerm() {
		return true // Raft only tells it that its term is over
	}
	index, term := message.GetIndex(), message.GetLogTerm()
	switch at := message.GetSnapshot().GetMetadata(); message.GetType() {
	case raftpb.MsgHeartbeat:
		index = message.GetCommit()
	case raftpb.MsgSnap:
		index, term = at.GetIndex(), at.GetTerm()
	}
	differs := func(e *raftpb.Entry) bool { return conflicts(e.GetIndex(), e.GetTerm(), m.knownCommit) }
	switch {
	case conflicts(index, term, m.knownCommit) || slices.ContainsFunc(message.GetEntries(), differs):
		m.end(m.node.divergedError(m.knownCommit))
		return false
	case m.knownCommit.Leadership == 0:
		m.verifiedLeader = from
	case m.verifiedLeader != from:
		req := m.followerStatus()
		req.WantsLeaders = true
		m.sendPacket(from.id, statusPacket(req))
	}
	return m.verifiedLeader == from
}

// receiveLeaderHistory checks the history that a leader has sent, whose last entry is that leader's
// own term.
func (m *member) receiveLeaderHistory(from uint64, l membership.LeaderHistory) {
	switch term := l.Last().Term; {
	case term < m.raft.BasicStatus().GetTerm() || term < m.verifiedLeader.term:
	case l.Lacks(m.knownCommit):
		m.end(m.node.divergedError(m.knownCommit))
	default:
		m.verifiedLeader = leaderTerm{from, term}
	}
}

// beginLeadership adds this term to the history, and sends that to the followers so that they need not
// ask. It runs right after the election, before anything is written or sent as a leader.
func (m *member) beginLeadership() error {
	latest, err := membership.Decode(m.store.Membership(math.MaxUint64).Payload)
	if err != nil {
		return err
	}
	tail := m.store.Tail()
	m.leaderHistory = latest.Leaders.With(membership.Leadership{ID: store.NewNodeID(), Term: m.raft.BasicStatus().GetTerm(), After: tail.Index, Start: tail.End})
	for _, s := range m.roster.Seats {
		if s.ID != 0 && s.ID != m.id && len(latest.Leaders) > 0 {
			m.sendLeaderHistory(s.ID)
		}
	}
	return nil
}

func (m *member) sendLeaderHistory(to uint64) {
	if m.raft.BasicStatus().RaftState == raft.StateLeader {
		m.sendPacket(to, statusPacket(&peerStatus{Leaders: m.leaderHistory}))
	}
}

// install has the snapshot replace the directory's contents, unless it lacks
// what is known to be committed there.
func (n *Node) install(snapshot *store.Snapshot, vote store.Vote, known store.Committed) error {
	r, err := membership.Decode(snapshot.Membership())
	if err != nil {
		return err
	}
	at := snapshot.At
	if known.Cluster != 0 &&
		(known.Cluster != r.Cluster || at.Index < known.Index || conflicts(at.Index, at.Term, known) || r.Leaders.Lacks(known)) {
		return n.divergedError(known)
	}
	return snapshot.Install(vote, r.RequiredFormat())
}

// updateKnownCommit must be called after each change of m.committed.
func (m *member) updateKnownCommit() {
	if m.knownCommit.Cluster != m.cluster || m.knownCommit.Index <= m.committed.Index {
		m.knownCommit = store.Committed{Cluster: m.cluster, Leadership: m.roster.Leaders.Last().ID, Mark: m.committed}
	}
}

// recordCommit writes the file `committed`. A failure is only logged, since the log itself proves the
// commit of every frame but the last.
func (m *member) recordCommit(c store.Committed) {
	if err := m.history.RecordCommitted(c); err != nil {
		m.node.warnSometimes("could not record the last committed frame", err)
	}
}

func (m *member) syncCommitLoop() error {
	for pause(m.ctx, committedSyncInterval) {
		if err := m.history.SyncCommitted(); err != nil {
			m.node.warnSometimes("could not record the last committed frame", err)
		}
	}
	return nil
}
