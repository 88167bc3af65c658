package broker_test

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/vfs"
)

func TestCallsThatArriveDuringAWriteShareTheNext(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		before := r.commits.Load()
		r.stall()
		for range 50 {
			if begin(func() { r.send("q", "m") })() {
				t.Fatal("a send was answered before its commit")
			}
		}
		r.unstall()
		if commits, ready := r.commits.Load()-before, r.info("q").Ready; commits != 2 || ready != 50 {
			t.Errorf("%d messages took %d commits", ready, commits)
		}
	})
}

func TestAnAnswerThatChangedNothingWaitsForTheNewestBatch(t *testing.T) {
	keyed := func(r *rig) { must(r.Send(queue.Queue, "q", queue.Message{Key: "k"})) }
	var held []queue.Delivery
	for name, call := range map[string]func(*rig){
		"a repeated key":        keyed,
		"a queue that is there": func(r *rig) { r.create("new", func(*queue.Settings) {}) },
		"a second delete":       func(r *rig) { must(0, r.Settle("q", []queue.Settlement{{Receipt: held[0].Receipt}})) },
		"a queue that is gone":  func(r *rig) { _ = r.Drop(queue.Queue, "q") },
	} {
		withRig(t, func(t *testing.T, r *rig) {
			r.send("q", "m")
			held = r.receive("q", 1, 0)
			r.stall()
			begin(func() { call(r) })
			second := begin(func() { call(r) })
			if second() {
				t.Errorf("%s is answered before the first call is committed", name)
			}
			if r.unstall(); !second() {
				t.Errorf("%s is never answered", name)
			}
		})
	}
}

func TestEveryAnswerWaitsForAConfirmationThatBeganAfterItsCall(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		confirm := make(chan error)
		r.options.Confirm = func() error { return <-confirm }
		r.restart()
		r.send("q", "a commit needs no other proof")
		before := r.commits.Load()
		first := begin(func() { r.info("q") })
		if first() {
			t.Fatal("an answer came without a confirmation")
		}
		second := begin(func() { r.info("q") })
		second()
		if confirm <- nil; !first() || second() {
			t.Fatal("a confirmation has to answer the calls that came before it, and no other")
		}
		if confirm <- nil; !second() || r.commits.Load() != before {
			t.Fatalf("two reads took %d commits", r.commits.Load()-before)
		}
	})
}

func TestNothingIsDeliveredBeforeItsArrivalIsCommitted(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.create("source", func(s *queue.Settings) { s.MaxAttempts, s.DeadLetter, s.Visibility = 1, "q", 0 })
		r.send("source", "moved")
		r.receive("source", 1, 0)
		for _, arrive := range []func(){func() { r.receive("source", 1, 0) }, func() { r.send("q", "sent") }} {
			r.stall()
			begin(arrive)
			var got []queue.Delivery
			ended := begin(func() { got = r.receive("q", 1, 0) })
			if ended() {
				t.Fatalf("got %q early", bodies(got))
			}
			if r.unstall(); !ended() || len(got) != 1 {
				t.Fatalf("got %q", bodies(got))
			}
		}
	})
}

func TestOnlyAFIFODeliveryWaitsForItsCommit(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.create("fifo", func(s *queue.Settings) { s.FIFO = true })
		r.send("fifo", "a")
		r.send("q", "a", "b", "c")
		r.stall()
		receives := func(name string) bool { return begin(func() { r.receive(name, 1, 0) })() }
		if !receives("q") || receives("fifo") {
			t.Error("the wrong one waits")
		}
		time.Sleep(99 * time.Millisecond)
		if !receives("q") {
			t.Error("deliveries pause too early")
		}
		time.Sleep(time.Millisecond)
		if receives("q") {
			t.Error("deliveries go on while the oldest is 100 ms from the disk")
		}
		r.unstall()
	})
}

func TestUnclaimedFactsAreFlushedAndAnIdleBrokerWritesNothing(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.send("q", "a", "b")
		got := r.receive("q", 2, 0)
		must(0, r.SettleUnanswered("q", []queue.Settlement{{Receipt: got[0].Receipt}, {Action: queue.Extend, Receipt: got[1].Receipt, Duration: time.Hour}}))
		time.Sleep(20 * time.Millisecond)
		r.restart()
		if info := r.info("q"); info.Ready != 0 || info.InFlight != 1 {
			t.Errorf("%d ready and %d in flight", info.Ready, info.InFlight)
		}
		time.Sleep(time.Minute)
		var writes atomic.Int64
		r.disk.SetHook(func(op vfs.Op) vfs.Fault {
			if op.Changes() {
				writes.Add(1)
			}
			return vfs.None
		})
		if time.Sleep(10 * time.Minute); writes.Load() != 0 {
			t.Errorf("%d writes while idle", writes.Load())
		}
	})
}

