package cluster

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"

	"github.com/vowq/vowq/internal/store"
)

var errNotLeader = errors.New("this node no longer leads its cluster")

// A Log commits the batches of one term of leadership. Its methods are those of
// [store.Store], with a majority of the nodes in place of one disk.
type Log struct {
	member *member
	tail   store.Mark // at the start, which is a frame of this term
	began  time.Time
	ctx    context.Context // ends with the leadership
	end    context.CancelFunc
	tasks  chan leaderTask
	room   [2]atomic.Uint64 // for each class, how far the followers let the log grow
	// committing is set from a proposal until its caller has the outcome.
	committing atomic.Bool

	// The member's lock guards the rest.
	leader      Leader // nil until the machine has caught up
	serving     bool
	pending     chan store.Committed // hears when the proposal is committed; nil if there is none
	pendingSize int
	movedAt     time.Time // when its commit last made progress
	// confirmations counts the calls of ConfirmLeadership. confirmed is closed for the last; nil if none waits.
	confirmations uint64
	confirmed     chan struct{}
}

// updateLeadership sets m.log once this node leads and has committed an entry of its term, and ends
// m.log when that term is over. It reports whether it did either.
func (m *member) updateLeadership() (changed bool) {
	status := m.raft.BasicStatus()
	leads := status.RaftState == raft.StateLeader && m.committed.Term == status.GetTerm()
	if m.log != nil && (!leads || m.log.tail.Term != status.GetTerm()) {
		m.log.end()
		m.log, changed = nil, true
	}
	if m.log == nil && leads {
		l := &Log{member: m, tail: m.committed, began: time.Now(), tasks: make(chan leaderTask)}
		l.ctx, l.end = context.WithCancel(m.ctx)
		m.log, changed = l, true
		m.measureRoom()
		m.applyWaiting.notify()
	}
	return changed
}

// ID returns the store's id, which is the same on every node.
func (l *Log) ID() uint64 { return l.member.store.ID() }

// Term returns the term of this leadership.
func (l *Log) Term() uint64 { return l.tail.Term }

// Tail returns the frame that the first batch follows.
func (l *Log) Tail() store.Mark { return l.tail }

// Commit returns nil once this node and a majority have synced the batch. After
// an error, the next leader may or may not have it.
func (l *Log) Commit(to store.Mark, batch []byte) error {
	if len(batch) > store.MaxBatchSize {
		return fmt.Errorf("a batch of %d bytes is over the limit of %d", len(batch), store.MaxBatchSize)
	}
	return l.propose(to, len(batch), func(r *raft.RawNode) error { return r.Propose(batch) }) // which copies it
}

func (l *Log) commitRoster(to store.Mark, payload []byte) error {
	return l.propose(to, len(payload), func(r *raft.RawNode) error {
		return r.ProposeConfChange(&raftpb.ConfChange{Context: payload})
	})
}

func (l *Log) propose(to store.Mark, size int, propose func(*raft.RawNode) error) error {
	m, done, err := l.member, make(chan store.Committed, 1), errNotLeader
	defer l.committing.Store(false)
	m.locked(func() {
		switch next := m.committed.Next(l.tail.Term, size); {
		case m.log != l:
		case l.pending != nil || to != next:
			err = fmt.Errorf("the batch was made for frame %+v, but the next frame is %+v", to, next)
		default:
			l.pending, l.pendingSize, l.movedAt = done, size, time.Now()
			l.committing.Store(true)
			err = propose(m.raft)
		}
	})
	if err != nil {
		return err
	}
	select {
	case committed := <-done:
		m.recordCommit(committed) // before anyone is answered
		return nil
	case <-l.ctx.Done():
		return errNotLeader
	}
}

// ReadAt reads this node's copy.
func (l *Log) ReadAt(p []byte, position uint64) error { return l.member.store.ReadAt(p, position) }

// Locate names this node's copy.
func (l *Log) Locate(position uint64) (file string, offset int64) {
	return l.member.store.Locate(position)
}

// Room returns the position up to which both this node's disk and a majority's can take the log.
func (l *Log) Room(c store.Class) uint64 { return min(l.member.store.Room(c), l.room[c].Load()) }

// CheckpointDue is also true when another node waits for a snapshot.
func (l *Log) CheckpointDue(a store.Activity) bool { return l.member.checkpointDue(a, math.MaxUint64) }

// Checkpoint writes a checkpoint. The Commit of its last frame must have succeeded.
func (l *Log) Checkpoint(ctx context.Context, c store.Checkpoint) error {
	return l.member.history.Checkpoint(ctx, c)
}
