package broker

import (
	"context"
	"errors"

	"github.com/vowq/vowq/internal/queue"
)

// ErrTooManyConsumers is [Broker.Join]'s refusal of a consumer past the limit.
var ErrTooManyConsumers = errors.New("the queue has as many consumers as it may")

// A Consumer is a client that stays connected to one subscriber of a topic, as
// NSQ's do. It receives like anyone else. The broker counts consumers so that a
// queue can be deleted with its last one, and never under one that is joining.
type Consumer struct {
	broker       *Broker
	topic, queue kindAndName
	ctx          context.Context
	end          context.CancelFunc
}

type kindAndName struct {
	kind queue.Kind
	name string
}

// consumerSets has each consumer twice: under its queue and under its topic.
type consumerSets map[kindAndName]map[*Consumer]struct{}

// JoinRequest is what [Broker.Join] takes.
type JoinRequest struct {
	Topic, Queue Spec
	// Others are further subscribers, as for [Broker.CreateTopic].
	Others []Spec
	// MaxConsumers is how many the queue may have; zero is no limit.
	MaxConsumers int
}

// Join makes whatever is missing of a topic, a queue and its subscription, and
// adds a consumer to the queue. The consumer has to leave in the end.
func (b *Broker) Join(request JoinRequest) (*Consumer, error) {
	c := &Consumer{broker: b, topic: kindAndName{queue.Topic, request.Topic.Name}, queue: kindAndName{queue.Queue, request.Queue.Name}}
	c.ctx, c.end = context.WithCancel(context.Background())
	err := b.call(someRoom, func(d *queue.Decider) error {
		if err := createTopic(d, request.Topic, request.Others); err != nil {
			return err
		}
		if err := createSubscriber(d, request.Topic.Name, request.Queue); err != nil {
			return err
		}
		if limit := request.MaxConsumers; limit > 0 && len(b.consumers[c.queue]) >= limit {
			return ErrTooManyConsumers
		}
		b.consumers.add(c.queue, c)
		b.consumers.add(c.topic, c)
		return nil
	})
	if err != nil {
		c.Leave() // it may have been added before the commit failed
		return nil, err
	}
	return c, nil
}

// Context ends when the consumer's queue or topic is deleted. A later one of the
// same name has consumers of its own.
func (c *Consumer) Context() context.Context { return c.ctx }

// Leave takes the consumer off its queue.
func (c *Consumer) Leave() {
	c.broker.mu.Lock()
	defer c.broker.mu.Unlock()
	c.remove()
}

// LeaveAndDrop is Leave, but deletes the queue if this was its last consumer.
// With topicToo it then deletes the topic, if that has no subscription left.
func (c *Consumer) LeaveAndDrop(topicToo bool) error {
	return c.broker.post(anyRoom, func(d *queue.Decider) error {
		if last := c.remove(); !last {
			return nil
		}
		if err := d.Drop(queue.Queue, c.queue.name); err != nil || !topicToo {
			return err
		}
		return dropTopicIfUnused(d, c.topic.name)
	})
}

// remove reports whether c's queue still exists and has no other consumer.
func (c *Consumer) remove() (last bool) {
	c.broker.consumers.remove(c.topic, c)
	return c.broker.consumers.remove(c.queue, c)
}

func (s consumerSets) add(of kindAndName, c *Consumer) {
	if s[of] == nil {
		s[of] = map[*Consumer]struct{}{}
	}
	s[of][c] = struct{}{}
}

func (s consumerSets) remove(of kindAndName, c *Consumer) (last bool) {
	if _, found := s[of][c]; !found {
		return false
	}
	if delete(s[of], c); len(s[of]) > 0 {
		return false
	}
	delete(s, of)
	return true
}

// endAll follows the deletion of a queue or topic.
func (s consumerSets) endAll(of kindAndName) {
	for c := range s[of] {
		c.end()
	}
	delete(s, of)
}
