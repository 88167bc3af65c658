package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vowq/vowq/internal/cluster/membership"
	"github.com/vowq/vowq/internal/cluster/transport"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"

	"github.com/vowq/vowq/internal/store"
)

// Beside a failure, these end a member.
var (
	// errRestart has the next member start from the disk, as a follower.
	errRestart = errors.New("starting again from the disk")
	// errMustRejoin means that this node's id must not be used again.
	errMustRejoin = errors.New("this node has to join anew")
)

// A member is one Raft instance on one open store.
type member struct {
	node    *Node
	logger  *slog.Logger
	id      uint64
	cluster uint64
	started time.Time
	*raftStorage

	ctx   context.Context
	end   context.CancelCauseFunc
	tasks sync.WaitGroup

	writesWaiting, applyWaiting signal
	needsReplacing              signal
	// checkpointWanted is an index that the checkpoint should reach soon.
	checkpointWanted atomic.Uint64
	format           atomic.Int64  // the machine's
	applied          atomic.Uint64 // the machine's last frame while it follows; 0 while it is being loaded

	// lock guards all below. It is a channel so that waiting for it ends with ctx.
	lock           chan struct{}
	raft           *raft.RawNode
	ticks          int
	stalled        time.Duration            // how long the commit of its term's first entry has stood still
	writes         []*raftpb.Message        // for the disk, in order
	committed      store.Mark               // the last frame that is both committed and durable here
	roster         membership.Roster        // as of committed
	knownCommit    store.Committed          // the same, or a later frame that was recorded as committed before a restart
	verifiedLeader leaderTerm               // the leader whose log is known to have knownCommit
	leaderHistory  membership.LeaderHistory // as of this node's last election
	catchUp        catchUp
	refused        refusal
	excerpts       []*excerpt
	peers          map[uint64]*peerState
	leaderStatus   leaderStatus    // the latest from a leader
	log            *Log            // while this node leads
	fetching       bool            // a snapshot is on its way, or has arrived; or its leftovers are being removed
	noLeftovers    bool            // of an interrupted snapshot
	fetched        *store.Snapshot // to install once the member has ended
	route          *Route
	endRoute       context.CancelFunc
	// readIndexes has the requests of UpToDateStore, by id: the index to reach, or 0 before the answer.
	readIndexes map[string]uint64
}

// A signal wakes one goroutine, now or when it next waits.
type signal chan struct{}

func (s signal) notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func newMember(n *Node, s *store.Store, history *store.History) (_ *member, err error) {
	vote := history.Vote()
	m := &member{
		node: n, logger: n.logger, id: vote.Node, started: time.Now(),
		raftStorage:   &raftStorage{store: s, history: history},
		writesWaiting: make(signal, 1), applyWaiting: make(signal, 1), lock: make(chan struct{}, 1),
		needsReplacing: make(signal, 1),
		peers:          map[uint64]*peerState{},
		readIndexes:    map[string]uint64{},
	}
	if m.committed, err = m.loadUncommitted(m.provenCommit()); err != nil {
		return nil, err
	}
	if m.roster, err = membership.Decode(s.Membership(m.committed.Index).Payload); err != nil {
		return nil, err
	}
	own, seated := m.roster.ByID(m.id)
	if !seated {
		return nil, fmt.Errorf("%w: it is no longer a member", errMustRejoin)
	}
	if own.Name != n.config.Name {
		return nil, fmt.Errorf("data directory %s belongs to node %s, not %s", n.config.Dir, own.Name, n.config.Name)
	}
	m.cluster, m.conf = m.roster.Cluster, m.roster.ConfState()
	m.format.Store(int64(m.roster.RequiredFormat()))
	// An older release may have written the roster, and left meta as it was.
	if err := m.raiseFormatFor(s.Membership(math.MaxUint64).Payload); err != nil {
		return nil, err
	}
	if m.knownCommit, err = store.ReadCommitted(n.config.Dir, n.config.Store); err != nil {
		return nil, err
	}
	m.updateKnownCommit()
	m.hard = &raftpb.HardState{Term: new(vote.Term), Vote: new(vote.For), Commit: new(m.committed.Index)}
	m.raft, err = raft.NewRawNode(&raft.Config{
		ID: m.id, Storage: m, Applied: m.committed.Index,
		ElectionTick: electionTicks, HeartbeatTick: heartbeatTicks,
		MaxSizePerMsg: transport.MaxMessageBytes, MaxInflightMsgs: transport.MaxInflight, MaxInflightBytes: transport.MaxInflightBytes,
		MaxCommittedSizePerReady: transport.MaxInflightBytes,
		AsyncStorageWrites:       true, PreVote: true, CheckQuorum: true,
		DisableProposalForwarding: true, StepDownOnRemoval: true,
		Logger: &raft.DefaultLogger{Logger: slog.NewLogLogger(n.logger.Handler(), slog.LevelDebug)},
	})
	return m, err
}

// run returns why the member ended, once nothing of it runs any more.
func (m *member) run() error {
	m.ctx, m.end = context.WithCancelCause(m.node.ctx)
	m.node.member.Store(m)
	for _, task := range []func() error{m.tickLoop, m.writeLoop, m.applyLoop, m.removalCheckLoop, m.replaceWhenDamaged, m.syncCommitLoop} {
		m.tasks.Go(func() { m.end(task()) })
	}
	m.locked(func() {
		if len(m.conf.Voters) == 1 && m.conf.Voters[0] == m.id {
			_ = m.raft.Campaign() // there is nobody to wait for
		}
	})
	<-m.ctx.Done()
	m.lock <- struct{}{} // never released, so no task starts after this
	m.node.member.Store(nil)
	m.setRoute(nil)
	m.node.publish(statusView{})
	m.tasks.Wait()
	m.recordCommit(m.knownCommit)
	return context.Cause(m.ctx)
}

// locked runs f under the lock, and then does what Raft asks for. It reports
// false, without running f, if the member has ended.
func (m *member) locked(f func()) bool {
	select {
	case m.lock <- struct{}{}:
	case <-m.ctx.Done():
		return false
	}
	defer func() { <-m.lock }()
	if m.ctx.Err() != nil {
		return false
	}
	f()
	m.processReady()
	return true
}

// withStoreOpen runs f, and keeps the store open until it returns.
func (m *member) withStoreOpen(f func() error) error {
	if !m.locked(func() { m.tasks.Add(1) }) {
		return ErrUnavailable
	}
	defer m.tasks.Done()
	return f()
}

// checkpointPast gets past a frame that cannot be read: the state in memory is
// sound, and a checkpoint of it no longer needs the frame.
func (m *member) checkpointPast(index uint64, err error) {
	if m.wantCheckpoint(index) {
		m.logger.Warn("cannot read the log; a checkpoint will take its place", "error", err)
	}
}

// wantCheckpoint asks for a checkpoint that reaches index. It reports false if one was already asked
// for.
func (m *member) wantCheckpoint(index uint64) bool {
	for {
		old := m.checkpointWanted.Load()
		if old >= index {
			return false
		}
		if m.checkpointWanted.CompareAndSwap(old, index) {
			return true
		}
	}
}

// checkpointDue reports whether to start a checkpoint of a state that has applied the log up to index.
func (m *member) checkpointDue(a store.Activity, index uint64) bool {
	wanted := m.checkpointWanted.Load()
	return m.history.CheckpointDue(a) || m.history.Checkpointed().Index < wanted && wanted <= index
}
