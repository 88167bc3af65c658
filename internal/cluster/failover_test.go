package cluster

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

func (r *rig) receive(name string, wait time.Duration) []queue.Delivery {
	r.t.Helper()
	got, err := r.leader().Receive(context.Background(), name, queue.Want{Max: 10}, wait)
	r.must(err)
	return got
}

// pauseAfter returns how long, in fake time, no other node serves after strike.
func (r *rig) pauseAfter(strike func(*host)) time.Duration {
	r.awaitWhole()
	old, began := r.leader(), time.Now()
	strike(old.host)
	r.await("another leader", func() bool {
		s := r.serving()
		return s != nil && s.term > old.term && s.Confirm() == nil
	})
	return time.Since(began)
}

func TestPausesWhenTheLeaderGoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, "a", "b", "c")
		var killed, frozen, resigned []time.Duration
		for range 9 {
			var gone *host
			killed = append(killed, r.pauseAfter(func(h *host) { gone, _ = h, h.kill() }))
			gone.start()
			frozen = append(frozen, r.pauseAfter(func(h *host) { h.freeze(4 * time.Second) }))
			time.Sleep(4 * time.Second)
			resigned = append(resigned, r.pauseAfter(func(h *host) { h.node.Resign(context.Background()) }))
		}
		// The middle one, since a vote may be split any number of times. No hand-over waits for an election's timeout.
		median := func(pauses []time.Duration) time.Duration { return slices.Sorted(slices.Values(pauses))[len(pauses)/2] }
		if max(median(killed), median(frozen)) > 1400*time.Millisecond ||
			median(resigned) > 200*time.Millisecond || slices.Max(resigned) >= peerTimeout {
			t.Fatalf("sends paused for %v after a kill, %v after a freeze and %v after a stop", killed, frozen, resigned)
		}
	})
}

func TestTheNextLeaderGoesOnWhateverItsWallClockSays(t *testing.T) {
	for _, skew := range []time.Duration{time.Hour, -time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, 1, "a", "b", "c")
			for i, h := range r.hosts {
				h.skew = skew * time.Duration(min(i, 1))
				h.start()
			}
			r.awaitWhole()
			r.create("q", func(s *queue.Settings) { s.Visibility = 20 * time.Second })
			r.create("slow", func(s *queue.Settings) { s.Rate = 0.04 })
			began := time.Now()
			sent, err := r.leader().Send(queue.Queue, "q",
				queue.Message{Body: body(0), Key: "k"}, queue.Message{Body: body(1)}, queue.Message{Body: body(2), Delay: 15 * time.Second})
			r.must(err)
			_, err = r.leader().Send(queue.Queue, "slow", queue.Message{Body: body(3)}, queue.Message{Body: body(4)})
			r.must(err)
			held := r.receive("q", 0)
			r.receive("slow", 0)

			// A follower that starts long after the last batch cannot tell the time from the log.
			time.Sleep(5 * time.Second)
			for _, h := range r.hosts[1:] {
				r.must(h.stop())
				h.start()
				r.awaitWhole()
			}
			r.must(r.hosts[0].kill())

			again, err := r.leader().Send(queue.Queue, "q", queue.Message{Body: body(0), Key: "k"})
			settle := []queue.Settlement{{Receipt: held[0].Receipt}}
			r.must(errors.Join(err, r.leader().Settle("q", settle)))
			if !again[0].Repeat || again[0].ID != sent[0].ID || settle[0].Outcome != queue.Done {
				t.Fatalf("the key gave %+v, and the receipt %v", again[0], settle[0].Outcome)
			}
			for _, want := range []struct {
				queue          string
				body, attempts int
				at             time.Duration
			}{{"q", 2, 1, 15 * time.Second}, {"q", 1, 2, 20 * time.Second}, {"slow", 4, 1, 25 * time.Second}} {
				got := r.receive(want.queue, time.Minute)
				late := time.Since(began) - want.at
				if len(got) != 1 || string(got[0].Body) != string(body(want.body)) || int(got[0].Attempts) != want.attempts ||
					late < 0 || late > 200*time.Millisecond {
					t.Fatalf("skew %v: want %+v, got %d messages %v late", skew, want, len(got), late)
				}
			}
		})
	}
}

func TestAHandOverForgetsNoDelivery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, "a", "b", "c")
		r.fill(0, 1)
		held := r.receive("q", 0)
		r.leader().host.node.Resign(context.Background())
		if again := r.receive("q", time.Second); len(held) != 1 || len(again) != 0 {
			t.Fatalf("%d deliveries, and then %d", len(held), len(again))
		}
	})
}

