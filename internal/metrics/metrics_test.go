package metrics

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store"
	"github.com/vowq/vowq/internal/vfs"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// withQueues serves the metrics of a broker with the queues q0, q1 and so on, in fake time.
func withQueues(t *testing.T, count int, test func(*testing.T, *broker.Broker, *Metrics)) {
	synctest.Test(t, func(t *testing.T) {
		b := must(broker.Alone(must(store.Open("/data", store.Options{FS: vfs.NewMem(1).Process(), SegmentSize: 1 << 20})), broker.Options{}))
		defer func() { must(0, b.Abandon()) }()
		for i := range count {
			_, _, err := b.Create(queue.Queue, fmt.Sprint("q", i), queue.DefaultSettings())
			must(0, err)
		}
		test(t, b, New("test", func() Reading { return Reading{Broker: b} }))
	})
}

// expect scrapes as Prometheus does, and looks for whole lines.
func expect(t *testing.T, m *Metrics, lines ...string) (text string) {
	t.Helper()
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/metrics", nil)
	r.Header.Set("Accept-Encoding", "gzip")
	m.ServeHTTP(w, r)
	text = string(must(io.ReadAll(must(gzip.NewReader(w.Body)))))
	parser := expfmt.NewTextParser(model.LegacyValidation)
	must(parser.TextToMetricFamilies(strings.NewReader(text)))
	for _, line := range lines {
		if !strings.Contains(text, "\n"+line+"\n") {
			t.Errorf("no line %s", line)
		}
	}
	return text
}

func receive(t *testing.T, b *broker.Broker, name string) queue.Receipt {
	return must(b.Receive(t.Context(), name, queue.Want{Max: 1}, time.Hour))[0].Receipt
}

func TestWaitsLeaveOutDelaysAndRunsCountEachAttempt(t *testing.T) {
	withQueues(t, 2, func(t *testing.T, b *broker.Broker, m *Metrics) {
		must(b.Send(queue.Queue, "q0", queue.Message{Body: []byte("a"), Delay: time.Minute}))
		time.Sleep(time.Minute + 7*time.Second)
		expect(t, m, `vowq_queue_finding{code="no_receivers",level="critical",queue="q0"} 1`)
		for _, action := range []queue.Action{queue.Release, queue.Delete} {
			receipt := receive(t, b, "q0")
			time.Sleep(2 * time.Second)
			must(0, b.Settle("q0", []queue.Settlement{{Action: action, Receipt: receipt, Duration: 20 * time.Second}}))
		}
		text := expect(t, m,
			`vowq_queue_wait_seconds_bucket{queue="q0",le="2.5"} 0`, `vowq_queue_wait_seconds_bucket{queue="q0",le="10"} 1`,
			`vowq_queue_wait_seconds_sum{queue="q0"} 7`, `vowq_queue_wait_seconds_count{queue="q0"} 1`,
			`vowq_queue_run_seconds_sum{queue="q0"} 4`, `vowq_queue_run_seconds_bucket{queue="q0",le="+Inf"} 2`)
		if strings.Contains(text, `vowq_queue_finding{`) || strings.Contains(text, `seconds_count{queue="q1"}`) {
			t.Error("there are series for a finding that has ended, or for a queue with no deliveries")
		}
	})
}

func TestQueuesPastTheLimitShareTheirHistograms(t *testing.T) {
	withQueues(t, queue.MaxTimedQueues+2, func(t *testing.T, b *broker.Broker, m *Metrics) {
		deliver := func(i int) {
			must(b.Send(queue.Queue, fmt.Sprint("q", i), queue.Message{Body: []byte("a")}))
			receive(t, b, fmt.Sprint("q", i))
		}
		for i := range queue.MaxTimedQueues + 1 {
			deliver(i)
		}
		must(0, b.Drop(queue.Queue, "q0"))
		b.Timings() // as a scrape does
		deliver(queue.MaxTimedQueues + 1)
		expect(t, m, `vowq_queue_wait_seconds_count{queue="(others)"} 1`, `vowq_queue_wait_seconds_count{queue="q1001"} 1`)
	})
}

type countingWriter struct {
	*httptest.ResponseRecorder
	written *int
}

func (w countingWriter) Write(p []byte) (int, error) {
	*w.written += len(p)
	return len(p), nil
}

func TestAScrapeTakesLittleMemoryAndManyShortTurnsAtTheLock(t *testing.T) {
	const queues = 3000
	withQueues(t, queues, func(t *testing.T, b *broker.Broker, m *Metrics) {
		var before, after runtime.MemStats
		written, turns := 0, new(b.LockHeld()).Count()
		runtime.ReadMemStats(&before)
		m.ServeHTTP(countingWriter{httptest.NewRecorder(), &written}, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		runtime.ReadMemStats(&after)
		if size := after.TotalAlloc - before.TotalAlloc; size > 1<<20+500*queues || written < 1000*queues {
			t.Errorf("it allocated %d bytes to write %d", size, written)
		}
		if turns = new(b.LockHeld()).Count() - turns; turns < queues/100 {
			t.Errorf("it took only %d turns", turns)
		}
	})
}

func TestAFollowerReportsItsOwnFullDisk(t *testing.T) {
	expect(t, New("test", func() Reading { return Reading{DiskFull: true} }), "vowq_disk_full 1")
}
