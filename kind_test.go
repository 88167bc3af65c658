package vowq_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vowq/vowq"
)

type order struct{ ID string }

var (
	confirm = vowq.Kind[order]{Name: "confirm", Formerly: []string{"email", ""}, Defaults: byOrder}
	invoice = vowq.Kind[order]{Name: "invoice", Defaults: byOrder}
)

func byOrder(o order) vowq.Message { return vowq.Message{Key: o.ID, Unique: o.ID, Priority: 1} }

// workOff works until nothing is ready, and returns the log.
func (r *rig) workOff(options vowq.WorkOptions, handler vowq.Handler) string {
	r.Helper()
	var log bytes.Buffer
	options.UntilIdle, options.Logger = true, slog.New(slog.NewTextHandler(&log, nil))
	r.must(r.queue.Work(r.Context(), handler, options))
	return log.String()
}

func (r *rig) sendMessage(m vowq.Message) vowq.Sent {
	r.Helper()
	sent, err := r.direct.Send(r.Context(), m)
	r.must(err)
	return sent
}

func (r *rig) sendKind(kind, body string) {
	r.sendMessage(vowq.Message{Body: []byte(body), Attributes: map[string]string{"vowq.kind": kind}})
}

func (r *rig) peek(queue string) []vowq.Delivery {
	r.Helper()
	peeked, err := r.client.Queue(queue).Peek(r.Context(), 100)
	r.must(err)
	return peeked
}

func (r *rig) contains(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.Errorf("no %q in %q", part, text)
		}
	}
}

func fails(err error) func(context.Context, vowq.Job[order]) error {
	return func(context.Context, vowq.Job[order]) error { return err }
}

func TestKindsShareAQueueButNotTheirKeys(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		ctx, topic := r.Context(), r.client.Topic("t")
		r.must(errors.Join(topic.Create(ctx), topic.Subscribe(ctx, "q")))
		_, err := confirm.Send(ctx, r.queue, order{"7"})
		r.must(err)
		_, err = invoice.Send(ctx, topic, order{"7"}, func(m *vowq.Message) { m.Priority++ })
		r.must(err)
		r.sendKind("email", `{"ID":"8","Newer":1}`)
		r.send(`{"ID":"9"}`)

		var done []string
		note := func(name string) func(context.Context, vowq.Job[order]) error {
			return func(_ context.Context, job vowq.Job[order]) error {
				done = append(done, fmt.Sprint(name, " ", job.Args.ID, " ", job.Priority, " ", job.Unique))
				return nil
			}
		}
		r.workOff(vowq.WorkOptions{}, vowq.Dispatch(confirm.Handle(note("c")), invoice.Handle(note("i"))))
		r.equal("done", done, []string{"i 7 2 invoice:7", "c 7 1 confirm:7", "c 8 0 ", "c 9 0 "})
		r.equal("backlog", r.backlog(), "0/0/0")
	})
}

func TestABadKindIsRefused(t *testing.T) {
	_, noName := vowq.Kind[int]{}.Message(1)
	_, noJSON := vowq.Kind[func()]{Name: "f"}.Message(func() {})
	_, ownBody := confirm.Message(order{}, func(m *vowq.Message) { m.Body = []byte("x") })
	for _, err := range []error{noName, noJSON, ownBody} {
		if !errors.Is(err, vowq.ErrInvalid) {
			t.Errorf("got %v", err)
		}
	}
	defer func() {
		if got := fmt.Sprint(recover()); !strings.Contains(got, `"email" is handled twice`) {
			t.Errorf("got %s", got)
		}
	}()
	vowq.Dispatch(confirm.Handle(fails(nil)), vowq.Kind[order]{Name: "email"}.Handle(fails(nil)))
}

func TestAnUnknownKindWaitsAtLittleCost(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		r.allowOneAttempt()
		r.sendKind("invoice", `{}`)
		r.sendKind("invoice", `{}`)
		r.sendKind("confirm", `{}`)
		dispatch := vowq.Dispatch(confirm.Handle(fails(nil)))
		log := r.workOff(vowq.WorkOptions{OnError: func(_ context.Context, _ vowq.Delivery, err error, _ bool) { r.Error(err) }}, dispatch)
		r.equal("lines about it", strings.Count(log, "kind=invoice"), 1)
		r.equal("backlog", r.backlog(), "0/0/2")

		var looks atomic.Int64
		stop := r.work(vowq.WorkOptions{}, func(ctx context.Context, d vowq.Delivery) error { looks.Add(1); return dispatch(ctx, d) })
		time.Sleep(time.Hour)
		r.must(stop())
		if n := looks.Load(); n < 2*10 || n > 2*40 {
			r.Errorf("two jobs came %d times in an hour", n)
		}
		time.Sleep(15 * time.Minute)
		r.workOff(vowq.WorkOptions{}, vowq.Dispatch(invoice.Handle(fails(nil))))
		r.equal("left and dead", []any{r.backlog(), len(r.peek("dead"))}, []any{"0/0/0", 0})
	})
}

