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

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"

	"github.com/vowq/vowq/internal/store"
)

// Limits on what Raft sends to one follower.
const (
	maxMessageBytes  = 1 << 20
	maxInflight      = 256
	maxInflightBytes = 16 << 20
)

// Beside a failure, these end a member.
var (
	// errRestart has the next member start from the disk, as a follower.
	errRestart = errors.New("starting again from the disk")
	// errOusted means that this node's id must not be used again.
	errOusted = errors.New("this node has to join anew")
)

// A member is one Raft instance on one open store.
type member struct {
	node    *Node
	logger  *slog.Logger
	id      uint64
	cluster uint64
	started time.Time
	*storage

	ctx   context.Context
	end   context.CancelCauseFunc
	tasks sync.WaitGroup

	writesWaiting, applyWaiting signal
	beyondMending               signal
	// checkpointWanted is an index that the checkpoint should reach soon.
	checkpointWanted atomic.Uint64
	format           atomic.Int64 // the machine's

	// turn is the lock, and guards all below. It is a channel so that waiting for
	// it ends with ctx.
	turn      chan struct{}
	raft      *raft.RawNode
	ticks     int
	stalled   time.Duration     // how long it has led with no frame of its term on disk
	writes    []*raftpb.Message // for the disk, in order
	committed store.Mark        // and durable here
	roster    roster            // as of committed
	known     store.Committed   // committed, or after a start the later frame that the last run knew of
	trusted   ruler             // whose log is known to have that frame
	lineage   lineage           // as of this node's last election
	contacts  map[uint64]*contact
	news      news            // the latest from a leader
	log       *Log            // while this node leads
	fetching  bool            // a snapshot is on its way, or has arrived
	fetched   *store.Snapshot // to install once the member has ended
	route     *Route
	endRoute  context.CancelFunc
}

// A signal wakes one goroutine, now or when it next waits.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func newMember(n *Node, s *store.Store, history *store.History) (_ *member, err error) {
	vote := history.Vote()
	m := &member{
		node: n, logger: n.logger, id: vote.Node, started: time.Now(),
		storage:       &storage{store: s, history: history},
		writesWaiting: make(signal, 1), applyWaiting: make(signal, 1), turn: make(chan struct{}, 1),
		beyondMending: make(signal, 1),
		contacts:      map[uint64]*contact{},
	}
	m.onFailure = m.checkpointPast
	if m.committed, err = m.remember(m.provenCommit()); err != nil {
		return nil, err
	}
	if m.roster, err = decodeRoster(s.Membership(m.committed.Index).Payload); err != nil {
		return nil, err
	}
	own, seated := m.roster.seatOf(m.id)
	if !seated {
		return nil, fmt.Errorf("%w: it is no longer a member", errOusted)
	}
	if own.Name != n.config.Name {
		return nil, fmt.Errorf("data directory %s belongs to node %s, not %s", n.config.Dir, own.Name, n.config.Name)
	}
	m.cluster, m.conf = m.roster.Cluster, m.roster.confState()
	m.format.Store(int64(m.roster.format()))
	// An older release may have written the roster, and left meta as it was.
	if err := m.followFormat(s.Membership(math.MaxUint64).Payload); err != nil {
		return nil, err
	}
	if m.known, err = store.ReadCommitted(n.config.Dir, n.config.Store); err != nil {
		return nil, err
	}
	m.knowCommitted()
	m.hard = &raftpb.HardState{Term: new(vote.Term), Vote: new(vote.For), Commit: new(m.committed.Index)}
	m.raft, err = raft.NewRawNode(&raft.Config{
		ID: m.id, Storage: m.storage, Applied: m.committed.Index,
		ElectionTick: electionTicks, HeartbeatTick: heartbeatTicks,
		MaxSizePerMsg: maxMessageBytes, MaxInflightMsgs: maxInflight, MaxInflightBytes: maxInflightBytes,
		MaxCommittedSizePerReady: maxInflightBytes,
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
	for _, task := range []func() error{m.keepTime, m.keepWriting, m.keepApplying, m.keepInquiring, m.keepWhole, m.keepCommittedSynced} {
		m.tasks.Go(func() { m.end(task()) })
	}
	m.locked(func() {
		if len(m.conf.Voters) == 1 && m.conf.Voters[0] == m.id {
			_ = m.raft.Campaign() // there is nobody to wait for
		}
	})
	<-m.ctx.Done()
	m.turn <- struct{}{} // for good: no task starts after this
	m.node.member.Store(nil)
	m.setRoute(nil)
	m.node.publish(view{})
	m.tasks.Wait()
	m.noteCommitted(m.known)
	return context.Cause(m.ctx)
}

// locked runs f under the lock, and then does what Raft asks for. It reports
// false, without running f, if the member has ended.
func (m *member) locked(f func()) bool {
	select {
	case m.turn <- struct{}{}:
	case <-m.ctx.Done():
		return false
	}
	defer func() { <-m.turn }()
	if m.ctx.Err() != nil {
		return false
	}
	f()
	m.advance()
	return true
}

// within runs f, and keeps the store open until it returns.
func (m *member) within(f func() error) error {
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

// wantCheckpoint reports whether the wish is a new one.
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

// checkpointDue is for a state that has reached index, or can.
func (m *member) checkpointDue(a store.Activity, index uint64) bool {
	wanted := m.checkpointWanted.Load()
	return m.history.CheckpointDue(a) || m.history.Checkpointed().Index < wanted && wanted <= index
}
