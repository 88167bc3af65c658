package broker

import (
	"errors"
	"sync"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store"
)

// This compiles only if the two formats are equal: the store has to open whatever
// the rules write, and nothing that they cannot read.
var _ = [1]struct{}{}[queue.Format-store.Format]

// Recover returns what a store adds up to.
func Recover(s *store.Store) (*queue.State, error) {
	state := queue.NewState(s.ID())
	keepHistory(state, s)
	return state, s.Replay(state.Load, state.Apply)
}

// Alone serves a store with no cluster, in a new term and in this release's
// format. Whatever writes messages without a cluster comes through here, so here
// a member's directory is refused. The store is closed with the broker, or at
// once if this fails.
func Alone(s *store.Store, options Options) (*Broker, error) {
	if err := s.CheckAlone(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	state, err := Recover(s)
	if err == nil {
		err = s.RaiseTerm()
	}
	if err == nil {
		err = s.RaiseFormat(queue.Format)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	b := New(state, s, options)
	b.closeLog = sync.OnceValue(s.Close)
	if err := b.RaiseFormat(queue.Format); err != nil {
		return nil, errors.Join(err, b.Abandon())
	}
	return b, nil
}
