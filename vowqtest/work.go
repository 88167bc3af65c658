package vowqtest

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"

	"github.com/vowq/vowq"
)

// maxRuns of one message in one call mean a handler that never lets it rest.
const maxRuns = 1000

// Work runs the real worker on the queues until none of them has anything to
// deliver, and returns how many times it ran handler. That includes the jobs that
// handlers send. A message that has to wait, as after a failure, stays for a
// later call: see [Broker.Advance].
//
// The worker logs to the test's output, unless the options name a logger. The test
// fails if one message comes 1,000 times.
func (b *Broker) Work(handler vowq.Handler, options vowq.WorkOptions, queues ...*vowq.Queue) (runs int) {
	b.t.Helper()
	b.mu.Lock()
	stopped := b.server == nil
	b.mu.Unlock()
	if stopped || len(queues) == 0 {
		b.t.Fatal("vowqtest: Work needs a running broker and a queue")
	}
	ctx, stop := context.WithCancelCause(b.t.Context())
	defer stop(nil)
	var mu sync.Mutex
	runsOf := map[string]int{}
	count := func(next vowq.Handler) vowq.Handler {
		return func(ctx context.Context, d vowq.Delivery) error {
			mu.Lock()
			runs++
			if runsOf[d.ID]++; runsOf[d.ID] == maxRuns {
				stop(fmt.Errorf("message %s has come %d times without a wait", d.ID, maxRuns))
			}
			mu.Unlock()
			return next(ctx, d)
		}
	}
	options.Middleware = append([]func(vowq.Handler) vowq.Handler{count}, options.Middleware...)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.NewTextHandler(b.t.Output(), nil)))
	options.UntilIdle = true
	for before := -1; runs > before; {
		before = runs
		for _, queue := range queues {
			if err := cmp.Or(queue.Work(ctx, handler, options), context.Cause(ctx)); err != nil {
				b.t.Fatalf("vowqtest: working on queue %q: %v", queue.Name(), err)
			}
		}
	}
	return runs
}
