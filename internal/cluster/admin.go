package cluster

import (
	"context"
	"errors"
	"fmt"
)

// A change to the cluster fails with one of these.
var (
	// ErrUnavailable is worth a retry. The change may or may not have been made.
	ErrUnavailable = errors.New("the cluster has no leader just now, or this node cannot reach it")
	ErrUnknownNode = errors.New("the cluster has no such node")
	ErrInvalid     = errors.New("invalid node")
	ErrRefused     = errors.New("refused")
)

// Add reserves a place in the cluster for a node, which takes it when it is started with an empty
// directory. If the name already has a place, Add records its new address.
func (n *Node) Add(ctx context.Context, p Peer) error {
	if err := p.check(); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return n.requestChange(ctx, request{Kind: callAdd, Name: p.Name, Address: p.Address})
}

// Remove takes a node out, unless the rest would have no majority running. A
// leader that is to go hands over first.
func (n *Node) Remove(ctx context.Context, name string) error {
	if route, err := n.Route(ctx); err == nil && route.Leader == name {
		if err := n.Transfer(ctx, ""); err != nil {
			return err
		}
	}
	return n.requestChange(ctx, request{Kind: callRemove, Name: name})
}

// Transfer hands the leadership to the named node, or to any other if name is
// empty, and returns when that one serves.
func (n *Node) Transfer(ctx context.Context, name string) error {
	route, err := n.Route(ctx)
	if err != nil || route.Leader == name {
		return err
	}
	if err := n.requestChange(ctx, request{Kind: callTransfer, Name: name}); err != nil {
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
	err := n.asLeader(ctx, func(s *leaderLoop) error {
		err := s.handOver("", true)
		if errors.Is(err, ErrRefused) {
			s.setServing(false)
			_ = s.leader.Retire() // if its last batch is not committed, the next leader's log decides
		}
		return err
	})
	if err == nil {
		_, _ = n.Route(ctx) // the election may need this node's vote
	}
}

// requestChange has the leader, which may be this node, change the membership or hand over.
func (n *Node) requestChange(ctx context.Context, req request) error {
	route, err := n.leaderRoute(ctx)
	if err != nil {
		return err
	}
	if route.Local {
		return n.asLeader(ctx, func(s *leaderLoop) error { return s.execute(req) })
	}
	req.Cluster = route.member.cluster
	_, err = n.call(ctx, route.address, req, commitTimeout)
	if _, answered := errors.AsType[remoteError](err); err != nil && !answered {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return err
}

// leaderRoute is Route, but also finds a leader that does not serve clients yet because a founding
// node is missing. Removing that node is the cure, so the request must get through.
func (n *Node) leaderRoute(ctx context.Context) (*Route, error) {
	route, err := n.Route(ctx)
	if known := n.KnownRoute(); err != nil && known != nil {
		return known, nil
	}
	return route, err
}
