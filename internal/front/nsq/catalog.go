package nsq

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

// These notes hold the option that a setting was copied from. While the two
// are equal nobody has chosen another value, so the setting follows the option.
const (
	sizeNote    = "nsq.max_msg_size"
	timeoutNote = "nsq.msg_timeout"
)

func (o *Options) settings(name string) queue.Settings {
	s := queue.DefaultSettings()
	s.MaxMessageSize, s.Visibility = o.MaxMsgSize, o.MsgTimeout
	s.Notes = map[string]string{sizeNote: strconv.Itoa(o.MaxMsgSize), timeoutNote: o.MsgTimeout.String()}
	if IsEphemeral(name) {
		s.Ephemeral, s.MaxMessages = true, int64(o.EphemeralSize)
	}
	return s
}

// CreateTopic makes a topic unless it exists. o must have its defaults.
func (o *Options) CreateTopic(d *queue.Decider, topic string) error {
	_, err := d.Create(queue.Topic, topic, o.settings(topic))
	return err
}

// CreateChannel makes whatever is missing of a channel of an existing topic.
func (o *Options) CreateChannel(d *queue.Decider, topic, channel string) error {
	if hasChannel(d, topic, channel) { // subscribing again would undo what SNS has set
		return nil
	}
	name := QueueName(topic, channel)
	if _, err := d.Create(queue.Queue, name, o.settings(channel)); err != nil {
		return err
	}
	return d.Subscribe(topic, queue.Subscription{Queue: name})
}

func hasChannel(d *queue.Decider, topic, channel string) bool {
	info, err := d.Info(queue.Queue, QueueName(topic, channel))
	return err == nil && slices.Contains(info.Topics, topic)
}

// withTopic runs then, if given, in the batch that creates the topic if it is
// missing. A new topic starts with the channels that the rest of the fleet
// has, so that each of them gets its first message.
func (f *Front) withTopic(topic string, then func(*queue.Decider) error) error {
	var channels []string
	if _, err := f.broker.Settings(queue.Topic, topic); errors.Is(err, queue.ErrNotFound) {
		channels = f.fleetChannels(topic)
	}
	return f.broker.Atomically(0, func(d *queue.Decider) error {
		if err := f.options.CreateTopic(d, topic); err != nil {
			return err
		}
		for _, channel := range channels {
			if err := f.options.CreateChannel(d, topic, channel); err != nil {
				return err
			}
		}
		if then == nil {
			return nil
		}
		return then(d)
	})
}

// dropIfUnused deletes an ephemeral topic that has no subscriber left.
func dropIfUnused(d *queue.Decider, topic string) error {
	if info, err := d.Info(queue.Topic, topic); err == nil && IsEphemeral(topic) && len(info.Subscriptions) == 0 {
		return d.Drop(queue.Topic, topic)
	}
	return nil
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
		limit, queuePrefix = 1, QueueName(only, "")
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
		if topic, channel, ok := SplitQueueName(q.Name); ok && slices.Contains(q.Topics, topic) {
			channels[topic] = append(channels[topic], listedChannel{q, channel})
		}
	}
	var listed []listedTopic
	for _, t := range topics {
		if ValidName(t.Name) && (only == "" || t.Name == only) {
			listed = append(listed, listedTopic{t, channels[t.Name]})
		}
	}
	return listed, nil
}

// followOptions brings what earlier starts created in line with today's
// options, since an nsqd flag applies to every topic and channel.
func (f *Front) followOptions() error {
	topics, err := f.catalog("")
	var outdated []*queue.Info
	note := func(info *queue.Info) {
		if size, timeout := f.options.followed(&info.Settings); size != info.Settings.MaxMessageSize || timeout != info.Settings.Visibility {
			outdated = append(outdated, info)
		}
	}
	for i := range topics {
		note(&topics[i].Info)
		for j := range topics[i].channels {
			note(&topics[i].channels[j].Info)
		}
	}
	if len(outdated) == 0 {
		return err
	}
	return f.broker.Atomically(0, func(d *queue.Decider) (err error) {
		for _, info := range outdated {
			err = errors.Join(err, d.Configure(info.Kind, info.Name, f.options.follow))
		}
		return err
	})
}

// followed returns the size limit and the timeout that s should have today.
func (o *Options) followed(s *queue.Settings) (size int, timeout time.Duration) {
	size, timeout = s.MaxMessageSize, s.Visibility
	if s.Notes[sizeNote] == strconv.Itoa(size) {
		size = o.MaxMsgSize
	}
	if s.Notes[timeoutNote] == timeout.String() {
		timeout = o.MsgTimeout
	}
	return size, timeout
}

func (o *Options) follow(s *queue.Settings) error {
	size, timeout := o.followed(s)
	if size != s.MaxMessageSize {
		s.MaxMessageSize, s.Notes[sizeNote] = size, strconv.Itoa(size)
	}
	if timeout != s.Visibility {
		s.Visibility, s.Notes[timeoutNote] = timeout, timeout.String()
	}
	return nil
}
