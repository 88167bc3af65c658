package wire

// Schedules is their collection under /v1.
const Schedules = "schedules"

// A Plan is what a schedule sends, where and when. It has a Queue or a Topic.
type Plan struct {
	Cron    string  `json:"cron"`
	Zone    string  `json:"zone,omitzero"`     // an IANA name; empty: UTC
	CatchUp string  `json:"catch_up,omitzero"` // latest (if empty), all or none
	Queue   string  `json:"queue,omitzero"`
	Topic   string  `json:"topic,omitzero"`
	Message Message `json:"message"`
}

// A Schedule is a plan and how far it has come.
type Schedule struct {
	Name string `json:"name"`
	Plan
	Paused  bool   `json:"paused"`
	Next    []Time `json:"next"` // the coming five, in its zone, as if it were not paused
	Sent    uint64 `json:"sent"`
	Skipped uint64 `json:"skipped"`
	Failure string `json:"failure,omitzero"` // why the latest send was refused

	Declared []string `json:"declared,omitzero"` // the fields that the config file puts back
}

// A ScheduleListing is one page of schedules.
type ScheduleListing struct {
	Schedules []Schedule `json:"schedules"`
	Next      string     `json:"next,omitzero"` // the next page's "after"
}
