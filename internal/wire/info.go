package wire

import "time"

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

	Settings   Settings  `json:"settings"`
	Ephemeral  bool      `json:"ephemeral"`
	CreatedAt  time.Time `json:"created_at"`
	ModifiedAt time.Time `json:"modified_at"`
	Counts     Counts    `json:"counts"`

	Redrives      []Redrive `json:"redrives,omitempty"`       // out of a queue, newest first
	Topics        []string  `json:"topics,omitempty"`         // that a queue subscribes to
	Subscriptions []string  `json:"subscriptions,omitempty"`  // the queues of a topic
	MissingQueues []string  `json:"missing_queues,omitempty"` // of its subscriptions: those that SNS keeps for a deleted queue
}

// Counts only rise.
type Counts struct {
	Totals
	Tallies
}

// Totals count from the queue's creation.
type Totals struct {
	Arrived       uint64 `json:"arrived"`
	ArrivedBytes  uint64 `json:"arrived_bytes"`
	Delivered     uint64 `json:"delivered"`
	Extended      uint64 `json:"extended"`
	Released      uint64 `json:"released"`
	TimedOut      uint64 `json:"timed_out"`
	Snoozed       uint64 `json:"snoozed"`
	Undeliverable uint64 `json:"undeliverable"`
	Deleted       uint64 `json:"deleted"`
	Cancelled     uint64 `json:"cancelled"`
	Purged        uint64 `json:"purged"`
	Expired       uint64 `json:"expired"`
	DeadLettered  uint64 `json:"dead_lettered"`
	Redriven      uint64 `json:"redriven"`
	HandedOut     uint64 `json:"handed_out"`
	Dropped       uint64 `json:"dropped"`
	Damaged       uint64 `json:"damaged"`
	Rejected      uint64 `json:"rejected"`
	Replaced      uint64 `json:"replaced"`
}

// Tallies count from the broker's start.
type Tallies struct {
	StaleReceipts uint64 `json:"stale_receipts"`
	LateReceipts  uint64 `json:"late_receipts"`
	RepeatedKeys  uint64 `json:"repeated_keys"`
	RefusedSends  uint64 `json:"refused_sends"`
	KeptSends     uint64 `json:"kept_sends"`
}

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
	Matched int `json:"matched"` // the messages that the call would remove
}

// RedriveOrder asks for a redrive.
type RedriveOrder struct {
	To   string  `json:"to,omitzero"` // empty: where each message was dead-lettered from
	Rate float64 `json:"rate,omitzero"`
}

// RedriveRunning is the status of a redrive that has not ended.
const RedriveRunning = "running"

// A Redrive is the progress of one.
type Redrive struct {
	ID string `json:"id"`
	RedriveOrder
	Status    string    `json:"status"`
	Failure   string    `json:"failure,omitzero"`
	Total     uint64    `json:"total"`
	Moved     uint64    `json:"moved"`
	Skipped   uint64    `json:"skipped"` // they stay, and Failure says why
	StartedAt time.Time `json:"started_at"`
}