func TestCallersWaitWhileTheOpenBatchIsAtItsBound(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.stall()
		begin(func() { r.send("q", "first") })
		var submitted atomic.Int64
		ended := begin(func() {
			for range 20 {
				_, _, err := r.Submit(queue.Queue, "q", []queue.Message{{Body: make([]byte, 1<<20)}}, nil)
				must(submitted.Add(1), err)
			}
		})
		if submitted.Load() != 8 {
			t.Errorf("%d MiB wait in memory", submitted.Load())
		}
		if r.unstall(); !ended() || r.info("q").Ready != 21 {
			t.Error("the sender does not go on")
		}
	})
}

func TestAFailedCommitEndsTheBrokerAndEveryoneWhoWaits(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.create("idle", func(*queue.Settings) {})
		failures := make(chan error, 3)
		r.stall()
		for range 2 {
			begin(func() { _, err := r.Send(queue.Queue, "q", queue.Message{}); failures <- err })
		}
		begin(func() { _, err := r.Receive(t.Context(), "idle", queue.Want{Max: 1}, broker.Forever); failures <- err })
		r.disk.SetHook(func(vfs.Op) vfs.Fault { return vfs.Fail })
		r.unstall()
		for range 3 {
			if err := <-failures; !errors.Is(err, broker.ErrStopped) {
				t.Errorf("got %v", err)
			}
		}
		<-r.Done()
		if err := r.Close(); err == nil || !strings.Contains(err.Error(), "input/output error") {
			t.Errorf("Close says %v", err)
		}
	})
}

func TestCloseCommitsAndLeavesNothingToReplay(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.send("q", "a")
		r.receive("q", 1, 0)
		must(0, r.Close())
		if _, err := r.Send(queue.Queue, "q", queue.Message{}); !errors.Is(err, broker.ErrStopped) {
			t.Errorf("a send after Close gives %v", err)
		}
		r.restart()
		synctest.Wait()
		must(0, r.store.Replay(queue.NewState(r.store.ID()).Load, func([]byte, uint64) error { return errors.New("a batch follows the checkpoint") }))
		if r.info("q").InFlight != 1 {
			t.Error("the delivery is forgotten")
		}
	})
}

func TestAPanicUnderTheLockEndsTheBroker(t *testing.T) {
	for where, call := range map[string]func(*rig){
		"in a call": func(r *rig) { _ = r.UnderLock(func(*queue.Decider, func()) { panic("bug") }) },
		"after it": func(r *rig) { // serving the receiver asks the log for room
			begin(func() { _, _ = r.Receive(r.t.Context(), "q", queue.Want{Max: 1}, time.Hour) })
			r.buggy.Store(true)
			_ = r.Drop(queue.Queue, "q")
		},
	} {
		withRig(t, func(t *testing.T, r *rig) {
			defer func() {
				if recover() != "bug" || !errors.Is(r.Err(), broker.ErrStopped) {
					t.Errorf("%s: the broker says %v", where, r.Err())
				}
			}()
			call(r)
		})
	}
}

func TestAFlushWaitsItsWholeDelayWhateverCameBefore(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.send("q", "a")
		time.Sleep(9 * time.Millisecond)
		before := r.commits.Load()
		r.receive("q", 1, 0)
		if time.Sleep(9 * time.Millisecond); r.commits.Load() != before {
			t.Error("the delivery was flushed at the time meant for the send")
		}
		if time.Sleep(2 * time.Millisecond); r.commits.Load() != before+1 {
			t.Error("the delivery was not flushed")
		}
	})
}

func TestAReceiverThatIsServedAtTheSealEndsWithThatCommit(t *testing.T) {
	for _, fault := range []vfs.Fault{vfs.None, vfs.Fail} {
		withRig(t, func(t *testing.T, r *rig) {
			var got []queue.Delivery
			var err error
			ended := begin(func() { got, err = r.Receive(t.Context(), "q", queue.Want{Max: 1}, time.Second) })
			r.stall()
			begin(func() { _, _ = r.Send(queue.Queue, "q", queue.Message{Body: []byte("m")}) })
			if time.Sleep(2 * time.Second); ended() {
				t.Fatalf("got %q before the commit", bodies(got))
			}
			r.disk.SetHook(func(vfs.Op) vfs.Fault { return fault })
			r.unstall()
			if failed := fault == vfs.Fail; !ended() || errors.Is(err, broker.ErrStopped) != failed || (bodies(got) == "m") == failed {
				t.Errorf("got %q and %v", bodies(got), err)
			}
		})
	}
}

func TestHurryLeavesItToItsCallerToWakeReceivers(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		var got []queue.Delivery
		ended := begin(func() { got = r.receive("q", 1, broker.Forever) })
		_, commit, err := r.Submit(queue.Queue, "q", []queue.Message{{Body: []byte("m")}}, nil)
		served := must(commit, err).WriteNow()
		if !commit.Done() || ended() {
			t.Fatalf("committed: %v, received: %v", commit.Done(), ended())
		}
		if served.Wake(); !ended() || bodies(got) != "m" {
			t.Errorf("got %q", bodies(got))
		}
	})
}
