package push

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

func onlyFor(group string, handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Vowq-Group") == group {
			handler(w, request)
		}
	}
}

func TestGonePausesTheGroupUntilItIsResumed(t *testing.T) {
	for _, own := range []bool{true, false} {
		withRig(t, queue.Settings{PushURL: hook}, func(r *rig) {
			if own {
				r.ownURL("a")
			}
			r.handle(onlyFor("a", answer(410)))
			r.send(messages(100, "a")...)
			r.pass(time.Hour)
			r.send(messages(3, "b")...)
			a, info := r.group("a"), r.info()
			equal(r, "group", fmt.Sprintln(a.Ready, a.Override.Paused, a.Push.State, a.Push.LastError), "100 true gone 410 Gone\n")
			equal(r, "queue", fmt.Sprintln(info.Deleted, info.Settings.Paused, info.Push.FailingGroups[0].Group, r.attemptsSpent()), "3 false a 0\n")
			r.handle(nil)
			_, err := r.broker.ChangeGroup("q", "a", queue.GroupChange{Paused: new(false)})
			r.must(err)
			equal(r, "after the resume", fmt.Sprint(r.info().Deleted, r.info().FailingEndpoints), "103 0")
		})
	}
}

func TestGonePausesTheQueueIfNoOneGroupIsMeant(t *testing.T) {
	for _, groups := range [][]string{{""}, {"a", "b", "c", "d", "e", "f", "g"}} {
		withRig(t, queue.Settings{PushURL: hook, PushConcurrency: 1}, func(r *rig) {
			r.handle(answer(410))
			for _, group := range groups {
				r.send(messages(2, group)...)
			}
			r.pass(time.Hour)
			info := r.info()
			equal(r, "queue", fmt.Sprintln(info.Settings.Paused, info.Push.Endpoint.State, info.Ready, r.attemptsSpent()), fmt.Sprintln(true, "gone", 2*len(groups), 0))
			equal(r, "requests", len(r.requests()), min(len(groups), 5))
			r.handle(nil)
			r.configure(func(s *queue.Settings) { s.Paused = false })
			equal(r, "state", r.info().Push.Endpoint.State, queue.EndpointOK)
		})
	}
}

func TestAnAnswerFromAReplacedURLPausesNothing(t *testing.T) {
	withRig(t, queue.Settings{PushURL: "http://example.com/old"}, func(r *rig) {
		r.handle(func(w http.ResponseWriter, request *http.Request) {
			if time.Sleep(time.Second); request.URL.Path == "/old" {
				w.WriteHeader(http.StatusGone)
			}
		})
		r.send(messages(1, "")...)
		r.pass(time.Millisecond)
		r.configure(func(s *queue.Settings) { s.PushURL = hook })
		r.pass(2 * time.Second)
		equal(r, "deleted", r.info().Deleted, 1)
	})
}

func TestRetryAfterPausesForThatLongAndCostsNoAttempt(t *testing.T) {
	epoch := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC) // of fake time
	for header, want := range map[string]time.Duration{
		"90": 90 * time.Second, "0": time.Second, "99999999999999999999": 24 * time.Hour, epoch.Add(time.Hour).Format(http.TimeFormat): time.Hour,
	} {
		for _, group := range []string{"", "shared", "own"} {
			if want > time.Hour && group != "" { // even a fake day takes a while
				continue
			}
			withRig(t, queue.Settings{PushURL: hook}, func(r *rig) {
				r.ownURL("own")
				r.handle(onlyFor(group, answer(429, "Retry-After", header)))
				r.send(messages(1, group)...)
				r.pass(want - time.Millisecond)
				r.handle(nil)
				r.send(queue.Message{Group: group}, queue.Message{Group: "other"})
				equal(r, header+" for "+group+": others that went on", r.info().Deleted == 1, group != "")
				equal(r, "attempts", r.attemptsSpent(), 0)
				r.pass(time.Millisecond)
				equal(r, header+" for "+group+": deleted", r.info().Deleted, 3)
			})
		}
	}
}

func TestADeadEndpointIsProbedAndTheRestSpendNoAttempts(t *testing.T) {
	for _, group := range []string{"", "own"} {
		withRig(t, queue.Settings{PushURL: hook}, func(r *rig) {
			if r.down = true; group != "" {
				r.ownURL(group)
			}
			r.send(messages(200, group)...)
			equal(r, "attempts at first", r.attemptsSpent(), 5)
			dials := len(read(r, &r.dialled))
			r.pass(10 * time.Minute)
			const probes = 6 + 8 // after 1, 2, 4 … 32 s, and then each minute
			equal(r, "attempts", r.attemptsSpent(), 5+probes)
			equal(r, "dials", len(read(r, &r.dialled))-dials, probes)
			state := r.info().Push.Endpoint
			if group != "" {
				state = r.group(group).Push
			}
			equal(r, "state", fmt.Sprintln(state.State, state.LastError, time.Since(state.FailingSince), time.Until(state.RetryAt)), "probing no connection: connection refused 10m0s 3s\n")
			r.locked(func() { r.down = false })
			r.pass(time.Minute)
			equal(r, "failing endpoints after the next probe", r.info().FailingEndpoints, 0)
			// A message that has probed often may still be in its backoff, whose jitter differs from run to run.
			for _, m := range r.waiting("q") {
				if m.Status != queue.Delayed || m.Attempts < 2 {
					r.Errorf("message %d is still %v, after %d attempts", m.Sequence, m.Status, m.Attempts)
				}
			}
			r.pass(time.Hour)
			equal(r, "deleted after the longest backoff", r.info().Deleted, 200)
		})
	}
}

func TestAResumeOrANewURLEndsTheWaitForAProbe(t *testing.T) {
	for _, act := range []func(*rig){
		func(r *rig) { r.must(r.broker.ResumeUngrouped("q")) },
		func(r *rig) { r.configure(func(s *queue.Settings) { s.PushURL += "2" }) },
	} {
		withRig(t, queue.Settings{PushURL: hook}, func(r *rig) {
			r.down = true
			r.send(messages(50, "")...)
			r.pass(90 * time.Second)
			r.locked(func() { r.down = false })
			act(r)
			equal(r, "deleted", r.info().Deleted, 50)
		})
	}
}

func TestFailuresEndInTheDeadLetterQueue(t *testing.T) {
	withRig(t, queue.Settings{PushURL: hook}, func(r *rig) {
		r.create("dead", queue.Settings{})
		r.configure(func(s *queue.Settings) { s.DeadLetter, s.MaxAttempts, s.History = "dead", 8, time.Hour })
		r.down = true
		r.send(messages(1, "")...)
		r.pass(time.Hour)
		m := r.only("dead")
		equal(r, "dead letter", fmt.Sprintln(m.Attempts, m.LastError, len(m.Tries), m.Tries[0].Worker), "8 no connection: connection refused 8 push\n")
	})
}
