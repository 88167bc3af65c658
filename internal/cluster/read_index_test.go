package cluster

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

func TestReadsWriteNoFrameAndFailOnALeaderThatIsCutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, "a", "b", "c")
		r.fill(0, 3)
		leader := r.leader()
		before := leader.host.node.Store().Tail()
		r.network.with(func() { r.network.loss = 0.05 })
		for range 100 {
			_, err := leader.Info(queue.Queue, "q")
			r.must(err)
			_, err = leader.List(queue.Queue, "", "", queue.MaxQueues)
			r.must(err)
		}
		if after := leader.host.node.Store().Tail(); after != before {
			t.Fatalf("the reads wrote %d frames", after.Index-before.Index)
		}
		r.network.heal()
		r.fill(3, 5) // the next frame lies where the broker expects it
		r.isolate(leader.host)
		if _, err := leader.Info(queue.Queue, "q"); !errors.Is(err, broker.ErrStopped) {
			t.Fatalf("a leader that is cut off answers a read: %v", err)
		}
		r.drain(0, 5)
	})
}

func TestUpToDateStoreWaitsForASlowDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, "a", "b", "c")
		leader := r.leader().host
		follower := r.others(leader)[0]
		release := make(chan struct{})
		follower.onSync.Store(new(func(path string) {
			if strings.HasSuffix(path, ".log") {
				<-release
			}
		}))
		r.fill(0, 5)
		answered := leader.node.Store().Tail().Index
		if follower.node.Store().Tail().Index >= answered {
			t.Error("the follower does not lag")
		}
		if _, err := follower.node.UpToDateStore(t.Context()); !errors.Is(err, errBehind) {
			t.Errorf("while its disk hangs: %v", err)
		}
		time.AfterFunc(time.Second, func() { close(release) })
		for _, h := range []*host{follower, leader} {
			s, err := h.node.UpToDateStore(t.Context())
			r.must(err)
			if got := s.Tail().Index; got < answered {
				t.Errorf("node %s has %d frames of %d", h.name, got, answered)
			}
		}
	})
}

func TestUpToDateStoreFailsOnANodeThatIsCutOff(t *testing.T) {
	for _, role := range []string{RoleLeader, RoleVoter} {
		synctest.Test(t, func(t *testing.T) {
			r := startRig(t, "a", "b", "c")
			cutOff := r.leader().host
			if role != RoleLeader {
				cutOff = r.others(cutOff)[0]
			}
			r.isolate(cutOff) // it has yet to notice
			if _, err := cutOff.node.UpToDateStore(t.Context()); !errors.Is(err, errNoReadIndex) {
				t.Errorf("a %s that is cut off: %v", role, err)
			}
			r.fill(0, 200)
			answered := r.leader().host.node.Store().Tail().Index
			r.network.heal()
			s, err := cutOff.node.UpToDateStore(t.Context())
			r.must(err)
			if got := s.Tail().Index; got < answered {
				t.Errorf("the former %s has %d frames of %d", role, got, answered)
			}
		})
	}
}
