package wire

// A Diagnosis is the broker's account of what is wrong with a queue or topic, and
// of where its backlog is heading.
type Diagnosis struct {
	Level    string    `json:"level"`    // the worst finding's, or ok
	Summary  string    `json:"summary"`  // the worst finding's title, or OK
	Findings []Finding `json:"findings"` // the worst first; among equals, causes before their effects
	Outlook  Outlook   `json:"outlook"`
}

// A Finding is one thing that is wrong, or worth knowing.
type Finding struct {
	Code   string `json:"code"`  // stable, for programs; the texts are not
	Level  string `json:"level"` // note, warning or critical
	Title  string `json:"title"`
	Text   string `json:"text"`
	Advice string `json:"advice"`

	// What it is about, where that applies.
	Setting  string `json:"setting,omitzero"`
	Group    string `json:"group,omitzero"`
	Queue    string `json:"queue,omitzero"` // another one: a subscriber, or the dead-letter queue
	Schedule string `json:"schedule,omitzero"`
	ErrorsIn string `json:"errors_in,omitzero"` // the state of the messages whose last error says more
}

// An Outlook says when the backlog will be gone, or why it will not.
type Outlook struct {
	Code    string   `json:"code"`
	Text    string   `json:"text"`
	Window  Duration `json:"window"`            // that the rates cover
	Rates   *Rates   `json:"rates,omitzero"`    // nil while the window is too short
	EmptyIn Duration `json:"empty_in,omitzero"` // with the code draining
}

// Rates are messages a second.
type Rates struct {
	Arrived float64 `json:"arrived"`
	Done    float64 `json:"done"`   // deleted by receivers, or handed out by a topic
	Failed  float64 `json:"failed"` // attempts that were released or timed out
	Lost    float64 `json:"lost"`   // left unworked: expired, dead-lettered, rejected, dropped or damaged
}
