package settings

import "time"

// All is every setting. Their order is that of the keys on disk: a new row can
// go anywhere, but rows do not trade places.
var All = []Setting{
	{
		Name: "visibility", Label: "Visibility timeout", Type: Period, For: Queues, Format: 1,
		Default: int64(30 * time.Second), Max: int64(MaxHold), NeverNone: true, IgnoredElsewhere: true,
		Help: "How long a delivery hides its message.",
	},
	{
		Name: "delay", Label: "Delay", Type: Period, For: Queues, Format: 1, Max: int64(MaxDelay),
		Help: "Hides each message that brings no delay of its own.",
	},
	{
		Name: "retention", Label: "Retention", Type: Period, For: Both, Format: 1, Max: int64(10 * 365 * day), NeedsUnit: true,
		Help: "Drops a message this long after it first was ready.",
	},
	{
		Name: "key_window", Label: "Key window", Type: Period, For: Both, Format: 1,
		Default: int64(5 * time.Minute), Max: int64(7 * day),
		Help: "How long a message's key is remembered; with 0, a retried send can be stored twice.",
	},
	{
		Name: "max_message_size", Label: "Max message size", Type: Size, For: Both, Format: 1,
		Default: DefaultMessageSize, Min: 1, Max: MaxMessageSize, NeverNone: true,
		Help: "The largest message, body and attributes together.",
	},
	{
		Name: "fifo", Field: "FIFO", Label: "FIFO", Type: Switch, For: Both, Format: 1, Fixed: true,
		Help: "Delivers each group's messages in order.",
	},
	{
		Name: "paused", Label: "Paused", Type: Switch, For: Both, Format: 1, OwnCommands: true,
		Help: "Stops deliveries, while sends go on.",
	},
	{
		Name: "rate", Label: "Rate", Type: Rate, For: Queues, Format: 1,
		Help:   "Most deliveries a second, over all receivers.",
		Detail: "They are spaced evenly.",
	},
	{
		Name: "max_in_flight", Label: "Max in flight", Type: Count, For: Queues, Format: 1,
		Help: "Most messages held at once, over all receivers.",
	},
	{
		Name: "group_rate", Label: "Group rate", Type: Rate, For: Queues, Format: 2,
		Help:   "Most deliveries a second for each group.",
		Detail: "They are spaced evenly. The group limits leave messages without a group alone, and the queue's own limits hold on top.",
	},
	{
		Name: "group_max_in_flight", Label: "Group max in flight", Type: Count, For: Queues, Format: 2,
		Help: "Most messages held at once for each group.",
	},
	{
		Name: "group_max_messages", Label: "Group max messages", Type: Count, Int64: true, For: Queues, Format: 2,
		Help:   "Refuses a group's sends beyond this many messages.",
		Detail: "They get `queue_full`, while other groups go on.",
	},
	{
		Name: "strict_priority", Label: "Strict priority", Type: Switch, For: Queues, Format: 2,
		Help:   "Lets a higher priority starve a lower one.",
		Detail: "Without it, every tenth delivery takes the message that has been ready longest.",
	},
	{
		Name: "backoff", Label: "Backoff", Type: Period, For: Queues, Format: 1, Max: int64(MaxDelay),
		Help:   "The pause after a first failed attempt, which doubles each time; with 0, a release with an error starts at 1s.",
		Detail: "A release or a timeout is a failed attempt. A random part of up to a half is taken off each pause.",
	},
	{
		Name: "max_backoff", Label: "Max backoff", Type: Period, For: Queues, Format: 1,
		Max: int64(MaxDelay), NotShorterThan: "backoff", IgnoredElsewhere: true,
		Help: "The longest pause after a failed attempt; 0 means an hour.",
	},
	{
		Name: "max_attempts", Label: "Max attempts", Type: Count, For: Queues, Format: 1, Needs: "dead_letter",
		Help: "Attempts before a message moves to the dead-letter queue.",
	},
	{
		Name: "dead_letter", Label: "Dead-letter queue", Type: QueueName, For: Queues, Format: 1,
		Help: "The queue for messages that are rejected or have used up their attempts.",
		Detail: "Without `max_attempts` it takes only rejected ones. Setting it takes the send right on that queue. " +
			"Dead letters may not lead back to where they came from.",
	},
	{
		Name: "max_messages", Label: "Max messages", Type: Count, Int64: true, For: Both, Format: 1,
		Help:   "Refuses sends beyond this many messages.",
		Detail: "They get `queue_full`, and dead letters wait in their own queue. Redrives, and what a topic has kept, ignore the cap.",
	},
	{
		Name: "max_bytes", Label: "Max bytes", Type: Size, Int64: true, For: Both, Format: 1,
		Help:   "Refuses sends beyond this size.",
		Detail: "It works like `max_messages`, and counts keys and attributes too.",
	},
	{
		Name: "history", Label: "History", Type: Period, For: Queues, Format: 2, Max: int64(10 * 365 * day),
		Help:   "How long the queue remembers a message that has left it.",
		Detail: "A new queue has 24 hours, unless SQS or NSQ made it. Setting it to 0 forgets what there is.",
	},
	{
		Name: "history_bodies", Label: "History bodies", Type: Switch, For: Queues, Format: 2,
		Help: "Makes the history remember bodies and attributes too, as a replay needs.",
	},
	{
		Name: "history_max_bytes", Label: "History max bytes", Type: Size, Int64: true, For: Queues, Format: 2,
		Help:   "The most that the history takes on disk; 0 means 1 GiB.",
		Detail: "The oldest goes first.",
	},
	{
		Name: "push_url", Field: "PushURL", Label: "Push URL", Type: URL, For: Queues, Format: 2,
		Help:   "Makes the broker post each message to this URL.",
		Detail: "Its user, password and query values are shown as `***`.",
	},
	{
		Name: "push_headers", Label: "Push header", Type: Headers, For: Queues, Format: 2,
		Help:   "Headers for each request to the push URL.",
		Detail: "A change merges them, and `null` removes one. Their values are shown as `***`.",
	},
	{
		Name: "push_secret", Label: "Push secret", Type: Secret, For: Queues, Format: 2,
		Help:   "Signs each request to the push URL: whsec_ and then base64, or several with spaces between.",
		Detail: "It is shown as `***`.",
	},
	{
		Name: "push_timeout", Label: "Push timeout", Type: Period, For: Queues, Format: 2, Max: int64(time.Hour),
		Help: "How long an endpoint has to answer; 0 means 30s.",
	},
	{
		Name: "push_concurrency", Label: "Push concurrency", Type: Count, For: Queues, Format: 2, Max: 1024,
		Help: "Most requests at once; 0 means 64, and more while some endpoints are far slower than the others.",
	},
	{
		Name: "ephemeral", Label: "Ephemeral", Type: Switch, For: Both, Format: 1, Fixed: true, Internal: true,
		Help: "Drops new messages at the cap instead of refusing them, and lets a restart delete the queue or topic.",
	},
	{
		Name: "drop_unheard", Label: "Drop unheard", Type: Switch, For: Topics, Format: 1,
		Help: "Drops messages while no queue subscribes, instead of keeping them.",
	},
	{
		Name: "tags", Label: "Tag", Type: Pairs, For: Both, Format: 1,
		Help:   "Labels of your own.",
		Detail: "A change merges them, and `null` removes one.",
	},
	{
		Name: "notes", Label: "Attribute", Type: Pairs, For: Both, Format: 1, Internal: true,
		Help: `A front's own attributes, under names such as "sqs.Policy", which the rules only keep.`,
	},
}
