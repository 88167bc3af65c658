// Package metrics shows a node and its queues to Prometheus. All but the
// histograms are read at each scrape, so they cost nothing in between.
package metrics

import (
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/common/expfmt"

	"github.com/vowq/vowq/internal/measure"
	"github.com/vowq/vowq/internal/queue"
)

// maxScrapes bounds the scrapes that run at once; each holds every queue's numbers in memory.
const maxScrapes = 4

// Metrics are those of one node.
type Metrics struct {
	version                           string
	read                              func() Reading
	scrapes                           chan struct{} // holds a token for each
	registry                          *prometheus.Registry
	commitTime, batchSize, batchCalls prometheus.Histogram
}

// New returns metrics that call read at each scrape.
func New(version string, read func() Reading) *Metrics {
	histogram := func(name, help string, lowest, factor float64, buckets int) prometheus.Histogram {
		return prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(lowest, factor, buckets),
		})
	}
	m := &Metrics{
		version: version, read: read, scrapes: make(chan struct{}, maxScrapes),
		registry:   prometheus.NewRegistry(),
		commitTime: histogram("vowq_sync_duration_seconds", "Time to write and sync a batch; in a cluster, on a majority.", 50e-6, 2, 18),
		batchSize:  histogram("vowq_batch_size_bytes", "Size of a committed batch.", 64, 4, 11),
		batchCalls: histogram("vowq_batch_calls", "Calls that shared one sync.", 1, 2, 12),
	}
	m.registry.MustRegister(m.commitTime, m.batchSize, m.batchCalls,
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{Namespace: "vowq"})) // the names that users' dashboards have
	return m
}

// ObserveCommit is a broker's OnCommit.
func (m *Metrics) ObserveCommit(bytes, callers int, took time.Duration) {
	m.commitTime.Observe(took.Seconds())
	m.batchSize.Observe(float64(bytes))
	m.batchCalls.Observe(float64(callers))
}

// ServeHTTP answers a scrape.
func (m *Metrics) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	select {
	case m.scrapes <- struct{}{}:
		defer func() { <-m.scrapes }()
	default:
		http.Error(w, fmt.Sprintf("%d scrapes are running already; try again later", maxScrapes), http.StatusServiceUnavailable)
		return
	}
	reading, node := m.read(), prometheus.NewRegistry()
	node.MustRegister(collector{m.version, reading})
	families, err := prometheus.Gatherers{m.registry, node}.Gather()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", string(expfmt.NewFormat(expfmt.TypeTextPlain)))
	text := textWriter{out: w}
	if acceptsGzip(r) {
		w.Header().Set("Content-Encoding", "gzip")
		compressed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // fails only for a wrong level
		defer compressed.Close()
		text.out = compressed
	}
	for i := 0; i < len(families) && text.err == nil; i++ {
		_, text.err = expfmt.MetricFamilyToText(text.out, families[i])
	}
	if b := reading.Broker; b != nil {
		text.header(family{"lock_held_seconds", histogram, "Time for which the broker's lock was held; all calls wait meanwhile."})
		text.histogram("", &measure.LockScale, new(b.LockHeld()))
		text.queues(b, queue.Queue)
		text.queues(b, queue.Topic)
		text.timings(b)
	}
	text.flush() // an error means that the scraper has hung up
}

// acceptsGzip passes over a coding that has a weight, since plain text is always right.
func acceptsGzip(r *http.Request) bool {
	for coding := range strings.SplitSeq(r.Header.Get("Accept-Encoding"), ",") {
		if strings.EqualFold(strings.TrimSpace(coding), "gzip") {
			return true
		}
	}
	return false
}
