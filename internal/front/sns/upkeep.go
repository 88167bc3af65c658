package sns

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

// upkeepPeriod is how long the queue of an expired subscription can stay. No call shows it meanwhile.
const upkeepPeriod = time.Hour

// StartUpkeep tidies every topic's subscriptions of URLs, now and from time to
// time, until stop is called.
func StartUpkeep(b *broker.Broker, logger *slog.Logger) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for ctx.Err() == nil {
			_ = aws.Scan(b, queue.Topic, "", "", func(topic *queue.Info) bool { // it fails only if the broker has ended
				if err := tidy(b, topic); err != nil && !errors.Is(err, broker.ErrStopped) {
					logger.Warn("cannot tidy a topic's subscriptions; trying again later", "topic", topic.Name, "error", err)
				}
				return ctx.Err() == nil
			})
			select {
			case <-ctx.Done():
			case <-time.After(upkeepPeriod):
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// tidy deletes the queues of a topic's expired subscriptions, and gives the others
// the rate of its delivery policy. A crash can come between that policy and its rates.
func tidy(b *broker.Broker, topic *queue.Info) (err error) {
	var last *broker.Commit
	for _, q := range topic.Owned {
		if _, changed := changedThrottle(topic.Settings.Notes, q.Notes); !changed && stageOf(q.Subscribed, q.Notes) != absent {
			continue
		}
		commit, failure := b.SubmitEndpoint(topic.Name, q.Name, func(e *broker.Endpoint) error {
			e.Exists = stageOf(e.Subscription != nil, e.Settings.Notes) != absent
			applyThrottle(e)
			return nil
		})
		if failure == nil {
			last = &commit
		}
		err = errors.Join(err, aws.IfNotFound(failure, nil))
	}
	if last != nil {
		err = errors.Join(err, last.Wait())
	}
	return err
}
