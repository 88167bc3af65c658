// Package task runs redrives that have a filter, and replays. It runs beside a
// broker for as long as that leads, and keeps nothing that a crash would miss:
// each task's position is in its queue's state.
package task

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/queue"
)

const (
	// maxSteps is how many tasks search at once, which bounds their memory and their share of the processors.
	maxSteps = 2
	// A task that is refused, as by a full queue, tries again after a time that doubles.
	minRetry, maxRetry = 10 * time.Millisecond, time.Second
	// maxWait is how long a task with a low rate can take to notice that it was cancelled.
	maxWait = 10 * time.Second
)

type service struct {
	broker *broker.Broker
	logger *slog.Logger
	steps  chan struct{} // holds a token for each step under way
	all    sync.WaitGroup

	mu      sync.Mutex
	running map[uint64]bool // by the task's ID
}

// Start runs a broker's tasks until stop is called or the broker ends.
func Start(b *broker.Broker, logger *slog.Logger) (stop func()) {
	s := &service{broker: b, logger: logger, steps: make(chan struct{}, maxSteps), running: map[uint64]bool{}}
	ctx, cancel := context.WithCancel(context.Background())
	unwatch := b.Watch(func(event queue.Event) {
		if event.What == queue.TaskStarted {
			s.launch(ctx, b.Tasks(event.Name))
		}
	})
	s.launch(ctx, b.Tasks(""))
	return func() {
		unwatch()
		s.mu.Lock() // so that no launch is under way
		cancel()
		s.mu.Unlock()
		s.all.Wait()
	}
}

func (s *service) launch(ctx context.Context, tasks []queue.Task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, task := range tasks {
		if s.running[task.ID] || ctx.Err() != nil {
			continue
		}
		s.running[task.ID] = true
		s.all.Go(func() {
			s.run(ctx, &task)
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.running, task.ID)
		})
	}
}

func (s *service) run(ctx context.Context, task *queue.Task) {
	search, err := filter.DecodeSearch(task.Filter)
	if err != nil {
		_ = s.broker.FailTask(task, "this release cannot read its filter") // or else it has ended anyway
		return
	}
	for retry := minRetry; ; {
		s.steps <- struct{}{}
		wait, err := s.broker.StepTask(ctx, task, search)
		<-s.steps
		switch {
		case err == nil:
			retry = minRetry
		case errors.Is(err, queue.ErrNotFound), errors.Is(err, broker.ErrStopped):
			return
		default:
			if retry == minRetry && !errors.Is(err, queue.ErrFull) {
				s.logger.Warn("a redrive or replay is held up, and tries again", "queue", task.Queue, "error", err)
			}
			wait, retry = retry, min(2*retry, maxRetry)
		}
		select {
		case <-time.After(min(wait, maxWait)):
		case <-ctx.Done():
			return
		case <-s.broker.Done():
			return
		}
	}
}
