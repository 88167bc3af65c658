package vowq_test

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/internal/front/api"
	"github.com/vowq/vowq/internal/wire"
	"github.com/vowq/vowq/vowqtest"
)

func (r *rig) timeToStop(stop func() error) time.Duration {
	r.Helper()
	synctest.Wait()
	began := time.Now()
	r.must(stop())
	return time.Since(began)
}

func TestAnIdleWorkerStopsPromptly(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(r *rig)
		within  time.Duration
	}{
		"waiting":                        {func(*rig) {}, 0},
		"the end overtakes the receive":  {func(r *rig) { r.link.receiveLag = 100 * time.Millisecond }, 200 * time.Millisecond},
		"an older broker":                {func(r *rig) { r.refuseSnoozes(wire.Invalid) }, 500 * time.Millisecond},
		"a broker that has gone silent":  {func(r *rig) { r.link.broker = silentAfterInfo(r.link.broker) }, 5 * time.Second},
		"a broker that drops each reply": {func(r *rig) { r.link.loseOKs("receive", 1000) }, 0},
	} {
		withRig(t, vowq.Settings{}, func(r *rig) {
			c.prepare(r)
			handler, _ := takes(0)
			if took := r.timeToStop(r.work(vowq.WorkOptions{}, handler)); took > c.within {
				r.Errorf("%s: stopped after %v, want %v at most", name, took, c.within)
			}
		})
	}
}

func silentAfterInfo(broker http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			broker.ServeHTTP(w, r)
		} else {
			<-r.Context().Done()
		}
	})
}

// refuseSnoozes plays a broker, or a cluster's leader, that also cannot end a receive.
func (r *rig) refuseSnoozes(code wire.Code) {
	broker := r.link.broker
	r.link.broker = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body) // from memory
		request.Body = io.NopCloser(bytes.NewReader(body))
		switch {
		case strings.Contains(request.URL.Path, "/receives/"):
			api.WriteError(w, wire.Errorf(wire.UnknownRoute, "no such route"))
		case bytes.Contains(body, []byte(`"snooze":`)):
			api.WriteError(w, wire.Errorf(code, "no snoozes"))
		default:
			broker.ServeHTTP(w, request)
		}
	})
}

// stopWithWorkInHand stops a worker that has one message in a handler, which the
// drain cuts off, and two in an answer on its way. It returns all three.
func (r *rig) stopWithWorkInHand() []vowq.Delivery {
	r.link.answerLag = 100 * time.Millisecond
	r.send("running")
	handler, ends := takes(time.Hour)
	stop := r.work(vowq.WorkOptions{Concurrency: 3, Drain: -1}, handler)
	time.Sleep(time.Second)
	_, err := r.direct.SendBatch(r.Context(), []vowq.Message{{}, {}})
	r.must(err)
	r.equal("before the stop", r.backlog(), "0/3/0")
	r.must(stop())
	r.equal("runs", len(ends), 1)
	r.equal("after the stop", r.backlog(), "3/0/0")
	again, err := r.direct.Receive(r.Context(), vowq.ReceiveOptions{Max: 3})
	r.must(err)
	r.equal("messages", len(again), 3)
	return again
}

func TestAStopSpendsNoAttempt(t *testing.T) {
	withRig(t, vowq.Settings{Backoff: time.Hour}, func(r *rig) {
		r.allowOneAttempt()
		for _, d := range r.stopWithWorkInHand() {
			r.equal("attempts", d.Attempts, 1)
		}
	})
}

func TestAStopReleasesWhereASnoozeIsRefused(t *testing.T) {
	for _, code := range []wire.Code{wire.Invalid, wire.Conflict} {
		withRig(t, vowq.Settings{}, func(r *rig) {
			r.refuseSnoozes(code)
			for _, d := range r.stopWithWorkInHand() {
				r.equal("attempts", d.Attempts, 2)
				r.equal("last error", d.LastError, "vowq: the worker is shutting down")
			}
		})
	}
}

func TestAWorkerDoesNotReceiveWhatItsDrainCutOff(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		r.refuseSnoozes(wire.Invalid)
		r.send("x")
		handler, _ := takes(time.Hour)
		r.timeToStop(r.work(vowq.WorkOptions{Concurrency: 2, Drain: -1}, handler))
		r.equal("attempts", r.receive(vowq.ReceiveOptions{}).Attempts, 2)
	})
}

func TestAWorkerWaitsLessThanItsHTTPClient(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		r.link.answerLag = 100 * time.Millisecond
		client, err := vowq.NewClient(vowq.Config{HTTPClient: &http.Client{Transport: r.link, Timeout: 2 * time.Second}})
		r.must(err)
		r.queue = client.Queue("q")
		handler, ends := takes(0)
		r.work(vowq.WorkOptions{}, handler)
		time.Sleep(2050 * time.Millisecond) // an answer would be on its way at the timeout
		r.send("x")
		time.Sleep(time.Second)
		r.equal("runs", len(ends), 1)
	})
}

func TestManyStopsOfABusyWorkerStrandNothing(t *testing.T) {
	const stops, concurrency = 20, 50
	broker := vowqtest.New(t)
	dead := broker.Queue("dead", vowq.Settings{})
	r := &rig{T: t, direct: broker.Queue("q", vowq.Settings{Visibility: time.Hour, MaxAttempts: 1, DeadLetter: "dead"})}
	var sent, handled atomic.Int64
	for stop := range stops {
		_, err := r.direct.SendBatch(t.Context(), make([]vowq.Message, 4*concurrency))
		r.must(err)
		sent.Add(4 * concurrency)
		ctx, cancel := context.WithCancel(t.Context())
		last := handled.Load() + 2*concurrency + int64(stop)
		r.must(r.direct.Work(ctx, func(_ context.Context, d vowq.Delivery) error {
			if r.equal("attempts", d.Attempts, 1); handled.Add(1) == last {
				cancel()
			}
			return nil
		}, vowq.WorkOptions{Concurrency: concurrency, Logger: slog.New(slog.DiscardHandler)}))
		cancel()
		info, err := r.direct.Info(t.Context())
		if r.must(err); info.InFlight+info.Delayed > 0 || int64(info.Ready) != sent.Load()-handled.Load() {
			t.Fatalf("stop %d: %d sent and %d handled, but the queue has %+v", stop, sent.Load(), handled.Load(), info)
		}
	}
	letters, err := dead.Peek(t.Context(), 1)
	r.must(err)
	r.equal("dead letters", len(letters), 0)
}

func TestAWorkerThatWaitsToBeIdleCanBeStopped(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		r.send("x")
		handler, _ := takes(time.Hour)
		stop := r.work(vowq.WorkOptions{Concurrency: 2, UntilIdle: true, Drain: time.Second}, handler)
		r.equal("time to stop", r.timeToStop(stop), time.Second)
		r.equal("backlog", r.backlog(), "1/0/0")
	})
}

func TestASlowJobDoesNotIdleTheOtherHandlers(t *testing.T) {
	withRig(t, vowq.Settings{FIFO: true}, func(r *rig) {
		_, err := r.direct.SendBatch(r.Context(), []vowq.Message{{Group: "slow"}, {Group: "quick"}, {Group: "quick"}, {Group: "quick"}})
		r.must(err)
		r.work(vowq.WorkOptions{Concurrency: 3, UntilIdle: true}, func(_ context.Context, d vowq.Delivery) error {
			time.Sleep(map[string]time.Duration{"slow": 9 * time.Second, "quick": time.Second}[d.Group])
			return nil
		})
		time.Sleep(4 * time.Second)
		r.equal("backlog", r.backlog(), "0/1/0")
	})
}
