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

	"github.com/vowq/vowq/internal/store"
)

const (
	// joinInterval spaces a node's attempts to found or join a cluster.
	joinInterval = 100 * time.Millisecond
	// inquiryInterval is how often a member with no leader asks the others where it stands.
	inquiryInterval = 2 * time.Second
)

// What a node's directory is.
const (
	stateEmpty  = "empty"
	stateLone   = "lone" // a lone broker has used it
	stateMember = "member"
	stateLost   = "lost" // damaged, or no longer a member's
)

// A greeting is what a node says of itself.
type greeting struct {
	Name  string   `json:"name"`
	State string   `json:"state"`
	Store uint64   `json:"store,omitzero"`
	Peers []string `json:"peers"` // the names in its configuration, sorted
	// Roster is a running member's.
	Roster *roster `json:"roster,omitzero"`

	address string
}

func (n *Node) greeting() (greeting, error) {
	standing := n.standing.Load()
	if standing == nil {
		return greeting{}, errors.New("it is still opening its directory")
	}
	g := *standing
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

// greet asks the other nodes at once. The error names those that gave no answer.
func (n *Node) greet(ctx context.Context, peers []Peer) ([]greeting, error) {
	greetings, failures := make([]greeting, len(peers)), make([]error, len(peers))
	var asking sync.WaitGroup
	for i, p := range peers {
		if p.Name == n.config.Name {
			continue
		}
		asking.Go(func() {
			answer, err := n.ask(ctx, p.Address, request{Kind: askGreeting}, callTimeout)
			if err == nil && answer.Greeting.Name != p.Name {
				err = fmt.Errorf("it calls itself %.80q", answer.Greeting.Name)
			}
			if err != nil {
				failures[i] = fmt.Errorf("node %s at %s: %w", p.Name, p.Address, err)
				return
			}
			greetings[i], greetings[i].address = answer.Greeting, p.Address
		})
	}
	asking.Wait()
	return slices.DeleteFunc(greetings, func(g greeting) bool { return g.Name == "" }), errors.Join(failures...)
}

// peersWith adds to the configured peers what only r knows.
func (n *Node) peersWith(r roster) []Peer {
	peers := slices.Clone(n.config.Peers)
	for _, s := range r.Seats {
		if s.configuredIn(n.config) == "" {
			peers = slices.DeleteFunc(peers, func(p Peer) bool { return p.Name == s.Name })
			peers = append(peers, Peer{s.Name, s.Address})
		}
	}
	return peers
}

// begin is for a directory that has never been a member's.
func (n *Node) begin(s *store.Store) error {
	own := greeting{State: stateLone}
	if s.Unused() {
		own.State = stateEmpty
	}
	return n.join(own, func() error { return n.found(s) })
}

// A hopeless error is one that trying again will not cure.
type hopeless struct{ error }

// join returns nil once the directory is a member's. It calls found if this
// node is the one to found the cluster.
func (n *Node) join(own greeting, found func() error) error {
	n.standing.Store(new(own))
	own, _ = n.greeting() // it has a standing now
	known, err := store.ReadCommitted(n.config.Dir, n.config.Store)
	if err != nil {
		return err
	}
	applicant := applicant{node: n, own: own, known: known, id: store.NewNodeID(), peers: n.config.Peers}
	for began := time.Now(); ; {
		greetings, err := n.greet(n.ctx, applicant.peers)
		members := slices.DeleteFunc(slices.Clone(greetings), func(g greeting) bool { return g.State != stateMember })
		if len(members) > 0 {
			if err = applicant.apply(members); err == nil {
				return nil
			}
		} else if err == nil {
			if err = mayFound(own, greetings); err == nil {
				return found()
			}
		}
		if end, ok := errors.AsType[hopeless](err); ok {
			return end.error
		}
		if time.Since(began) > patience {
			n.report("this node is not in a cluster yet", err)
		}
		if !pause(n.ctx, joinInterval) {
			return errStopped
		}
	}
}

// mayFound returns nil if this node is to found the cluster. That takes the word
// of every peer that it is in none: a majority of wiped nodes must not start
// afresh while the one that has the messages is away.
func mayFound(own greeting, others []greeting) error {
	if own.State == stateLost {
		return hopeless{errors.New("no other node is a member, so none can restore this one")}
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
		return hopeless{fmt.Errorf("nodes %s each have a lone broker's directory; only one can bring its messages, so give the others empty ones",
			strings.Join(used, " and "))}
	}
	if founder := cmp.Or(append(used, own.Peers[0])...); founder != own.Name {
		return fmt.Errorf("node %s is to found it", founder)
	}
	return nil
}

// found makes this node the only voter, and keeps a seat for each of its peers.
func (n *Node) found(s *store.Store) error {
	history, err := s.History()
	if err != nil {
		return err
	}
	vote := history.Vote()
	vote.Term, vote.For = vote.Term+1, vote.Node
	if err := history.SetVote(vote); err != nil {
		return err
	}
	r := roster{Cluster: store.NewNodeID(), Forming: len(n.config.Peers) > 1}
	if s.Format() > 1 {
		r.Format = s.Format()
	}
	for _, p := range n.config.Peers {
		next := seat{Name: p.Name, Address: p.Address}
		if p.Name == n.config.Name {
			next.ID, next.Voter = vote.Node, true
		}
		r.Seats = append(r.Seats, next)
	}
	n.logger.Info("this node founds the cluster")
	return history.Append([]store.Frame{{Mark: s.Tail().Next(vote.Term, 0), Membership: true, Payload: r.encode()}})
}

// completeFounding puts a frame after the first roster, to show that it is committed.
func completeFounding(s *store.Store, history *store.History) error {
	latest := s.Membership(math.MaxUint64)
	r, err := decodeRoster(latest.Payload)
	if err != nil || r.Version > 0 || latest.Mark != s.Tail() || latest.Mark == history.Checkpointed() {
		return err
	}
	return history.Append([]store.Frame{{Mark: latest.Next(latest.Term, 0)}})
}

// An applicant is a node that asks a cluster for a seat.
type applicant struct {
	node     *Node
	own      greeting
	known    store.Committed // from its time as a member
	id       uint64
	peers    []Peer
	attempts int // at fetching a snapshot
}

// apply returns nil once the cluster's snapshot is installed.
func (a *applicant) apply(members []greeting) error {
	n := a.node
	failure := ErrUnavailable
	for _, g := range members {
		if a.own.State == stateLone || a.own.State == stateLost && a.own.Store != g.Store {
			return hopeless{fmt.Errorf("node %s is already in a cluster, and %s is not known to be that cluster's; "+
				"to join it, move the directory away and run the same `vowq serve` again", g.Name, n.config.Dir)}
		}
		if g.Roster == nil {
			continue
		}
		a.peers = n.peersWith(*g.Roster)
		ask := request{Kind: askSeat, Cluster: g.Roster.Cluster, Name: a.own.Name, Address: n.config.addressOf(a.own.Name), ID: a.id}
		answer, err := n.ask(n.ctx, g.address, ask, commitTimeout)
		switch {
		case err == nil:
			// The leader first, and then the others in turn, in case its copy is the trouble.
			sources := append([]greeting{g}, members...)
			a.attempts++
			return a.install(sources[(a.attempts-1)%len(sources)].address, ask.Cluster, answer.Index)
		case errors.Is(err, ErrUnknownNode):
			return hopeless{fmt.Errorf("node %s is not a member of the cluster, or has been removed; `vowq cluster add %s %s` lets it in",
				ask.Name, ask.Name, ask.Address)}
		case !errors.Is(err, ErrUnavailable):
			failure = err
		}
	}
	return failure
}

func (a *applicant) install(address string, cluster, index uint64) error {
	snapshot, err := a.node.fetch(a.node.ctx, address, cluster, index)
	if isDiskFailure(err) {
		return hopeless{err}
	}
	if err != nil {
		pause(a.node.ctx, fetchRetry)
		return err
	}
	if err := a.node.install(snapshot, store.Vote{Node: a.id}, a.known); err != nil {
		return hopeless{err}
	}
	return nil
}

// keepInquiring lets a node learn of its removal, which no leader tells it.
func (m *member) keepInquiring() error {
	for pause(m.ctx, inquiryInterval) {
		var own roster
		if m.node.Status().Leader != "" || !m.locked(func() { own = m.roster }) {
			continue
		}
		greetings, err := m.node.greet(m.ctx, m.node.peersWith(own))
		for _, g := range greetings {
			if g.Roster == nil {
				continue
			}
			if _, seated := g.Roster.seatOf(m.id); g.Roster.Cluster != m.cluster {
				err = errors.Join(err, fmt.Errorf("node %s belongs to another cluster, and is refused", g.Name))
			} else if !seated && g.Roster.Version > own.Version {
				return fmt.Errorf("%w: it is no longer a member", errOusted)
			}
		}
		tail := m.store.Tail() // by which an operator chooses among survivors
		m.node.report("the cluster has no leader that this node can reach", err, "last_term", tail.Term, "last_frame", tail.Index)
	}
	return nil
}
