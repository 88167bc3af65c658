// Package metrics shows a node and its queues to Prometheus. All but the
// histograms are read at each scrape, so they cost nothing in between.
package metrics

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// maxScrapes bounds the scrapes that run at once; each holds every series in memory.
const maxScrapes = 4

// Metrics are those of one node.
type Metrics struct {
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
		registry:   prometheus.NewRegistry(),
		commitTime: histogram("vowq_sync_duration_seconds", "Time to write and sync a batch; in a cluster, on a majority.", 50e-6, 2, 18),
		batchSize:  histogram("vowq_batch_size_bytes", "Size of a committed batch.", 64, 4, 11),
		batchCalls: histogram("vowq_batch_calls", "Calls that shared one sync.", 1, 2, 12),
	}
	m.registry.MustRegister(m.commitTime, m.batchSize, m.batchCalls, collector{version, read},
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{Namespace: "vowq"}))
	return m
}

// ObserveCommit is a broker's OnCommit.
func (m *Metrics) ObserveCommit(bytes, callers int, took time.Duration) {
	m.commitTime.Observe(took.Seconds())
	m.batchSize.Observe(float64(bytes))
	m.batchCalls.Observe(float64(callers))
}

// Handler serves a scrape.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes})
}
