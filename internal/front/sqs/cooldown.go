package sqs

import (
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/vowq/vowq/internal/queue"
)

// A cooldown tracks the wait that SQS imposes on a queue's name after a purge or
// a deletion.
type cooldown struct {
	length time.Duration
	// The library's cache with expiry starts a goroutine that never ends, and a
	// node makes a new service each time it becomes the leader.
	began *lru.Cache[string, time.Time]
}

func newCooldown(length time.Duration) cooldown {
	began, _ := lru.New[string, time.Time](queue.MaxQueues) // it fails only for a size below 1
	return cooldown{length, began}
}

// start clones the name, which may point into a large request.
func (c cooldown) start(name string) { c.began.Add(strings.Clone(name), time.Now()) }

func (c cooldown) end(name string) { c.began.Remove(name) }

func (c cooldown) active(name string) bool {
	began, found := c.began.Peek(name)
	return found && time.Since(began) < c.length
}
