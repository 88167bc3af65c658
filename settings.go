package vowq

import (
	"maps"
	"time"

	"github.com/vowq/vowq/internal/wire"
)

// Settings are the rules of a queue, which the broker holds for every receiver.
// In [Queue.Create] zero means the default, which is "none" unless one is given here.
type Settings struct {
	// Visibility is how long a delivery hides its message. The default is 30 s.
	Visibility time.Duration
	// Delay hides each message that brings no delay of its own.
	Delay time.Duration
	// Retention drops a message this long after it first was ready.
	Retention time.Duration
	// KeyWindow is how long a key is remembered: 5 minutes by default, 7 days at most.
	KeyWindow time.Duration
	// MaxMessageSize is 1 MiB by default, and 32 MiB at most.
	MaxMessageSize int

	// FIFO delivers each group's messages in order. It is fixed at creation.
	FIFO bool
	// Paused stops deliveries. Sends go on.
	Paused bool
	// Rate is the most deliveries a second, spaced evenly.
	Rate float64
	// MaxInFlight is the most messages that are held at once.
	MaxInFlight int

	// Backoff is the pause after a first failed attempt. It doubles with each
	// further one, up to MaxBackoff (an hour if zero), less a random part of up
	// to a half. Without it, a release that gives a reason and no delay waits
	// as with a Backoff of 1 s.
	Backoff, MaxBackoff time.Duration

	// After MaxAttempts attempts a message moves to the queue named
	// DeadLetter, which must exist. Set both or neither.
	MaxAttempts int
	DeadLetter  string

	// A send that would pass MaxMessages or MaxBytes gets [ErrFull].
	MaxMessages, MaxBytes int64

	// Tags are labels of your own.
	Tags map[string]string
}

func settingsOf(s *wire.Settings) Settings {
	tags := map[string]string{}
	maps.Copy(tags, s.Tags)
	return Settings{
		Visibility: time.Duration(s.Visibility), Delay: time.Duration(s.Delay),
		Retention: time.Duration(s.Retention), KeyWindow: time.Duration(s.KeyWindow),
		Backoff: time.Duration(s.Backoff), MaxBackoff: time.Duration(s.MaxBackoff),
		MaxMessageSize: s.MaxMessageSize, FIFO: s.FIFO, Paused: s.Paused, Rate: s.Rate, MaxInFlight: s.MaxInFlight,
		MaxAttempts: s.MaxAttempts, DeadLetter: s.DeadLetter, MaxMessages: s.MaxMessages, MaxBytes: s.MaxBytes,
		Tags: tags,
	}
}

func changeBetween(old, s *Settings) wire.Change {
	change := wire.Change{
		Visibility:     (*wire.Duration)(ifChanged(old.Visibility, s.Visibility)),
		Delay:          (*wire.Duration)(ifChanged(old.Delay, s.Delay)),
		Retention:      (*wire.Duration)(ifChanged(old.Retention, s.Retention)),
		KeyWindow:      (*wire.Duration)(ifChanged(old.KeyWindow, s.KeyWindow)),
		Backoff:        (*wire.Duration)(ifChanged(old.Backoff, s.Backoff)),
		MaxBackoff:     (*wire.Duration)(ifChanged(old.MaxBackoff, s.MaxBackoff)),
		MaxMessageSize: ifChanged(old.MaxMessageSize, s.MaxMessageSize),
		FIFO:           ifChanged(old.FIFO, s.FIFO),
		Paused:         ifChanged(old.Paused, s.Paused),
		Rate:           ifChanged(old.Rate, s.Rate),
		MaxInFlight:    ifChanged(old.MaxInFlight, s.MaxInFlight),
		MaxAttempts:    ifChanged(old.MaxAttempts, s.MaxAttempts),
		DeadLetter:     ifChanged(old.DeadLetter, s.DeadLetter),
		MaxMessages:    ifChanged(old.MaxMessages, s.MaxMessages),
		MaxBytes:       ifChanged(old.MaxBytes, s.MaxBytes),
		Tags:           map[string]*string{},
	}
	for name := range old.Tags {
		if _, kept := s.Tags[name]; !kept {
			change.Tags[name] = nil
		}
	}
	for name, value := range s.Tags {
		if was, had := old.Tags[name]; !had || was != value {
			change.Tags[name] = &value
		}
	}
	return change
}

func ifChanged[T comparable](old, value T) *T {
	if value == old {
		return nil
	}
	return &value
}
