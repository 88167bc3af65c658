package nsq

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/nsqmap"
	"github.com/vowq/vowq/internal/queue"
)

var (
	errNoTopic   = fail(http.StatusNotFound, "TOPIC_NOT_FOUND")
	errNoChannel = fail(http.StatusNotFound, "CHANNEL_NOT_FOUND")
)

// An action is done to a topic or to a channel's queue.
type action func(b *broker.Broker, kind queue.Kind, name string) error

func empty(b *broker.Broker, kind queue.Kind, name string) error {
	_, err := b.Purge(kind, name, false)
	return err
}

func pause(paused bool) action {
	return func(b *broker.Broker, kind queue.Kind, name string) error {
		_, err := b.Configure(kind, name, func(s *queue.Settings) error {
			s.Paused = paused
			return nil
		})
		return err
	}
}

func deleteChannel(b *broker.Broker, kind queue.Kind, name string) error {
	topic, _, _ := nsqmap.SplitQueueName(name)
	if err := b.Drop(kind, name); err != nil || !nsqmap.IsEphemeral(topic) {
		return err
	}
	return b.DropTopicIfUnused(topic)
}

func ifNotFound(err, instead error) error {
	if errors.Is(err, queue.ErrNotFound) {
		return instead
	}
	return err
}

// topicToManage does not find a topic that NSQ cannot name, even if the broker has it.
func (r *request) topicToManage() (string, error) {
	topic, err := r.argument("topic")
	if err = cmp.Or(err, r.key.Check(auth.Admin, topic)); err == nil && !nsqmap.ValidName(topic) {
		err = errNoTopic
	}
	return topic, err
}

// emptyTopic is the one of nsqd's routes that tells a bad name from a missing topic.
func (f *Front) emptyTopic(r *request) (any, error) {
	if _, err := r.name("topic", "INVALID_TOPIC"); err != nil {
		return nil, err
	}
	return onTopic(empty)(f, r)
}

func (r *request) channelToManage() (topic, channel string, err error) {
	topic, badTopic := r.name("topic", "INVALID_ARG_TOPIC")
	channel, badChannel := r.name("channel", "INVALID_ARG_CHANNEL")
	return topic, channel, cmp.Or(badTopic, badChannel, r.key.Check(auth.Admin, nsqmap.QueueName(topic, channel)))
}

func onTopic(act action) handler {
	return func(_ *Front, r *request) (any, error) {
		topic, err := r.topicToManage()
		if err != nil {
			return nil, err
		}
		return nil, ifNotFound(act(r.broker, queue.Topic, topic), errNoTopic)
	}
}

func onChannel(act action) handler {
	return func(_ *Front, r *request) (any, error) {
		topic, channel, err := r.channelToManage()
		if err != nil {
			return nil, err
		}
		if _, err := r.broker.RequireSettings(queue.Topic, topic); err != nil {
			return nil, ifNotFound(err, errNoTopic)
		}
		return nil, ifNotFound(act(r.broker, queue.Queue, nsqmap.QueueName(topic, channel)), errNoChannel)
	}
}

func (f *Front) createTopic(r *request) (any, error) {
	topic, err := r.topicToSendTo() // whoever may publish creates it that way too
	if err != nil {
		return nil, err
	}
	return nil, f.ensureTopic(r.broker, topic)
}

func (f *Front) createChannel(r *request) (any, error) {
	topic, channel, err := r.channelToManage()
	if err = cmp.Or(err, r.key.CheckSubscribe(topic, nsqmap.QueueName(topic, channel))); err != nil {
		return nil, err
	}
	return nil, ifNotFound(r.broker.CreateSubscriber(topic, f.options.forQueues().Channel(topic, channel)), errNoTopic)
}

// deleteTopic deletes the channels first, so that a crash in between leaves a
// topic that can be deleted again. Subscribers that are no channels stay.
func (f *Front) deleteTopic(r *request) (any, error) {
	topic, err := r.topicToManage()
	if err != nil {
		return nil, err
	}
	listed, err := f.listedTopic(topic)
	if err != nil {
		return nil, err
	}
	for _, channel := range listed.channels {
		if err := r.key.Check(auth.Admin, channel.Name); err != nil {
			return nil, err
		}
	}
	for _, channel := range listed.channels {
		if err := ifNotFound(r.broker.Drop(queue.Queue, channel.Name), nil); err != nil {
			return nil, err
		}
	}
	return nil, ifNotFound(r.broker.Drop(queue.Topic, topic), nil)
}

func (f *Front) listedTopic(name string) (*listedTopic, error) {
	if !nsqmap.ValidName(name) {
		return nil, errNoTopic
	}
	topics, err := f.catalog(name)
	if len(topics) == 0 {
		return nil, cmp.Or(err, errNoTopic)
	}
	return &topics[0], nil
}
