package broker

import (
	"testing"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

// UnderLock makes a call of f. catchUp does what follows every call.
func (b *Broker) UnderLock(f func(d *queue.Decider, catchUp func())) error {
	return b.call(anyRoom, func(d *queue.Decider) error {
		f(d, b.catchUp)
		return nil
	})
}

// SetMaxReplay holds until the test ends.
func SetMaxReplay(t *testing.T, limit time.Duration) {
	usual := maxReplay
	maxReplay = limit
	t.Cleanup(func() { maxReplay = usual })
}
