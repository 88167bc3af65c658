package cluster

import (
	"fmt"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/tracker"

	"github.com/vowq/vowq/internal/cluster/membership"
)

// A node stores the log long before it has loaded a large state and applied the log to it. Only then could
// it lead without a pause. So lag, readiness and the choice of a successor go by what is applied.

const (
	// maxCatchUpLag defines "caught up": a node has all that was committed about this long ago.
	maxCatchUpLag = 500 * time.Millisecond
	// giveWayFor is how long after a leader's loss a node that could not serve leaves the election to others.
	giveWayFor = 3 * peerTimeout
	// successorPollInterval is how often a leader that hands over looks for a successor.
	successorPollInterval = 5 * time.Millisecond
)

// unapplied returns how many frames this node has stored and knows to be committed, but has yet to apply.
func (m *member) unapplied() uint64 {
	if m.log != nil && m.log.leader != nil {
		return 0
	}
	return m.committed.Index - m.applied.Load()
}

// A catchUp follows a member from its start until it has caught up for the first time.
type catchUp struct {
	done   bool
	target uint64 // about what the leader had committed at setAt
	setAt  time.Time
}

// updateCatchUp takes this node's lag as its leader last gave it.
func (m *member) updateCatchUp(lag uint64) {
	c, target := &m.catchUp, m.committed.Index+lag
	if time.Since(c.setAt) >= maxCatchUpLag {
		c.target, c.setAt = target, time.Now()
	}
	c.target = min(c.target, target)
	if m.committed.Index-m.unapplied() >= c.target {
		c.done = true
		m.dropLeftovers()
	}
}

// givesWay reports whether this node should not stand for election just yet, since it could not serve,
// or has just failed to commit.
func (m *member) givesWay() bool {
	return time.Since(m.node.gaveUpAt) < giveWayFor || !m.catchUp.done && m.unapplied() > 0 && time.Since(m.leaderStatus.at) < giveWayFor
}

// caughtUpNodes returns the last applied index of each other node that has caught up with storing the log,
// and has sent its status since then.
func (s *leaderLoop) caughtUpNodes(since time.Time) map[uint64]uint64 {
	applied := map[uint64]uint64{}
	s.locked(func() {
		if time.Since(s.catchUpSetAt) >= maxCatchUpLag {
			s.catchUpIndex, s.catchUpSetAt = s.committed.Index, time.Now()
		}
		s.raft.WithProgress(func(id uint64, _ raft.ProgressType, p tracker.Progress) {
			if id == s.id || p.State != tracker.StateReplicate || p.Match == 0 || p.Match+1 < s.catchUpIndex {
				return
			}
			if c := s.peer(id); c.statusAt.After(since) {
				applied[id] = p.Match - min(c.unapplied, p.Match)
			}
		})
	})
	return applied
}

// chooseSuccessor returns the named voter, or any if name is empty, once that has applied the log. It goes
// by statuses that come after the call, since a node may have restarted since its last. If none has applied
// the log in time, a leader that has to go settles for the one that is furthest along.
func (s *leaderLoop) chooseSuccessor(name string, mustGo bool) (best membership.Seat, err error) {
	r, anyReachable := s.currentRoster(), false
	eligible := func(c membership.Seat) bool { return c.Voter && c.ID != s.id && (name == "" || name == c.Name) }
	s.locked(func() {
		_, anyReachable = r.Find(func(c membership.Seat) bool { return eligible(c) && s.reachable(c.ID) })
	})
	for began := time.Now(); anyReachable && time.Since(began) < peerTimeout; {
		if !pause(s.log.ctx, successorPollInterval) {
			return best, ErrUnavailable
		}
		applied := s.caughtUpNodes(began)
		best = membership.Seat{}
		for _, c := range r.Seats {
			if index, stored := applied[c.ID]; stored && eligible(c) && index >= applied[best.ID] {
				best = c
			}
		}
		if best.ID != 0 && applied[best.ID]+1 >= s.catchUpIndex {
			return best, nil
		}
	}
	switch {
	case best.ID != 0 && mustGo:
		return best, nil
	case name != "":
		return best, fmt.Errorf("%w: node %s is not a voter that is reachable and has caught up", ErrRefused, name)
	}
	return best, fmt.Errorf("%w: no other voter is reachable and has caught up", ErrRefused)
}
