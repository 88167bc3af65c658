package vowq

import (
	"time"

	"github.com/vowq/vowq/internal/wire"
)

// RetryAfter wraps a handler's error so that the message is released with a
// delay, as when a provider has said how long to stay away. The queue's backoff
// wins if it is longer. On a queue without one, RetryAfter(0, err) asks for no
// wait. RetryAfter(delay, nil) is [Snooze].
func RetryAfter(delay time.Duration, err error) error {
	return &retryAfter{min(max(delay, 0), time.Duration(wire.MaxDelay)), err}
}

// Snooze is what a handler returns for a message that it has not tried, as when
// its time has not come. The message is ready again after delay. The delivery
// does not count as an attempt, and no backoff applies.
func Snooze(delay time.Duration) error { return RetryAfter(delay, nil) }

type retryAfter struct {
	delay time.Duration
	err   error
}

func (r *retryAfter) Unwrap() error { return r.err }

func (r *retryAfter) Error() string {
	if r.err == nil {
		return "snoozed for " + r.delay.String()
	}
	return r.err.Error()
}