func TestWithoutAMajorityCallsFailQuickly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, "a", "b", "c", "d", "e")
		old := r.leader()
		minority := []*host{old.host, r.others(old.host)[0]}
		for _, h := range r.others(old.host)[1:] {
			r.must(h.kill())
		}
		began := time.Now()
		// It changes nothing, and still must not be answered.
		_, _, err := old.Create(queue.Queue, "q", queue.DefaultSettings())
		if took := time.Since(began); !errors.Is(err, broker.ErrStopped) || took > 2*peerTimeout+tickInterval {
			t.Fatalf("got %v after %v", err, took)
		}
		time.Sleep(leaderWait + 2*peerTimeout)
		for _, h := range minority {
			began = time.Now()
			_, err := h.node.Route(context.Background())
			if status := h.node.Status(); !errors.Is(err, ErrUnavailable) || time.Since(began) > 0 || status.Ready || status.Leader != "" {
				t.Fatalf("node %s: %v after %v, with status %+v", h.name, err, time.Since(began), status)
			}
		}
		r.await("the survivors to say how far they are", func() bool { return r.log.count("last_frame=") >= len(minority) })
	})
}

func TestAFollowerThatItsLeaderCannotHearIsNotReady(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, "a", "b", "c")
		r.transfer(r.hosts[0])
		r.network.sever("c", "a")
		r.fill(0, 5)
		time.Sleep(2 * peerTimeout)
		c := r.hosts[1].node.Status().Members[2]
		if r.hosts[2].node.Status().Ready || !r.hosts[1].node.Status().Ready || c.Reachable || c.Lag < 5 {
			t.Fatalf("b sees c as %+v, and c says %+v", c, r.hosts[2].node.Status())
		}
	})
}

// A node that forgot changes would count votes by a membership that is long gone.
func TestAFounderThatRestartsDoesNotLeadAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, "a", "b", "c")
		for _, h := range r.hosts {
			r.must(h.kill())
		}
		r.hosts[0].start()
		time.Sleep(10 * time.Second)
		if r.log.count("this node leads") != 1 {
			t.Fatal("it was elected by itself")
		}
		r.must(r.hosts[0].kill())
		r.hosts[1].start()
		r.hosts[2].start()
		r.fill(0, 1)
	})
}

// hangAtElection has c's disk hang in that file from its next vote on, and c stand for election.
func hangAtElection(c *host, file string) (release func()) {
	hung := make(chan struct{})
	var voting atomic.Bool
	c.onSync.Store(new(func(path string) {
		if strings.Contains(path, "meta") {
			voting.Store(true)
		}
		if voting.Load() && strings.Contains(path, file) {
			<-hung
		}
	}))
	_ = c.node.Transfer(context.Background(), c.name) // it cannot succeed
	return func() { close(hung) }
}

// After a power cut it could win the same term again, with another log.
func TestNobodyLeadsBeforeItsOwnVoteIsSynced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _, _, c := startLed(t)
		defer hangAtElection(c, "meta")()
		if c.node.Status().Leader == c.name || r.log.count("leader=c") > 0 {
			t.Fatal("it was elected")
		}
		r.fill(0, 5)
	})
}

func TestALeaderWhoseDiskHangsAtOnceMakesWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _, _, c := startLed(t)
		defer hangAtElection(c, ".log")()
		if r.log.count("leader=c") == 0 {
			t.Fatal("it was not elected")
		}
		r.fill(0, 5)
	})
}

func TestALeaderThatResignsWithNoHeirIsNotReady(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, "a")
		a := r.hosts[0].node
		a.Resign(context.Background())
		time.Sleep(peerTimeout)
		if a.Status().Ready {
			t.Fatal("it lets clients in to a broker that has retired")
		}
	})
}

func TestAVoteIsSyncedBeforeItIsGiven(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, a, b, c := startLed(t)
		hung := make(chan struct{})
		b.onSync.Store(new(func(path string) {
			if strings.Contains(path, "meta") {
				<-hung
			}
		}))
		r.must(a.stop())
		time.Sleep(10 * peerTimeout)
		early := r.log.count("leader=c")
		close(hung)
		if early > 0 {
			t.Fatal("c was elected by a vote that is on no disk")
		}
		leader := r.leader()
		for _, h := range []*host{b, c} {
			if vote := h.node.member.Load().history.Vote(); vote.Term != leader.term || vote.For != leader.host.node.member.Load().id {
				t.Fatalf("node %s has recorded %+v for term %d", h.name, vote, leader.term)
			}
		}
	})
}
