package metrics

import (
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/measure"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/settings"
)

func (s sink) broker(b *broker.Broker) {
	s.counter("messages_deleted_with_queue_total", "Messages that went with their queue or topic.", b.Discarded())
	s.gauge("disk_full", "Whether sends are refused for lack of space.", number(b.DiskFull()))
	s.histogram("lock_held_seconds", "Time for which the broker's lock was held; all calls wait meanwhile.", &measure.LockScale, b.LockHeld())
	s.schedules(b)
	// A broker that has just ended lists nothing, and vowq_ready says why.
	queues, _ := b.List(queue.Queue, "", "", queue.MaxQueues)
	for i := range queues {
		s.queue(&queues[i])
		s.gauge("queue_history_bytes", "Bytes of the queue's history.", float64(b.HistoryBytes(queues[i].Number)), "queue", queues[i].Name)
	}
	topics, _ := b.List(queue.Topic, "", "", queue.MaxQueues)
	for i := range topics {
		s.topic(&topics[i])
	}
}

// counters writes the series that the table [settings.Counters] gives a queue or topic.
func (s sink) counters(of *queue.Info) {
	kind := of.Kind.String()
	for i := range settings.Counters {
		c := &settings.Counters[i]
		switch n := of.Count(c); {
		case !c.For.Has(of.Kind.Scope()):
		case c.Class == settings.Exit:
			s.counter(kind+"_exits_total", "Messages that left the "+kind+".", n, kind, of.Name, "exit", c.Name)
		case c.Class == settings.Gauge:
			s.gauge(kind+"_"+c.Name, c.Help, float64(n), kind, of.Name)
		case c.Class == settings.Tally:
			s.counter(kind+"_"+c.Name+"_total", c.Help, n, kind, of.Name)
		case of.Kind == queue.Queue && c.Operation != "":
			s.counter("queue_operations_total", "What happened to messages in the queue.", n, kind, of.Name, "operation", c.Operation)
		case of.Kind == queue.Topic && c.TopicMetric != "":
			s.counter("topic_"+c.TopicMetric+"_total", c.Help, n, kind, of.Name)
		}
	}
}

func (s sink) queue(q *queue.Info) {
	for status, n := range [...]int{queue.Ready: q.Ready, queue.InFlight: q.InFlight, queue.Delayed: q.Delayed} {
		s.gauge("queue_messages", "Messages in each state.", float64(n), "queue", q.Name, "state", queue.Status(status).String())
	}
	s.gauge("queue_exhausted_messages", "Messages out of attempts whose dead-letter queue is missing or full.", float64(q.Exhausted), "queue", q.Name)
	s.gauge("queue_size_bytes", "Bytes of the queue's messages.", float64(q.Bytes), "queue", q.Name)
	s.gauge("queue_oldest_age_seconds", "Time since the oldest message first was ready.", q.OldestAge.Seconds(), "queue", q.Name)
	s.gauge("queue_waiting_receivers", "Receivers that wait for a message.", float64(q.Receivers), "queue", q.Name)
	s.gauge("queue_paused", "Whether deliveries are paused.", number(q.Settings.Paused), "queue", q.Name)
	s.counters(q)
}

func (s sink) topic(t *queue.Info) {
	s.gauge("topic_messages", "Messages kept for subscribers.", float64(t.Ready), "topic", t.Name)
	s.gauge("topic_subscriptions", "Queues that get a copy.", float64(len(t.Subscriptions)), "topic", t.Name)
	s.counters(t)
}
