package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// A change to the cluster fails with one of these.
var (
	// ErrUnavailable is worth a retry. The change may or may not have been made.
	ErrUnavailable = errors.New("the cluster has no leader just now, or this node cannot reach it")
	ErrUnknownNode = errors.New("the cluster has no such node")
	ErrInvalid     = errors.New("invalid node")
	ErrRefused     = errors.New("refused")
)

// Add keeps a seat for a node, which takes it when it is started with an empty
// directory. For a name that has a seat, it records the new address.
func (n *Node) Add(ctx context.Context, p Peer) error {
	if err := p.check(); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return n.order(ctx, request{Kind: askAdd, Name: p.Name, Address: p.Address})
}

// Remove takes a node out, unless the rest would have no majority running. A
// leader that is to go hands over first.
func (n *Node) Remove(ctx context.Context, name string) error {
	if route, err := n.Route(ctx); err == nil && route.Leader == name {
		if err := n.Transfer(ctx, ""); err != nil {
			return err
		}
	}
	return n.order(ctx, request{Kind: askRemove, Name: name})
}

// Transfer hands the leadership to the named node, or to any other if name is
// empty, and returns when that one serves.
func (n *Node) Transfer(ctx context.Context, name string) error {
	route, err := n.Route(ctx)
	if err != nil || route.Leader == name {
		return err
	}
	if err := n.order(ctx, request{Kind: askTransfer, Name: name}); err != nil {
		return err
	}
	select {
	case <-route.Context.Done():
	case <-ctx.Done():
	}
	next, err := n.Route(ctx)
	if err == nil && (next.Leader == route.Leader || name != "" && next.Leader != name) {
		return fmt.Errorf("%w: node %s leads instead", ErrUnavailable, next.Leader)
	}
	return err
}

// Resign is for a node that is about to stop. If it leads, it commits what is
// open and waits a moment for another node to take over.
func (n *Node) Resign(ctx context.Context) {
	err := n.asLeader(ctx, func(s *steward) error {
		err := s.handOver("")
		if errors.Is(err, ErrRefused) {
			s.setServing(false)
			_ = s.leader.Retire() // without a majority, the next leader's log decides
		}
		return err
	})
	if err == nil {
		_, _ = n.Route(ctx) // the election may need this node's vote
	}
}

// order has the leader make a change.
func (n *Node) order(ctx context.Context, ask request) error {
	route, err := n.leaderRoute(ctx)
	if err != nil {
		return err
	}
	if route.Local {
		return n.asLeader(ctx, func(s *steward) error { return s.obey(ask) })
	}
	ask.Cluster = route.member.cluster
	_, err = n.ask(ctx, route.address, ask, commitTimeout)
	if _, answered := errors.AsType[remoteError](err); err != nil && !answered {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return err
}

// leaderRoute also leads to a leader that keeps clients out because a founder
// is missing, since the cure for that is a change.
func (n *Node) leaderRoute(ctx context.Context) (*Route, error) {
	route, err := n.Route(ctx)
	if known := n.view.Load().route; err != nil && known != nil {
		return known, nil
	}
	return route, err
}

func (s *steward) obey(ask request) error {
	if ask.Kind == askTransfer {
		return s.handOver(ask.Name)
	}
	r := s.current()
	own, listed := r.named(ask.Name)
	switch {
	case s.log.ctx.Err() != nil:
		return ErrUnavailable
	case ask.Kind == askSeat:
		if err := checkFormat(ask.Knows, r.format()); err != nil {
			return err
		}
		return s.admit(r, ask.Name, ask.Address, ask.ID)
	case ask.Kind == askVacate:
		return s.vacate(r, own, ask.ID)
	case ask.Kind == askRemove && !listed:
		return fmt.Errorf("%w: %.80q", ErrUnknownNode, ask.Name)
	case ask.Kind == askRemove:
		return s.remove(r, own)
	case !listed && len(r.Seats) >= maxMembers:
		return fmt.Errorf("%w: a cluster has at most %d nodes", ErrRefused, maxMembers)
	}
	if other, taken := r.find(func(o seat) bool { return o.Address == ask.Address && o.Name != ask.Name }); taken {
		return fmt.Errorf("%w: %s is the address of node %s", ErrRefused, ask.Address, other.Name)
	}
	own.Name = ask.Name
	return s.change(r.with(own.movedTo(ask.Address, s.node.config.addressOf(ask.Name))))
}

func (s *steward) remove(r roster, leaving seat) error {
	next, safe := r.without(leaving.Name), false
	s.locked(func() { safe = next.hasMajority(s.hears) })
	switch {
	case leaving.ID == s.id:
		return fmt.Errorf("%w: node %s leads", ErrRefused, leaving.Name)
	case !safe:
		return fmt.Errorf("%w: without node %s, no majority of the voters would be running", ErrRefused, leaving.Name)
	}
	return s.change(next)
}

// admit seats a node as a learner, in place of any that had its name before.
func (s *steward) admit(r roster, name, address string, id uint64) error {
	old, listed := r.named(name)
	switch {
	case !listed && s.leader.Confirm() != nil: // a leader that is cut off may not know of the seat
		return ErrUnavailable
	case !listed:
		return ErrUnknownNode
	case old.ID == id:
		return nil
	case old.ID != 0:
		alive := true
		s.locked(func() { alive = s.hears(old.ID) || time.Since(s.log.began) < silence })
		if alive {
			return fmt.Errorf("%w: another node named %s was running a moment ago", ErrRefused, name)
		}
		old = old.movedTo(address, s.node.config.addressOf(name))
		r = r.with(seat{Name: name, Address: address, Former: old.Former})
		if err := s.change(r); err != nil {
			return err
		}
	}
	err := s.change(r.with(seat{Name: name, Address: address, Former: old.Former, ID: id}))
	if err == nil {
		s.logger.Info("a node has joined, and is catching up", "node", name)
	}
	return err
}
