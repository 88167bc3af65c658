package wire

// MaxGroupPage is the most groups on one page.
const MaxGroupPage = 1000

// A GroupOverride replaces the queue's group limits for one group. A nil field
// leaves the queue's, and zero means no limit.
type GroupOverride struct {
	Rate        *float64 `json:"rate,omitzero"`
	MaxInFlight *int     `json:"max_in_flight,omitzero"`
	MaxMessages *int64   `json:"max_messages,omitzero"`
	Paused      bool     `json:"paused,omitzero"`
	// An answer hides the secrets of these two, as it does a queue's.
	PushURL    string `json:"push_url,omitzero"`
	PushSecret string `json:"push_secret,omitzero"`
}

// A GroupChange alters a part of an override. A nil field stays as it is.
type GroupChange struct {
	Rate        *float64 `json:"rate,omitzero"`
	MaxInFlight *int     `json:"max_in_flight,omitzero"`
	MaxMessages *int64   `json:"max_messages,omitzero"`
	Paused      *bool    `json:"paused,omitzero"`   // false also ends a pause that a release began
	PushURL     *string  `json:"push_url,omitzero"` // empty removes it, like the next
	PushSecret  *string  `json:"push_secret,omitzero"`
	Unset       []string `json:"unset,omitzero"` // the limits to leave to the queue again, by their JSON names
}

// A Group describes one group of a queue at one moment, with its override.
type Group struct {
	Name      string   `json:"name"`
	Ready     int      `json:"ready"`
	InFlight  int      `json:"in_flight"`
	Delayed   int      `json:"delayed"`
	OldestAge Duration `json:"oldest_age"`
	// WaitingFor is workers, rate, max_in_flight, paused, pause_group, order or
	// delay, or empty if no message waits.
	WaitingFor  string    `json:"waiting_for"`
	PausedUntil Time      `json:"paused_until,omitzero"` // by a release
	Push        *Endpoint `json:"push,omitzero"`         // if it has a URL of its own, or the queue's has told it 410
	GroupOverride
	Declared []string `json:"declared,omitzero"` // the fields that the config file puts back
}

// Groups is one page of a queue's groups, the largest first.
type Groups struct {
	Groups []Group `json:"groups"`
	Next   string  `json:"next,omitzero"` // the next page's "after"
}
