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
	r.flush(nil, left{})
	r.holds(queue, "same same")
}

func stoppedRelay(r *rig) {
	r.broker.Queue("q", vowq.Settings{})
	r.commit("q", texts("1")...)
	ctx, stop := context.WithCancel(r.ctx)
	defer stop()
	check(r, r.outbox.Flush(ctx, r.clientOver(func(request *http.Request) (*http.Response, error) {
		stop() // while the call is under way
		return http.DefaultTransport.RoundTrip(request)
	})))
	equal(r, "rows", r.rows("outbox"), 0)
}

// forgetful makes a queue with no key window, where every repeated send shows.
func (r *rig) forgetful(settings vowq.Settings) *vowq.Queue {
	r.Helper()
	queue := r.broker.Queue("q", settings)
	check(r, queue.Configure(r.ctx, func(s *vowq.Settings) { s.KeyWindow = 0 }))
	info, err := queue.Info(r.ctx)
	check(r, err)
	equal(r, "key window", info.Settings.KeyWindow, 0)
	return queue
}

// relays runs so many until the test ends.
func (r *rig) relays(n int) {
	ctx, stop := context.WithCancel(r.ctx)
	var running sync.WaitGroup
	for range n {
		running.Go(func() {
			if err := r.outbox.Relay(ctx, r.broker.Client, outbox.RelayOptions{Poll: 5 * time.Millisecond, Logger: slog.New(slog.DiscardHandler)}); err != nil {
				r.Error(err)
			}
		})
	}
	r.Cleanup(func() {
		stop()
		running.Wait()
	})
}

func rivalRelays(r *rig) {
	queue := r.forgetful(vowq.Settings{})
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
		r.exec("UPDATE outbox_relay SET expires_at = 0") // the lease has run out
		r.flush(nil, left{})
		r.commit("q", texts("second")...) // into an empty table, where an id could be used again
	})
	r.flush(nil, left{})
	r.holds(queue, "first second")
}

func deadRelay(r *rig) {
	queue := r.forgetful(vowq.Settings{})
	for _, end := range []time.Duration{-time.Minute, 24 * time.Hour} { // the second: the clock was set back
		r.commit("q", texts("1")...)
		r.exec("DELETE FROM outbox_relay")
		r.exec("INSERT INTO outbox_relay (destination, holder, expires_at) VALUES ('queue/q', 'dead', $1)", time.Now().Add(5*time.Minute).UnixMilli())
		ctx, cancel := context.WithTimeout(r.ctx, 50*time.Millisecond)
		equal(r, "a flush ends under a rival's lease", r.outbox.Flush(ctx, r.broker.Client) == nil, false)
		cancel()
		equal(r, "rows", r.rows("outbox"), 1)
		r.exec("UPDATE outbox_relay SET expires_at = $1", time.Now().Add(end).UnixMilli())
		r.flush(nil, left{})
	}
	r.holds(queue, "1 1")
}

func overtakenCommit(r *rig) {
	queue := r.broker.Queue("q", vowq.Settings{MaxMessageSize: small.MaxMessageSize})
	r.commit("q", texts("before "+tooLarge)...)
	slow := r.begin()
	check(r, r.outbox.Send(r.ctx, slow, "q", vowq.Message{Body: []byte("slow")}))
	r.commit("q", texts(tooLarge+" after")...)
	r.flush(vowq.ErrInvalid, left{Refused: 2}) // it must not wait for the open transaction
	r.commit("q", texts("later")...)
	r.flushAround(func() { check(r, slow.Commit()) })
	r.flush(nil, left{Refused: 2})
	r.holds(queue, "before after later slow")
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
