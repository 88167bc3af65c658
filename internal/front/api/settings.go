package api

import (
	"maps"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

func showSettings(s *queue.Settings) wire.Settings {
	shown := wire.Settings{
		Visibility: wire.Duration(s.Visibility), Delay: wire.Duration(s.Delay),
		Retention: wire.Duration(s.Retention), KeyWindow: wire.Duration(s.KeyWindow),
		Backoff: wire.Duration(s.Backoff), MaxBackoff: wire.Duration(s.MaxBackoff),
		MaxMessageSize: s.MaxMessageSize, FIFO: s.FIFO, Paused: s.Paused, Rate: s.Rate, MaxInFlight: s.MaxInFlight,
		MaxAttempts: s.MaxAttempts, DeadLetter: s.DeadLetter, MaxMessages: s.MaxMessages, MaxBytes: s.MaxBytes,
		DropUnheard: s.DropUnheard, Tags: s.Tags,
	}
	if shown.Tags == nil {
		shown.Tags = map[string]string{}
	}
	return shown
}

// Apply makes a change, and returns the names of the settings that it altered.
func Apply(change *wire.Change, s *queue.Settings) (altered []string) {
	assign(&altered, "visibility", (*wire.Duration)(&s.Visibility), change.Visibility)
	assign(&altered, "delay", (*wire.Duration)(&s.Delay), change.Delay)
	assign(&altered, "retention", (*wire.Duration)(&s.Retention), change.Retention)
	assign(&altered, "key_window", (*wire.Duration)(&s.KeyWindow), change.KeyWindow)
	assign(&altered, "max_message_size", &s.MaxMessageSize, change.MaxMessageSize)
	assign(&altered, "fifo", &s.FIFO, change.FIFO)
	assign(&altered, "paused", &s.Paused, change.Paused)
	assign(&altered, "rate", &s.Rate, change.Rate)
	assign(&altered, "max_in_flight", &s.MaxInFlight, change.MaxInFlight)
	assign(&altered, "backoff", (*wire.Duration)(&s.Backoff), change.Backoff)
	assign(&altered, "max_backoff", (*wire.Duration)(&s.MaxBackoff), change.MaxBackoff)
	assign(&altered, "max_attempts", &s.MaxAttempts, change.MaxAttempts)
	assign(&altered, "dead_letter", &s.DeadLetter, change.DeadLetter)
	assign(&altered, "max_messages", &s.MaxMessages, change.MaxMessages)
	assign(&altered, "max_bytes", &s.MaxBytes, change.MaxBytes)
	assign(&altered, "drop_unheard", &s.DropUnheard, change.DropUnheard)
	if len(change.Tags) == 0 {
		return altered
	}
	tags := map[string]string{} // the old map may be shared
	maps.Copy(tags, s.Tags)
	for name, value := range change.Tags {
		if value == nil {
			delete(tags, name)
		} else {
			tags[name] = *value
		}
	}
	if !maps.Equal(tags, s.Tags) {
		s.Tags, altered = tags, append(altered, "tags")
	}
	return altered
}

func assign[T comparable](altered *[]string, name string, to, from *T) {
	if from != nil && *to != *from {
		*to, *altered = *from, append(*altered, name)
	}
}

// checkChange is for settings as they would be after a change from before.
func (c *call) checkChange(before, after *queue.Settings) error {
	if c.kind == queue.Queue && after.DropUnheard {
		return wire.Errorf(wire.Invalid, "drop_unheard is a setting of topics")
	}
	// Fewer attempts also decide what reaches the dead-letter queue.
	if after.DeadLetter != "" && (after.DeadLetter != before.DeadLetter || after.MaxAttempts != before.MaxAttempts) {
		return c.key.CheckDeadLetter(c.name, after.DeadLetter)
	}
	return nil
}
