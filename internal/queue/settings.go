package queue

import (
	"cmp"
	"encoding/json"
	"maps"
	"time"
	"unicode/utf8"
)

// Settings are the rules of one queue or topic. Zero means "none" for every
// cap, rate and period. The JSON names are part of the format on disk.
//
// The maps of a Settings value that the core hands out are shared: change them
// only inside [Decider.Configure].
type Settings struct {
	Visibility     time.Duration `json:"visibility,omitzero"`
	Delay          time.Duration `json:"delay,omitzero"` // of messages that bring none
	Retention      time.Duration `json:"retention,omitzero"`
	KeyWindow      time.Duration `json:"key_window,omitzero"`
	MaxMessageSize int           `json:"max_message_size,omitzero"`
	FIFO           bool          `json:"fifo,omitzero"` // fixed at creation
	Paused         bool          `json:"paused,omitzero"`

	Rate        float64 `json:"rate,omitzero"` // deliveries a second
	MaxInFlight int     `json:"max_in_flight,omitzero"`

	// The limits of each group, unless it has an override. Messages without a group have none.
	GroupRate        float64 `json:"group_rate,omitzero"`
	GroupMaxInFlight int     `json:"group_max_in_flight,omitzero"`
	GroupMaxMessages int64   `json:"group_max_messages,omitzero"`
	// StrictPriority lets a higher priority starve a lower one.
	StrictPriority bool `json:"strict_priority,omitzero"`

	// Backoff is the pause after the first failed attempt. It doubles with
	// each further one up to MaxBackoff (an hour if zero), and a random part
	// of up to a half is taken off.
	Backoff    time.Duration `json:"backoff,omitzero"`
	MaxBackoff time.Duration `json:"max_backoff,omitzero"`

	// After MaxAttempts attempts in this queue a message moves to the queue
	// named DeadLetter, as a rejected one does. While that is missing or full, the message waits.
	MaxAttempts int    `json:"max_attempts,omitzero"`
	DeadLetter  string `json:"dead_letter,omitzero"`

	// The caps refuse sends and dead letters. Redrives, and what a topic has
	// kept, ignore them.
	MaxMessages int64 `json:"max_messages,omitzero"`
	MaxBytes    int64 `json:"max_bytes,omitzero"`

	// Ephemeral gives up promise 2: at its cap the queue drops new messages
	// instead of refusing them, and a restart deletes it. Fixed at creation.
	Ephemeral bool `json:"ephemeral,omitzero"`
	// DropUnheard makes a topic without subscribers drop what it is sent.
	DropUnheard bool `json:"drop_unheard,omitzero"`

	Tags map[string]string `json:"tags,omitempty"`
	// Notes are a front's own attributes, under names such as "sqs.Policy".
	// The core only keeps them.
	Notes map[string]string `json:"notes,omitempty"`
}

// DefaultSettings are those of a queue or topic created through the native API.
func DefaultSettings() Settings {
	return Settings{Visibility: DefaultVisibility, KeyWindow: DefaultKeyWindow, MaxMessageSize: DefaultMessageSize}
}

// Editable returns a copy whose maps are its own and not nil.
func (s Settings) Editable() Settings {
	tags, notes := map[string]string{}, map[string]string{}
	maps.Copy(tags, s.Tags)
	maps.Copy(notes, s.Notes)
	s.Tags, s.Notes = tags, notes
	return s
}

// sharesOut reports whether s says anything about groups or priorities.
func (s *Settings) sharesOut() bool {
	return s.GroupRate != 0 || s.GroupMaxInFlight != 0 || s.GroupMaxMessages != 0 || s.StrictPriority
}

func (s *Settings) textSize() int { return pairsSize(s.Tags) + pairsSize(s.Notes) }

// pairsSize is about how many bytes the pairs take as JSON.
func pairsSize(pairs map[string]string) (size int) {
	for name, value := range pairs {
		size += len(name) + len(value) + len(`"":"",`)
	}
	return size
}

// Check refuses settings that are out of range or contradict each other.
func (s *Settings) Check() error {
	err := cmp.Or(
		checkPeriod("visibility timeout", s.Visibility, MaxHold),
		checkPeriod("delay", s.Delay, MaxDelay),
		checkPeriod("retention", s.Retention, MaxRetention),
		checkPeriod("key window", s.KeyWindow, MaxKeyWindow),
		checkPeriod("backoff", s.Backoff, MaxDelay),
		checkPeriod("max backoff", s.MaxBackoff, MaxDelay),
		checkRate(s.Rate),
		checkRate(s.GroupRate),
		checkText("tag", s.Tags),
		checkText("attribute", s.Notes),
	)
	switch {
	case err != nil:
		return err
	case s.MaxMessageSize < 1 || s.MaxMessageSize > MaxMessageSize:
		return refuse(ErrInvalid, "max message size is 1 to %d bytes, not %d", MaxMessageSize, s.MaxMessageSize)
	case s.MaxInFlight < 0 || s.MaxAttempts < 0 || s.MaxMessages < 0 || s.MaxBytes < 0 || s.GroupMaxInFlight < 0 || s.GroupMaxMessages < 0:
		return refuse(ErrInvalid, "max in flight, max attempts, max messages and max bytes cannot be negative")
	case s.MaxBackoff != 0 && s.MaxBackoff < s.Backoff:
		return refuse(ErrInvalid, "max backoff %s is shorter than backoff %s", s.MaxBackoff, s.Backoff)
	case s.MaxAttempts > 0 && s.DeadLetter == "":
		return refuse(ErrInvalid, "max attempts needs a dead-letter queue")
	}
	return nil
}

func checkPeriod(what string, d, limit time.Duration) error {
	if d < 0 || d > limit {
		return refuse(ErrInvalid, "%s is 0s to %s, not %s", what, limit, d)
	}
	return nil
}

func checkRate(rate float64) error {
	if rate == 0 || rate >= MinRate && rate <= MaxRate {
		return nil
	}
	return refuse(ErrInvalid, "rate is 0 (no limit) or %v to %d a second, not %v", MinRate, MaxRate, rate)
}

// checkText refuses what JSON would alter on the way to the disk.
func checkText(what string, pairs map[string]string) error {
	for name, value := range pairs {
		if !utf8.ValidString(name) || !utf8.ValidString(value) {
			return refuse(ErrInvalid, "%s %q is not valid UTF-8", what, name)
		}
	}
	return nil
}

func encodeBounded(what string, v any) ([]byte, error) {
	encoded, err := json.Marshal(v)
	if err == nil && len(encoded) > MaxSettingsSize {
		err = refuse(ErrTooLarge, "%s take %d bytes; the limit is %d", what, len(encoded), MaxSettingsSize)
	}
	return encoded, err
}
