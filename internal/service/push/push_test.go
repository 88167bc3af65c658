package push

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/vfs"
)

func TestOnlyGroupsWithAURLArePushedFromAQueueWithout(t *testing.T) {
	withRig(t, queue.Settings{}, func(r *rig) {
		r.send(slices.Concat(messages(3, ""), messages(3, "pulled"), messages(3, "a"))...)
		r.ownURL("a")
		equal(r, "pushed", fmt.Sprint(r.requestsTo("/a"), len(r.requests()), r.info().Delivered), "3 3 3")
		got, err := r.broker.Receive(r.Context(), "q", queue.Want{Max: 2}, 0)
		r.must(err)
		equal(r, "received", len(got), 2)

		r.configure(func(s *queue.Settings) { s.PushURL = hook })
		equal(r, "pushed to the queue's URL", r.requestsTo("/hook"), 4)
		r.configure(func(s *queue.Settings) { s.PushURL = "" })
		r.must(r.broker.ResetGroup("q", "a"))
		r.send(messages(3, "a")...)
		r.pass(time.Minute)
		equal(r, "left alone", fmt.Sprint(r.info().Ready, r.info().Push), "5 <nil>")
	})
}

// Each of these runs with the queue's URL alone, and with URLs of groups, which have lines of their own.
func withBothLines(t *testing.T, settings queue.Settings, test func(*rig)) {
	settings.PushURL = hook
	for _, own := range [][]string{nil, {"a"}, {"a", "b", "c"}} {
		t.Run(fmt.Sprint(own), func(t *testing.T) {
			withRig(t, settings, func(r *rig) {
				r.ownURL(own...)
				test(r)
			})
		})
	}
}

func TestRatesCapsAndDelaysHold(t *testing.T) {
	withBothLines(t, queue.Settings{Rate: 10}, func(r *rig) {
		r.send(slices.Concat(messages(20, "a"), messages(20, "b"), messages(20, ""))...)
		r.pass(2950 * time.Millisecond)
		equal(r, "in 3 s", r.info().Deleted, 30)
	})
	withBothLines(t, queue.Settings{GroupRate: 2}, func(r *rig) {
		r.send(slices.Concat(messages(20, "a"), messages(20, "b"))...)
		r.pass(2950 * time.Millisecond)
		equal(r, "in 3 s", r.info().Deleted, 12)
	})
	withBothLines(t, queue.Settings{MaxInFlight: 5, GroupMaxInFlight: 2}, func(r *rig) {
		r.handle(hang)
		r.send(messages(20, "a")...)
		equal(r, "of one group", len(r.requests()), 2)
		r.send(slices.Concat(messages(20, "b"), messages(20, "c"))...)
		equal(r, "of three", len(r.requests()), 5)
	})
	withBothLines(t, queue.Settings{Delay: time.Hour}, func(r *rig) {
		r.send(messages(1, "a")...)
		r.pass(time.Hour - time.Millisecond)
		equal(r, "early", len(r.requests()), 0)
		r.pass(time.Millisecond)
		equal(r, "on time", len(r.requests()), 1)
	})
}

func TestPrioritiesAndTurnsHold(t *testing.T) {
	withBothLines(t, queue.Settings{PushConcurrency: 1}, func(r *rig) {
		r.configure(func(s *queue.Settings) { s.Paused = true })
		r.send(queue.Message{Group: "c", Priority: -1})
		r.pass(time.Second)
		r.send(slices.Concat(messages(6, "a"), messages(6, "b"), []queue.Message{{Group: "d", Priority: 2}})...)
		r.configure(func(s *queue.Settings) { s.Paused = false })
		var order strings.Builder
		for _, s := range r.requests() {
			order.WriteString(s.Header.Get("Vowq-Group"))
		}
		equal(r, "order", order.String(), "dababababcabab")
	})
}

func TestAFIFOGroupKeepsItsOrderThroughFailures(t *testing.T) {
	withBothLines(t, queue.Settings{FIFO: true, PushTimeout: 5 * time.Second, MaxBackoff: time.Second}, func(r *rig) {
		random, next, busy := rand.New(rand.NewPCG(1, 2)), map[string]int{}, map[string]bool{}
		r.handle(func(w http.ResponseWriter, request *http.Request) {
			group, luck := request.Header.Get("Vowq-Group"), 0
			r.locked(func() {
				equal(r, "next of "+group, bodyOf(request), fmt.Sprint(next[group]))
				equal(r, "two at once", busy[group], false)
				if busy[group], luck = true, random.IntN(8); luck > 2 {
					next[group]++
				}
			})
			time.Sleep(time.Duration(luck) * time.Millisecond)
			r.locked(func() { busy[group] = false })
			if luck <= 2 {
				[]http.HandlerFunc{answer(500), answer(503, "Retry-After", "2"), hang}[luck](w, request)
			}
		})
		for i := range 30 {
			for _, group := range []string{"a", "b", "c", "d"} {
				r.send(queue.Message{Group: group, Key: fmt.Sprint(group, i), Body: fmt.Append(nil, i)})
			}
		}
		r.pass(time.Hour)
		equal(r, "deleted", r.info().Deleted, 120)
	})
}

