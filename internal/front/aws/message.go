package aws

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strconv"

	"github.com/vowq/vowq/internal/queue"
)

// The names in a message's System attributes. They are part of the format on disk.
const (
	SenderID    = "SenderId" // absent if the broker had no keys
	TraceHeader = "AWSTraceHeader"

	PublishedTopic   = queue.PublishedTopicAttribute
	PublishedSubject = "sns.Subject"
	// PublishedSignatureVersion is the topic's attribute as it was at the publish, if it was set.
	PublishedSignatureVersion = "sns.SignatureVersion"
)

const maxTraceHeaderLength = 1024

// Sentences of AWS's that several errors share.
const (
	AllowedCharacters = "The allowed characters are #x9 | #xA | #xD | #x20 to #xD7FF | #xE000 to #xFFFD | #x10000 to #x10FFFF."
	WrongQueueType    = "The request include parameter that is not valid for this queue type."
)

// An Ordering is a message's group and deduplication id as the caller gave them.
// In a standard queue the group names a tenant, for fair delivery.
type Ordering struct {
	Group *string `json:"MessageGroupId" query:"MessageGroupId"`
	Key   *string `json:"MessageDeduplicationId" query:"MessageDeduplicationId"`
}

// OrderingRules are what one queue or topic asks of an [Ordering].
type OrderingRules struct {
	Kind           queue.Kind
	FIFO           bool
	KeyFromContent bool // a hash of the body stands in for a missing deduplication id
	KeyPerGroup    bool // a deduplication id counts only within its group
}

// CheckComplete refuses a FIFO message without a group or deduplication id.
// Unlike the other faults of a message, that fails its whole batch.
func (r OrderingRules) CheckComplete(o Ordering) error {
	if r.FIFO && o.Group == nil {
		return Missing("MessageGroupId")
	}
	if r.FIFO && o.Key == nil && !r.KeyFromContent {
		return InvalidValue.With("The %s should either have ContentBasedDeduplication enabled or "+
			"MessageDeduplicationId provided explicitly", r.Kind)
	}
	return nil
}

// Apply checks o and gives m its group and key. m's body must be set.
func (r OrderingRules) Apply(o Ordering, m *queue.Message) error {
	if !r.FIFO && o.Key != nil {
		return BadValue("MessageDeduplicationId", *o.Key, WrongQueueType)
	}
	if err := cmp.Or(r.CheckComplete(o), CheckToken("MessageGroupId", o.Group), CheckToken("MessageDeduplicationId", o.Key)); err != nil {
		return err
	}
	m.Group, m.Key, m.KeyPerGroup = ValueOr(o.Group, ""), ValueOr(o.Key, ""), r.KeyPerGroup
	if r.FIFO && o.Key == nil {
		sum := sha256.Sum256(m.Body)
		m.Key = hex.EncodeToString(sum[:])
	}
	return nil
}

// SequenceNumber is empty unless fifo is set. It has 20 digits, as on AWS, so
// that it sorts as text too.
func SequenceNumber(fifo bool, sequence uint64) string {
	if !fifo {
		return ""
	}
	return strconv.FormatUint(1e19+sequence, 10)
}

// SystemAttributes returns what is stored beside a message about its sender.
func (c *Call) SystemAttributes(given AttributeMap) (list []queue.Attribute, err error) {
	trace := c.Request.Header.Get("X-Amzn-Trace-Id")
	if len(trace) > maxTraceHeaderLength || !IsText(trace) {
		trace = "" // a proxy may have added the header, so it is no reason to refuse the message
	}
	for name, v := range given {
		if name != TraceHeader {
			return nil, InvalidValue.With("Message system attribute name '%.256s' is invalid.", name)
		}
		if trace = ValueOr(v.StringValue, ""); v.DataType != StringType || v.check(name) != nil || len(trace) > maxTraceHeaderLength {
			return nil, InvalidValue.With("Message system attribute '%s' must be a String of 1 to %d bytes.", name, maxTraceHeaderLength)
		}
	}
	return WithSystem(WithSystem(nil, TraceHeader, trace), SenderID, c.Key.ID), nil
}

// WithSystem appends a system attribute, unless its value is empty.
func WithSystem(list []queue.Attribute, name, value string) []queue.Attribute {
	if value == "" {
		return list
	}
	return append(list, queue.Attribute{Name: name, Value: []byte(value)})
}
