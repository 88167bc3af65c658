package nsqmap

import (
	"strconv"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

// These notes hold the option that a setting was copied from. While the two
// are equal nobody has chosen another value, so the setting follows the option.
const (
	sizeNote    = "nsq.max_msg_size"
	timeoutNote = "nsq.msg_timeout"
)

// Options are those of nsqd's options that become settings of a topic or queue.
type Options struct {
	MaxMsgSize    int
	MsgTimeout    time.Duration
	EphemeralSize int // how many messages an #ephemeral topic or channel holds
}

// Defaults are those of nsqd.
func Defaults() Options {
	return Options{MaxMsgSize: 1 << 20, MsgTimeout: time.Minute, EphemeralSize: 10_000}
}

// Topic returns what to create for a topic.
func (o Options) Topic(topic string) broker.Spec {
	return broker.Spec{Name: topic, Settings: o.settings(IsEphemeral(topic))}
}

// Channel returns the queue to create for a channel.
func (o Options) Channel(topic, channel string) broker.Spec {
	return broker.Spec{Name: QueueName(topic, channel), Settings: o.settings(IsEphemeral(channel))}
}

func (o Options) settings(ephemeral bool) queue.Settings {
	s := queue.DefaultSettings()
	s.MaxMessageSize, s.Visibility = o.MaxMsgSize, o.MsgTimeout
	s.Notes = map[string]string{sizeNote: strconv.Itoa(o.MaxMsgSize), timeoutNote: o.MsgTimeout.String()}
	if ephemeral {
		s.Ephemeral, s.MaxMessages = true, int64(o.EphemeralSize)
	}
	return s
}

// Outdated reports whether Update would change s.
func (o Options) Outdated(s *queue.Settings) bool {
	size, timeout := o.wanted(s)
	return size != s.MaxMessageSize || timeout != s.Visibility
}

// Update replaces the settings that were copied from other options than these.
func (o Options) Update(s *queue.Settings) {
	size, timeout := o.wanted(s)
	if size != s.MaxMessageSize {
		s.MaxMessageSize, s.Notes[sizeNote] = size, strconv.Itoa(size)
	}
	if timeout != s.Visibility {
		s.Visibility, s.Notes[timeoutNote] = timeout, timeout.String()
	}
}

// wanted returns the size limit and the timeout that s should have.
func (o Options) wanted(s *queue.Settings) (size int, timeout time.Duration) {
	size, timeout = s.MaxMessageSize, s.Visibility
	if s.Notes[sizeNote] == strconv.Itoa(size) {
		size = o.MaxMsgSize
	}
	if s.Notes[timeoutNote] == timeout.String() {
		timeout = o.MsgTimeout
	}
	return size, timeout
}
