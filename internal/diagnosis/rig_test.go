package diagnosis_test

import (
	"context"
	"log/slog"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/diagnosis"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/service/schedule"
	"github.com/vowq/vowq/internal/store"
	"github.com/vowq/vowq/internal/vfs"
	"github.com/vowq/vowq/internal/wire"
)

const (
	second = time.Second
	minute = time.Minute
)

// A rig is a broker with the queue "q", in fake time.
type rig struct {
	*broker.Broker
	t        *testing.T
	disk     *vfs.Mem
	store    *store.Store
	diskFull atomic.Bool
	stops    []func()
}

type fillableLog struct {
	*store.Store
	full *atomic.Bool
}

func (l fillableLog) Room(class store.Class) uint64 {
	if l.full.Load() {
		return 0
	}
	return l.Store.Room(class)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func scenario(t *testing.T, adjust func(*queue.Settings), test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, disk: vfs.NewMem(1)}
		r.start()
		defer r.stop()
		r.create(queue.Queue, "q", adjust)
		test(r)
	})
}

func (r *rig) start() {
	r.store = must(store.Open("/data", store.Options{FS: r.disk.Process(), SegmentSize: 1 << 20}))
	state := must(broker.Recover(r.store))
	must(0, r.store.RaiseTerm())
	r.Broker = broker.New(state, fillableLog{r.store, &r.diskFull}, broker.Options{})
	must(0, r.RaiseFormat(queue.Format))
	r.stops = []func(){schedule.Start(r.Broker, slog.New(slog.DiscardHandler))}
}

func (r *rig) stop() {
	for _, stop := range r.stops {
		stop()
	}
	must(0, r.Close())
	must(0, r.store.Close())
}

// restart also ends the senders and workers.
func (r *rig) restart() {
	r.stop()
	r.start()
}

func (r *rig) create(kind queue.Kind, name string, adjust func(*queue.Settings)) {
	settings := queue.DefaultSettings()
	if kind == queue.Queue {
		settings.Visibility = 6 * time.Hour
	}
	if adjust != nil {
		adjust(&settings)
	}
	_, _, err := r.Create(kind, name, settings)
	must(0, err)
}

func (r *rig) set(name string, change func(*queue.Settings)) {
	must(r.Configure(queue.Queue, name, func(s *queue.Settings) error { change(s); return nil }))
}

func (r *rig) send(n int, m queue.Message) {
	m.Body = []byte("job")
	must(r.Send(queue.Queue, "q", slices.Repeat([]queue.Message{m}, n)...))
}

// loop runs step again and again in each of n goroutines, until stop is called.
func (r *rig) loop(n int, step func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for range n {
		running.Go(func() {
			for ctx.Err() == nil {
				step(ctx)
			}
		})
	}
	stop = func() { cancel(); running.Wait() }
	r.stops = append(r.stops, stop)
	return stop
}

func sleep(ctx context.Context, d time.Duration) (slept bool) {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

func (r *rig) sendEvery(gap time.Duration, n int, m queue.Message) (stop func()) {
	return r.loop(1, func(ctx context.Context) {
		r.send(n, m)
		sleep(ctx, gap)
	})
}

// workers hold one message each, for as long as job says, and then settle it as job says.
func (r *rig) workers(n int, job func() (time.Duration, queue.Settlement)) (stop func()) {
	return r.loop(n, func(ctx context.Context) {
		for _, d := range must(r.Receive(ctx, "q", queue.Want{Max: 1}, broker.Forever)) {
			if took, s := job(); sleep(ctx, took) {
				s.Receipt = d.Receipt
				must(0, r.Settle("q", []queue.Settlement{s}))
			}
		}
	})
}

// pollEvery is a receiver that does one job in no time, and then stays away.
func (r *rig) pollEvery(gap time.Duration) (stop func()) {
	return r.loop(1, func(ctx context.Context) {
		for _, d := range must(r.Receive(ctx, "q", queue.Want{Max: 1}, 0)) {
			must(0, r.Settle("q", []queue.Settlement{{Receipt: d.Receipt}}))
		}
		sleep(ctx, gap)
	})
}

func taking(d time.Duration) func() (time.Duration, queue.Settlement) {
	return func() (time.Duration, queue.Settlement) { return d, queue.Settlement{} }
}

func (r *rig) diagnose(kind queue.Kind, name string, reader diagnosis.Reader) (d wire.Diagnosis) {
	synctest.Wait()
	r.Diagnose([]queue.Info{{Kind: kind, Name: name}}, reader, func(_ int, found wire.Diagnosis) { d = found })
	return d
}

// brief is the outlook's code, and then each finding's, with a mark for its level: ! is a warning, and !! critical.
func brief(d wire.Diagnosis) string {
	words := []string{d.Outlook.Code}
	for _, f := range d.Findings {
		words = append(words, f.Code+map[string]string{"warning": "!", "critical": "!!"}[f.Level])
	}
	return strings.Join(words, " ")
}

func (r *rig) expectOf(kind queue.Kind, name, want string) wire.Diagnosis {
	r.t.Helper()
	d := r.diagnose(kind, name, diagnosis.Anyone{})
	if got := brief(d); got != want {
		r.t.Fatalf("at %s, %s is %q, want %q\n%+v %+v", time.Now().UTC().Format(time.TimeOnly), name, got, want, d, d.Outlook.Rates)
	}
	return d
}

// after lets time pass with nobody looking, and then looks at "q".
func (r *rig) after(wait time.Duration, want string) wire.Diagnosis {
	r.t.Helper()
	time.Sleep(wait)
	return r.expectOf(queue.Queue, "q", want)
}

// throughout looks again and again, out of step with the traffic.
func (r *rig) throughout(span time.Duration, want string, checks ...func(wire.Diagnosis)) {
	r.t.Helper()
	for end := time.Now().Add(span); time.Now().Before(end); {
		d := r.after(span/97+time.Millisecond, want)
		for _, check := range checks {
			check(d)
		}
	}
}

func (r *rig) near(what string, got, want, share float64) {
	r.t.Helper()
	if math.Abs(got-want) > share*want {
		r.t.Fatalf("%s is %g, want %g", what, got, want)
	}
}

func (r *rig) says(text, want string) {
	r.t.Helper()
	if !strings.Contains(text, want) {
		r.t.Fatalf("%q does not say %q", text, want)
	}
}

// emptyAt checks that a diagnosis foretells the time when the work will be done.
func (r *rig) emptyAt(end time.Time) func(wire.Diagnosis) {
	return func(d wire.Diagnosis) {
		r.t.Helper()
		r.near("the time to empty", time.Duration(d.Outlook.EmptyIn).Seconds(), time.Until(end).Seconds(), 0.07)
	}
}
