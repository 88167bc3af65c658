package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"go.etcd.io/raft/v3"

	"github.com/vowq/vowq/internal/store"
)

// catchUpTimeout is how long UpToDateStore waits. It outlasts an election with a split vote.
const catchUpTimeout = 5 * time.Second

var (
	errNoReadIndex = errors.New("this node reaches no leader with a majority, so it cannot tell whether it has every answered message")
	errBehind      = errors.New("this node lags, and lacks messages that have been answered")
)

// UpToDateStore returns this node's store once that holds every batch which the cluster
// had committed when the call began. Like that of [Node.Store], it may be closed at any time.
//
// It uses Raft's read index: the leader has a majority confirm that it still leads, and then
// names its last committed frame. So a leader that has been replaced unawares fails too.
func (n *Node) UpToDateStore(ctx context.Context) (*store.Store, error) {
	ctx, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	for err := errNoReadIndex; ; {
		// Installing a snapshot ends the member, and the next one has another store.
		if m := n.member.Load(); m != nil {
			if err = m.awaitReadIndex(ctx); err == nil {
				return m.store, nil
			}
		}
		if !pause(ctx, tickInterval) {
			return nil, err
		}
	}
}

func (m *member) awaitReadIndex(ctx context.Context) error {
	id, err := rand.Text(), errNoReadIndex
	defer m.locked(func() { delete(m.readIndexes, id) })
	poll := func() {
		switch index := m.readIndexes[id]; {
		case index == 0:
			m.readIndexes[id] = 0
			m.raft.ReadIndex([]byte(id)) // each time, since Raft drops it if there is no leader
		// A sole voter that has just restarted names its index before it has committed the
		// last frame again. The first frame of its term follows that one.
		case m.committed.Index < index || m.committed.Term != m.raft.BasicStatus().GetTerm():
			err = errBehind
		default:
			err = nil
		}
	}
	for m.locked(poll) && err != nil {
		if !pause(ctx, tickInterval) {
			break
		}
	}
	return err
}

// ConfirmLeadership returns nil once a majority has answered a heartbeat that was sent after the call
// began. No other leader can have committed anything by then. It has one caller at a time.
func (l *Log) ConfirmLeadership() error {
	m, confirmed := l.member, make(chan struct{})
	m.locked(func() {
		if m.log == l { // a follower would pass the request on to its leader
			l.confirmations, l.confirmed = l.confirmations+1, confirmed
			m.raft.ReadIndex([]byte(l.confirmationID())) // if it is lost, the next heartbeat asks again
		}
	})
	select {
	case <-confirmed:
		return nil
	case <-l.ctx.Done():
		return errNotLeader
	}
}

func (l *Log) confirmationID() string { return fmt.Sprint(l.Term(), l.confirmations) }

// receiveReadIndexes keeps the first answer to each request that is still waiting.
func (m *member) receiveReadIndexes(answers []raft.ReadState) {
	for _, answer := range answers {
		if l := m.log; l != nil && l.confirmed != nil && string(answer.RequestCtx) == l.confirmationID() {
			close(l.confirmed)
			l.confirmed = nil
		}
		if index, waiting := m.readIndexes[string(answer.RequestCtx)]; waiting && index == 0 {
			m.readIndexes[string(answer.RequestCtx)] = answer.Index
		}
	}
}
