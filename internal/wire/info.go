package wire

import (
	"time"

	"github.com/vowq/vowq/internal/settings"
)

// Info describes a queue or topic at one moment.
type Info struct {
	Name      string   `json:"name"`
	Ready     int      `json:"ready"`
	InFlight  int      `json:"in_flight"`
	Delayed   int      `json:"delayed"`
	Exhausted int      `json:"exhausted"` // of the delayed: out of attempts, with no dead-letter queue to take them
	Bytes     int64    `json:"bytes"`
	OldestAge Duration `json:"oldest_age"`
	Receivers int      `json:"receivers"` // waiting now
	Gauges
	Push *Push `json:"push,omitzero"` // if it has an endpoint

	Diagnosis *Diagnosis `json:"diagnosis,omitzero"` // nil from an earlier release, or if it has just been deleted

	Settings   Settings  `json:"settings"`
	Ephemeral  bool      `json:"ephemeral"`
	Ordered    *bool     `json:"ordered,omitzero"` // it is FIFO, or a topic that feeds a FIFO queue; nil from a broker that cannot tell
	CreatedAt  time.Time `json:"created_at"`
	ModifiedAt time.Time `json:"modified_at"`
	Counts     Counts    `json:"counts"`
	Declared   []string  `json:"declared,omitzero"` // the settings that the config file puts back; nil if it is not in the file

	Redrives      []Redrive `json:"redrives,omitempty"`       // out of a queue, newest first
	Replays       []Replay  `json:"replays,omitempty"`        // of its history, newest first
	Topics        []string  `json:"topics,omitempty"`         // that a queue subscribes to
	Subscriptions []string  `json:"subscriptions,omitempty"`  // the queues of a topic
	MissingQueues []string  `json:"missing_queues,omitempty"` // of its subscriptions: those that SNS keeps for a deleted queue

	URLSubscriptions []URLSubscription `json:"url_subscriptions,omitempty"` // of a topic
}

// A URLSubscription is one that SNS has made. Its queue holds what is on its way
// to the URL, and is deleted with the subscription or the topic.
type URLSubscription struct {
	Queue     string `json:"queue"`
	URL       string `json:"url"`       // with its secrets hidden
	Confirmed bool   `json:"confirmed"` // only then is the queue among the topic's subscriptions
}

// Counts only rise.
type Counts struct {
	Totals
	Tallies
}

// The parts of the table [settings.Counters].
type (
	// Totals count from the queue's creation.
	Totals = settings.ShownCounts
	// Tallies count from the broker's start.
	Tallies = settings.Tallies
	// Gauges are present numbers beside the backlog.
	Gauges = settings.Gauges
)

// A Listing is one page of queues or of topics.
type Listing struct {
	Queues []Info `json:"queues,omitzero"`
	Topics []Info `json:"topics,omitzero"`
	Next   string `json:"next,omitzero"` // the next page's "after"
}

// Purged answers a purge.
type Purged struct {
	Purged int `json:"purged"`
}

// Matched answers a dry run.
type Matched struct {
	Matched int `json:"matched"` // the messages that the call would remove, move or copy
	// Until, as the filter's until, keeps the real call to what was counted. It is zero in data format 1.
	Until Time `json:"until,omitzero"`
}

// RedriveOrder asks for a redrive.
type RedriveOrder struct {
	To   string  `json:"to,omitzero"` // empty: where each message was dead-lettered from
	Rate float64 `json:"rate,omitzero"`
	Selection
}

// RedriveRunning is the status of a redrive that has not ended.
const RedriveRunning = "running"

// A Redrive is the progress of one.
type Redrive struct {
	ID        string    `json:"id"`
	To        string    `json:"to,omitzero"`
	Rate      float64   `json:"rate,omitzero"`
	Filtered  bool      `json:"filtered,omitzero"` // the filter is not shown, since it may quote content
	Status    string    `json:"status"`
	Failure   string    `json:"failure,omitzero"`
	Total     uint64    `json:"total"`
	Moved     uint64    `json:"moved"`
	Skipped   uint64    `json:"skipped"` // they stay, and Failure says why
	StartedAt time.Time `json:"started_at"`
}
