package aws

import (
	"strings"
)

// Attributes that queues and topics both have.
const (
	ContentDeduplication = "ContentBasedDeduplication"
	PolicyAttribute      = "Policy"
	KMSKey               = "KmsMasterKeyId"
)

// The range of MaximumMessageSize. The maximum is also that of an SQS batch.
const (
	MinMessageSize = 1 << 10
	MaxMessageSize = 1 << 20
)

const fifoSuffix = ".fifo"

// ParseName reports whether a queue's or topic's name ends in .fifo, and whether
// it is a valid name of at most limit characters.
func ParseName(name string, limit int) (fifo, valid bool) {
	stem, fifo := strings.CutSuffix(name, fifoSuffix)
	return fifo, len(name) <= limit && isName(stem, limit)
}

// SetNote stores an attribute in the Notes of a queue, topic or subscription.
// An empty value removes it.
func SetNote(notes map[string]string, name, value string) {
	if notes[name] = value; value == "" {
		delete(notes, name)
	}
}
