package broker_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store"
	"github.com/vowq/vowq/internal/vfs"
)

// A rig is a broker with the queue "q", under a fake clock, whose commits can
// be held up.
type rig struct {
	*broker.Broker
	t       *testing.T
	disk    *vfs.Mem
	store   *store.Store
	options broker.Options

	commits atomic.Int64
	full    atomic.Bool
	buggy   atomic.Bool
	gate    atomic.Pointer[chan struct{}]
}

type gatedLog struct {
	*store.Store
	rig *rig
}

func (l gatedLog) Commit(to store.Mark, batch []byte) error {
	if gate := l.rig.gate.Load(); gate != nil {
		<-*gate
	}
	l.rig.commits.Add(1)
	return l.Store.Commit(to, batch)
}

func (l gatedLog) Room(class store.Class) uint64 {
	if l.rig.buggy.Load() {
		panic("bug")
	}
	if l.rig.full.Load() {
		return 0
	}
	return l.Store.Room(class)
}

func withRig(t *testing.T, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, disk: vfs.NewMem(1)}
		r.start()
		t.Cleanup(r.cut)
		r.create("q", func(*queue.Settings) {})
		test(t, r)
	})
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (r *rig) start() {
	r.store = must(store.Open("/data", store.Options{FS: r.disk.Process(), SegmentSize: 64 << 10}))
	state := must(broker.Recover(r.store))
	must(0, r.store.RaiseTerm())
	r.Broker = broker.New(state, gatedLog{r.store, r}, r.options)
}

func (r *rig) cut() {
	r.disk.Cut()
	r.unstall()
	_, _ = r.Abandon(), r.store.Close() // the disk is gone
}

func (r *rig) restart() {
	r.cut()
	r.start()
}

func (r *rig) stall() { r.gate.Store(new(make(chan struct{}))) }

func (r *rig) unstall() {
	if gate := r.gate.Swap(nil); gate != nil {
		close(*gate)
	}
	synctest.Wait()
}

func (r *rig) create(name string, adjust func(*queue.Settings)) {
	settings := queue.DefaultSettings()
	adjust(&settings)
	if _, _, err := r.Create(queue.Queue, name, settings); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) send(name string, bodies ...string) {
	var messages []queue.Message
	for _, body := range bodies {
		messages = append(messages, queue.Message{Body: []byte(body)})
	}
	must(r.Send(queue.Queue, name, messages...))
}

func (r *rig) receive(name string, most int, wait time.Duration) []queue.Delivery {
	return must(r.Receive(context.Background(), name, queue.Want{Max: most}, wait))
}

func (r *rig) info(name string) queue.Info { return must(r.Info(queue.Queue, name)) }

func bodies(deliveries []queue.Delivery) string {
	var list []string
	for _, d := range deliveries {
		list = append(list, string(d.Body))
	}
	return strings.Join(list, " ")
}

// begin runs f beside the test until it blocks, and tells whether it has ended.
func begin(f func()) (ended func() bool) {
	var done atomic.Bool
	go func() { f(); done.Store(true) }()
	synctest.Wait()
	return func() bool { synctest.Wait(); return done.Load() }
}
