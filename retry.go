package vowq

import (
	"cmp"
	"errors"
	"time"

	"github.com/vowq/vowq/internal/wire"
)

// errNotTried lies under every error that asks for a snooze.
var errNotTried = errors.New("snoozed")

// RetryAfter wraps a handler's error so that the message is released with a
// delay, as when a provider has said how long to stay away. The queue's backoff
// wins if it is longer. On a queue without one, RetryAfter(0, err) asks for no
// wait. RetryAfter(delay, nil) is [Snooze].
func RetryAfter(delay time.Duration, err error) error {
	return &retryAfter{wrapped{cmp.Or(err, errNotTried)}, min(max(delay, 0), time.Duration(wire.MaxDelay))}
}

// Snooze is what a handler returns for a message that it has not tried, as when
// its time has not come. The message is ready again after delay. The delivery
// does not count as an attempt, and no backoff applies.
func Snooze(delay time.Duration) error { return RetryAfter(delay, nil) }

// Permanent wraps a handler's error to say that the message can never succeed.
// The worker rejects it: it moves to the dead-letter queue at once or, if the
// queue names none, is dropped. It wins over a [RetryAfter] or [Snooze] in the
// same error. Permanent(nil) is nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return &permanent{wrapped{err}}
}

// PauseGroup wraps a handler's error so that nothing of the message's group is
// delivered for d, up to a day, as when a provider limits one customer. The
// message itself goes as err says, so PauseGroup(d, nil) spends no attempt. The
// messages without a group count as one group.
func PauseGroup(d time.Duration, err error) error {
	return &pauseGroup{wrapped{cmp.Or(err, errNotTried)}, min(max(d, 0), wire.MaxGroupPause)}
}

// wrapped gives an error another's text and matches.
type wrapped struct{ error }

func (w wrapped) Unwrap() error { return w.error }

type (
	retryAfter struct {
		wrapped
		delay time.Duration
	}
	pauseGroup struct {
		wrapped
		pause time.Duration
	}
	permanent struct{ wrapped }
)
