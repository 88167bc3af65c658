package vowq

import (
	"maps"
	"time"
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

	// GroupRate and GroupMaxInFlight are Rate and MaxInFlight for each group. A
	// send that would take its group past GroupMaxMessages gets [ErrFull].
	// Messages without a group have none of these limits.
	GroupRate        float64
	GroupMaxInFlight int
	GroupMaxMessages int64
	// StrictPriority lets a higher priority starve a lower one. Without it, every
	// tenth delivery takes the message that has been ready longest.
	StrictPriority bool

	// History is how long the queue remembers a message that has left it. A new
	// queue has 24 hours; to have none, set it to zero with [Queue.Configure].
	History time.Duration
	// HistoryBodies makes it remember bodies and attributes too, as a replay needs.
	HistoryBodies bool
	// HistoryMaxBytes caps the history on disk, at 1 GiB by default.
	HistoryMaxBytes int64

	// Backoff is the pause after a first failed attempt. It doubles with each
	// further one, up to MaxBackoff (an hour if zero), less a random part of up
	// to a half. Without it, a release that gives a reason and no delay waits
	// as with a Backoff of 1 s.
	Backoff, MaxBackoff time.Duration

	// After MaxAttempts attempts a message moves to the queue named
	// DeadLetter, which must exist, as a rejected message does. MaxAttempts
	// needs DeadLetter.
	MaxAttempts int
	DeadLetter  string

	// A send that would pass MaxMessages or MaxBytes gets [ErrFull].
	MaxMessages, MaxBytes int64

	// PushURL makes the broker post each message there, with PushHeaders, and
	// signed with PushSecret ("whsec_…", or several with spaces between). The
	// broker shows the secret, the headers' values and the URL's user and query
	// values as "***". Handing that back leaves them as they are. A PushURL with a
	// new scheme, host or port needs each header's value again, or its removal.
	PushURL     string
	PushHeaders map[string]string
	PushSecret  string
	// PushTimeout is how long an endpoint has to answer, 30 s by default.
	PushTimeout time.Duration
	// PushConcurrency is the most requests at once. By default it is 64, and more
	// while some groups' endpoints are far slower than the others.
	PushConcurrency int

	// Tags are labels of your own.
	Tags map[string]string
}

// copyOf returns a map that takes writes, even if pairs is nil.
func copyOf(pairs map[string]string) map[string]string {
	own := map[string]string{}
	maps.Copy(own, pairs)
	return own
}

// changedPairs returns the pairs that are new or differ, and nil for each that is gone.
func changedPairs(old, pairs map[string]string) map[string]*string {
	changed := map[string]*string{}
	for name := range old {
		if _, kept := pairs[name]; !kept {
			changed[name] = nil
		}
	}
	for name, value := range pairs {
		if was, had := old[name]; !had || was != value {
			changed[name] = &value
		}
	}
	return changed
}

func ifChanged[T comparable](old, value T) *T {
	if value == old {
		return nil
	}
	return &value
}
