package cluster

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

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
