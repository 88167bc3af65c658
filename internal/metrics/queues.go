package metrics

import (
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

func (s sink) broker(b *broker.Broker) {
	s.counter("messages_deleted_with_queue_total", "Messages that went with their queue or topic.", b.Discarded())
	s.gauge("disk_full", "Whether sends are refused for lack of space.", number(b.DiskFull()))
	// A broker that has just ended lists nothing, and vowq_ready says why.
	queues, _ := b.List(queue.Queue, "", "", queue.MaxQueues)
	for i := range queues {
		s.queue(&queues[i])
	}
	topics, _ := b.List(queue.Topic, "", "", queue.MaxQueues)
	for i := range topics {
		s.topic(&topics[i])
	}
}

type labelled struct {
	label string
	value uint64
}

// counters writes one series of a queue or topic for each value of a label.
func (s sink) counters(name, help string, of *queue.Info, label string, list []labelled) {
	for _, c := range list {
		s.counter(name, help, c.value, of.Kind.String(), of.Name, label, c.label)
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
	s.counters("queue_operations_total", "What happened to messages in the queue.", q, "operation", []labelled{
		{"send", q.Arrived}, {"receive", q.Delivered}, {"extend", q.Extended}, {"release", q.Released}, {"timeout", q.TimedOut},
		{"snooze", q.Snoozed},
	})
	s.counters("queue_exits_total", "Messages that left the queue.", q, "exit", []labelled{
		{"deleted", q.Deleted}, {"cancelled", q.Cancelled}, {"purged", q.Purged}, {"expired", q.Expired},
		{"dead_lettered", q.DeadLettered}, {"redriven", q.Redriven}, {"dropped", q.Dropped}, {"damaged", q.Damaged},
	})
	s.counter("queue_stale_receipts_total", "Receipts used after another delivery: the timeout is shorter than the work.", q.StaleReceipts, "queue", q.Name)
	s.counter("queue_late_receipts_total", "Receipts used after their message had left.", q.LateReceipts, "queue", q.Name)
	s.counter("queue_repeated_keys_total", "Sends that stored nothing because their key was in use.", q.RepeatedKeys, "queue", q.Name)
	s.counter("queue_refused_sends_total", "Sends refused by the queue's cap.", q.RefusedSends, "queue", q.Name)
}

func (s sink) topic(t *queue.Info) {
	s.gauge("topic_messages", "Messages kept for subscribers.", float64(t.Ready), "topic", t.Name)
	s.gauge("topic_subscriptions", "Queues that get a copy.", float64(len(t.Subscriptions)), "topic", t.Name)
	s.counter("topic_sends_total", "Messages sent to the topic.", t.Arrived, "topic", t.Name)
	s.counter("topic_undeliverable_total", "Copies for subscriptions whose queue was missing.", t.Undeliverable, "topic", t.Name)
	s.counters("topic_exits_total", "Messages that left the topic.", t, "exit", []labelled{
		{"handed_out", t.HandedOut}, {"cancelled", t.Cancelled}, {"purged", t.Purged}, {"expired", t.Expired},
		{"dropped", t.Dropped}, {"damaged", t.Damaged},
	})
}
