package nsq

import (
	"cmp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

// stats is the reply of /stats.
type stats struct {
	Version   string        `json:"version"`
	Health    string        `json:"health"`
	StartTime int64         `json:"start_time"`
	Topics    []topicStats  `json:"topics"`
	Memory    *memoryStats  `json:"memory,omitzero"`
	Producers []clientStats `json:"producers"`
}

// commonStats are those that topics and channels share. Every message is on
// disk, so the two depths are equal.
type commonStats struct {
	Depth        int     `json:"depth"`
	BackendDepth int     `json:"backend_depth"`
	MessageCount uint64  `json:"message_count"`
	Paused       bool    `json:"paused"`
	Latency      latency `json:"e2e_processing_latency"`
}

type topicStats struct {
	Name     string         `json:"topic_name"`
	Channels []channelStats `json:"channels"`
	commonStats
	MessageBytes uint64 `json:"message_bytes"`
}

type channelStats struct {
	Name string `json:"channel_name"`
	commonStats
	InFlight    int           `json:"in_flight_count"`
	Deferred    int           `json:"deferred_count"`
	Requeued    uint64        `json:"requeue_count"`
	TimedOut    uint64        `json:"timeout_count"`
	ClientCount int           `json:"client_count"`
	Clients     []clientStats `json:"clients"`
}

type memoryStats struct {
	HeapObjects  uint64 `json:"heap_objects"`
	HeapIdle     uint64 `json:"heap_idle_bytes"`
	HeapInUse    uint64 `json:"heap_in_use_bytes"`
	HeapReleased uint64 `json:"heap_released_bytes"`
	Pause100     uint64 `json:"gc_pause_usec_100"`
	Pause99      uint64 `json:"gc_pause_usec_99"`
	Pause95      uint64 `json:"gc_pause_usec_95"`
	NextGC       uint64 `json:"next_gc_bytes"`
	Collections  uint64 `json:"gc_total_runs"`
}

// A statsFilter says what stats are to hold.
type statsFilter struct {
	topic, channel  string // empty for all
	clients, memory bool
	visible         func(name string) bool
}

func (f *Front) httpStats(r *request) (any, error) {
	s, err := f.stats(&statsFilter{
		topic: r.query.Get("topic"), channel: r.query.Get("channel"), visible: r.sees,
		clients: !r.isOff("include_clients"), memory: !r.isOff("include_mem"),
	})
	if err != nil || r.query.Get("format") == "json" {
		return s, err
	}
	return s.text(), nil
}

func (f *Front) stats(filter *statsFilter) (*stats, error) {
	topics, err := f.catalog(filter.topic)
	if err != nil {
		return nil, err
	}
	s := &stats{Version: protocolVersion, Health: f.health(), StartTime: f.started.Unix(), Topics: []topicStats{}}
	for i := range topics {
		if t := f.topicStats(&topics[i], filter); filter.visible(t.Name) && (filter.channel == "" || len(t.Channels) > 0) {
			s.Topics = append(s.Topics, t)
		}
	}
	if filter.topic != "" && (len(topics) == 0 || !filter.visible(filter.topic)) {
		s.Topics = nil
	}
	if filter.memory {
		s.Memory = readMemoryStats()
	}
	if filter.clients {
		s.Producers = f.producerStats(filter)
	}
	return s, nil
}

func (f *Front) topicStats(t *listedTopic, filter *statsFilter) topicStats {
	s := topicStats{Name: t.Name, Channels: []channelStats{}, commonStats: commonStatsOf(&t.Info), MessageBytes: t.ArrivedBytes}
	var queues []string
	for i := range t.channels {
		c := &t.channels[i]
		if !filter.visible(c.Name) {
			continue
		}
		if queues = append(queues, c.Name); filter.channel == "" || filter.channel == c.channel {
			s.Channels = append(s.Channels, f.channelStats(c, filter))
		}
	}
	s.Latency = f.latencies.over(queues...)
	return s
}

func (f *Front) channelStats(c *listedChannel, filter *statsFilter) channelStats {
	consumers := f.consumers.of(c.Name)
	s := channelStats{
		Name: c.channel, commonStats: commonStatsOf(&c.Info), ClientCount: len(consumers),
		InFlight: c.InFlight, Deferred: c.Delayed, Requeued: c.Released, TimedOut: c.TimedOut,
	}
	s.Latency = f.latencies.over(c.Name)
	if filter.clients {
		s.Clients = []clientStats{}
		for _, consumer := range consumers {
			s.Clients = append(s.Clients, consumer.conn.stats(filter.visible))
		}
		sortClients(s.Clients)
	}
	return s
}

func commonStatsOf(info *queue.Info) commonStats {
	return commonStats{Depth: info.Ready, BackendDepth: info.Ready, MessageCount: info.Arrived, Paused: info.Settings.Paused}
}

func (f *Front) producerStats(filter *statsFilter) (producers []clientStats) {
	wanted := func(topic string) bool { return filter.visible(topic) && (filter.topic == "" || filter.topic == topic) }
	for _, c := range f.connections() {
		if client := c.stats(wanted); len(client.PubCounts) > 0 {
			producers = append(producers, client)
		}
	}
	sortClients(producers)
	return producers
}

func sortClients(clients []clientStats) {
	slices.SortFunc(clients, func(a, b clientStats) int {
		return cmp.Or(cmp.Compare(a.ConnectedAt, b.ConnectedAt), strings.Compare(a.RemoteAddress, b.RemoteAddress))
	})
}

func readMemoryStats() *memoryStats {
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	pauses := m.PauseNs[:max(1, min(int(m.NumGC), len(m.PauseNs)))]
	slices.Sort(pauses)
	percentile := func(p int) uint64 { return pauses[(len(pauses)-1)*p/100] / uint64(time.Microsecond) }
	return &memoryStats{
		m.HeapObjects, m.HeapIdle, m.HeapInuse, m.HeapReleased,
		percentile(100), percentile(99), percentile(95), m.NextGC, uint64(m.NumGC),
	}
}

// A gauge is one named figure.
type gauge struct {
	name  string
	value uint64
}

func (m *memoryStats) gauges() []gauge {
	return []gauge{
		{"heap_objects", m.HeapObjects}, {"heap_idle_bytes", m.HeapIdle}, {"heap_in_use_bytes", m.HeapInUse},
		{"heap_released_bytes", m.HeapReleased}, {"gc_pause_usec_100", m.Pause100}, {"gc_pause_usec_99", m.Pause99},
		{"gc_pause_usec_95", m.Pause95}, {"next_gc_bytes", m.NextGC}, {"gc_total_runs", m.Collections},
	}
}
