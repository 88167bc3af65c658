package push

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/broker/brokertest"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/vfs"
)

// A rig is a broker with the queue "q", its push service, and one web server that
// answers at every address. Time is fake, and connections are pipes in memory.
type rig struct {
	*testing.T
	disk    *vfs.Mem
	broker  *broker.Broker
	options Options
	stop    func(time.Duration)
	log     bytes.Buffer
	pipes   chan net.Conn
	ended   chan struct{}

	mu         sync.Mutex
	handler    http.HandlerFunc
	down       bool // it takes no connections
	dialled    []string
	seen       []seen
	open, peak int
}

type seen struct {
	*http.Request
	body string
	at   time.Time
}

const hook = "http://example.com/hook"

func withRig(t *testing.T, settings queue.Settings, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, disk: vfs.NewMem(1), pipes: make(chan net.Conn), ended: make(chan struct{})}
		r.options = Options{Dial: r.dial, Resolve: func(context.Context, string, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("8.8.8.8")}, nil
		}}
		server := &http.Server{Handler: r, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, 0)}
		go func() { _ = server.Serve(r) }()
		r.start()
		r.create("q", settings)
		defer func() {
			r.stop(0)
			_ = server.Close()
			time.Sleep(time.Minute) // for handlers that sleep
		}()
		test(r)
	})
}

func (r *rig) start() {
	r.broker = brokertest.Open(r, r.disk)
	r.startService()
}

func (r *rig) startService() {
	r.stop = Start(r.broker, slog.New(slog.NewTextHandler(&r.log, &slog.HandlerOptions{Level: slog.LevelDebug})), r.options)
}

func (r *rig) Accept() (net.Conn, error) {
	select {
	case conn := <-r.pipes:
		return conn, nil
	case <-r.ended:
		return nil, net.ErrClosed
	}
}

func (r *rig) Close() error { close(r.ended); return nil }
func (*rig) Addr() net.Addr { return &net.TCPAddr{} }

func (r *rig) dial(_ context.Context, _, address string) (net.Conn, error) {
	r.mu.Lock()
	r.dialled = append(r.dialled, address)
	down := r.down
	r.mu.Unlock()
	if down {
		return nil, errors.New("connection refused")
	}
	ours, theirs := net.Pipe()
	select {
	case r.pipes <- theirs:
		return ours, nil
	case <-r.ended:
		return nil, net.ErrClosed
	}
}

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	request.Body = io.NopCloser(bytes.NewReader(body))
	var handler http.HandlerFunc
	r.locked(func() {
		r.seen, r.open, handler = append(r.seen, seen{request, string(body), time.Now()}), r.open+1, r.handler
		r.peak = max(r.peak, r.open)
	})
	defer r.locked(func() { r.open-- })
	if handler != nil {
		handler(w, request)
	}
}

func (r *rig) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func read[T any](r *rig, field *T) (value T) {
	r.locked(func() { value = *field })
	return value
}

func (r *rig) handle(handler http.HandlerFunc) { r.locked(func() { r.handler = handler }) }

func hang(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() }

func answer(status int, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
	}
}

func bodyOf(request *http.Request) string {
	body, _ := io.ReadAll(request.Body)
	return string(body)
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (r *rig) create(name string, settings queue.Settings) {
	r.Helper()
	settings.MaxMessageSize, settings.Visibility = queue.DefaultMessageSize, time.Second
	_, _, err := r.broker.Create(queue.Queue, name, settings)
	r.must(err)
}

func (r *rig) configure(edit func(*queue.Settings)) {
	r.Helper()
	_, err := r.broker.Configure(queue.Queue, "q", func(s *queue.Settings) error { edit(s); return nil })
	r.must(err)
}

func (r *rig) override(group string, o queue.GroupOverride) {
	r.Helper()
	_, err := r.broker.OverrideGroup("q", group, o)
	r.must(err)
}

// ownURL gives each group the endpoint whose path is its name.
func (r *rig) ownURL(groups ...string) {
	for _, group := range groups {
		r.override(group, queue.GroupOverride{PushURL: "http://example.com/" + group})
	}
}

func (r *rig) send(messages ...queue.Message) []queue.Sent {
	r.Helper()
	sent, err := r.broker.Send(queue.Queue, "q", messages...)
	r.must(err)
	return sent
}

func messages(n int, group string) []queue.Message {
	return slices.Repeat([]queue.Message{{Body: []byte("m"), Group: group}}, n)
}

func (*rig) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *rig) requests() (list []seen) {
	synctest.Wait()
	r.locked(func() { list = slices.Clone(r.seen) })
	return list
}

func (r *rig) requestsTo(path string) int {
	return len(slices.DeleteFunc(r.requests(), func(s seen) bool { return s.URL.Path != path }))
}

func (r *rig) infoOf(name string) queue.Info {
	r.Helper()
	synctest.Wait()
	info, err := r.broker.Info(queue.Queue, name)
	r.must(err)
	return info
}

func (r *rig) info() queue.Info { return r.infoOf("q") }

func (r *rig) group(name string) queue.GroupInfo {
	r.Helper()
	synctest.Wait()
	info, err := r.broker.Group("q", name)
	r.must(err)
	return info
}

// waiting returns the messages that nobody holds.
func (r *rig) waiting(name string) (list []queue.Delivery) {
	r.Helper()
	synctest.Wait()
	for _, status := range []queue.Status{queue.Ready, queue.Delayed} {
		page, err := r.broker.Peek(queue.Queue, name, status, 0, queue.MaxReceiveCount)
		r.must(err)
		list = append(list, page...)
	}
	return list
}

func (r *rig) only(name string) queue.Delivery {
	r.Helper()
	list := r.waiting(name)
	if len(list) != 1 {
		r.Fatalf("%d messages wait in %s", len(list), name)
	}
	return list[0]
}

func (r *rig) attemptsSpent() (n int) {
	for _, m := range r.waiting("q") {
		n += int(m.Attempts)
	}
	return n
}
