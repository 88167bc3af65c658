package cluster

import (
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.etcd.io/raft/v3"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/vfs"
)

const (
	largeBatch = 4 << 20
	slowSpeed  = 256 << 10 // bytes a second, at which largeBatch outlasts commitTimeout
)

func (s *servingBroker) sendLargeBatch() error {
	const size = 128 << 10
	_, err := s.Send(queue.Queue, "q", slices.Repeat([]queue.Message{{Body: make([]byte, size)}}, largeBatch/size)...)
	return err
}

func (w *wires) wantOnce(t *testing.T, from, to *host) {
	t.Helper()
	if got := w.bytes(from, to); got < largeBatch || got > largeBatch*5/4 {
		t.Errorf("a batch of %d bytes took %d from %s to %s", largeBatch, got, from.name, to.name)
	}
}

func (r *rig) wantTerm(term uint64) {
	r.t.Helper()
	if got := r.leader().term; got != term {
		r.t.Errorf("the term went from %d to %d", term, got)
	}
}

func TestALargeEntryCrossesASlowLinkOnceAndCausesNoElection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w, a, b, c := startWired(t, largeBatch/4)
		leader, began := r.leader(), time.Now()
		w.limit(slowSpeed)
		sent := make(chan error)
		go func() { sent <- leader.sendLargeBatch() }()
		time.Sleep(commitTimeout)
		if !a.node.Status().Ready || !b.node.Status().Ready {
			t.Error("a commit that moves passes for one that stands still")
		}
		r.must(<-sent)
		if took := time.Since(began); took < commitTimeout*3/2 {
			t.Fatalf("the commit took only %v", took)
		}
		r.fill(0, 1)
		time.Sleep(time.Second)
		r.wantTerm(leader.term)
		w.wantOnce(t, a, b)
		w.wantOnce(t, a, c)
	})
}

func TestANodeThatReturnsGetsALargeEntryOnce(t *testing.T) {
	for _, leaderDies := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			r, w, source, b, c := startWired(t, 2*largeBatch) // the batch stays in the cache
			r.must(errors.Join(c.stop(), r.leader().sendLargeBatch()))
			time.Sleep(time.Second) // the leader gives up on what it had for c
			if leaderDies {
				r.must(source.kill())
				source = b
			}
			w.limit(slowSpeed)
			c.start()
			tail := source.node.Store().Tail().Index
			r.await("the entry", func() bool { return c.node.Store() != nil && c.node.Store().Tail().Index >= tail })
			r.fill(1, 2)
			time.Sleep(2 * time.Second)
			w.wantOnce(t, source, c)
		})
	}
}

func TestANodeWithAFullDiskIsNotSentTheSameEntryOverAndOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w, a, _, c := startWired(t, largeBatch/4)
		c.disk.SetCapacity(c.disk.Used())
		r.await("c to refuse a batch", func() bool {
			w.limit(10 * largeBatch)
			r.must(r.leader().sendLargeBatch())
			time.Sleep(time.Second)
			return a.node.Store().Tail().End-c.node.Store().Tail().End > largeBatch
		})
		time.Sleep(5 * time.Second)
		w.wantOnce(t, a, c)
		c.disk.SetCapacity(1 << 30)
		r.transfer(c)
	})
}

func TestHeartbeatsDoNotWaitWhileOldEntriesAreRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _, a, _, c := startWired(t, largeBatch/4)
		leader := r.leader()
		r.must(errors.Join(c.stop(), leader.sendLargeBatch()))
		r.fill(0, 2) // the large entry leaves the cache
		var slow atomic.Bool
		a.disk.SetHook(func(op vfs.Op) vfs.Fault {
			if op.Kind == vfs.OpRead && strings.HasSuffix(op.Path, ".log") && !slow.Swap(true) {
				time.Sleep(5 * peerTimeout)
			}
			return vfs.None
		})
		c.start()
		r.await("the read", slow.Load)
		began := time.Now()
		if r.fill(2, 3); time.Since(began) > peerTimeout {
			t.Errorf("a send waited for %v", time.Since(began))
		}
		r.await("c to catch up", func() bool { return c.node.Status().Ready && c.node.Status().Members[2].Lag == 0 })
		r.wantTerm(leader.term)
	})
}

