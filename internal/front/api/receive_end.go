package api

import (
	"context"
	"sync"

	"github.com/vowq/vowq/internal/wire"
)

// A receiveName includes the access key, so that nobody ends another's receive.
type receiveName struct{ queue, key, id string }

func (c *call) receiveNamed(id string) receiveName { return receiveName{c.name, c.key.ID, id} }

// namedReceives are the receives under way that carry an id. Nothing here
// outlives its request, so the limits on requests bound it. In a cluster, every
// call ends up at the leader's.
type namedReceives struct {
	mu sync.Mutex
	// A retry has the name of an attempt that the broker may still hold.
	waits map[receiveName]waits
}

type waits map[context.Context]context.CancelFunc

// add returns the context of a receive's wait. Call forget when it is over.
func (n *namedReceives) add(request context.Context, name receiveName) (wait context.Context, forget func()) {
	wait, end := context.WithCancel(request)
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.waits == nil {
		n.waits = map[receiveName]waits{}
	}
	if n.waits[name] == nil {
		n.waits[name] = waits{}
	}
	n.waits[name][wait] = end
	return wait, func() {
		end()
		n.mu.Lock()
		defer n.mu.Unlock()
		if delete(n.waits[name], wait); len(n.waits[name]) == 0 {
			delete(n.waits, name)
		}
	}
}

func (n *namedReceives) end(name receiveName) (found bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, end := range n.waits[name] {
		end()
	}
	return len(n.waits[name]) > 0
}

// endReceive remembers nothing of an id that it does not find: a caller whose
// call has overtaken its receive asks again.
func (f *front) endReceive(c *call) error {
	id := c.r.PathValue("receive")
	if !f.receives.end(c.receiveNamed(id)) {
		return wire.Errorf(wire.NotFound, "no receive with the id %.64q is under way on this queue with this access key", id)
	}
	return c.done(nil)
}
