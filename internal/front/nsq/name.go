package nsq

import "strings"

const (
	maxNameLength   = 64
	ephemeralSuffix = "#ephemeral"
)

// ValidName reports whether NSQ allows name for a topic or a channel.
func ValidName(name string) bool {
	stem := strings.TrimSuffix(name, ephemeralSuffix)
	return stem != "" && len(name) <= maxNameLength && !strings.ContainsFunc(stem, func(c rune) bool {
		letter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		return !letter && (c < '0' || c > '9') && c != '.' && c != '_' && c != '-'
	})
}

// IsEphemeral reports whether a topic or channel is meant to end with its consumers.
func IsEphemeral(name string) bool { return strings.HasSuffix(name, ephemeralSuffix) }

// QueueName returns the name of a channel's queue.
func QueueName(topic, channel string) string { return topic + ":" + channel }

// SplitQueueName undoes [QueueName], if both names are valid.
func SplitQueueName(name string) (topic, channel string, ok bool) {
	topic, channel, _ = strings.Cut(name, ":")
	return topic, channel, ValidName(topic) && ValidName(channel)
}
