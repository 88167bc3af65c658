package sqlsuite

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/outbox"
)

// loseAnswer lets a request through to the broker, and loses what comes back.
func loseAnswer(request *http.Request) (*http.Response, error) {
	if response, err := http.DefaultTransport.RoundTrip(request); err == nil {
		_ = response.Body.Close()
	}
	return nil, errFailed
}

func lostOK(r *rig) {
	queue := r.broker.Queue("q", vowq.Settings{})
	r.commit("q", texts("same same")...)
	if r.outbox.Flush(r.ctx, r.clientOver(loseAnswer)) == nil {
		r.Fatal("a flush without an OK succeeded")
	}
	r.holds(queue, "same same")
	equal(r, "rows kept", r.rows("outbox"), 2)
	r.flush(nil, outbox.Backlog{})
	r.holds(queue, "same same")
}

func stoppedRelay(r *rig) {
	r.broker.Queue("q", vowq.Settings{})
	r.commit("q", texts("1")...)
	ctx, stop := context.WithCancel(r.ctx)
	defer stop()
	check(r, r.outbox.Flush(ctx, r.clientOver(func(request *http.Request) (*http.Response, error) {
		defer stop()
		return http.DefaultTransport.RoundTrip(request.WithContext(r.ctx))
	})))
	equal(r, "rows", r.rows("outbox"), 0)
}

func rivalRelays(r *rig) {
	queue := r.broker.Queue("q", vowq.Settings{})
	var bodies strings.Builder
	for i := range 700 {
		fmt.Fprint(&bodies, " ", i)
	}
	r.commit("q", texts(bodies.String())...)
	r.together(4, func() error { return r.outbox.Flush(r.ctx, r.broker.Client) })
	equal(r, "rows", r.rows("outbox"), 0)
	r.holds(queue, bodies.String()[1:])
}

// flushAround runs meanwhile after a flush has loaded its rows, and before it sends them.
func (r *rig) flushAround(meanwhile func()) {
	r.Helper()
	meanwhile = sync.OnceFunc(meanwhile)
	check(r, r.outbox.Flush(r.ctx, r.clientOver(func(request *http.Request) (*http.Response, error) {
		meanwhile()
		return http.DefaultTransport.RoundTrip(request)
	})))
}

func slowRelay(r *rig) {
	queue := r.broker.Queue("q", vowq.Settings{})
	r.commit("q", texts("first")...)
	r.flushAround(func() {
		r.flush(nil, outbox.Backlog{})
		r.commit("q", texts("second")...) // into an empty table, where an id could be used again
	})
	r.flush(nil, outbox.Backlog{})
	r.holds(queue, "first second")
}

func overtakenCommit(r *rig) {
	queue := r.broker.Queue("q", vowq.Settings{})
	r.commit("q", texts("before")...)
	slow := r.begin()
	check(r, r.outbox.Send(r.ctx, slow, "q", vowq.Message{Body: []byte("slow")}))
	r.commit("q", texts("after")...)
	r.flushAround(func() { check(r, slow.Commit()) })
	r.flush(nil, outbox.Backlog{})
	r.holds(queue, "before after slow")
}

// A logLines hands each line of a log to a test.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	select {
	case l <- string(line):
	default:
	}
	return len(line), nil
}

func relayOutage(r *rig) {
	queue := r.broker.Queue("q", vowq.Settings{})
	r.broker.Stop()
	r.commit("q", texts("secret")...)

	log := make(logLines, 1)
	options := outbox.RelayOptions{Poll: time.Millisecond, Logger: slog.New(slog.NewTextHandler(log, nil))}
	client := r.clientOver(http.DefaultTransport.RoundTrip)
	ctx, stop := context.WithCancel(r.ctx)
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- r.outbox.Relay(ctx, client, options) }()

	select {
	case line := <-log:
		if !strings.Contains(line, "cannot reach the broker") || strings.Contains(line, "secret") {
			r.Errorf("logged %q", line)
		}
	case err := <-ended:
		r.Fatalf("the relay ended without a word: %v", err)
	}
	r.broker.Start()
	equal(r, "body", string(r.receive(queue, time.Hour).Body), "secret")
	r.commit("q", texts("later")...)
	equal(r, "body", string(r.receive(queue, time.Hour).Body), "later")
	stop()
	check(r, <-ended)
}
