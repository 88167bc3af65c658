package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/vowq/vowq/internal/cluster/membership"
)

// promotionInterval is how often a leader looks for a learner to promote.
const promotionInterval = 50 * time.Millisecond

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

// handOver passes the leadership to the voter that chooseSuccessor returns.
func (s *leaderLoop) handOver(name string, mustGo bool) error {
	switch _, listed := s.currentRoster().ByName(name); {
	case s.log.ctx.Err() != nil:
		return ErrUnavailable
	case name == s.node.config.Name:
		return nil
	case name != "" && !listed:
		return fmt.Errorf("%w: %.80q", ErrUnknownNode, name)
	}
	successor, err := s.chooseSuccessor(name, mustGo)
	if err != nil {
		return err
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
