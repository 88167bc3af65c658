package push

import (
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

func TestALoneEndpointGetsAllSlotsAndNoMore(t *testing.T) {
	for setting, want := range map[int]int{0: 64, 1: 1, 200: 200} {
		withRig(t, queue.Settings{PushURL: hook, PushConcurrency: setting}, func(r *rig) {
			r.handle(func(http.ResponseWriter, *http.Request) { time.Sleep(20 * time.Second) })
			r.send(messages(3*want, "")...)
			r.pass(time.Minute)
			equal(r, "deleted", r.info().Deleted, uint64(3*want))
			equal(r, "most at once", read(r, &r.peak), want)
			equal(r, "connections", len(read(r, &r.dialled)), want)
		})
	}
}

func TestAHangingEndpointLeavesSlotsToAnother(t *testing.T) {
	for _, slots := range []int{0, 2, 4, 64} {
		for _, hanging := range []string{"own", "shared"} {
			withRig(t, queue.Settings{PushURL: hook, PushConcurrency: slots}, func(r *rig) {
				r.ownURL("own", "well")
				r.handle(onlyFor(hanging, hang))
				r.send(messages(200, hanging)...)
				for round := range uint64(4) {
					r.pass(time.Duration(round) * 17 * time.Second)
					r.send(messages(10, "well")...)
					equal(r, fmt.Sprint("deleted with ", slots, " slots"), r.info().Deleted, 10*(round+1))
				}
				equal(r, "open once it is known to hang", r.info().PushInFlight <= 2, true)
			})
		}
	}
}

// rateAmong counts the requests that 1,000 endpoints answer in a span of time, if
// some hang and each of the others takes 400 ms.
func rateAmong(t *testing.T, slots, hanging int, warmUp, span time.Duration) (answered uint64, open int) {
	withRig(t, queue.Settings{PushConcurrency: slots, PushTimeout: 10 * time.Second, Paused: true}, func(r *rig) {
		r.handle(func(w http.ResponseWriter, request *http.Request) {
			if strings.HasPrefix(request.URL.Path, "/hang") {
				hang(w, request)
				return
			}
			time.Sleep(400 * time.Millisecond)
		})
		for i := range 1000 {
			group := fmt.Sprint("well", i)
			if i%10 == 0 && i < 10*hanging {
				group = fmt.Sprint("hang", i)
			}
			r.ownURL(group)
			r.send(messages(12, group)...)
		}
		r.configure(func(s *queue.Settings) { s.Paused = false })
		r.pass(warmUp)
		before := r.info().Deleted
		r.pass(span)
		answered, open = r.info().Deleted-before, read(r, &r.open)
	})
	return answered, open
}

func TestAHundredHangingEndpointsLeaveTheOthersTheirRate(t *testing.T) {
	const span, unhindered = 20 * time.Second, 64 * 50
	if got, _ := rateAmong(t, 0, 100, 15*time.Second, span); got < unhindered*97/100 {
		t.Errorf("%d answers of %d", got, unhindered)
	}
	if got, open := rateAmong(t, 64, 100, 35*time.Second, span); got < unhindered*90/100 || open > 64 {
		t.Errorf("with a push_concurrency of 64: %d answers of %d, and %d at once", got, unhindered, open)
	}
}

func TestSlowEndpointsThatAreAllAlikeKeepToTheDefault(t *testing.T) {
	if got, open := rateAmong(t, 0, 0, 0, 4*time.Second); got != 64*10 || open != 64 {
		t.Errorf("%d answers, and %d at once", got, open)
	}
}

func TestASlowEndpointAmongQuickOnesKeepsManySlots(t *testing.T) {
	withRig(t, queue.Settings{}, func(r *rig) {
		r.ownURL("slow", "quick")
		r.handle(onlyFor("slow", func(http.ResponseWriter, *http.Request) { time.Sleep(5 * time.Second) }))
		r.send(messages(500, "quick")...)
		r.pass(time.Second)
		r.send(messages(200, "slow")...)
		r.pass(6 * time.Second)
		state := r.group("slow").Push
		equal(r, "state", fmt.Sprintln(state.State, state.Slow, state.InFlight), "ok true 48\n")
	})
}

func TestAPurgedEndpointThatHangsDoesNotBlockTheLine(t *testing.T) {
	withRig(t, queue.Settings{PushConcurrency: 8}, func(r *rig) {
		r.ownURL("a", "b")
		r.handle(onlyFor("a", hang))
		r.send(messages(20, "a")...)
		r.pass(time.Millisecond)
		_, err := r.broker.Purge(queue.Queue, "q", false)
		r.must(err)
		r.send(queue.Message{Group: "a"}, queue.Message{Group: "b"})
		equal(r, "deleted", r.info().Deleted, 1)
	})
}

// counted is room for 100 connections, which is 40 requests.
type counted struct{ open atomic.Int64 }

func (*counted) Limit() int   { return 100 }
func (c *counted) Take() bool { return c.open.Add(1) <= 100 || c.open.Add(-1) < 0 }
func (c *counted) Give()      { c.open.Add(-1) }

func TestQueuesShareTheRoomForConnections(t *testing.T) {
	withRig(t, queue.Settings{PushURL: hook}, func(r *rig) {
		connections := new(counted)
		r.stop(0)
		r.options.Connections = connections
		r.startService()
		r.handle(onlyFor("hang", hang))
		hangIn := func(from, to int) {
			for i := from; i < to; i++ {
				r.create(fmt.Sprint(i), queue.Settings{PushURL: hook, Backoff: time.Hour})
				_, err := r.broker.Send(queue.Queue, fmt.Sprint(i), messages(30, "hang")...)
				r.must(err)
				r.pass(time.Millisecond)
			}
		}
		hangIn(0, 5)
		r.send(messages(10, "")...)
		equal(r, "deleted beside queues that hang", r.info().Deleted, 10)
		equal(r, "open", read(r, &r.open), 20+4)

		hangIn(5, 30)
		r.send(messages(10, "")...)
		equal(r, "deleted, and open, when all room is taken", fmt.Sprint(r.info().Deleted, read(r, &r.open)), "10 40")
		r.pass(31 * time.Second)
		equal(r, "deleted once there is room", r.info().Deleted, 20)

		r.stop(0)
		r.pass(time.Second)
		equal(r, "connections after the stop", connections.open.Load(), 0)
		connections.open.Store(100)
		r.startService()
		r.send(messages(1, "")...)
		equal(r, "error", r.only("q").LastError, "no connection: "+errNoDescriptors.Error())
	})
}

func TestBusyQueuesTakeTurnsWhenAllRoomIsTaken(t *testing.T) {
	withRig(t, queue.Settings{}, func(r *rig) {
		r.stop(0)
		r.handle(func(http.ResponseWriter, *http.Request) { time.Sleep(time.Second) })
		for i := range 41 {
			r.create(fmt.Sprint(i), queue.Settings{PushURL: hook, PushConcurrency: 1})
			_, err := r.broker.Send(queue.Queue, fmt.Sprint(i), messages(10, "")...)
			r.must(err)
		}
		r.options.Connections = new(counted)
		r.startService()
		r.pass(5 * time.Second)
		for i := range 41 {
			if n := r.infoOf(fmt.Sprint(i)).Deleted; n == 0 {
				r.Errorf("queue %d has had no turn", i)
			}
		}
		equal(r, "most at once", read(r, &r.peak), 40)
	})
}

func TestAQueueTakesUpRoomThatAnotherFrees(t *testing.T) {
	withRig(t, queue.Settings{PushURL: hook, PushTimeout: time.Hour}, func(r *rig) {
		r.stop(0)
		r.options.Connections = new(counted)
		r.startService()
		r.handle(hang)
		r.create("other", queue.Settings{PushURL: hook, Backoff: time.Hour})
		_, err := r.broker.Send(queue.Queue, "other", messages(20, "")...)
		r.must(err)
		r.pass(time.Second)
		r.send(messages(10, "")...)
		equal(r, "open at first", r.info().PushInFlight, 1)
		r.pass(30 * time.Second)
		equal(r, "open after the other's timeouts", r.info().PushInFlight, 10)
	})
}

func TestIdleQueuesAndGroupsCostNoGoroutines(t *testing.T) {
	withRig(t, queue.Settings{}, func(r *rig) {
		for i := range 200 {
			r.create(fmt.Sprint("idle", i), queue.Settings{PushURL: hook})
			_, err := r.broker.Send(queue.Queue, fmt.Sprint("idle", i), queue.Message{})
			r.must(err)
			r.ownURL(fmt.Sprint(i))
			r.send(queue.Message{Group: fmt.Sprint(i)})
		}
		r.pass(time.Minute)
		equal(r, "requests", len(r.requests()), 400)
		if n := runtime.NumGoroutine(); n > 50 {
			r.Errorf("%d goroutines", n)
		}
	})
}

func TestAHandlerThatSlowsDownGetsNoMoreAtOnceForItsManyGroups(t *testing.T) {
	withRig(t, queue.Settings{PushURL: hook}, func(r *rig) {
		r.ownURL("well")
		r.send(messages(100, "well")...)
		r.pass(time.Second)
		var open, peak int
		r.handle(func(_ http.ResponseWriter, request *http.Request) {
			if request.URL.Path == "/hook" {
				r.locked(func() { open++; peak = max(peak, open) })
				time.Sleep(5 * time.Second)
				r.locked(func() { open-- })
			}
		})
		for i := range 300 {
			if i%3 > 0 { // the others use the queue's URL
				r.override(fmt.Sprint(i), queue.GroupOverride{PushURL: fmt.Sprintf("http://user%d@example.com/hook?tenant=%d", i, i)})
			}
			r.send(messages(2, fmt.Sprint(i))...)
		}
		r.pass(3 * time.Second)
		r.send(messages(10, "well")...)
		equal(r, "deleted beside it", r.info().Deleted, 110)
		r.pass(time.Minute)
		equal(r, "deleted", r.info().Deleted, 710)
		equal(r, "most at once", read(r, &peak), 64)
	})
}

func TestAGroupIsNotLeftWaitingBehindOnesThatHaveNothingToSend(t *testing.T) {
	withRig(t, queue.Settings{}, func(r *rig) {
		r.handle(func(http.ResponseWriter, *http.Request) { time.Sleep(5 * time.Second) })
		for i := range 300 {
			r.override(fmt.Sprint(i), queue.GroupOverride{PushURL: hook})
			r.send(messages(1, fmt.Sprint(i))...)
		}
		r.pass(2 * time.Second)
		_, err := r.broker.Purge(queue.Queue, "q", false)
		r.must(err)
		r.send(messages(1, "299")...)
		r.pass(9 * time.Second)
		equal(r, "requests", len(r.requests()), 64+1)
	})
}

func TestAQueueHasABoundOnItsRequestsHoweverManyEndpointsHang(t *testing.T) {
	withRig(t, queue.Settings{PushTimeout: time.Hour}, func(r *rig) {
		r.handle(hang)
		for i := range 2200 {
			r.ownURL(fmt.Sprint(i))
			r.send(messages(1, fmt.Sprint(i))...)
		}
		r.pass(time.Minute)
		equal(r, "most at once", read(r, &r.peak), 2112)
	})
}
