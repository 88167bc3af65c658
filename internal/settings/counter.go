package settings

// A Counter is one row of [Counters].
type Counter struct {
	// Name is its key in the API and on disk, and its name or label in metrics.
	Name string
	// Label is for people; commands show it in lower case. Without one, neither
	// they nor the console list it.
	Label string
	// ConsoleLabel is what the console shows, if that is not Label.
	ConsoleLabel string
	Help         string
	Class        Class
	For          Scope

	// A Total has a series of vowq_queue_operations_total if it has an
	// Operation, and a topic's series of its own if it has a TopicMetric.
	Operation, TopicMetric string
}

// A Class says what a counter counts, and where it is kept.
type Class string

// The classes.
const (
	// A Total counts from the queue's creation, in [Counts].
	Total Class = "total"
	// An Exit is the total of one way in which messages leave. Every arrival
	// that is no longer there took exactly one.
	Exit Class = "exit"
	// A Tally counts what leaves no fact of its own, from the broker's start, in [Tallies].
	Tally Class = "tally"
	// A Gauge is a present number beside the backlog, in [Gauges].
	Gauge Class = "gauge"
)

// GoName is the name of its field.
func (c *Counter) GoName() string { return camelCase(c.Name) }

// Counters is all that is counted about a queue or topic. The order of the
// totals and exits is that of the keys on disk: a new row can go anywhere, but
// rows do not trade places.
var Counters = []Counter{
	{
		Name: "arrived", Label: "Arrived", Class: Total, For: Both, Operation: "send", TopicMetric: "sends",
		Help: "Messages that were sent, copied or moved here.",
	},
	{Name: "arrived_bytes", Class: Total, For: Both, Help: "Bytes of the messages that arrived."},
	{Name: "delivered", Label: "Delivered", Class: Total, For: Queues, Operation: "receive", Help: "Deliveries, first ones and repeats."},
	{Name: "extended", Label: "Extended", Class: Total, For: Queues, Operation: "extend", Help: "Deadlines that a receiver moved."},
	{Name: "released", Label: "Released", Class: Total, For: Queues, Operation: "release", Help: "Deliveries given back as failed."},
	{Name: "timed_out", Label: "Timed out", Class: Total, For: Queues, Operation: "timeout", Help: "Deliveries that passed their deadline."},
	{Name: "snoozed", Label: "Snoozed", Class: Total, For: Queues, Operation: "snooze", Help: "Deliveries given back untried."},
	{
		Name: "undeliverable", Label: "Undeliverable", Class: Total, For: Topics, TopicMetric: "undeliverable",
		Help: "Copies for subscriptions whose queue was missing.",
	},

	{Name: "deleted", Label: "Deleted", Class: Exit, For: Queues, Help: "A receiver deleted it."},
	{Name: "cancelled", Label: "Cancelled", Class: Exit, For: Both, Help: "A call removed this one message."},
	{Name: "purged", Label: "Purged", Class: Exit, For: Both, Help: "A purge removed it, with or without a filter."},
	{
		Name: "expired", Label: "Expired", ConsoleLabel: "Past retention", Class: Exit, For: Both,
		Help: "It passed the `retention`, counted from when it first was ready in this queue. That takes held messages too.",
	},
	{
		Name: "dead_lettered", Label: "Dead-lettered", Class: Exit, For: Queues,
		Help: "It used up its attempts or was rejected, and moved to the dead-letter queue.",
	},
	{Name: "redriven", Label: "Redriven", Class: Exit, For: Queues, Help: "A redrive moved it to another queue."},
	{
		Name: "handed_out", Label: "Handed out", ConsoleLabel: "Copied to queues", Class: Exit, For: Topics,
		Help: "The topic copied it to its queues.",
	},
	{
		Name: "dropped", Label: "Dropped", Class: Exit, For: Both,
		Help: "One of these dropped it: an NSQ `#ephemeral` topic or channel, which drops only its own copies; " +
			"a topic whose only readers are such channels, past 10,000 messages; NSQ's `sample_rate`; " +
			"a topic with `drop_unheard`, such as SNS's, that has no subscriber.",
	},
	{
		Name: "damaged", Label: "Damaged", Class: Exit, For: Both,
		Help: "The disk spoiled its body, and no node has a sound copy.",
	},
	{Name: "rejected", Label: "Rejected", Class: Exit, For: Queues, Help: "A receiver rejected it, and the queue has no `dead_letter`."},
	{Name: "replaced", Label: "Replaced", Class: Exit, For: Queues, Help: "A send with the same `unique` value took its place."},

	{
		Name: "stale_receipts", Label: "Stale receipts", Class: Tally, For: Queues,
		Help: "Receipts used after another delivery: the timeout is shorter than the work.",
	},
	{Name: "late_receipts", Label: "Late receipts", Class: Tally, For: Queues, Help: "Receipts used after their message had left."},
	{Name: "repeated_keys", Label: "Repeated keys", Class: Tally, For: Both, Help: "Sends that stored nothing because their key was in use."},
	{Name: "refused_sends", Label: "Refused sends", Class: Tally, For: Both, Help: "Sends refused by a cap."},
	{Name: "kept_sends", Label: "Kept sends", Class: Tally, For: Queues, Help: "Sends that stored nothing because their unique value was pending."},
	{Name: "push_requests", Label: "Push requests", Class: Tally, For: Queues, Help: "Requests that push has made."},
	{Name: "push_failures", Label: "Push failures", Class: Tally, For: Queues, Help: "Requests of push that got no 2xx answer."},

	{Name: "groups", Label: "Groups", Class: Gauge, For: Queues, Help: "Groups that have messages."},
	{Name: "limited_groups", Label: "Limited groups", Class: Gauge, For: Queues, Help: "Groups that a group limit or a pause holds back."},
	{Name: "push_in_flight", Label: "Open push requests", Class: Gauge, For: Queues, Help: "Requests of push that are under way."},
	{Name: "failing_endpoints", Label: "Failing endpoints", Class: Gauge, For: Queues, Help: "Push endpoints whose latest request failed."},
}
