package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/tracker"

	"github.com/vowq/vowq/internal/store"
)

const (
	// reviewInterval is how often a leader looks for a learner to promote.
	reviewInterval = 50 * time.Millisecond
	// caughtUp is how far behind, in time, a node may be and still count as level.
	caughtUp = 500 * time.Millisecond
)

// A steward does a leader's chores, one at a time: it lets clients in, changes
// the membership and hands over.
type steward struct {
	*member
	log    *Log
	leader Leader
	opened bool // clients are let in once: a leader that has retired serves no more

	level   uint64 // what was committed at levelAt
	levelAt time.Time
}

// A job is work for the steward.
type job struct {
	do     func(*steward) error
	result chan error
}

// asLeader has the steward do something, if this node leads.
func (n *Node) asLeader(ctx context.Context, do func(*steward) error) error {
	var l *Log
	if m := n.member.Load(); m == nil || !m.locked(func() { l = m.log }) || l == nil {
		return ErrUnavailable
	}
	j := job{do, make(chan error, 1)}
	select {
	case l.jobs <- j:
		return <-j.result
	case <-l.ctx.Done():
	case <-ctx.Done():
	}
	return ErrUnavailable
}

// lead returns when the leadership is over and the leader has let go of the log.
func (m *member) lead(machine Machine, l *Log) error {
	s := &steward{member: m, log: l, leader: machine.Lead(l, m.node.clock.read())}
	m.locked(func() { l.leader = s.leader })
	m.logger.Info("this node leads", "term", l.Term())
	err := s.work()
	if err != nil {
		m.end(err) // so that no commit is waited for
	}
	return errors.Join(err, s.leader.Abandon())
}

func (s *steward) work() error {
	ticker := time.NewTicker(reviewInterval)
	defer ticker.Stop()
	for s.log.ctx.Err() == nil {
		if err := s.updateRecord(); err != nil {
			return s.unlessEnded(fmt.Errorf("%w: %w", errRestart, err))
		}
		if !s.opened && !s.current().Forming {
			if err := s.leader.Serve(); err != nil {
				return s.unlessEnded(err)
			}
			s.setServing(true)
		}
		select {
		case j := <-s.log.jobs:
			j.result <- j.do(s)
		case <-ticker.C:
			s.promote()
		case <-s.leader.Done():
			return s.unlessEnded(nil)
		case <-s.log.ctx.Done():
		}
	}
	return nil
}

// unlessEnded returns err if the leader is still running. One that has ended
// may not be followed by another in its term, whose receipts would be ambiguous.
func (s *steward) unlessEnded(err error) error {
	if s.log.ctx.Err() != nil {
		return nil
	}
	select {
	case <-s.leader.Done():
		return fmt.Errorf("%w: the leader has stopped", errRestart)
	default:
		return err
	}
}

func (s *steward) current() (r roster) {
	s.locked(func() { r = s.roster })
	return r
}

func (s *steward) setServing(serving bool) {
	s.opened = true
	s.locked(func() {
		s.log.serving = serving
		s.sendNotes()
		s.publish()
	})
}

// change commits the next roster and then a batch, by which every node that has
// the batch knows that the roster is in force, after a restart too.
func (s *steward) change(next roster) error {
	payload := next.encode()
	err := s.leader.Interpose(len(payload), func(to store.Mark) error { return s.log.commitRoster(to, payload) })
	if err != nil || s.leader.Confirm() != nil {
		return ErrUnavailable
	}
	return nil
}

// levelNodes returns how far each other node that is keeping up has come.
func (s *steward) levelNodes() map[uint64]uint64 {
	level := map[uint64]uint64{}
	s.locked(func() {
		if time.Since(s.levelAt) >= caughtUp {
			s.level, s.levelAt = s.committed.Index, time.Now()
		}
		s.raft.WithProgress(func(id uint64, _ raft.ProgressType, p tracker.Progress) {
			if id != s.id && time.Since(s.contact(id).noted) < silence && p.State == tracker.StateReplicate && p.Match+1 >= s.level {
				level[id] = p.Match
			}
		})
	})
	return level
}

// promote gives a learner that has caught up its vote.
func (s *steward) promote() {
	r, level := s.current(), s.levelNodes()
	if learner, found := r.find(func(l seat) bool { return !l.Voter && level[l.ID] > 0 }); found {
		if learner.Voter = true; s.change(r.with(learner)) == nil {
			s.logger.Info("a node has caught up, and votes", "node", learner.Name)
		}
	}
}

// handOver passes the leadership to the named voter, or else to the one that is
// furthest along.
func (s *steward) handOver(name string) error {
	r, level := s.current(), s.levelNodes()
	var heir seat
	for _, c := range r.Seats {
		if c.Voter && level[c.ID] > level[heir.ID] && (name == "" || name == c.Name) {
			heir = c
		}
	}
	switch _, listed := r.named(name); {
	case s.log.ctx.Err() != nil:
		return ErrUnavailable
	case name == s.node.config.Name:
		return nil
	case name != "" && !listed:
		return fmt.Errorf("%w: %.80q", ErrUnknownNode, name)
	case name != "" && heir.ID == 0:
		return fmt.Errorf("%w: node %s is not a voter that is reachable and has caught up", ErrRefused, name)
	case heir.ID == 0:
		return fmt.Errorf("%w: no other voter is reachable and has caught up", ErrRefused)
	}
	s.setServing(false)
	giveUp := time.AfterFunc(2*silence, func() {
		if s.log.ctx.Err() == nil {
			s.end(fmt.Errorf("%w: node %s did not take over", errRestart, heir.Name))
		}
	})
	defer giveUp.Stop()
	if s.leader.Retire() == nil {
		s.locked(func() { s.raft.TransferLeader(heir.ID) })
	}
	<-s.log.ctx.Done()
	return nil
}
