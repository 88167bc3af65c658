package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"syscall"
	"time"

	"github.com/vowq/vowq/internal/cluster/transport"

	"go.etcd.io/raft/v3/raftpb"

	"github.com/vowq/vowq/internal/store"
)

const (
	// offerInterval is how often a follower that needs a snapshot is told so.
	offerInterval = 500 * time.Millisecond
	// fetchRetry is the pause after a transfer has failed.
	fetchRetry = time.Second
)

var errSnapshotFetched = errors.New("a snapshot has arrived")

// considerSnapshot starts to fetch one if the log cannot reach the leader's.
// Meanwhile the node goes on voting and passing calls on, with the log that it has.
func (m *member) considerSnapshot(offer *raftpb.Message) {
	at := offer.GetSnapshot().GetMetadata()
	// Right after a snapshot is installed, offers that were made before it may still arrive.
	if m.fetching || m.holds(at.GetIndex(), at.GetTerm()) || time.Since(m.started) < offerInterval {
		return
	}
	sources := []string{m.addressOf(offer.GetFrom())}
	for _, s := range m.roster.Seats {
		if s.ID != 0 && s.ID != m.id && s.ID != offer.GetFrom() {
			sources = append(sources, m.addressOf(s.ID))
		}
	}
	m.fetching, m.noLeftovers = true, false
	m.tasks.Go(func() {
		for _, address := range sources {
			snapshot, err := m.node.fetch(m.ctx, address, m.cluster, at.GetIndex())
			if err == nil {
				m.fetched = snapshot
				m.end(errSnapshotFetched)
				return
			}
			if isDiskFailure(err) {
				m.end(err)
				return
			}
			m.node.warnSometimes("could not fetch a snapshot", err, "from", address)
		}
		pause(m.ctx, fetchRetry)
		m.locked(func() { m.fetching = false })
	})
}

// install installs the fetched snapshot, once the member has ended. It does nothing if the log has
// caught up meanwhile: that log may hold later entries, which a leader counts on.
func (m *member) install() error {
	if m.holds(m.fetched.At.Index, m.fetched.At.Term) {
		return nil
	}
	return m.node.install(m.fetched, m.history.Vote(), m.knownCommit)
}

// fetch receives a snapshot that reaches at least index. It stays with that node for as long as each try
// gets further, since another node's files may differ from what has arrived.
func (n *Node) fetch(ctx context.Context, address string, cluster, index uint64) (*store.Snapshot, error) {
	for {
		held := n.incomingSize()
		snapshot, err := n.fetchOnce(ctx, address, request{Kind: callSnapshot, Cluster: cluster, Index: index, Resume: held > 0}, held)
		if err == nil || isDiskFailure(err) || n.incomingSize() <= held || !pause(ctx, fetchRetry) {
			return snapshot, err
		}
		n.warnSometimes("a snapshot was interrupted, and is resumed", err, "from", address)
	}
}

func (n *Node) incomingSize() int64 {
	size, _ := store.IncomingSize(n.config.Dir, n.config.Store) // the transfer reports a failing disk
	return size
}

// dropLeftovers removes what an interrupted transfer has left, once the log has taken its place.
func (m *member) dropLeftovers() {
	if m.fetching || m.noLeftovers {
		return
	}
	m.fetching, m.noLeftovers = true, true
	m.tasks.Go(func() {
		if err := store.DiscardIncoming(m.node.config.Dir, m.node.config.Store); err != nil {
			m.logger.Warn("could not remove the files of an interrupted snapshot", "error", err)
		}
		m.locked(func() { m.fetching = false })
	})
}

func (n *Node) fetchOnce(ctx context.Context, address string, req request, held int64) (snapshot *store.Snapshot, err error) {
	began := time.Now()
	conn, answer, err := n.openCall(ctx, address, req, transport.StallTimeout)
	if err != nil {
		return nil, err
	}
	defer transport.HangUp(conn)
	defer context.AfterFunc(ctx, func() { transport.HangUp(conn) })()
	n.logger.Info("fetching a snapshot", "from", address)
	link := &countedLink{ReadWriter: transport.WithStallTimeout(conn), node: n}
	if answer.Resume {
		link.arrived = held
		snapshot, err = store.ReceiveRest(n.config.Dir, n.config.Store, link)
	} else {
		snapshot, err = store.Receive(n.config.Dir, n.config.Store, link)
	}
	if err != nil {
		return nil, err
	}
	n.logger.Info("a snapshot has arrived", "bytes", snapshot.Size, "took", time.Since(began).Round(time.Millisecond))
	return snapshot, nil
}

// isDiskFailure tells a fetch that this node's disk has failed from one that
// another try may complete.
func isDiskFailure(err error) bool {
	_, local := errors.AsType[*fs.PathError](err)
	return local && !errors.Is(err, syscall.ENOSPC)
}

// prepareSnapshot returns once the checkpoint reaches index.
func (m *member) prepareSnapshot(index uint64) error {
	if index > m.store.Tail().Index {
		return fmt.Errorf("its log does not reach frame %d", index)
	}
	m.wantCheckpoint(index)
	for began := time.Now(); m.history.Checkpointed().Index < index; {
		if time.Since(began) > transport.StallTimeout || !pause(m.ctx, tickInterval) {
			return fmt.Errorf("it has no checkpoint of frame %d", index)
		}
	}
	return nil
}

func (m *member) sendSnapshot(conn net.Conn, resume bool) {
	var err error
	if link := transport.WithStallTimeout(conn); resume {
		err = m.history.ExportRest(link)
	} else {
		err = m.history.Export(link)
	}
	damage, damaged := errors.AsType[*store.DamageError](err)
	if !damaged {
		return
	}
	m.node.warnSometimes("cannot send a snapshot", err)
	if damage.InCheckpoint() {
		m.wantCheckpoint(m.history.Checkpointed().Index + 1)
	} else {
		m.needsReplacing.notify()
	}
}
