package vowq

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/vowq/vowq/internal/wire"
)

// Work is [Queue.Work] for several queues, with one handler and one stop. It takes
// each queue's name with its concurrency, where zero means that of the options.
// Each queue has handlers of its own, so a backlog in one never starves another.
//
// An error that ends one queue's work stops the others in good order too.
func (c *Client) Work(ctx context.Context, queues map[string]int, handler Handler, options WorkOptions) error {
	if len(queues) == 0 {
		return publicError(wire.Errorf(wire.Invalid, "a worker needs a queue"))
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var (
		workers sync.WaitGroup
		once    sync.Once
		first   error
	)
	for name, concurrency := range queues {
		own := options
		own.Concurrency = cmp.Or(concurrency, options.Concurrency)
		workers.Go(func() {
			if err := c.Queue(name).Work(ctx, handler, own); err != nil {
				once.Do(func() { first = fmt.Errorf("working on queue %q: %w", name, err) })
				stop()
			}
		})
	}
	workers.Wait()
	return first
}
