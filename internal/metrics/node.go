package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/store"
)

// A Reading is a node at one moment.
type Reading struct {
	Ready   bool
	Reloads Reloads

	Connections, MaxConnections int64
	RefusedConnections, CutOff  uint64

	Broker   *broker.Broker // nil on a follower
	Disk     *store.Usage   // nil while the node starts
	DiskFull bool           // this node's own
	Cluster  *Cluster       // nil on a lone broker
}

// Cluster is a node's view of its cluster.
type Cluster struct {
	Leads, HasLeader bool
	Term             uint64
	Voters           int
	Members          []Member // known only to the leader
}

// A Member is another node, as the leader sees it.
type Member struct {
	Name      string
	Reachable bool
	Lag       uint64 // batches
}

// A collector gives the few series that are about the whole node.
type collector struct {
	version string
	reading Reading
}

// Describe says nothing, since the series come and go with the node's role.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	r, s := c.reading, sink{out, map[string]*prometheus.Desc{}}
	s.gauge("build_info", "Always 1; the label holds the version.", 1, "version", c.version)
	s.gauge("ready", "Whether a call would be served.", number(r.Ready))
	s.gauge("connections", "Open client connections, over all ports.", float64(r.Connections))
	s.gauge("connections_limit", "Most client connections that the node takes.", float64(r.MaxConnections))
	s.counter("connections_refused_total", "Connections closed at once because of the limit.", r.RefusedConnections)
	s.counter("requests_cut_off_total", "HTTP requests and NSQ connections ended because their bodies held memory too long.", r.CutOff)
	s.reloads(r.Reloads)
	if d := r.Disk; d != nil {
		s.gauge("disk_used_bytes", "Size of the data directory, with its reserve.", float64(d.Bytes))
		s.gauge("disk_free_bytes", "Free space on the data directory's file system.", float64(d.Free))
		s.gauge("segments", "Files that hold the log.", float64(d.Segments))
		s.gauge("checkpoint_size_bytes", "Size of the latest checkpoint.", float64(d.CheckpointSize))
		s.counter("checkpoints_total", "Checkpoints taken.", d.Checkpoints)
		s.counter("checkpoint_failures_total", "Checkpoints and rounds of reclaiming that were abandoned.", d.Failures)
	}
	if r.Cluster != nil {
		s.cluster(r.Cluster)
	}
	s.gauge("disk_full", "Whether this node's disk is too full for sends. On a leader, also whether a majority's is.",
		number(r.DiskFull || r.Broker != nil && r.Broker.DiskFull()))
	if r.Broker != nil {
		s.counter("messages_deleted_with_queue_total", "Messages that went with their queue or topic.", r.Broker.Discarded())
		s.schedules(r.Broker)
	}
}

func (s sink) cluster(c *Cluster) {
	s.gauge("cluster_is_leader", "Whether this node leads.", number(c.Leads))
	s.gauge("cluster_has_leader", "Whether this node knows a leader.", number(c.HasLeader))
	s.gauge("cluster_term", "Rises with each election.", float64(c.Term))
	s.gauge("cluster_voters", "Members that vote.", float64(c.Voters))
	for _, m := range c.Members {
		s.gauge("cluster_member_reachable", "Whether the leader hears from a member.", number(m.Reachable), "member", m.Name)
		s.gauge("cluster_member_lag_batches", "Committed batches that a member is not known to have applied.", float64(m.Lag), "member", m.Name)
	}
}

func number(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// A sink takes one scrape's samples. Labels are names and values in turn.
type sink struct {
	out   chan<- prometheus.Metric
	descs map[string]*prometheus.Desc
}

func (s sink) gauge(name, help string, value float64, labels ...string) {
	s.sample(prometheus.GaugeValue, name, help, value, labels)
}

func (s sink) counter(name, help string, value uint64, labels ...string) {
	s.sample(prometheus.CounterValue, name, help, float64(value), labels)
}

func (s sink) sample(kind prometheus.ValueType, name, help string, value float64, labels []string) {
	var names, values []string
	for i := 0; i < len(labels); i += 2 {
		names, values = append(names, labels[i]), append(values, labels[i+1])
	}
	if s.descs[name] == nil {
		s.descs[name] = prometheus.NewDesc(namespace+name, help, names, nil)
	}
	s.out <- prometheus.MustNewConstMetric(s.descs[name], kind, value, values...)
}