func TestUndecodableArgumentsAreNeverDropped(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		r.must(r.client.Queue("dead").Create(r.Context(), vowq.Settings{}))
		r.must(r.direct.Apply(r.Context(), vowq.Settings{DeadLetter: "dead"}))
		r.work(vowq.WorkOptions{}, vowq.Dispatch(confirm.Handle(fails(nil))))
		r.sendKind("confirm", `{"ID":7}`)
		r.equal("with dead letters", r.backlog(), "0/0/0")
		r.contains(r.peek("dead")[0].LastError, `cannot decode the arguments of a job of kind "confirm"`)

		r.must(r.direct.Configure(r.Context(), func(s *vowq.Settings) { s.DeadLetter = "" }))
		r.sendKind("confirm", `{`)
		r.equal("without", r.backlog(), "0/0/1")
		r.contains(r.peek("q")[0].LastError, "cannot decode")
	})
}

func TestRetryDelaysApplyUnlessTheErrorHasItsOwn(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		kind := vowq.Kind[order]{Name: "k", RetryDelays: []time.Duration{time.Minute, 10 * time.Minute}}
		r.sendKind("k", `{}`)
		began, minutes, down := time.Now(), make(chan float64), errors.New("down")
		r.work(vowq.WorkOptions{}, vowq.Dispatch(kind.Handle(func(_ context.Context, job vowq.Job[order]) error {
			minutes <- time.Since(began).Minutes()
			if job.Attempts == 2 {
				panic(down)
			}
			return map[int]error{1: down, 3: down, 4: vowq.RetryAfter(2*time.Minute, down)}[job.Attempts]
		})))
		for _, want := range []float64{0, 1, 11, 21, 23} {
			r.equal("minutes", <-minutes, want)
		}
	})
}

func TestWhichTimeoutHolds(t *testing.T) {
	const m = time.Minute
	for _, c := range []struct{ kind, worker, want time.Duration }{
		{0, 0, 30 * m}, {m, 0, m}, {0, 60 * m, 60 * m}, {m, 2 * m, m}, {2 * m, m, m}, {-1, 0, 120 * m},
	} {
		withRig(t, vowq.Settings{}, func(r *rig) {
			r.sendKind("k", `{}`)
			began, timeouts := time.Now(), 0
			slow, _ := takes(120 * m)
			route := vowq.Kind[order]{Name: "k", Timeout: c.kind}.Handle(func(ctx context.Context, job vowq.Job[order]) error { return slow(ctx, job.Delivery) })
			r.workOff(vowq.WorkOptions{Timeout: c.worker, OnError: func(_ context.Context, _ vowq.Delivery, err error, _ bool) {
				r.is(err, context.DeadlineExceeded)
				timeouts += strings.Count(err.Error(), "timed out after "+c.want.String())
			}}, vowq.Dispatch(route))
			r.equal(fmt.Sprint(c), []any{time.Since(began), timeouts == 1}, []any{c.want, c.kind >= 0})
		})
	}
}

func TestAHandlerThatIgnoresItsTimeoutIsLeftBehind(t *testing.T) {
	withRig(t, vowq.Settings{Backoff: time.Hour}, func(r *rig) {
		r.send("hangs", "next")
		began := time.Now()
		r.workOff(vowq.WorkOptions{Timeout: time.Minute}, func(_ context.Context, d vowq.Delivery) error {
			if string(d.Body) == "hangs" {
				<-r.Context().Done()
			}
			return nil
		})
		r.equal("time and backlog", []any{time.Since(began), r.backlog()}, []any{70 * time.Second, "0/0/1"})
		r.contains(r.peek("q")[0].LastError, "timed out after 1m0s", "left running")
	})
}

