package broker

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/queue"
)

// The refusals of [Broker.ChangeSubscription].
var (
	ErrNoSubscriber   = fmt.Errorf("%w: the queue to subscribe does not exist", queue.ErrNotFound)
	ErrFIFOSubscriber = fmt.Errorf("%w: a FIFO queue can subscribe only to a FIFO topic", queue.ErrInvalid)
	ErrTooManyFilters = fmt.Errorf("%w: a topic has at most %d subscriptions with a filter policy", queue.ErrLimit, filter.MaxPolicies)
)

var errSubscriptionChanged = errors.New("the subscription was changed by another call meanwhile; try again")

// A SubscriptionChange adds or edits one queue's subscription to a topic.
type SubscriptionChange struct {
	Topic, Queue string
	// Edit returns the subscription to store, or an error, which the call returns
	// as it is. It must not change current's Notes. It runs outside the broker's
	// lock, and again if the subscription was changed meanwhile. It may make any
	// call but one that takes a change.
	Edit func(current queue.Subscription, exists bool) (queue.Subscription, error)
	// FIFOQueueNeedsFIFOTopic refuses a FIFO queue on a standard topic, whose
	// messages have no order.
	FIFOQueueNeedsFIFOTopic bool
}

// ChangeSubscription stores what change.Edit returns.
func (b *Broker) ChangeSubscription(change SubscriptionChange) error {
	commit, err := b.submitSubscription(change)
	return cmp.Or(commit.Wait(), err)
}

func (b *Broker) submitSubscription(change SubscriptionChange) (commit Commit, err error) {
	b.configuring <- struct{}{}
	defer func() { <-b.configuring }()
	for range maxConfigureTries {
		b.mu.Lock()
		before, existed := b.decider.Subscription(change.Topic, change.Queue)
		b.mu.Unlock()
		next, refusal := change.Edit(before, existed)
		next.Queue = change.Queue
		// A refusal is submitted too: the subscription that it rests on may not be committed yet.
		commit, err = b.submit(someRoom, func(d *queue.Decider) error {
			now, exists := d.Subscription(change.Topic, change.Queue)
			if exists != existed || now.Wrapped != before.Wrapped || !maps.Equal(now.Notes, before.Notes) {
				return errSubscriptionChanged
			}
			if err := cmp.Or(change.checkEnds(d, exists), refusal); err != nil {
				return err
			}
			if !isFiltered(now) && isFiltered(next) && len(filterRules(d, change.Topic)) >= filter.MaxPolicies {
				return ErrTooManyFilters
			}
			return d.Subscribe(change.Topic, next)
		})
		if !errors.Is(err, errSubscriptionChanged) {
			break
		}
	}
	return commit, err
}

// checkEnds checks the topic and the queue. A subscription that exists may have
// outlived its queue.
func (c *SubscriptionChange) checkEnds(d *queue.Decider, subscribed bool) error {
	topic, err := d.Settings(queue.Topic, c.Topic)
	if err != nil {
		return err
	}
	subscriber, err := d.Settings(queue.Queue, c.Queue)
	switch {
	case err != nil && !subscribed:
		return ErrNoSubscriber
	case c.FIFOQueueNeedsFIFOTopic && subscriber.FIFO && !topic.FIFO:
		return ErrFIFOSubscriber
	}
	return nil
}

func isFiltered(sub queue.Subscription) bool {
	_, filtered := filter.RuleOf(sub)
	return filtered
}
