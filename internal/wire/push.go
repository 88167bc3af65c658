package wire

// Push describes the endpoints of a queue that pushes, as its leader has found them.
type Push struct {
	Endpoints int       `json:"endpoints"`         // the queue's URL and its groups' own
	Endpoint  *Endpoint `json:"endpoint,omitzero"` // of the queue's URL, if it has one
	// FailingGroups are up to five whose endpoints have been failing longest.
	FailingGroups []Endpoint `json:"failing_groups,omitempty"`
}

// An Endpoint is the state of one push URL.
type Endpoint struct {
	Group    string `json:"group,omitzero"`
	State    string `json:"state"` // ok, failing, probing or gone
	InFlight int    `json:"in_flight"`
	Slow     bool   `json:"slow,omitzero"` // it is kept apart from the quick ones

	Failures     int    `json:"failures,omitzero"` // in a row
	FailingSince Time   `json:"failing_since,omitzero"`
	LastError    string `json:"last_error,omitzero"`
	RetryAt      Time   `json:"retry_at,omitzero"` // before which it gets no request
}
