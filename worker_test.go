package vowq_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vowq/vowq"
)

// work starts a worker. stop ends its context and waits for it.
func (r *rig) work(options vowq.WorkOptions, handler vowq.Handler) (stop func() error) {
	ctx, cancel := context.WithCancel(r.Context())
	options.Logger = slog.New(slog.DiscardHandler)
	ended := make(chan error, 1)
	go func() { ended <- r.queue.Work(ctx, handler, options) }()
	stop = sync.OnceValue(func() error {
		cancel()
		return <-ended
	})
	r.Cleanup(func() { _ = stop() })
	return stop
}

// takes is a handler that needs d, unless it is cancelled. It reports how it ended.
func takes(d time.Duration) (vowq.Handler, <-chan error) {
	ends := make(chan error, 100)
	return func(ctx context.Context, _ vowq.Delivery) error {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
		ends <- context.Cause(ctx)
		return context.Cause(ctx)
	}, ends
}

func TestAWorkerReceivesOnlyWhatItCanStart(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		r.send(strings.Split("abcdefg", "")...)
		handler, _ := takes(time.Second)
		r.work(vowq.WorkOptions{Concurrency: 3}, handler)
		for _, want := range []string{"4/3/0", "1/3/0", "0/1/0", "0/0/0"} {
			r.equal("backlog", r.backlog(), want)
			time.Sleep(time.Second)
		}
	})
}

func TestASlowHandlerKeepsItsMessageThroughAShortOutage(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		r.send("slow")
		handler, ends := takes(10 * time.Minute)
		r.work(vowq.WorkOptions{Concurrency: 2}, handler)
		time.Sleep(59 * time.Second)
		r.link.cutFor(19 * time.Second)
		r.must(<-ends)
		r.equal("backlog", r.backlog(), "0/0/0")
		r.equal("further runs", len(ends), 0)
	})
}

func TestAHandlerIsCancelledWhenItsHoldIsLost(t *testing.T) {
	for name, c := range map[string]struct {
		lose  func(r *rig)
		after time.Duration
	}{
		"out of reach": {func(r *rig) { r.link.cutFor(time.Hour) }, 30 * time.Second},
		"hold limit":   {func(*rig) {}, 12 * time.Hour},
		"cancelled": {func(r *rig) {
			held, err := r.direct.Peek(r.Context(), 1)
			r.must(err)
			r.must(r.direct.Cancel(r.Context(), held[0].ID))
		}, 10 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, vowq.Settings{}, func(r *rig) {
				r.send("x")
				began := time.Now()
				handler, ends := takes(24 * time.Hour)
				r.work(vowq.WorkOptions{}, handler)
				r.equal("backlog", r.backlog(), "0/1/0")
				c.lose(r)
				r.is(<-ends, vowq.ErrHoldLost)
				if took := time.Since(began); took > c.after || took < c.after-time.Second {
					r.Errorf("cancelled after %v, want just before %v", took, c.after)
				}
			})
		})
	}
}

func TestEveryKindOfFailureReleases(t *testing.T) {
	var nilError *os.PathError // its methods panic
	for reason, fail := range map[string]func() error{
		"provider down":     func() error { return errors.New("provider down") },
		"panic: oops":       func() error { panic("oops") },
		"nil pointer":       func() error { return nilError },
		"without returning": func() error { runtime.Goexit(); return nil },
	} {
		withRig(t, vowq.Settings{Backoff: time.Hour}, func(r *rig) {
			r.send("a", "b")
			r.work(vowq.WorkOptions{}, func(context.Context, vowq.Delivery) error { return fail() })
			r.equal(reason, r.backlog(), "0/0/2")
			peeked, err := r.direct.Peek(r.Context(), 1)
			if r.must(err); !strings.Contains(peeked[0].LastError, reason) {
				r.Errorf("last error %q, want %q", peeked[0].LastError, reason)
			}
		})
	}
}

func TestRetryAfterDelaysTheNextAttempt(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		r.send("x")
		began, second := time.Now(), make(chan string)
		r.work(vowq.WorkOptions{}, func(_ context.Context, d vowq.Delivery) error {
			if d.Attempts == 1 {
				return vowq.RetryAfter(90*time.Second, errors.New("429"))
			}
			second <- time.Since(began).String() + " " + d.LastError
			return nil
		})
		r.equal("second attempt", <-second, "1m30s 429")
	})
}

// failFor runs a worker whose handler always returns err, and counts its runs.
func (r *rig) failFor(d time.Duration, err error) int {
	var runs atomic.Int64
	r.send("x")
	stop := r.work(vowq.WorkOptions{}, func(context.Context, vowq.Delivery) error {
		time.Sleep(time.Second / 10)
		runs.Add(1)
		return err
	})
	time.Sleep(d)
	r.must(stop())
	return int(runs.Load())
}

