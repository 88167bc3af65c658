package broker_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

func TestAWaitingReceiverWakesAtOnce(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		expect := func(what string, after time.Duration, attempts uint32) queue.Receipt {
			t.Helper()
			began := time.Now()
			got := r.receive("q", 10, time.Hour)
			if len(got) != 1 || got[0].Attempts != attempts || time.Since(began) != after {
				t.Fatalf("%s: got %+v after %s", what, got, time.Since(began))
			}
			return got[0].Receipt
		}
		time.AfterFunc(time.Second, func() { r.send("q", "a") })
		expect("a send", time.Second, 1)
		receipt := expect("a deadline", 30*time.Second, 2)
		must(0, r.Settle("q", []queue.Settlement{{Action: queue.Release, Receipt: receipt, Duration: 5 * time.Second}}))
		receipt = expect("a delay", 5*time.Second, 3)

		must(r.Configure(queue.Queue, "q", func(s *queue.Settings) error { s.MaxInFlight = 1; return nil }))
		r.send("q", "b")
		time.AfterFunc(time.Second, func() { must(0, r.Settle("q", []queue.Settlement{{Receipt: receipt}})) })
		expect("room under the cap", time.Second, 1)

		began := time.Now()
		if got := r.receive("q", 1, 20*time.Second); len(got) != 0 || time.Since(began) != 20*time.Second {
			t.Errorf("got %d after %s", len(got), time.Since(began))
		}
	})
}

func TestReceiversAreServedInTurnAndOneThatHungUpTakesNothing(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		got := make([]string, 3)
		gone, hangUp := context.WithCancel(t.Context())
		for i, ctx := range []context.Context{t.Context(), gone, t.Context()} {
			begin(func() { got[i] = bodies(must(r.Receive(ctx, "q", queue.Want{Max: 1}, broker.Forever))) })
		}
		if n := r.info("q").Receivers; n != 3 {
			t.Errorf("%d receivers", n)
		}
		hangUp()
		r.send("q", "a", "b", "c")
		if synctest.Wait(); r.info("q").Ready != 1 || !slices.Equal(got, []string{"a", "", "b"}) {
			t.Errorf("got %q", got)
		}
	})
}

func TestDeletingAQueueEndsItsPollsAndIsWatched(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		var events []queue.Event
		defer r.Watch(func(e queue.Event) { events = append(events, e) })()
		var err error
		ended := begin(func() { _, err = r.Receive(t.Context(), "q", queue.Want{Max: 1}, broker.Forever) })
		must(0, r.Drop(queue.Queue, "q"))
		if !ended() || !errors.Is(err, queue.ErrNotFound) || !slices.Equal(events, []queue.Event{{What: queue.Dropped, Name: "q"}}) {
			t.Errorf("got %v and %v", err, events)
		}
	})
}

func TestARateIsSharedAndEvenlySpaced(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.create("paced", func(s *queue.Settings) { s.Rate = 100 })
		r.send("paced", make([]string, 300)...)
		time.Sleep(time.Minute)
		began, times := time.Now(), make(chan time.Duration, 300)
		var receivers sync.WaitGroup
		for range 3 {
			receivers.Go(func() {
				for got := r.receive("paced", 10, time.Second); len(got) > 0; got = r.receive("paced", 10, time.Second) {
					times <- time.Since(began)
				}
			})
		}
		receivers.Wait()
		for i := range 300 {
			if at := <-times; at != time.Duration(i)*10*time.Millisecond {
				t.Fatalf("delivery %d came at %s", i, at)
			}
		}
	})
}

func TestSteppingTheWallClockExpiresAndStallsNothing(t *testing.T) {
	for _, step := range []time.Duration{365 * 24 * time.Hour, -365 * 24 * time.Hour} {
		withRig(t, func(t *testing.T, r *rig) {
			var offset atomic.Int64
			r.options.Wall = func() time.Time { return time.Now().Add(time.Duration(offset.Load())) }
			r.restart()
			r.create("brief", func(s *queue.Settings) { s.Retention = time.Hour })
			r.send("brief", "a")
			r.receive("brief", 1, 0)
			began := time.Now()
			time.Sleep(time.Second)
			offset.Store(int64(step))
			time.Sleep(time.Second)
			r.cut()
			time.Sleep(10 * time.Second)
			r.start()
			got := r.receive("brief", 1, time.Hour)
			if len(got) != 1 || time.Since(began) != 30*time.Second || !got[0].Until.Equal(r.options.Wall().Add(30*time.Second)) {
				t.Errorf("after a step of %s: %+v came after %s", step, got, time.Since(began))
			}
		})
	}
}

