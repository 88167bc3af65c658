package nsq

import (
	"cmp"
	"errors"
	"slices"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/nsqmap"
	"github.com/vowq/vowq/internal/queue"
)

// ensureTopic makes a topic unless it exists.
func (f *Front) ensureTopic(b *broker.Broker, topic string) error {
	return b.CreateTopic(f.options.forQueues().Topic(topic), f.firstChannels(topic)...)
}

// firstChannels returns nothing if the topic exists. A new one starts with the
// channels that it has on other nodes, so that each of them gets its first message.
func (f *Front) firstChannels(topic string) (channels []broker.Spec) {
	if _, err := f.broker.Settings(queue.Topic, topic); errors.Is(err, queue.ErrNotFound) {
		for _, channel := range f.fleetChannels(topic) {
			channels = append(channels, f.options.forQueues().Channel(topic, channel))
		}
	}
	return channels
}

// A listedTopic is a topic that NSQ can name, with those of its subscribers
// that are its channels, in the order of their names.
type listedTopic struct {
	queue.Info
	channels []listedChannel
}

type listedChannel struct {
	queue.Info
	channel string
}

// catalog lists the topic with that name, or with none every topic.
func (f *Front) catalog(only string) ([]listedTopic, error) {
	limit, queuePrefix := queue.MaxQueues, ""
	if only != "" {
		limit, queuePrefix = 1, nsqmap.QueueName(only, "")
	}
	topics, err := f.broker.List(queue.Topic, only, "", limit)
	if err != nil || len(topics) == 0 {
		return nil, err
	}
	queues, err := f.broker.List(queue.Queue, queuePrefix, "", queue.MaxQueues)
	if err != nil {
		return nil, err
	}
	channels := map[string][]listedChannel{}
	for _, q := range queues {
		if topic, channel, ok := nsqmap.SplitQueueName(q.Name); ok && slices.Contains(q.Topics, topic) {
			channels[topic] = append(channels[topic], listedChannel{q, channel})
		}
	}
	var listed []listedTopic
	for _, t := range topics {
		if nsqmap.ValidName(t.Name) && (only == "" || t.Name == only) {
			listed = append(listed, listedTopic{t, channels[t.Name]})
		}
	}
	return listed, nil
}

// updateSettings brings what earlier starts created in line with this start's
// options, since an nsqd flag applies to every topic and channel.
func (f *Front) updateSettings() error {
	topics, failure := f.catalog("")
	options := f.options.forQueues()
	var last broker.Commit
	update := func(info *queue.Info) {
		if !options.Outdated(&info.Settings) {
			return
		}
		commit, err := f.broker.SubmitConfigure(info.Kind, info.Name, func(s *queue.Settings) error {
			options.Update(s)
			return nil
		})
		last, failure = cmp.Or(commit, last), cmp.Or(failure, err)
	}
	for i := range topics {
		update(&topics[i].Info)
		for j := range topics[i].channels {
			update(&topics[i].channels[j].Info)
		}
	}
	return cmp.Or(last.Wait(), failure)
}
