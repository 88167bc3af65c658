package cluster

import (
	"context"
	"slices"
	"time"

	"go.etcd.io/raft/v3"
)

// leaderWait is how long after the loss of a leader calls wait for the next one.
// Past it they fail at once.
const leaderWait = 1500 * time.Millisecond

// Status is the cluster as one node sees it.
type Status struct {
	Node   string
	Leader string // empty if there is none that this node hears
	Term   uint64
	// Format is the one that the cluster writes, or 0 while this node is no member.
	Format int
	// Ready says that a call to this node would be served, and that the node has caught up since it started.
	Ready bool
	// Members is the leader's view. Without a leader it is this node's, which knows no lag but its own.
	Members []MemberStatus
}

// The roles of a member.
const (
	RoleLeader   = "leader"
	RoleVoter    = "voter"
	RoleLearner  = "learner"  // it is catching up
	RoleExpected = "expected" // it has a seat, and has not come for it
)

// MemberStatus describes one node.
type MemberStatus struct {
	Name      string `json:"name"`
	Address   string `json:"address"`
	Role      string `json:"role"`
	Reachable bool   `json:"reachable"`
	// Lag is how many committed frames it is not known to have applied.
	Lag uint64 `json:"lag"`
	// Version and Format are its release and the highest format that it knows, if it has said so.
	Version string `json:"version,omitzero"`
	Format  int    `json:"format,omitzero"`
}

// A statusView is what a node publishes for readers that must not wait for its lock.
type statusView struct {
	status Status
	route  *Route
	open   bool // the route's leader takes calls
	// outdated is closed when a view replaces this one in which route or open differs.
	outdated chan struct{}
	lastOpen time.Time
}

// Status does no I/O and takes no lock.
func (n *Node) Status() Status {
	status := n.view.Load().status
	status.Node = n.config.Name
	return status
}

// KnownRoute returns the way to the leader that this node hears, whether that serves or not; or nil.
func (n *Node) KnownRoute() *Route { return n.view.Load().route }

// Route returns the way to a leader that serves. During an election it waits
// for one; when there has been none for a while it fails at once.
func (n *Node) Route(ctx context.Context) (*Route, error) {
	for {
		v := n.view.Load()
		if v.open {
			return v.route, nil
		}
		select {
		case <-v.outdated:
		case <-time.After(time.Until(v.lastOpen.Add(leaderWait))):
			return nil, ErrUnavailable
		case <-ctx.Done():
			return nil, ErrUnavailable
		}
	}
}

// publish has one caller at a time.
func (n *Node) publish(v statusView) {
	old := n.view.Load()
	if v.lastOpen, v.outdated = old.lastOpen, old.outdated; old.open {
		v.lastOpen = time.Now()
	}
	if v.route == old.route && v.open == old.open {
		n.view.Store(&v)
		return
	}
	v.outdated = make(chan struct{})
	n.view.Store(&v)
	close(old.outdated)
}

func (m *member) publish() {
	raftStatus := m.raft.BasicStatus()
	leader, term := raftStatus.Lead, raftStatus.GetTerm()
	// A learner never stands for election, so Raft does not forget its leader.
	if leader != m.id && leader != raft.None && time.Since(m.peer(leader).heardAt) > 2*peerTimeout {
		leader = raft.None
	}
	current := m.leaderStatus.from == leader && m.leaderStatus.Term == term
	if r := m.route; r != nil && (r.id != leader || r.term != term) {
		m.setRoute(nil)
	}
	status := Status{Term: term, Format: int(m.format.Load()), Members: slices.Clone(m.leaderStatus.Members)}
	if !current {
		status.Members = m.listMembers(leader)
	}
	for i := range status.Members {
		s := &status.Members[i]
		if s.Role == RoleLeader {
			status.Leader = s.Name
		}
		if config := &m.node.config; s.Name == config.Name {
			if current {
				m.updateCatchUp(s.Lag)
			}
			// The leader may not have heard of these yet, and an older one does not pass them on.
			s.Version, s.Format, s.Lag = config.Version, config.maxFormat(), max(s.Lag, m.unapplied())
		}
	}
	if m.route == nil && status.Leader != "" {
		m.setRoute(&Route{Leader: status.Leader, Local: leader == m.id, member: m, id: leader, term: term, address: m.addressOf(leader)})
	}
	var open bool
	if leader == m.id {
		open = m.log != nil && m.log.serving && m.canCommit()
	} else {
		open = m.route != nil && current && m.leaderStatus.Serving && time.Since(m.leaderStatus.at) < peerTimeout
	}
	status.Ready = open && m.catchUp.done && !m.leaderStatus.Stalled
	m.node.publish(statusView{status: status, route: m.route, open: open})
}

func (m *member) setRoute(r *Route) {
	if m.route != nil {
		m.endRoute()
	}
	if m.route = r; r != nil {
		r.Context, m.endRoute = context.WithCancel(m.ctx)
		if !r.Local {
			m.logger.Info("this node follows", "leader", r.Leader, "term", r.term)
		}
	}
}

func (m *member) listMembers(leader uint64) []MemberStatus {
	list := make([]MemberStatus, len(m.roster.Seats))
	for i, s := range m.roster.Seats {
		role := RoleLearner
		switch {
		case s.ID == 0:
			role = RoleExpected
		case s.ID == leader:
			role = RoleLeader
		case s.Voter:
			role = RoleVoter
		}
		list[i] = MemberStatus{Name: s.Name, Address: s.Address, Role: role, Reachable: m.reachable(s.ID)}
		if c := m.peers[s.ID]; s.ID == m.id {
			list[i].Version, list[i].Format = m.node.config.Version, m.node.config.maxFormat()
		} else if c != nil {
			list[i].Version, list[i].Format = c.version, c.maxFormat
		}
	}
	return list
}