func TestADamagedBodyIsSetAsideAndItsQueueGoesOn(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.send("q", "first", "secret body", "last")
		must(0, r.Close())
		var log bytes.Buffer
		r.options.Logger = slog.New(slog.NewTextHandler(&log, nil))
		r.restart()
		var damaged string
		for _, file := range r.disk.Files() {
			if contents := r.disk.Contents(file); bytes.Contains(contents, []byte("secret body")) {
				damaged = file
				r.disk.Damage(file, bytes.Replace(contents, []byte("secret"), []byte("secreT"), 1))
			}
		}
		if got := bodies(r.receive("q", 1, 0)) + " " + bodies(r.receive("q", 1, 0)); got != "first last" || r.info("q").Damaged != 1 {
			t.Errorf("got %q", got)
		}
		if !strings.Contains(log.String(), "file="+damaged) || strings.Contains(log.String(), "secre") {
			t.Errorf("logged %s", &log)
		}
	})
}

func TestDeletedMessagesGiveTheirSpaceBack(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		empty := r.disk.Used()
		const count, size = 2000, 2000
		for range count / 10 {
			r.send("q", slices.Repeat([]string{strings.Repeat("x", size)}, 10)...)
		}
		for i, d := range r.receive("q", count, 0) {
			if i%100 != 0 {
				must(0, r.Settle("q", []queue.Settlement{{Receipt: d.Receipt}}))
			}
		}
		time.Sleep(20 * time.Second)
		if grown := r.disk.Used() - empty; grown > count*size/4 {
			t.Errorf("%d bytes are still in use", grown)
		}
		r.restart()
		if got := r.receive("q", count, time.Minute); len(got) != count/100 {
			t.Errorf("%d stayed", len(got))
		}
	})
}

func TestAWaitingReceiverDoesNotMakeOneCallDoAllOfTheTimersWork(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		const count = 20_000
		r.create("dead", func(s *queue.Settings) { s.Paused = true })
		r.send("dead", make([]string, count)...)
		begin(func() { _, _ = r.Receive(t.Context(), "dead", queue.Want{Max: 1}, time.Minute) })
		var moved int
		must(0, r.UnderLock(func(d *queue.Decider, catchUp func()) {
			must(d.StartRedrive("dead", "q", 0))
			catchUp()
			moved = d.List(queue.Queue, "q", "", 1)[0].Ready
		}))
		if time.Sleep(time.Second); moved > count/2 || r.info("q").Ready != count {
			t.Errorf("%d of %d moved in one call", moved, r.info("q").Ready)
		}
	})
}

func TestOnAFullDiskAPollWaitsForRoomOrEndsWithItsQueue(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.create("doomed", func(*queue.Settings) {})
		r.send("q", "a")
		r.full.Store(true)
		var got []queue.Delivery
		var err error
		served := begin(func() { got = r.receive("q", 1, time.Hour) })
		ended := begin(func() { _, err = r.Receive(t.Context(), "doomed", queue.Want{Max: 1}, time.Hour) })
		if must(0, r.Drop(queue.Queue, "doomed")); !ended() || !errors.Is(err, queue.ErrNotFound) || served() {
			t.Errorf("got %v and %q", err, bodies(got))
		}
		r.full.Store(false)
		if time.Sleep(time.Second); !served() || bodies(got) != "a" {
			t.Errorf("with room again, got %q", bodies(got))
		}
	})
}

func TestAWaitingReceiverGetsAllSendsOfABatchInOneAnswer(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		var got []queue.Delivery
		ended := begin(func() { got = r.receive("q", 10, time.Hour) })
		r.stall()
		begin(func() { r.create("other", func(*queue.Settings) {}) })
		for _, body := range []string{"a", "b", "c"} {
			begin(func() { r.send("q", body) })
		}
		if ended() {
			t.Fatal("a delivery came before its commit")
		}
		if r.unstall(); !ended() || bodies(got) != "a b c" {
			t.Errorf("got %q", bodies(got))
		}
	})
}
