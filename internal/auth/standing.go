package auth

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
)

// ErrGone refuses a caller whose key or secret a reload has removed. It matches ErrDenied.
var ErrGone = fmt.Errorf("%w: this key has been removed", ErrDenied)

// A standing is what one id and secret may do at the moment. It outlives reloads.
type standing struct {
	grants atomic.Pointer[[]Grant] // nil once the key is gone

	mu      sync.Mutex
	watches map[*watch]struct{}
}

type watch struct {
	check func() error
	lost  func(why error)
}

// Rights returns the key's grants as they are now.
func (k *Key) Rights() []Grant {
	if k == nil {
		return nil
	} else if k.standing == nil {
		return k.Grants
	} else if grants := k.standing.grants.Load(); grants != nil {
		return *grants
	}
	return nil
}

// OnLoss calls lost once, as soon as the key is gone or check refuses. That may
// be before it returns. check may be nil, and neither function may wait.
func (k *Key) OnLoss(check func() error, lost func(why error)) (stop func()) {
	s, w := k.standing, &watch{check, lost}
	if s == nil {
		return func() {}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watches == nil {
		s.watches = map[*watch]struct{}{}
	}
	s.watches[w] = struct{}{}
	s.endIfLost(w) // a reload may have come since the caller was let in
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.watches, w)
	}
}

// While returns a context for a call that takes long. It ends as in OnLoss.
func (k *Key) While(ctx context.Context, check func() error) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	unwatch := k.OnLoss(check, cancel)
	return ctx, func() {
		unwatch()
		cancel(nil)
	}
}

// Lost returns the refusal that has ended a context from [Key.While], or nil.
func Lost(ctx context.Context) error {
	if ctx.Err() != nil && errors.Is(context.Cause(ctx), ErrDenied) {
		return context.Cause(ctx)
	}
	return nil
}

func (s *standing) review() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for w := range s.watches {
		s.endIfLost(w)
	}
}

func (s *standing) endIfLost(w *watch) {
	var why error
	if s.grants.Load() == nil {
		why = ErrGone
	} else if w.check != nil {
		why = w.check()
	}
	if why != nil {
		delete(s.watches, w)
		w.lost(why)
	}
}
