package cluster

import (
	"errors"
	"fmt"
	"time"

	"github.com/vowq/vowq/internal/cluster/membership"
	"github.com/vowq/vowq/internal/store"
)

func (s *leaderLoop) execute(req request) error {
	if req.Kind == callTransfer {
		return s.handOver(req.Name, false)
	}
	r := s.currentRoster()
	own, listed := r.ByName(req.Name)
	switch {
	case s.log.ctx.Err() != nil:
		return ErrUnavailable
	case req.Kind == callSeat:
		if err := checkFormat(req.MaxFormat, r.RequiredFormat()); err != nil {
			return err
		}
		return s.admit(r, req.Name, req.Address, req.ID)
	case req.Kind == callVacate:
		return s.vacate(r, own, req.ID)
	case req.Kind == callRemove && !listed:
		return fmt.Errorf("%w: %.80q", ErrUnknownNode, req.Name)
	case req.Kind == callRemove:
		return s.remove(r, own)
	case !listed && len(r.Seats) >= maxMembers:
		return fmt.Errorf("%w: a cluster has at most %d nodes", ErrRefused, maxMembers)
	}
	if other, taken := r.Find(func(o membership.Seat) bool { return o.Address == req.Address && o.Name != req.Name }); taken {
		return fmt.Errorf("%w: %s is the address of node %s", ErrRefused, req.Address, other.Name)
	}
	own.Name = req.Name
	return s.commitRoster(r.With(own.MovedTo(req.Address, s.node.config.addressOf(req.Name))))
}

func (s *leaderLoop) remove(r membership.Roster, leaving membership.Seat) error {
	next, safe := r.Without(leaving.Name), false
	s.locked(func() { safe = next.HasMajority(s.reachable) })
	switch {
	case leaving.ID == s.id:
		return fmt.Errorf("%w: node %s leads", ErrRefused, leaving.Name)
	case !safe:
		return fmt.Errorf("%w: without node %s, no majority of the voters would be running", ErrRefused, leaving.Name)
	}
	return s.commitRoster(next)
}

// admit gives a joining node its name's seat, as a learner. A node that had the seat before is removed
// first, in a change of its own, since Raft takes one id at a time.
func (s *leaderLoop) admit(r membership.Roster, name, address string, id uint64) error {
	old, listed := r.ByName(name)
	switch {
	case !listed && s.leader.Confirm() != nil: // a leader that is cut off may not know of the seat
		return ErrUnavailable
	case !listed:
		return ErrUnknownNode
	case old.ID == id:
		return nil
	case old.ID != 0:
		alive := true
		s.locked(func() { alive = s.reachable(old.ID) || time.Since(s.log.began) < peerTimeout })
		if alive {
			return fmt.Errorf("%w: another node named %s was running a moment ago", ErrRefused, name)
		}
		old = old.MovedTo(address, s.node.config.addressOf(name))
		r = r.With(membership.Seat{Name: name, Address: address, Former: old.Former})
		if err := s.commitRoster(r); err != nil {
			return err
		}
	}
	err := s.commitRoster(r.With(membership.Seat{Name: name, Address: address, Former: old.Former, ID: id}))
	if err == nil {
		s.logger.Info("a node has joined, and is catching up", "node", name)
	}
	return err
}

// vacate removes a damaged node's id from its seat, so that the node can join again under a new one.
// It needs at least three nodes, all of them running and voting.
func (s *leaderLoop) vacate(r membership.Roster, own membership.Seat, id uint64) error {
	const spareVoters = 2
	whole := false
	s.locked(func() {
		_, missing := r.Find(func(o membership.Seat) bool { return !o.Voter || !s.reachable(o.ID) })
		whole = !missing && len(r.Seats) > spareVoters
	})
	switch {
	case own.ID != id || !whole:
		return fmt.Errorf("%w: the cluster cannot spare a node just now", ErrRefused)
	case id == s.id:
		return errors.Join(s.handOver("", false), ErrUnavailable)
	}
	own.ID, own.Voter = 0, false
	return s.commitRoster(r.With(own))
}

// commitRoster commits the next roster, and then a batch. A frame that is followed by another of its
// term is known to be committed, so any node that has the batch knows that the roster is in force,
// even after a restart.
func (s *leaderLoop) commitRoster(next membership.Roster) error {
	payload := next.Encode()
	err := s.leader.Interpose(len(payload), func(to store.Mark) error { return s.log.commitRoster(to, payload) })
	if err != nil || s.leader.Confirm() != nil {
		return ErrUnavailable
	}
	return nil
}

// promote gives a learner its vote once it has stored the log, which is all that voting takes.
func (s *leaderLoop) promote() {
	r, caughtUp := s.currentRoster(), s.caughtUpNodes(time.Now().Add(-peerTimeout))
	if learner, found := r.Find(func(l membership.Seat) bool { _, stored := caughtUp[l.ID]; return stored && !l.Voter }); found {
		if learner.Voter = true; s.commitRoster(r.With(learner)) == nil {
			s.logger.Info("a node has caught up, and votes", "node", learner.Name)
		}
	}
}
