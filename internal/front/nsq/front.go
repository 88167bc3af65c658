// Package nsq serves NSQ's TCP protocol, nsqd's HTTP API and the lookup API
// from a broker.
//
// A topic is the broker's topic of the same name. A channel is the queue
// TOPIC:CHANNEL, subscribed to it.
//
// A connection has one goroutine, which reads commands. It gathers the
// publishes and the FINs, REQs and TOUCHes of one socket read, and hands them
// to the broker together before it reads again. A subscribed connection has a
// second one, the pump, which receives and writes messages. A busy producer's
// goroutine sleeps instead, while a loop serves it together with many others.
package nsq

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

// protocolVersion is the nsqd release whose behaviour the front has. Clients
// parse it to choose features, so it is not vowq's own version.
const protocolVersion = "1.3.0"

// closeGrace is how long Close waits for answers that are on their way out.
const closeGrace = time.Second

// A Front serves one broker. It owns no listener.
type Front struct {
	broker  *broker.Broker
	options Options
	logger  *slog.Logger
	started time.Time

	closing      context.Context
	beginToClose context.CancelFunc
	stopWatching func()
	running      sync.WaitGroup

	buffers     pools
	loops       *loops
	hugePublish sync.Mutex // see hugePublishCount
	consumers   consumerIndex
	latencies   *latencyIndex // nil unless percentiles are asked for
	tombstones  tombstones
	registrar   registrar
	client      *http.Client

	mu    sync.Mutex
	conns map[*conn]struct{}
}

// New returns a front that has to be closed before its broker is.
func New(b *broker.Broker, options Options) (*Front, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	options = options.withDefaults()
	cuts, _ := options.fit() // Check has returned its error
	for _, c := range cuts {
		options.Logger.Warn("an NSQ setting passes a limit of vowq, so that limit applies", "setting", c.name, "given", c.given, "limit", c.limit)
	}
	f := &Front{
		broker: b, options: options, logger: options.Logger, started: time.Now(),
		client:    newHTTPClient(&options),
		loops:     newLoops(),
		consumers: consumerIndex{byQueue: map[string]map[*consumer]struct{}{}},
		latencies: newLatencyIndex(&options),
		conns:     map[*conn]struct{}{},
	}
	f.closing, f.beginToClose = context.WithCancel(context.Background())
	if err := f.updateSettings(); err != nil {
		f.logger.Warn("existing NSQ topics and channels keep their old size limit and timeout", "error", err)
	}
	f.stopWatching = b.Watch(f.onEvent)
	f.setLookupds(options.Lookupds)
	if options.Statsd.Address != "" {
		f.running.Go(f.reportToStatsd)
	}
	return f, nil
}

// ServeConn speaks the TCP protocol until the connection ends, and closes it.
func (f *Front) ServeConn(socket net.Conn) {
	c := newConn(f, socket)
	f.mu.Lock()
	open := f.closing.Err() == nil
	if open {
		f.conns[c] = struct{}{}
		f.running.Add(1)
	}
	f.mu.Unlock()
	if !open {
		c.access.close()
		c.hangUp()
		return
	}
	defer f.running.Done()
	c.serve()
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.conns, c)
}

// Close ends every connection, after answering the publishes that it has taken.
func (f *Front) Close() {
	f.mu.Lock()
	f.beginToClose()
	f.mu.Unlock()
	conns := f.connections()
	for _, c := range conns {
		c.stopReading()
	}
	cutOff := time.AfterFunc(closeGrace, func() {
		for _, c := range conns {
			c.hangUp()
		}
	})
	defer cutOff.Stop()
	f.running.Wait()
	f.stopWatching()
	f.client.CloseIdleConnections()
}

func (f *Front) connections() []*conn {
	f.mu.Lock()
	defer f.mu.Unlock()
	conns := make([]*conn, 0, len(f.conns))
	for c := range f.conns {
		conns = append(conns, c)
	}
	return conns
}

// onEvent frees the slots of an emptied channel's consumers, and has nsqlookupd
// told of what has come or gone.
func (f *Front) onEvent(event queue.Event) {
	if event.What == queue.Dropped && event.Kind == queue.Queue {
		f.latencies.forget(event.Name)
	}
	if event.What != queue.Purged {
		f.registrar.poke()
	} else if event.Kind == queue.Queue {
		// A message that came after the purge may have been delivered already.
		for _, s := range f.consumers.of(event.Name) {
			s.freeSlotsBefore(event.Before)
		}
	}
}
