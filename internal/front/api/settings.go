package api

import "github.com/vowq/vowq/internal/queue"

// checkChange asks whether the caller's key may change the settings from before to after.
func (c *call) checkChange(before, after *queue.Settings) error {
	// Fewer attempts also decide what reaches the dead-letter queue.
	if after.DeadLetter != "" && (after.DeadLetter != before.DeadLetter || after.MaxAttempts != before.MaxAttempts) {
		return c.key.CheckDeadLetter(c.name, after.DeadLetter)
	}
	return nil
}
