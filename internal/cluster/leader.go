package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/tracker"

	"github.com/vowq/vowq/internal/cluster/membership"
)

const (
	// promotionInterval is how often a leader looks for a learner to promote.
	promotionInterval = 50 * time.Millisecond
	// maxCatchUpLag defines "caught up": a node has all that was committed about this long ago.
	maxCatchUpLag = 500 * time.Millisecond
)

// A leaderLoop does all that a leader does beside committing batches, one thing at a time: it lets
// clients in, changes the membership and hands over.
type leaderLoop struct {
	*member
	log        *Log
	leader     Leader
	servedOnce bool // clients are let in once: a leader that has retired serves no more

	catchUpIndex uint64 // what was committed at catchUpSetAt
	catchUpSetAt time.Time
}

// A leaderTask is a request that the leaderLoop runs for another goroutine.
type leaderTask struct {
	do     func(*leaderLoop) error
	result chan error
}

// asLeader runs do on the leaderLoop's goroutine, or fails if this node does not lead.
func (n *Node) asLeader(ctx context.Context, do func(*leaderLoop) error) error {
	var l *Log
	if m := n.member.Load(); m == nil || !m.locked(func() { l = m.log }) || l == nil {
		return ErrUnavailable
	}
	j := leaderTask{do, make(chan error, 1)}
	select {
	case l.tasks <- j:
		return <-j.result
	case <-l.ctx.Done():
	case <-ctx.Done():
	}
	return ErrUnavailable
}

// lead returns when the leadership is over and the leader has let go of the log.
func (m *member) lead(machine Machine, l *Log) error {
	s := &leaderLoop{member: m, log: l, leader: machine.Lead(l, m.node.clock.read())}
	m.locked(func() { l.leader = s.leader })
	m.logger.Info("this node leads", "term", l.Term())
	err := s.run()
	if err != nil {
		m.end(err) // so that no commit is waited for
	}
	return errors.Join(err, s.leader.Abandon())
}

func (s *leaderLoop) run() error {
	ticker := time.NewTicker(promotionInterval)
	defer ticker.Stop()
	for s.log.ctx.Err() == nil {
		if err := s.updateFormatAndHistory(); err != nil {
			return s.exitReason(fmt.Errorf("%w: %w", errRestart, err))
		}
		if !s.servedOnce && !s.currentRoster().Forming {
			if err := s.leader.Serve(); err != nil {
				return s.exitReason(err)
			}
			s.setServing(true)
		}
		select {
		case j := <-s.log.tasks:
			j.result <- j.do(s)
		case <-ticker.C:
			s.promote()
		case <-s.leader.Done():
			return s.exitReason(nil)
		case <-s.log.ctx.Done():
		}
	}
	return nil
}

// exitReason says why the loop ends: nil if the leadership is over anyway, and otherwise err. If the
// Leader has stopped while Raft still has this node leading, the member must restart and so force a
// new term. Receipts name the term, so a second Leader in the same one could hand out a receipt that
// the first had already used.
func (s *leaderLoop) exitReason(err error) error {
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

func (s *leaderLoop) currentRoster() (r membership.Roster) {
	s.locked(func() { r = s.roster })
	return r
}

func (s *leaderLoop) setServing(serving bool) {
	s.servedOnce = true
	s.locked(func() {
		s.log.serving = serving
		s.sendStatus()
		s.publish()
	})
}

// caughtUpNodes returns the last replicated index of each other node that has caught up.
func (s *leaderLoop) caughtUpNodes() map[uint64]uint64 {
	matched := map[uint64]uint64{}
	s.locked(func() {
		if time.Since(s.catchUpSetAt) >= maxCatchUpLag {
			s.catchUpIndex, s.catchUpSetAt = s.committed.Index, time.Now()
		}
		s.raft.WithProgress(func(id uint64, _ raft.ProgressType, p tracker.Progress) {
			if id != s.id && time.Since(s.peer(id).statusAt) < peerTimeout && p.State == tracker.StateReplicate && p.Match+1 >= s.catchUpIndex {
				matched[id] = p.Match
			}
		})
	})
	return matched
}

// handOver passes the leadership to the named voter, or else to the one that is
// furthest along.
func (s *leaderLoop) handOver(name string) error {
	r, matched := s.currentRoster(), s.caughtUpNodes()
	var successor membership.Seat
	for _, c := range r.Seats {
		if c.Voter && matched[c.ID] > matched[successor.ID] && (name == "" || name == c.Name) {
			successor = c
		}
	}
	switch _, listed := r.ByName(name); {
	case s.log.ctx.Err() != nil:
		return ErrUnavailable
	case name == s.node.config.Name:
		return nil
	case name != "" && !listed:
		return fmt.Errorf("%w: %.80q", ErrUnknownNode, name)
	case name != "" && successor.ID == 0:
		return fmt.Errorf("%w: node %s is not a voter that is reachable and has caught up", ErrRefused, name)
	case successor.ID == 0:
		return fmt.Errorf("%w: no other voter is reachable and has caught up", ErrRefused)
	}
	s.setServing(false)
	giveUp := time.AfterFunc(2*peerTimeout, func() {
		if s.log.ctx.Err() == nil {
			s.end(fmt.Errorf("%w: node %s did not take over", errRestart, successor.Name))
		}
	})
	defer giveUp.Stop()
	if s.leader.Retire() == nil {
		s.locked(func() { s.raft.TransferLeader(successor.ID) })
	}
	<-s.log.ctx.Done()
	return nil
}