func TestAFailureBacksOffUnlessItAsksForNoWait(t *testing.T) {
	for name, c := range map[string]struct {
		err         error
		least, most int
	}{
		"an error":        {errors.New("down"), 4, 5},
		"with no text":    {errors.New(""), 4, 5},
		"that is no text": {errors.New("\xff"), 4, 5},
		"no wait":         {vowq.RetryAfter(0, errors.New("down")), 100, 101},
	} {
		withRig(t, vowq.Settings{}, func(r *rig) {
			if runs := r.failFor(10*time.Second, c.err); runs < c.least || runs > c.most {
				r.Errorf("%s: %d runs in 10 s, want %d to %d", name, runs, c.least, c.most)
			}
		})
	}
}

func TestASnoozeSpendsNoAttemptAndSkipsTheBackoff(t *testing.T) {
	for _, snooze := range []error{vowq.Snooze(time.Minute), vowq.RetryAfter(time.Minute, nil), fmt.Errorf("later: %w", vowq.Snooze(time.Minute))} {
		withRig(t, vowq.Settings{Backoff: time.Hour}, func(r *rig) {
			r.allowOneAttempt()
			r.link.loseOKs("release", 1)
			r.equal("runs", r.failFor(150*time.Second, snooze), 3)
			r.equal("attempts", r.receive(vowq.ReceiveOptions{Wait: time.Minute}).Attempts, 1)
		})
	}
}

func TestReleaseAndSnoozeByHand(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		r.send("x")
		next := func() string { return r.receive(vowq.ReceiveOptions{Wait: time.Minute}).Receipt }
		r.must(r.queue.Release(r.Context(), next(), 0, "down"))
		r.equal("after a failure", r.backlog(), "0/0/1")
		r.must(r.queue.Release(r.Context(), next(), -1, "down"))
		r.equal("with no wait", r.backlog(), "1/0/0")
		r.must(r.queue.Release(r.Context(), next(), 0, ""))
		r.equal("with no reason", r.backlog(), "1/0/0")
		r.must(r.queue.Snooze(r.Context(), next(), time.Second))
		r.equal("snoozed", r.backlog(), "0/0/1")
		r.equal("attempts", r.receive(vowq.ReceiveOptions{Wait: time.Minute}).Attempts, 4)
	})
}

func TestAWorkerAsksForAHoldThatItCanKeep(t *testing.T) {
	for name, c := range map[string]struct{ queue, option, lag time.Duration }{
		"no timeout":     {0, 0, 0},
		"a short one":    {time.Millisecond, 0, 100 * time.Millisecond},
		"a short option": {time.Minute, time.Millisecond, 100 * time.Millisecond},
	} {
		withRig(t, vowq.Settings{}, func(r *rig) {
			r.allowOneAttempt()
			r.setVisibility(c.queue)
			r.link.answerLag = c.lag
			r.send("x")
			handler, ends := takes(time.Minute)
			r.work(vowq.WorkOptions{Concurrency: 2, Visibility: c.option}, handler)
			time.Sleep(2 * time.Minute)
			r.equal(name+": backlog", r.backlog(), "0/0/0")
			if len(ends) != 1 || <-ends != nil {
				r.Errorf("%s: the handler did not run once to its end", name)
			}
		})
	}
}

func TestAWorkerRaisesAHoldThatEndsOnItsWay(t *testing.T) {
	withRig(t, vowq.Settings{Visibility: time.Second}, func(r *rig) {
		r.allowOneAttempt()
		r.link.answerLag = 900 * time.Millisecond
		r.send("x")
		handler, ends := takes(0)
		r.work(vowq.WorkOptions{}, handler)
		time.Sleep(time.Minute)
		r.equal("runs", len(ends), 1)
	})
}

func TestAWorkerOutlastsAChangeToNoTimeout(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		r.send("running", "next")
		handler, ends := takes(time.Minute)
		r.work(vowq.WorkOptions{}, handler)
		r.equal("backlog", r.backlog(), "1/1/0")
		r.setVisibility(0)
		time.Sleep(3 * time.Minute)
		r.equal("backlog", r.backlog(), "0/0/0")
		r.equal("runs", len(ends), 2)
		r.must(errors.Join(<-ends, <-ends))
	})
}

func (r *rig) setVisibility(d time.Duration) {
	r.must(r.direct.Configure(r.Context(), func(s *vowq.Settings) { s.Visibility = d }))
}