func TestTheHoldOutlastsTheTimeout(t *testing.T) {
	withRig(t, queue.Settings{PushURL: hook, PushTimeout: time.Hour}, func(r *rig) {
		r.handle(func(http.ResponseWriter, *http.Request) { time.Sleep(time.Hour - time.Millisecond) })
		r.send(messages(1, "")...)
		r.pass(time.Hour)
		equal(r, "delivered and deleted", fmt.Sprint(r.info().Delivered, r.info().Deleted), "1 1")
	})
}

func TestARequestEndsWithinItsHoldAlthoughTheDiskStalls(t *testing.T) {
	withRig(t, queue.Settings{PushURL: hook, FIFO: true, Delay: time.Second, Backoff: time.Hour}, func(r *rig) {
		r.handle(hang)
		r.send(queue.Message{Group: "a", Key: "k"})
		sent := time.Now()
		var stalled atomic.Bool
		r.disk.SetHook(func(op vfs.Op) (none vfs.Fault) {
			if op.Kind == vfs.OpWrite && time.Since(sent) >= time.Second && !stalled.Swap(true) {
				time.Sleep(10 * time.Second)
			}
			return none
		})
		r.pass(time.Minute)
		equal(r, "error", r.only("q").LastError, "no answer within 24s")
		equal(r, "holds that ran out", r.info().TimedOut, 0)
	})
}

func TestAStopWaitsForAnswersAndSnoozesTheRest(t *testing.T) {
	withRig(t, queue.Settings{PushURL: hook, PushConcurrency: 2}, func(r *rig) {
		r.handle(func(w http.ResponseWriter, request *http.Request) {
			time.Sleep(time.Second)
			onlyFor("hang", hang)(w, request)
		})
		r.send(queue.Message{Group: "hang"}, queue.Message{Group: "well"}, queue.Message{Group: "well"})
		r.pass(time.Millisecond)
		began := time.Now()
		r.stop(5 * time.Second)
		info := r.info()
		equal(r, "after the stop", fmt.Sprint(time.Since(began), info.Deleted, info.Ready, info.Snoozed, r.attemptsSpent(), len(r.requests())), "5s 1 2 1 0 2")
		r.handle(nil)
		r.startService()
		equal(r, "deleted by the next", r.info().Deleted, 3)
	})
}

func TestADeliveryUnderWaySurvivesAPowerCut(t *testing.T) {
	withBothLines(t, queue.Settings{PushSecret: secret}, func(r *rig) {
		r.handle(hang)
		r.send(queue.Message{Group: "a"})
		r.pass(time.Second)
		r.disk.Cut()
		_ = r.broker.Abandon() // its disk has crashed
		r.stop(time.Hour)
		r.handle(nil)
		r.start()
		r.pass(33 * time.Second)
		equal(r, "requests during the hold", len(r.requests()), 1)
		r.pass(time.Second)
		first, again := r.requests()[0], r.requests()[1]
		equal(r, "the repeat", fmt.Sprintln(again.URL, again.Header["Webhook-Id"], again.Header["Vowq-Attempts"]), fmt.Sprintln(first.URL, first.Header["Webhook-Id"], "[2]"))
		equal(r, "deleted", r.info().Deleted, 1)
	})
}

func TestAQueueThatIsMadeAnewOwesNothingToTheOld(t *testing.T) {
	withRig(t, queue.Settings{PushURL: hook, PushConcurrency: 1}, func(r *rig) {
		r.handle(onlyFor("old", func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(time.Second)
			w.WriteHeader(http.StatusGone)
		}))
		r.send(messages(1, "old")...)
		r.pass(time.Millisecond)
		r.must(r.broker.Drop(queue.Queue, "q"))
		r.create("q", queue.Settings{PushURL: hook, PushConcurrency: 1})
		r.send(messages(1, "new")...)
		r.pass(time.Minute)
		equal(r, "new queue", fmt.Sprint(r.info().Deleted, r.info().PushInFlight, r.group("old").Override.Paused), "1 0 false")
	})
}
