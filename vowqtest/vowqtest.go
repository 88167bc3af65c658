// Package vowqtest gives a test a real vowq broker: the same code as `vowq
// serve`, inside the test's process, on a temporary directory and a free port.
//
// A test need not sleep: [Broker.Work] does what is ready, [Broker.Advance] skips
// a wait, and [Broker.Sent] and [Jobs] show what was sent.
package vowqtest

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/internal/server"
)

// A Broker runs until its test ends.
type Broker struct {
	// URL is the HTTP port, which speaks the native API and SQS.
	URL string
	// Client calls this broker.
	Client *vowq.Client

	t      testing.TB
	mu     sync.Mutex
	config server.Config
	server *server.Server // nil while stopped
	sends  sendRecord
}

// New starts an empty broker, and stops it when the test ends.
func New(t testing.TB) *Broker {
	t.Helper()
	b := &Broker{t: t, config: server.Config{Data: t.TempDir(), HTTP: "127.0.0.1:0"}}
	b.config.OnSend = b.sends.add
	b.Start()
	t.Cleanup(b.Stop)
	b.URL = b.server.URL()
	b.config.HTTP = strings.TrimPrefix(b.URL, "http://")

	var err error
	if b.Client, err = vowq.NewClient(vowq.Config{URL: b.URL}); err != nil {
		t.Fatalf("vowqtest: %v", err)
	}
	t.Cleanup(b.Client.Close)
	return b
}

// Queue creates a queue and returns its handle.
func (b *Broker) Queue(name string, settings vowq.Settings) *vowq.Queue {
	b.t.Helper()
	queue := b.Client.Queue(name)
	if err := queue.Create(b.t.Context(), settings); err != nil {
		b.t.Fatalf("vowqtest: %v", err)
	}
	return queue
}

// maxSkipped is far inside the range of the broker's clock.
const maxSkipped = 100 * 365 * 24 * time.Hour

// Advance makes d pass for the broker at once: for delays, backoffs, holds, rates,
// pauses, key windows, retention and history. Real time goes on passing too.
//
// Dates stay in step with [time.Now], so a message that the code under test sends
// for an hour from now is ready after Advance(time.Hour), whatever came before.
// Only schedules have a calendar that moves: each occurrence on the way is sent in
// its turn, up to 100,000 in one call. A handler's timeout is not the broker's,
// and counts real time.
func (b *Broker) Advance(d time.Duration) {
	b.t.Helper()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.server == nil || d < 0 || d > maxSkipped-b.config.Advanced {
		b.t.Fatalf("vowqtest: cannot advance by %s: the broker must be running, and its clock goes only forward, by 100 years in all", d)
	}
	b.config.Advanced += d
	if err := b.server.Advance(d); err != nil {
		b.t.Fatalf("vowqtest: %v", err)
	}
}

// Stop begins an outage: connections are refused until [Broker.Start].
func (b *Broker) Stop() {
	b.t.Helper()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.server == nil {
		return
	}
	if err := b.server.Stop(); err != nil {
		b.t.Errorf("vowqtest: stopping the broker: %v", err)
	}
	b.server = nil
}

// Start ends an outage. The broker has the same URL and all of its messages.
func (b *Broker) Start() {
	b.t.Helper()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.server != nil {
		return
	}
	s, err := server.Start(b.config)
	if err != nil {
		b.t.Fatalf("vowqtest: starting the broker: %v", err)
	}
	b.server = s
}