func TestACommitThatStandsStillEndsReadinessAndThenTheLeadership(t *testing.T) {
	for name, hung := range map[string][]int{"the leader's disk": {0}, "both followers' disks": {1, 2}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r, _, _, _ := startLed(t)
				release := make(chan struct{})
				defer close(release)
				for _, i := range hung {
					r.hosts[i].onSync.Store(new(func(string) { <-release }))
				}
				leader, began := r.leader(), time.Now()
				time.AfterFunc(stallNotice+peerTimeout, func() {
					if slices.ContainsFunc(r.all(), func(h *host) bool { return h.node.Status().Ready }) {
						t.Error("a node says that it is ready")
					}
				})
				_, err := leader.Send(queue.Queue, "q", queue.Message{Body: body(0)})
				if took := time.Since(began); err == nil || took < commitTimeout || took > commitTimeout+peerTimeout {
					t.Errorf("the send ended after %v with %v", took, err)
				}
			})
		})
	}
}

func TestNobodyIsReadyWhileTheMajorityNeedsANodeThatFetchesASnapshot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, a, b, c := startLed(t)
		leader := r.leader()
		sent := r.fetchSlowly(c, 2*time.Second)
		r.await("a part of the snapshot", func() bool { return sent.Load() > segmentSize })
		r.must(b.stop())
		answer, began := make(chan error), time.Now()
		go func() { answer <- leader.Confirm() }()
		time.Sleep(2 * peerTimeout)
		for _, h := range []*host{a, c} {
			if _, err := h.node.Route(t.Context()); h.node.Status().Ready || !errors.Is(err, ErrUnavailable) {
				t.Errorf("node %s takes calls", h.name)
			}
		}
		if err := <-answer; err != nil || time.Since(began) < commitTimeout {
			t.Fatalf("the call that was under way ended after %v with %v", time.Since(began), err)
		}
		r.drain(0, 150)
	})
}

// wantFailure waits for a call that cannot be committed.
func (r *rig) wantFailure(call func() error) {
	r.t.Helper()
	answer := make(chan error, 1)
	go func() { answer <- call() }()
	r.await("the call to end", func() bool { return len(answer) > 0 })
	if <-answer == nil {
		r.t.Fatal("the call succeeded")
	}
}

func TestAnEntryThatStartsOverAndOverIsNoProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w, a, _, _ := startWired(t, largeBatch/4)
		w.limit(2 * slowSpeed)
		w.setFragile(addressOf(a.name))
		r.wantFailure(r.leader().sendLargeBatch)
		// Its log is the longest, so it may well be elected again once a restart has made it forget the failure.
		r.must(a.stop())
		a.start()
		r.await("an election", func() (over bool) {
			if m := a.node.member.Load(); m != nil {
				m.locked(func() {
					if state := m.raft.BasicStatus().RaftState; state == raft.StateLeader || r.serving() != nil {
						over = true
					} else if state != raft.StateCandidate {
						_ = m.raft.Campaign() // it is tried again
					}
				})
			}
			return over
		})
		r.await("it to give up again", func() bool { return r.serving() != nil || r.log.count("its first entry made no progress") > 0 })
		for began := time.Now(); time.Since(began) < giveWayFor-peerTimeout; time.Sleep(tickInterval) {
			if m := a.node.member.Load(); m != nil && r.serving() == nil {
				m.locked(func() {
					if m.raft.BasicStatus().RaftState == raft.StateLeader {
						t.Error("it did not leave the election to the others")
					}
					_ = m.raft.Campaign() // only its own restraint keeps it from winning
				})
			}
		}
		r.fill(0, 1)
	})
}

func TestAnEntryThatStartsOverOnceCausesNoElection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w, a, _, _ := startWired(t, largeBatch/4)
		leader := r.leader()
		w.limit(slowSpeed)
		time.AfterFunc(15*time.Second, func() { w.setFragile(addressOf(a.name)) })
		time.AfterFunc(16*time.Second, func() { w.setFragile("") })
		r.must(leader.sendLargeBatch())
		r.wantTerm(leader.term)
	})
}

func TestASnapshotThatNeverFitsIsNoProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _, b, c := startLed(t)
		leader := r.leader()
		r.must(c.stop())
		r.fill(0, 150)
		r.churn(5 * keptForAbsent)
		c.start()
		c.disk.SetCapacity(c.disk.Used() + segmentSize)
		r.await("the snapshot to be refused", func() bool { return r.log.count("the snapshot takes") > 0 })
		r.must(b.stop())
		r.wantFailure(leader.Confirm)
	})
}