func TestOnErrorHearsOfEveryFailureAndKnowsTheLast(t *testing.T) {
	for _, timeout := range []time.Duration{0, time.Minute} {
		withRig(t, vowq.Settings{}, func(r *rig) {
			r.allowOneAttempt()
			r.must(r.direct.Apply(r.Context(), vowq.Settings{MaxAttempts: 3}))
			r.sendMessage(vowq.Message{Key: "k1", Group: "acme", Body: []byte("secret"), Attributes: map[string]string{vowq.KindAttribute: "mail"}})
			var heard []string
			options := vowq.WorkOptions{Timeout: timeout, OnError: func(ctx context.Context, _ vowq.Delivery, err error, last bool) {
				_, panicked := errors.AsType[*vowq.PanicError](err)
				heard = append(heard, fmt.Sprint(err, panicked, last, ctx.Err()))
				panic("in the hook")
			}}
			log := ""
			for _, end := range []func() error{
				func() error { return vowq.Snooze(time.Second) },
				func() error { panic("oops") },
				func() error { runtime.Goexit(); return nil },
				func() error { return errors.New("down") },
			} {
				log += r.workOff(options, func(context.Context, vowq.Delivery) error { return end() })
				time.Sleep(time.Minute)
			}
			r.equal("heard", heard, []string{"panic: oops true false <nil>", "the handler ended without returning false false <nil>", "down false true <nil>"})
			r.equal("last error", r.peek("dead")[0].LastError, "down")
			r.equal("lines that name the job", strings.Count(log, "key=k1 group=acme kind=mail"), strings.Count(log, "\n"))
			r.contains(log, "kind_test.go", "in the hook")
			r.equal("the body is logged", strings.Contains(log, "secret"), false)
		})
	}
}

func TestMiddlewareRunsInOrderAroundSendsAndHandlers(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		var steps []string
		sending := func(name string) func(vowq.SendFunc) vowq.SendFunc {
			return func(next vowq.SendFunc) vowq.SendFunc {
				return func(ctx context.Context, to vowq.Sender, messages []vowq.Message) ([]vowq.Sent, error) {
					if to.Name() == "swallowed" {
						return nil, nil
					}
					messages[0].Attributes["via"] += name + to.Name()
					return next(ctx, to, messages)
				}
			}
		}
		handling := func(name string) func(vowq.Handler) vowq.Handler {
			return func(next vowq.Handler) vowq.Handler {
				return func(ctx context.Context, d vowq.Delivery) error {
					steps = append(steps, fmt.Sprint(name, next(ctx, d)))
					return nil
				}
			}
		}
		client := r.connect(r.link, vowq.Config{SendMiddleware: []func(vowq.SendFunc) vowq.SendFunc{sending("1"), sending("2")}})
		own := map[string]string{"via": "0"}
		r.link.loseOKs("batch", 1)
		_, err := client.Queue("q").Send(r.Context(), vowq.Message{Attributes: own})
		r.must(err)
		r.equal("the sender's attribute", own["via"], "0")
		if _, err := client.Topic("swallowed").Send(r.Context(), vowq.Message{}); err == nil {
			r.Error("a send that went nowhere succeeded")
		}
		options := vowq.WorkOptions{Middleware: []func(vowq.Handler) vowq.Handler{handling("outer "), handling("inner ")}}
		r.workOff(options, func(_ context.Context, d vowq.Delivery) error { panic(d.Attributes["via"]) })
		r.equal("steps", steps, []string{"inner panic: 01q2q", "outer <nil>"})
	})
}

func TestOneWorkerTakesSeveralQueues(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		ctx, other := r.Context(), r.client.Queue("other")
		r.must(other.Create(ctx, vowq.Settings{}))
		r.send("a", "b", "c", "d")
		_, err := other.SendBatch(ctx, make([]vowq.Message, 6))
		r.must(err)
		handler, ends := takes(time.Second)
		began := time.Now()
		r.must(r.client.Work(ctx, map[string]int{"q": 0, "other": 3}, handler, vowq.WorkOptions{Concurrency: 2, UntilIdle: true}))
		r.equal("runs and time", []any{len(ends), time.Since(began)}, []any{10, 2 * time.Second})

		r.is(r.client.Work(ctx, map[string]int{"q": 1, "missing": 1}, handler, vowq.WorkOptions{}), vowq.ErrNotFound)
		r.is(r.client.Work(ctx, nil, handler, vowq.WorkOptions{}), vowq.ErrInvalid)
	})
}

func TestUnknownKindsThatComeBackDoNotOvertakeAKnownOne(t *testing.T) {
	withRig(t, vowq.Settings{Rate: 10}, func(r *rig) {
		for range 100 {
			r.sendKind("invoice", `{}`)
		}
		r.sendKind("confirm", `{}`)
		began, took := time.Now(), make(chan time.Duration, 1)
		r.work(vowq.WorkOptions{}, vowq.Dispatch(confirm.Handle(func(context.Context, vowq.Job[order]) error {
			took <- time.Since(began)
			return nil
		})))
		r.equal("its turn came after", (<-took).Round(time.Second), 10*time.Second)
	})
}
