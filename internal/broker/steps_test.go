package broker_test

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

func TestTheSenderOfALargeFanOutFindsEveryCopyInItsQueue(t *testing.T) {
	withHistory(t, func(t *testing.T, r *rig) {
		var subscribers []broker.Spec
		for i := range 60 {
			subscribers = append(subscribers, broker.Spec{Name: fmt.Sprint("copy", i), Settings: queue.DefaultSettings()})
		}
		must(0, r.CreateTopic(broker.Spec{Name: "t", Settings: queue.DefaultSettings()}, subscribers...))
		messages := slices.Repeat([]queue.Message{{Group: "g"}}, 300)
		must(r.Send(queue.Topic, "t", messages...))
		if last := must(r.Unsubscribe("t", "copy59")); !last || r.info("copy59").Ready != 300 {
			t.Error("a subscriber that left after the OK lacks copies")
		}
		must(r.Publish("t", messages...))
		r.restart() // it may forget the steps, but not the send
		synctest.Wait()
		for _, s := range subscribers[:59] {
			if ready := r.info(s.Name).Ready; ready != 600 {
				t.Fatalf("%s has %d", s.Name, ready)
			}
		}
	})
}

// A few bytes of log can take long to apply.
func TestManyReleasesBringACheckpoint(t *testing.T) {
	broker.SetMaxReplay(t, 10*time.Millisecond)
	withRig(t, func(t *testing.T, r *rig) {
		must(r.Send(queue.Queue, "q", make([]queue.Message, 250)...))
		r.checkpoint()
		checkpoint := func() []byte { return r.disk.Contents(r.filesWith(`"next_seq"`)[0]) }
		before := checkpoint()
		for range 40 {
			r.receive("q", 250, 0)
			time.Sleep(time.Minute) // all of them time out
		}
		if slices.Equal(checkpoint(), before) {
			t.Error("no checkpoint was taken")
		}
	})
}

func TestManyWaitingReceiversAreServedInSeveralTurns(t *testing.T) {
	for name, test := range map[string]struct{ waiters, each int }{"many": {2000, 1}, "greedy": {8, 1500}} {
		withRig(t, func(t *testing.T, r *rig) {
			count := test.waiters * test.each
			r.create("held", func(s *queue.Settings) { s.Paused = true })
			r.send("held", make([]string, count)...)
			var received atomic.Int64
			for range test.waiters {
				go func() { received.Add(int64(len(r.receive("held", test.each, time.Hour)))) }()
			}
			synctest.Wait()
			var atOnce int
			must(0, r.UnderLock(func(d *queue.Decider, catchUp func()) {
				must(0, d.Configure(queue.Queue, "held", func(s *queue.Settings) error { s.Paused = false; return nil }))
				catchUp()
				atOnce = must(d.Info(queue.Queue, "held")).InFlight
			}))
			if synctest.Wait(); atOnce > count*3/4 || received.Load() != int64(count) {
				t.Errorf("%s: %d of %d were delivered in one turn, and %d in all", name, atOnce, count, received.Load())
			}
		})
	}
}

func TestAListOfWideTopicsTakesSeveralTurns(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		const topics = 90
		var subscribers []broker.Spec
		for i := range 100 {
			subscribers = append(subscribers, broker.Spec{Name: fmt.Sprint("copy", i), Settings: queue.DefaultSettings()})
		}
		for i := range topics {
			must(0, r.CreateTopic(broker.Spec{Name: fmt.Sprint("t", i), Settings: queue.DefaultSettings()}, subscribers...))
		}
		turnsFor := func(limit int) uint64 {
			synctest.Wait()
			before := new(r.LockHeld()).Count()
			if list := must(r.List(queue.Topic, "t", "", limit)); len(list) != min(limit, topics) {
				t.Fatalf("%d topics are listed", len(list))
			}
			return new(r.LockHeld()).Count() - before
		}
		if one, all := turnsFor(1), turnsFor(1000); all <= one {
			t.Errorf("one topic takes %d turns, and all take %d", one, all)
		}
	})
}

func TestCancellingAValueGoesOnUntilAllOfItsMessagesAreGone(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		must(0, r.RaiseFormat(queue.Format))
		const count = 2500
		fill := func() {
			must(r.Send(queue.Queue, "q", slices.Repeat([]queue.Message{{Unique: "u", IfPending: queue.Join}}, count)...))
		}
		fill()
		removed := must(r.CancelUnique("q", "", "u"))
		r.restart()
		if _, err := r.CancelUnique("q", "", "u"); removed != count || !errors.Is(err, queue.ErrNotFound) {
			t.Errorf("it removed %d, and then: %v", removed, err)
		}

		fill()
		r.stall()
		ended := make(chan error)
		go func() {
			var err error
			removed, err = r.CancelUnique("q", "", "u")
			ended <- err
		}()
		synctest.Wait()
		go func() {
			ended <- r.UnderLock(func(d *queue.Decider, _ func()) { must(d.Purge(queue.Queue, "q", false)) })
		}()
		synctest.Wait()
		r.unstall()
		if err := errors.Join(<-ended, <-ended); err != nil || removed == 0 || removed == count {
			t.Errorf("with a purge between two steps, it removed %d: %v", removed, err)
		}
	})
}

func TestEverySnapshotOfManyQueuesTakesSeveralTurns(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		turnsFor := func(call func() error) uint64 {
			synctest.Wait()
			before := new(r.LockHeld()).Count()
			must(0, call())
			return new(r.LockHeld()).Count() - before
		}
		checkpoint := func() error { return r.Checkpoint(t.Context()) }
		rehearse := func() error {
			return r.Rehearse([]broker.Declaration{{Name: "q", Change: func(*queue.Settings) error { return nil }}})
		}
		few := [...]uint64{turnsFor(checkpoint), turnsFor(rehearse)}
		must(0, r.UnderLock(func(d *queue.Decider, _ func()) {
			for i := range 2100 {
				must(d.Create(queue.Queue, fmt.Sprint("idle", i), queue.DefaultSettings()))
			}
		}))
		if many := [...]uint64{turnsFor(checkpoint), turnsFor(rehearse)}; many[0] < few[0]+4 || many[1] < few[1]+4 {
			t.Errorf("a checkpoint and a rehearsal take %d turns beside one queue, and %d beside many", few, many)
		}
	})
}
