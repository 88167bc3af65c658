package cluster

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/store"
)

// A heldMachine applies nothing until release is closed.
type heldMachine struct {
	Machine
	release chan struct{}
}

func (m heldMachine) Apply(batch []byte, position uint64) error {
	<-m.release
	return m.Machine.Apply(batch, position)
}

// restartUnapplied returns once h runs again, has stored the log, and is in the middle of applying it.
func (r *rig) restartUnapplied(h *host) (release func()) {
	held := make(chan struct{})
	r.must(h.stop())
	r.fill(0, 10)
	h.connect = func(n *Node) (network, error) {
		newMachine := n.config.NewMachine
		n.config.NewMachine = func(s *store.Store) Machine { return heldMachine{newMachine(s), held} }
		return r.network.connect(n)
	}
	h.start()
	time.Sleep(2 * maxCatchUpLag)
	if stored, all := h.node.Store().Tail(), r.leader().host.node.Store().Tail(); stored != all {
		r.t.Errorf("it has stored the log up to %+v of %+v", stored, all)
	}
	return func() { close(held) }
}

func TestLagAndReadinessGoByWhatIsApplied(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, a, b, c := startLed(t)
		release := r.restartUnapplied(c)
		for _, h := range r.hosts {
			if status := h.node.Status(); status.Members[2].Lag < 10 || status.Ready != (h != c) {
				t.Errorf("node %s says %+v", h.name, status)
			}
		}
		if _, err := c.node.Route(t.Context()); err != nil {
			t.Errorf("it does not pass calls on meanwhile: %v", err)
		}
		if err := a.node.Transfer(t.Context(), "c"); !errors.Is(err, ErrRefused) {
			t.Errorf("a transfer to it: %v", err)
		}
		release()
		r.await("it to be ready, with no lag", func() bool { return c.node.Status().Ready && b.node.Status().Members[2].Lag == 0 })
	})
}

func TestTheSuccessorIsANodeThatHasAppliedTheLog(t *testing.T) {
	for _, behind := range []int{1, 2} {
		for how, strike := range map[string]func(*host){
			"resigns": func(h *host) { h.node.Resign(h.rig.t.Context()) },
			"dies":    func(h *host) { _ = h.kill() },
		} {
			synctest.Test(t, func(t *testing.T) {
				r, a, _, _ := startLed(t)
				defer r.restartUnapplied(r.hosts[behind])()
				began := time.Now()
				strike(a)
				r.await("another leader", func() bool { return r.serving() != nil && r.serving().host == r.hosts[3-behind] })
				// It serves on while it chooses. Waiting for the other node, or for an election, would take this long.
				if took := time.Since(began); how == "resigns" && took >= peerTimeout {
					t.Errorf("it took %v", took)
				}
			})
		}
	}
}

func TestALeaderThatHasToGoSettlesForANodeThatIsStillApplying(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, a, b, c := startLed(t)
		release := r.restartUnapplied(c)
		r.must(b.stop())
		time.Sleep(tickInterval) // its last status may be on its way
		a.node.Resign(t.Context())
		elected := r.log.count("leader=c") > 0
		if release(); !elected {
			t.Fatal("it did not hand over")
		}
		r.drain(0, 10)
	})
}
