package broker

import (
	"github.com/vowq/vowq/internal/queue"
)

// A Spec names a queue or topic, with the settings that it gets if it has to be
// created. One that exists keeps its own.
type Spec struct {
	Name     string
	Settings queue.Settings
}

// CreateTopic makes whatever is missing of a topic, of the queues and of their
// subscriptions to it. No send comes in between, so each queue of a new topic
// gets its first message.
func (b *Broker) CreateTopic(topic Spec, subscribers ...Spec) error {
	return b.call(someRoom, func(d *queue.Decider) error { return createTopic(d, topic, subscribers) })
}

// CreateSubscriber makes whatever is missing of a queue and of its subscription
// to a topic. If there is no such topic, it makes nothing.
func (b *Broker) CreateSubscriber(topic string, subscriber Spec) error {
	return b.call(someRoom, func(d *queue.Decider) error {
		if _, err := d.Settings(queue.Topic, topic); err != nil {
			return err
		}
		return createSubscriber(d, topic, subscriber)
	})
}

// DropTopicIfUnused deletes a topic if it exists and has no subscription.
func (b *Broker) DropTopicIfUnused(topic string) error {
	return b.call(anyRoom, func(d *queue.Decider) error { return dropTopicIfUnused(d, topic) })
}

func createTopic(d *queue.Decider, topic Spec, subscribers []Spec) error {
	if _, err := d.Create(queue.Topic, topic.Name, topic.Settings); err != nil {
		return err
	}
	for _, subscriber := range subscribers {
		if err := createSubscriber(d, topic.Name, subscriber); err != nil {
			return err
		}
	}
	return nil
}

func createSubscriber(d *queue.Decider, topic string, subscriber Spec) error {
	if _, err := d.Create(queue.Queue, subscriber.Name, subscriber.Settings); err != nil {
		return err
	}
	return subscribeIfMissing(d, topic, subscriber.Name)
}

// subscribeIfMissing leaves an existing subscription alone, because subscribing
// again would undo the attributes that SNS has given it.
func subscribeIfMissing(d *queue.Decider, topic, name string) error {
	if d.Subscribed(topic, name) {
		return nil
	}
	return d.Subscribe(topic, queue.Subscription{Queue: name})
}

func dropTopicIfUnused(d *queue.Decider, topic string) error {
	if info, err := d.Info(queue.Topic, topic); err == nil && len(info.Subscriptions) == 0 {
		return d.Drop(queue.Topic, topic)
	}
	return nil
}
