package cluster

import (
	"fmt"
	"math"
	"slices"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"

	"github.com/vowq/vowq/internal/store"
)

// Raft trusts every node to remember. Put back a copy of one directory, and a
// majority may elect a leader that lacks committed frames, even in a term that
// has had a leader before. This file keeps the node that has those frames from
// giving them up.

const (
	// lineageFormat is the format from which rosters hold a lineage. An older
	// release would drop it.
	lineageFormat = 2
	maxReigns     = 128
	// committedSyncInterval is how much of the note of what is committed a power cut may lose.
	committedSyncInterval = 250 * time.Millisecond
)

// A reign is one leader's term. The leader commits it before it answers a call.
type reign struct {
	ID   uint64 `json:"id"` // random, so it differs where a term was used twice
	Term uint64 `json:"term"`
	// After and Start are the index and the end of the frame before the term's first.
	After uint64 `json:"after"`
	Start uint64 `json:"start"`
}

// A lineage is a log's latest reigns, oldest first. It tells which frames the
// log has had, long after they are reclaimed.
type lineage []reign

func (l lineage) last() reign {
	if len(l) == 0 {
		return reign{}
	}
	return l[len(l)-1]
}

func (l lineage) with(r reign) lineage {
	return append(slices.Clone(l[max(0, len(l)+1-maxReigns):]), r)
}

// lacks reports whether the log cannot be shown to have had c. It takes the last
// reign to go on for ever.
func (l lineage) lacks(c store.Committed) bool {
	i := slices.IndexFunc(l, func(r reign) bool { return r.ID == c.Leadership })
	if i < 0 || i == len(l)-1 {
		return i < 0 && c.Leadership != 0
	}
	next := l[i+1]
	return c.Term > next.Term || c.Term < next.Term && (c.Index > next.After || c.End > next.Start)
}

// excludes reports whether a log that has a frame of that index and term cannot
// also have c, since terms only rise along a log. A term of 0 is unknown.
func excludes(index, term uint64, c store.Committed) bool {
	return term != 0 && (index <= c.Index && term > c.Term || index >= c.Index && term < c.Term)
}

// parted is why a node ends whose committed frames the others lack.
func (n *Node) parted(c store.Committed) error {
	return fmt.Errorf("node %s stops, and keeps its files: %s holds committed frames (up to %d, of term %d) that the other nodes "+
		"cannot show to have, so it may be the only one with some answered messages. That comes of putting back a copy of another "+
		"node's directory, or of being away for %d elections. Move the directory away, and start this node with an empty one. "+
		"To save the messages, run `vowq repair --alone` on the moved directory, serve it on other ports, and bring them over "+
		"with `vowq queue export` and `vowq queue import`", n.config.Name, n.config.Dir, c.Index, c.Term, maxReigns)
}

// A ruler is a leader in one term.
type ruler struct{ id, term uint64 }

// trusts reports whether a leader's message may reach Raft, and ends the member
// if it shows that the leader lacks what is committed here.
func (m *member) trusts(message *raftpb.Message) bool {
	from := ruler{message.GetFrom(), message.GetTerm()}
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
	differs := func(e *raftpb.Entry) bool { return excludes(e.GetIndex(), e.GetTerm(), m.known) }
	switch {
	case excludes(index, term, m.known) || slices.ContainsFunc(message.GetEntries(), differs):
		m.end(m.node.parted(m.known))
		return false
	case m.known.Leadership == 0:
		m.trusted = from
	case m.trusted != from:
		ask := m.ownNote()
		ask.WantsLineage = true
		m.post(from.id, packet{note: ask})
	}
	return m.trusted == from
}

// takeLineage is for a leader's, which ends in its own reign.
func (m *member) takeLineage(from uint64, l lineage) {
	switch term := l.last().Term; {
	case term < m.raft.BasicStatus().GetTerm() || term < m.trusted.term:
	case l.lacks(m.known):
		m.end(m.node.parted(m.known))
	default:
		m.trusted = ruler{from, term}
	}
}

// beginReign is for a node that has just been elected, and has yet to write or
// send anything as a leader. The followers thus need not ask for its lineage.
func (m *member) beginReign() error {
	latest, err := decodeRoster(m.store.Membership(math.MaxUint64).Payload)
	if err != nil {
		return err
	}
	tail := m.store.Tail()
	m.lineage = latest.Lineage.with(reign{ID: store.NewNodeID(), Term: m.raft.BasicStatus().GetTerm(), After: tail.Index, Start: tail.End})
	for _, s := range m.roster.Seats {
		if s.ID != 0 && s.ID != m.id && len(latest.Lineage) > 0 {
			m.sendLineage(s.ID)
		}
	}
	return nil
}

func (m *member) sendLineage(to uint64) {
	if m.raft.BasicStatus().RaftState == raft.StateLeader {
		m.post(to, packet{note: &note{Lineage: m.lineage}})
	}
}

// install has the snapshot replace the directory's contents, unless it lacks
// what is known to be committed there.
func (n *Node) install(snapshot *store.Snapshot, vote store.Vote, known store.Committed) error {
	r, err := decodeRoster(snapshot.Membership())
	if err != nil {
		return err
	}
	at := snapshot.At
	if known.Cluster != 0 &&
		(known.Cluster != r.Cluster || at.Index < known.Index || excludes(at.Index, at.Term, known) || r.Lineage.lacks(known)) {
		return n.parted(known)
	}
	return snapshot.Install(vote, r.format())
}

// knowCommitted follows each change of m.committed.
func (m *member) knowCommitted() {
	if m.known.Cluster != m.cluster || m.known.Index <= m.committed.Index {
		m.known = store.Committed{Cluster: m.cluster, Leadership: m.roster.Lineage.last().ID, Mark: m.committed}
	}
}

// noteCommitted may fail without harm: the log shows nearly as much.
func (m *member) noteCommitted(c store.Committed) {
	if err := m.history.RecordCommitted(c); err != nil {
		m.node.report("could not record the last committed frame", err)
	}
}

func (m *member) keepCommittedSynced() error {
	for pause(m.ctx, committedSyncInterval) {
		if err := m.history.SyncCommitted(); err != nil {
			m.node.report("could not record the last committed frame", err)
		}
	}
	return nil
}
