package vowqtest_test

import (
	"context"
	"log/slog"
	"testing"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/vowqtest"
)

func TestASenderAndAWorkerRideOutARestart(t *testing.T) {
	broker := vowqtest.New(t)
	queue := broker.Queue("..", vowq.Settings{})
	ctx, stop := context.WithCancel(t.Context())
	handled, stopped, errs := make(chan string), make(chan struct{}), make(chan error, 3)
	send := func(body string) {
		_, err := queue.Send(ctx, vowq.Message{Body: []byte(body)})
		errs <- err
	}
	go func() {
		errs <- queue.Work(ctx, func(_ context.Context, d vowq.Delivery) error {
			handled <- string(d.Body)
			<-stopped
			return nil
		}, vowq.WorkOptions{Logger: slog.New(slog.DiscardHandler)})
	}()
	send("before")
	got := <-handled

	broker.Stop()
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		send("during")
	}()
	close(stopped)
	broker.Start()
	got += " " + <-handled
	<-sent
	stop()
	for range cap(errs) {
		if err := <-errs; err != nil {
			t.Error(err)
		}
	}
	if left, err := queue.Peek(t.Context(), 10); got != "before during" || len(left) > 0 || err != nil {
		t.Errorf("handled %q and left %v, %v", got, left, err)
	}
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		vowqtest.New(b).Stop()
	}
}
