// Package nsqmap says what NSQ's topics and channels are in the broker: their
// names, and the settings that they are created with. The NSQ front and the
// import of nsqd's files share it.
package nsqmap

import "strings"

const maxNameLength = 64

// EphemeralSuffix ends the name of a topic or channel that lasts only while it has consumers.
const EphemeralSuffix = "#ephemeral"

// ValidName reports whether NSQ allows name for a topic or a channel.
func ValidName(name string) bool {
	stem := strings.TrimSuffix(name, EphemeralSuffix)
	return stem != "" && len(name) <= maxNameLength && !strings.ContainsFunc(stem, func(c rune) bool {
		letter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		return !letter && (c < '0' || c > '9') && c != '.' && c != '_' && c != '-'
	})
}

// IsEphemeral reports whether a topic or channel is meant to end with its consumers.
func IsEphemeral(name string) bool { return strings.HasSuffix(name, EphemeralSuffix) }

// QueueName returns the name of a channel's queue.
func QueueName(topic, channel string) string { return topic + ":" + channel }

// SplitQueueName undoes [QueueName], if both names are valid.
func SplitQueueName(name string) (topic, channel string, ok bool) {
	topic, channel, _ = strings.Cut(name, ":")
	return topic, channel, ValidName(topic) && ValidName(channel)
}
