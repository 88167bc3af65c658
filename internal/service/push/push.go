// Package push posts messages to the HTTP endpoints of their queues and groups. It
// runs beside a broker for as long as that leads, and keeps nothing that a crash
// would miss: a message under way is held like any worker's.
//
// Package queue decides which message goes where next, and what follows from a
// verdict. This package makes the requests, and bounds them over all queues.
package push

import (
	"cmp"
	"container/list"
	"context"
	"log/slog"
	"math"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

const (
	// Over all queues. Past half of either, a queue starts a request only if it
	// has none open, so that hanging ones cannot shut it out.
	maxRequests = 8192
	maxBytes    = 512 << 20
)

// Options are all optional.
type Options struct {
	// Allow are the addresses that may be dialled although they are not public.
	Allow []netip.Prefix
	// ProtocolOf says how a request is made. If it is nil or returns nil, that is as a webhook.
	ProtocolOf func(*queue.PushRequest) Protocol
	// Connections is the process's room for sockets. Push takes about half of it at most.
	Connections Connections
	// Resolve and Dial stand in for the system's, in tests. Dial gets an address that the guard has passed.
	Resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
}

// Connections counts sockets, so that the log is never short of file descriptors.
type Connections interface {
	Limit() int
	// Take reports whether there is room for one more, which Give hands back.
	Take() bool
	Give()
}

type unlimited struct{}

func (unlimited) Limit() int { return math.MaxInt32 }
func (unlimited) Take() bool { return true }
func (unlimited) Give()      {}

type service struct {
	broker    *broker.Broker
	logger    *slog.Logger
	options   Options
	transport *http.Transport
	requests  context.Context // ends those that are under way
	maxOpen   int
	working   sync.WaitGroup

	mu          sync.Mutex // guards all below, and the runners
	stopping    bool
	runners     map[string]*runner // by queue; one with nothing to do has none
	open, bytes int                // of the requests, with the room that steps have been given
	// The runners that were given no room: those with no request open, and the others.
	waitingForAny, waitingForMore list.List
}

// Start pushes a broker's messages until stop is called or the broker ends. stop
// snoozes what was not tried, and what has no answer within grace. It may be called again.
func Start(b *broker.Broker, logger *slog.Logger, options Options) (stop func(grace time.Duration)) {
	options.Connections = cmp.Or[Connections](options.Connections, unlimited{})
	s := &service{broker: b, logger: logger, options: options, transport: newTransport(options), runners: map[string]*runner{}}
	s.maxOpen = max(1, min(maxRequests, options.Connections.Limit()/5*2))
	var breakOff context.CancelFunc
	s.requests, breakOff = context.WithCancel(context.Background())
	go func() {
		select {
		case <-b.Done(): // the next leader pushes these again
			breakOff()
		case <-s.requests.Done():
		}
	}()
	unwatch := b.Watch(func(event queue.Event) {
		if event.What == queue.Pushable {
			s.wake(event.Name)
		}
	})
	for _, name := range b.PushQueues() {
		s.wake(name)
	}
	return func(grace time.Duration) {
		unwatch()
		s.beginToStop()
		defer time.AfterFunc(grace, breakOff).Stop()
		s.working.Wait()
		breakOff()
		s.transport.CloseIdleConnections()
	}
}

func (s *service) beginToStop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopping = true
	for _, r := range s.runners {
		r.stopTimer()
	}
}

func (s *service) isStopping() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stopping
}
