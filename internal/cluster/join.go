package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vowq/vowq/internal/cluster/membership"
	"github.com/vowq/vowq/internal/store"
)

const (
	// joinInterval spaces a node's attempts to found or join a cluster.
	joinInterval = 100 * time.Millisecond
	// removalCheckInterval is how often a member with no leader asks the others where it stands.
	removalCheckInterval = 2 * time.Second
)

// What a node's directory is.
const (
	stateEmpty  = "empty"
	stateLone   = "lone" // a lone broker has used it
	stateMember = "member"
	stateLost   = "lost" // damaged, or no longer a member's
)

// A nodeInfo is what a node tells one that is looking for the cluster.
type nodeInfo struct {
	Name  string   `json:"name"`
	State string   `json:"state"`
	Store uint64   `json:"store,omitzero"`
	Peers []string `json:"peers"` // the names in its configuration, sorted
	// Roster is a running member's.
	Roster *membership.Roster `json:"roster,omitzero"`

	address string
}

func (n *Node) info() (nodeInfo, error) {
	known := n.ownInfo.Load()
	if known == nil {
		return nodeInfo{}, errors.New("it is still opening its directory")
	}
	g := *known
	g.Name = n.config.Name
	for _, p := range n.config.Peers {
		g.Peers = append(g.Peers, p.Name)
	}
	slices.Sort(g.Peers)
	if m := n.member.Load(); m != nil {
		m.locked(func() { g.Roster = new(m.roster) })
	}
	return g, nil
}

// askPeers asks the other nodes at once. The error names those that gave no answer.
func (n *Node) askPeers(ctx context.Context, peers []Peer) ([]nodeInfo, error) {
	infos, failures := make([]nodeInfo, len(peers)), make([]error, len(peers))
	var asking sync.WaitGroup
	for i, p := range peers {
		if p.Name == n.config.Name {
			continue
		}
		asking.Go(func() {
			answer, err := n.call(ctx, p.Address, request{Kind: callInfo}, callTimeout)
			if err == nil && answer.Info.Name != p.Name {
				err = fmt.Errorf("it calls itself %.80q", answer.Info.Name)
			}
			if err != nil {
				failures[i] = fmt.Errorf("node %s at %s: %w", p.Name, p.Address, err)
				return
			}
			infos[i], infos[i].address = answer.Info, p.Address
		})
	}
	asking.Wait()
	return slices.DeleteFunc(infos, func(g nodeInfo) bool { return g.Name == "" }), errors.Join(failures...)
}

// peersWith adds to the configured peers what only r knows.
func (n *Node) peersWith(r membership.Roster) []Peer {
	peers := slices.Clone(n.config.Peers)
	for _, s := range r.Seats {
		if n.config.addressOfSeat(s) == "" {
			peers = slices.DeleteFunc(peers, func(p Peer) bool { return p.Name == s.Name })
			peers = append(peers, Peer{s.Name, s.Address})
		}
	}
	return peers
}

// joinFirstTime founds or joins a cluster with a directory that has never been a member's.
func (n *Node) joinFirstTime(s *store.Store) error {
	own := nodeInfo{State: stateLone}
	if s.Unused() {
		own.State = stateEmpty
	}
	return n.join(own, func() error { return n.foundCluster(s) })
}

// A permanentError error is one that trying again will not cure.
type permanentError struct{ error }

// join returns nil once the directory is a member's. It calls found if this
// node is the one to found the cluster.
func (n *Node) join(own nodeInfo, found func() error) error {
	n.ownInfo.Store(new(own))
	own, _ = n.info() // it fails only while ownInfo is nil
	known, err := store.ReadCommitted(n.config.Dir, n.config.Store)
	if err != nil {
		return err
	}
	j := joiner{node: n, own: own, knownCommit: known, id: store.NewNodeID(), peers: n.config.Peers}
	for began := time.Now(); ; {
		infos, err := n.askPeers(n.ctx, j.peers)
		members := slices.DeleteFunc(slices.Clone(infos), func(g nodeInfo) bool { return g.State != stateMember })
		if len(members) > 0 {
			if err = j.requestSeat(members); err == nil {
				return nil
			}
		} else if err == nil {
			if err = checkMayFound(own, infos); err == nil {
				return found()
			}
		}
		if end, ok := errors.AsType[permanentError](err); ok {
			return end.error
		}
		if time.Since(began) > leaderWait {
			n.warnSometimes("this node is not in a cluster yet", err)
		}
		if !pause(n.ctx, joinInterval) {
			return errStopped
		}
	}
}

// checkMayFound returns nil if this node is the one to found the cluster. Every peer must have
// answered that it is in no cluster yet. A majority is not enough: two wiped nodes must not start
// afresh while the one that has the messages is away. The founder is the node with a lone broker's
// data, or else the first by name.
func checkMayFound(own nodeInfo, others []nodeInfo) error {
	if own.State == stateLost {
		return permanentError{errors.New("no other node is a member, so none can restore this one")}
	}
	all := append(slices.Clone(others), own)
	var used []string
	for _, g := range all {
		switch {
		case g.State == stateLost:
			return fmt.Errorf("node %s has a directory that is damaged, or was a member's", g.Name)
		case !slices.Equal(g.Peers, own.Peers):
			return fmt.Errorf("node %s has other names in --peers: %s", g.Name, strings.Join(g.Peers, ", "))
		case g.State == stateLone:
			used = append(used, g.Name)
		}
	}
	if len(used) > 1 {
		slices.Sort(used)
		return permanentError{fmt.Errorf("nodes %s each have a lone broker's directory; only one can bring its messages, so give the others empty ones",
			strings.Join(used, " and "))}
	}
	if founder := cmp.Or(append(used, own.Peers[0])...); founder != own.Name {
		return fmt.Errorf("node %s is to found it", founder)
	}
	return nil
}

