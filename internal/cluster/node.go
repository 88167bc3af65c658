package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vowq/vowq/internal/cluster/transport"

	"github.com/vowq/vowq/internal/store"
)

var errStopped = errors.New("the node has stopped")

// A Node is one process's part in a cluster. Its methods are safe for concurrent use.
type Node struct {
	config  Config
	logger  *slog.Logger
	network network

	ctx  context.Context
	stop context.CancelCauseFunc
	done chan struct{}
	err  error // once done

	member   atomic.Pointer[member]   // nil between members
	ownInfo  atomic.Pointer[nodeInfo] // what this node tells the others; nil until it knows
	view     atomic.Pointer[statusView]
	clock    leaderClock
	intake   intake
	gaveUpAt time.Time // when a commit last stood still for too long; the running member's lock guards it
	reported sync.Map  // message to time.Time
}

// Start binds the peer port and opens the directory. It does not wait for the
// other nodes.
func Start(config Config) (*Node, error) {
	if err := config.Check(); err != nil {
		return nil, err
	}
	return start(config, func(n *Node) (network, error) { return n.listen(nil) })
}

func (n *Node) listen(sockets transport.Sockets) (network, error) {
	return transport.Listen(n.ctx, transport.Options{
		Address: n.config.addressOf(n.config.Name), Listen: n.config.Listen, Secret: n.config.Secret, AlsoSecret: n.config.AlsoSecret,
		Sockets: sockets, OnProgress: func(arrived int) { n.noteArrival(int64(arrived)) },
		OnPacket: n.receive, OnCall: n.serveCall, Warn: n.warnSometimes,
	})
}

func start(config Config, connect func(*Node) (network, error)) (_ *Node, err error) {
	config.Store.KeepIncoming = true
	n := &Node{config: config, logger: cmp.Or(config.Logger, slog.New(slog.DiscardHandler)), done: make(chan struct{})}
	n.ctx, n.stop = context.WithCancelCause(context.Background())
	n.view.Store(&statusView{outdated: make(chan struct{}), lastOpen: time.Now()})
	if n.network, err = connect(n); err != nil {
		n.stop(err)
		return nil, err
	}
	s, failure := store.Open(config.Dir, config.Store)
	if failure != nil && !isDamage(failure) {
		n.stop(failure)
		n.network.Close()
		return nil, failure
	}
	go func() {
		defer close(n.done)
		n.err = n.run(s, failure)
		n.stop(n.err)
		n.network.Close()
	}()
	return n, nil
}

// SetSecrets replaces those of a node from [Start]. They hold for new links, and after [Node.CutOff] for all.
func (n *Node) SetSecrets(secret, also []byte) error {
	return n.network.(*transport.TCP).SetSecrets(secret, also)
}

// CutOff closes the links and tunnels of whoever has only a secret that SetSecrets has removed. It may take 3 s.
func (n *Node) CutOff() {
	if closed := n.network.(*transport.TCP).CutOff(); len(closed) > 0 {
		n.logger.Warn("links that rest on a removed peer secret are closed", "links", len(closed), "hosts", hostsOf(closed))
	}
}

func hostsOf(addresses []net.Addr) string {
	var hosts []string
	for _, address := range addresses {
		host, _, _ := net.SplitHostPort(address.String()) // TCP's addresses have a port
		hosts = append(hosts, host)
	}
	slices.Sort(hosts)
	return strings.Join(slices.Compact(hosts), " ")
}

// Done is closed when the node has ended. Stop then says why.
func (n *Node) Done() <-chan struct{} { return n.done }

// Stop ends the node at once. A leader should Resign first.
func (n *Node) Stop() error {
	n.stop(errStopped)
	<-n.done
	return n.err
}

// Store returns the open store, or nil while this node is no running member.
// It may be closed at any time.
func (n *Node) Store() *store.Store {
	if m := n.member.Load(); m != nil {
		return m.store
	}
	return nil
}

func isDamage(err error) bool {
	_, damaged := errors.AsType[*store.DamageError](err)
	return damaged
}

// run is the node's main loop. It uses or restores the directory, and then opens it again. s and err
// are the outcome of the first Open.
func (n *Node) run(s *store.Store, err error) error {
	for {
		switch {
		case isDamage(err):
			err = n.restore(err)
		case err == nil:
			err = errors.Join(n.runOn(s), s.Close())
		}
		if err != nil && !errors.Is(err, errStopped) {
			return err
		}
		if n.ctx.Err() != nil {
			return nil
		}
		s, err = store.Open(n.config.Dir, n.config.Store)
	}
}

// runOn returns nil when the directory should be opened again.
func (n *Node) runOn(s *store.Store) error {
	if !s.InCluster() {
		return n.joinFirstTime(s)
	}
	history, err := s.History()
	if err == nil {
		err = completeFounding(s, history)
	}
	if err != nil {
		return err
	}
	m, err := newMember(n, s, history)
	if err == nil {
		n.ownInfo.Store(&nodeInfo{State: stateMember, Store: s.ID()})
		err = m.run()
	}
	switch {
	case errors.Is(err, errMustRejoin):
		return n.rejoin(s, history, err)
	case errors.Is(err, errRestart) || isDamage(err): // Open decides whether the damage matters
		n.logger.Warn("this node stands back", "reason", err)
		pause(n.ctx, tickInterval)
		return nil
	case errors.Is(err, errSnapshotFetched):
		return m.install()
	}
	return err
}

// restore replaces a damaged directory's contents by the cluster's.
func (n *Node) restore(damage error) error {
	lock, id, err := store.LockDamaged(n.config.Dir, n.config.Store)
	if err != nil {
		return errors.Join(damage, err)
	}
	defer lock.Close()
	n.logger.Error("this node is damaged, and takes no part until the others have restored it", "error", damage)
	if err := n.join(nodeInfo{State: stateLost, Store: id}, nil); err != nil {
		return fmt.Errorf("%w; %w", damage, err)
	}
	return nil
}

// rejoin joins the cluster again under a new id. It durably drops the old id first, so that a restart
// on the way cannot bring it back.
func (n *Node) rejoin(s *store.Store, history *store.History, why error) error {
	n.logger.Warn("this node takes no part until the others have admitted it again", "reason", why)
	if err := history.SetVote(store.Vote{Node: store.NewNodeID(), Term: history.Vote().Term}); err != nil {
		return err
	}
	return n.join(nodeInfo{State: stateLost, Store: s.ID()}, nil)
}

// warnSometimes logs a warning, but the same message at most once in each reportInterval.
func (n *Node) warnSometimes(message string, err error, args ...any) {
	if last, found := n.reported.Load(message); n.ctx.Err() != nil || found && time.Since(last.(time.Time)) < reportInterval {
		return
	}
	n.reported.Store(message, time.Now())
	if err != nil {
		args = append(args, "error", err)
	}
	n.logger.Warn(message, args...)
}

// receive takes a packet from the network.
func (n *Node) receive(p transport.Packet) {
	if m := n.member.Load(); m != nil {
		m.receive(p)
	}
}