// allowOneAttempt makes a spent attempt plain to see: its message leaves the queue.
func (r *rig) allowOneAttempt() {
	r.must(r.client.Queue("dead").Create(r.Context(), vowq.Settings{}))
	r.must(r.direct.Configure(r.Context(), func(s *vowq.Settings) { s.MaxAttempts, s.DeadLetter = 1, "dead" }))
}

func TestShutdownDrains(t *testing.T) {
	for work, want := range map[time.Duration]string{29 * time.Second: "1/0/0", time.Hour: "2/0/0"} {
		withRig(t, vowq.Settings{Visibility: 5 * time.Second}, func(r *rig) {
			r.send("running", "waiting")
			handler, ends := takes(work)
			stop, began := r.work(vowq.WorkOptions{}, handler), time.Now()
			r.equal("backlog", r.backlog(), "1/1/0")
			r.must(stop())
			r.equal("time to stop", time.Since(began), min(work, 30*time.Second))
			r.equal("backlog", r.backlog(), want)
			r.equal("runs", len(ends), 1)
		})
	}
}

func TestShutdownDoesNotWaitForABrokerThatIsAway(t *testing.T) {
	withRig(t, vowq.Settings{Visibility: time.Hour}, func(r *rig) {
		r.send("x")
		handler, _ := takes(time.Second)
		stop, began := r.work(vowq.WorkOptions{Drain: 2 * time.Second}, handler), time.Now()
		r.equal("backlog", r.backlog(), "0/1/0")
		r.link.cutFor(time.Hour)
		r.must(stop())
		r.equal("time to stop", time.Since(began), 7*time.Second)
	})
}

func TestAWorkerOutlastsAnOutageButNotItsQueue(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		r.link.cutFor(10 * time.Minute)
		r.send("x")
		handler, ends := takes(0)
		stop := r.work(vowq.WorkOptions{}, handler)
		r.must(<-ends)
		r.equal("backlog", r.backlog(), "0/0/0")

		r.link.broker.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodDelete, "/v1/queues/q", nil))
		time.Sleep(time.Second)
		r.is(stop(), vowq.ErrNotFound)
	})
}

func TestAProxys404StopsAWorkerOnlyAtItsStart(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		handler, ends := takes(0)
		r.link.proxied = true
		r.link.cutFor(time.Second)
		if err := r.queue.Work(r.Context(), handler, vowq.WorkOptions{}); err == nil || !strings.Contains(err.Error(), "404") {
			r.Errorf("at a wrong address: %v", err)
		}

		time.Sleep(time.Second)
		stop := r.work(vowq.WorkOptions{}, handler)
		r.equal("backlog", r.backlog(), "0/0/0")
		r.link.cutFor(time.Minute)
		time.Sleep(2 * time.Minute)
		r.send("x")
		r.equal("backlog", r.backlog(), "0/0/0")
		r.equal("runs", len(ends), 1)
		r.must(stop())
	})
}

func TestAFIFOGroupIsHandledInOrderAndGroupsInParallel(t *testing.T) {
	withRig(t, vowq.Settings{FIFO: true}, func(r *rig) {
		for _, body := range []string{"a1", "a2", "a3", "b1", "b2", "b3"} {
			_, err := r.direct.Send(r.Context(), vowq.Message{Body: []byte(body), Group: body[:1]})
			r.must(err)
		}
		seen := map[string]*atomic.Value{"a": {}, "b": {}}
		r.work(vowq.WorkOptions{Concurrency: 10}, func(_ context.Context, d vowq.Delivery) error {
			before, _ := seen[d.Group].Load().(string)
			time.Sleep(time.Second)
			seen[d.Group].Store(before + string(d.Body))
			if string(d.Body) == "a1" && d.Attempts == 1 {
				return errors.New("once")
			}
			return nil
		})
		time.Sleep(5 * time.Second)
		r.equal("backlog", r.backlog(), "0/0/0")
		r.equal("order", []any{seen["a"].Load(), seen["b"].Load()}, []any{"a1a1a2a3", "b1b2b3"})
	})
}

func TestOneReceiveStartsManyFIFOGroups(t *testing.T) {
	withRig(t, vowq.Settings{FIFO: true}, func(r *rig) {
		for i := range 100 {
			_, err := r.direct.Send(r.Context(), vowq.Message{Group: fmt.Sprint(i % 50)})
			r.must(err)
		}
		r.link.receiveLag = time.Second
		handler, _ := takes(time.Second * 10)
		r.work(vowq.WorkOptions{Concurrency: 80}, handler)
		time.Sleep(time.Second)
		r.equal("backlog", r.backlog(), "50/50/0")
	})
}
