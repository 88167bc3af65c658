package broker

import (
	"fmt"
	"slices"

	"github.com/vowq/vowq/internal/queue"
)

// A SettingsRule is an extra check that a caller of Create or Configure can ask for.
type SettingsRule int

// SameKindDeadLetter lets a FIFO queue have only a FIFO dead-letter queue, and a
// standard queue only a standard one.
const SameKindDeadLetter SettingsRule = iota + 1

// ErrDeadLetterKind is the refusal by [SameKindDeadLetter].
var ErrDeadLetterKind = fmt.Errorf("%w: a queue and its dead-letter queue must both be FIFO, or neither", queue.ErrInvalid)

func checkRules(d *queue.Decider, s *queue.Settings, rules []SettingsRule) error {
	if !slices.Contains(rules, SameKindDeadLetter) {
		return nil
	}
	if target, err := d.Settings(queue.Queue, s.DeadLetter); err == nil && target.FIFO != s.FIFO {
		return ErrDeadLetterKind
	}
	return nil
}
