package wire

// Settings are the rules of a queue or topic. Zero means "none" for every cap,
// rate and period.
type Settings struct {
	Visibility     Duration          `json:"visibility"`
	Delay          Duration          `json:"delay"`
	Retention      Duration          `json:"retention"`
	KeyWindow      Duration          `json:"key_window"`
	MaxMessageSize int               `json:"max_message_size"`
	FIFO           bool              `json:"fifo"`
	Paused         bool              `json:"paused"`
	Rate           float64           `json:"rate"`
	MaxInFlight    int               `json:"max_in_flight"`
	Backoff        Duration          `json:"backoff"`
	MaxBackoff     Duration          `json:"max_backoff"`
	MaxAttempts    int               `json:"max_attempts"`
	DeadLetter     string            `json:"dead_letter"`
	MaxMessages    int64             `json:"max_messages"`
	MaxBytes       int64             `json:"max_bytes"`
	DropUnheard    bool              `json:"drop_unheard"`
	Tags           map[string]string `json:"tags"`
}

// A Change names the settings to set; the others stay, or get their defaults.
type Change struct {
	Visibility     *Duration          `json:"visibility,omitzero"`
	Delay          *Duration          `json:"delay,omitzero"`
	Retention      *Duration          `json:"retention,omitzero"`
	KeyWindow      *Duration          `json:"key_window,omitzero"`
	MaxMessageSize *int               `json:"max_message_size,omitzero"`
	FIFO           *bool              `json:"fifo,omitzero"`
	Paused         *bool              `json:"paused,omitzero"`
	Rate           *float64           `json:"rate,omitzero"`
	MaxInFlight    *int               `json:"max_in_flight,omitzero"`
	Backoff        *Duration          `json:"backoff,omitzero"`
	MaxBackoff     *Duration          `json:"max_backoff,omitzero"`
	MaxAttempts    *int               `json:"max_attempts,omitzero"`
	DeadLetter     *string            `json:"dead_letter,omitzero"`
	MaxMessages    *int64             `json:"max_messages,omitzero"`
	MaxBytes       *int64             `json:"max_bytes,omitzero"`
	DropUnheard    *bool              `json:"drop_unheard,omitzero"`
	Tags           map[string]*string `json:"tags,omitempty"` // nil removes one
}