// foundCluster makes this node the only voter, and keeps a seat for each of its peers.
func (n *Node) foundCluster(s *store.Store) error {
	history, err := s.History()
	if err != nil {
		return err
	}
	vote := history.Vote()
	vote.Term, vote.For = vote.Term+1, vote.Node
	if err := history.SetVote(vote); err != nil {
		return err
	}
	r := membership.Roster{Cluster: store.NewNodeID(), Forming: len(n.config.Peers) > 1}
	if s.Format() > 1 {
		r.Format = s.Format()
	}
	for _, p := range n.config.Peers {
		next := membership.Seat{Name: p.Name, Address: p.Address}
		if p.Name == n.config.Name {
			next.ID, next.Voter = vote.Node, true
		}
		r.Seats = append(r.Seats, next)
	}
	n.logger.Info("this node founds the cluster")
	return history.Append([]store.Frame{{Mark: s.Tail().Next(vote.Term, 0), Membership: true, Payload: r.Encode()}})
}

// completeFounding appends an empty frame after the very first roster. That marks the roster as
// committed (see provenCommit), which it is, since the founder is its only voter.
func completeFounding(s *store.Store, history *store.History) error {
	latest := s.Membership(math.MaxUint64)
	r, err := membership.Decode(latest.Payload)
	if err != nil || r.Version > 0 || latest.Mark != s.Tail() || latest.Mark == history.Checkpointed() {
		return err
	}
	return history.Append([]store.Frame{{Mark: latest.Next(latest.Term, 0)}})
}

// A joiner is a node that asks to become a member of a cluster.
type joiner struct {
	node        *Node
	own         nodeInfo
	knownCommit store.Committed // from its time as a member
	id          uint64
	peers       []Peer
	attempts    int // at fetching a snapshot, which got no further
}

// requestSeat returns nil once the cluster's snapshot is installed.
func (a *joiner) requestSeat(members []nodeInfo) error {
	n := a.node
	failure := ErrUnavailable
	for _, g := range members {
		if a.own.State == stateLone || a.own.State == stateLost && a.own.Store != g.Store {
			return permanentError{fmt.Errorf("node %s is already in a cluster, and %s is not known to be that cluster's; "+
				"to join it, move the directory away and run the same `vowq serve` again", g.Name, n.config.Dir)}
		}
		if g.Roster == nil {
			continue
		}
		a.peers = n.peersWith(*g.Roster)
		req := request{Kind: callSeat, Cluster: g.Roster.Cluster, Name: a.own.Name, Address: n.config.addressOf(a.own.Name), ID: a.id}
		answer, err := n.call(n.ctx, g.address, req, commitTimeout)
		switch {
		case err == nil:
			// The leader first, and then the others in turn, in case its copy is the trouble.
			sources := append([]nodeInfo{g}, members...)
			return a.install(sources[a.attempts%len(sources)].address, req.Cluster, answer.Index)
		case errors.Is(err, ErrUnknownNode):
			return permanentError{fmt.Errorf("node %s is not a member of the cluster, or has been removed; `vowq cluster add %s %s` lets it in",
				req.Name, req.Name, req.Address)}
		case !errors.Is(err, ErrUnavailable):
			failure = err
		}
	}
	return failure
}

func (a *joiner) install(address string, cluster, index uint64) error {
	held := a.node.incomingSize()
	snapshot, err := a.node.fetch(a.node.ctx, address, cluster, index)
	if isDiskFailure(err) {
		return permanentError{err}
	}
	if err != nil {
		if a.node.incomingSize() <= held {
			a.attempts++
		}
		pause(a.node.ctx, fetchRetry)
		return err
	}
	if err := a.node.install(snapshot, store.Vote{Node: a.id}, a.knownCommit); err != nil {
		return permanentError{err}
	}
	return nil
}

// removalCheckLoop asks the other nodes for their rosters while this one has no leader. That is how a
// node learns that it has been removed, since a leader sends nothing to such a node.
func (m *member) removalCheckLoop() error {
	for pause(m.ctx, removalCheckInterval) {
		var own membership.Roster
		if m.node.Status().Leader != "" || !m.locked(func() { own = m.roster }) {
			continue
		}
		infos, err := m.node.askPeers(m.ctx, m.node.peersWith(own))
		for _, g := range infos {
			if g.Roster == nil {
				continue
			}
			if _, seated := g.Roster.ByID(m.id); g.Roster.Cluster != m.cluster {
				err = errors.Join(err, fmt.Errorf("node %s belongs to another cluster, and is refused", g.Name))
			} else if !seated && g.Roster.Version > own.Version {
				return fmt.Errorf("%w: it is no longer a member", errMustRejoin)
			}
		}
		tail := m.store.Tail() // after the loss of a majority, the operator goes on from the longest log
		m.node.warnSometimes("the cluster has no leader that this node can reach", err, "last_term", tail.Term, "last_frame", tail.Index)
	}
	return nil
}
