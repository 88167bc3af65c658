package vowqtest_test

import (
	"context"
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/vowqtest"
)

func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestJobsAreWorkedAndRetriedWithoutASleep(t *testing.T) {
	signUp := vowq.Kind[string]{Name: "sign-up"}
	remind := vowq.Kind[string]{Name: "remind", RetryDelays: []time.Duration{time.Hour}}
	broker := vowqtest.New(t)
	users, emails := broker.Queue("users", vowq.Settings{}), broker.Queue("emails", vowq.Settings{})
	handler := vowq.Dispatch(
		signUp.Handle(func(ctx context.Context, job vowq.Job[string]) error {
			_, now := remind.Send(ctx, emails, job.Args)
			_, later := remind.Send(ctx, emails, job.Args+" again", func(m *vowq.Message) { m.At = time.Now().Add(24 * time.Hour) })
			return errors.Join(now, later)
		}),
		remind.Handle(func(_ context.Context, job vowq.Job[string]) error {
			return map[int]error{1: errors.New("down")}[job.Attempts]
		}),
	)
	broker.Advance(48 * time.Hour)
	_, err := signUp.Send(t.Context(), users, "ada")
	expect(t, "error", err, nil)
	for i, step := range []struct {
		pass time.Duration
		runs int
	}{{0, 2}, {50 * time.Minute, 0}, {10 * time.Minute, 1}, {22 * time.Hour, 0}, {time.Hour, 1}} {
		broker.Advance(step.pass)
		if i == 2 {
			broker.Stop()
			broker.Start()
		}
		expect(t, "runs after "+step.pass.String(), broker.Work(handler, vowq.WorkOptions{Concurrency: 4}, emails, users), step.runs)
	}
	expect(t, "reminders", vowqtest.Jobs(broker, "emails", remind), []string{"ada", "ada again"})
	expect(t, "sign-ups", len(vowqtest.Jobs(broker, "emails", signUp)), 0)
}

func TestAdvanceWakesAWaitingWorker(t *testing.T) {
	broker := vowqtest.New(t)
	queue := broker.Queue("q", vowq.Settings{Rate: 0.001})
	_, err := queue.SendBatch(t.Context(), make([]vowq.Message, 2))
	expect(t, "error", err, nil)
	expect(t, "runs", broker.Work(func(context.Context, vowq.Delivery) error { return nil }, vowq.WorkOptions{}, queue), 1)
	received := make(chan int)
	go func() {
		got, _ := queue.Receive(t.Context(), vowq.ReceiveOptions{Wait: time.Minute})
		received <- len(got)
	}()
	_, err = queue.Info(t.Context()) // gives the receive time to arrive
	expect(t, "error", err, nil)
	broker.Advance(time.Hour)
	expect(t, "received", <-received, 1)
}

func TestSentShowsWhatAnyClientStored(t *testing.T) {
	broker := vowqtest.New(t)
	broker.Queue("q", vowq.Settings{})
	own, err := vowq.NewClient(vowq.Config{URL: broker.URL})
	expect(t, "error", err, nil)
	defer own.Close()
	keyed := vowq.Message{Body: []byte("a"), Key: "k", Group: "g", Delay: time.Hour, Priority: 2, Attributes: map[string]string{"x": "y"}}
	unique := vowq.Message{Body: []byte("b"), Unique: "u", IfPending: vowq.Skip}
	for _, m := range []vowq.Message{keyed, keyed, unique, unique} {
		_, err := own.Queue("q").Send(t.Context(), m)
		expect(t, "error", err, nil)
	}
	expect(t, "sent", broker.Sent("q"), []vowq.Message{keyed, unique})
}
