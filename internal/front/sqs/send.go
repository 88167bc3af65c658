package sqs

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/queue"
)

// The names in a message's System attributes. They are part of the format on disk.
const (
	senderID    = "SenderId" // absent if the broker had no keys
	traceHeader = "AWSTraceHeader"

	publishedTopic   = "sns.Topic"
	publishedSubject = "sns.Subject"
)

const (
	maxTraceHeaderLength = 1024

	allowedCharacters = "The allowed characters are #x9 | #xA | #xD | #x20 to #xD7FF | #xE000 to #xFFFD | #x10000 to #x10FFFF."
	wrongQueueType    = "The request include parameter that is not valid for this queue type."
)

// An ordering is what places a message in a FIFO queue or topic, or names its tenant.
type ordering struct {
	Group *string `json:"MessageGroupId" query:"MessageGroupId"`
	Key   *string `json:"MessageDeduplicationId" query:"MessageDeduplicationId"`
}

// orderingRules are those of one queue or topic.
type orderingRules struct {
	kind                              queue.Kind
	fifo, keyFromContent, keyPerGroup bool
}

func queueOrdering(s *queue.Settings) orderingRules {
	return orderingRules{
		queue.Queue, s.FIFO, s.Notes[queueNote+keyFromContent] == "true", s.Notes[queueNote+keyScope] == perGroupScope,
	}
}

// checkComplete finds what a FIFO message lacks. That fails a whole batch.
func (r orderingRules) checkComplete(o ordering) error {
	if r.fifo && o.Group == nil {
		return missing("MessageGroupId")
	}
	if r.fifo && o.Key == nil && !r.keyFromContent {
		return invalidValue.with("The %s should either have ContentBasedDeduplication enabled or "+
			"MessageDeduplicationId provided explicitly", r.kind)
	}
	return nil
}

// apply gives m, whose body is set, its group and key.
func (r orderingRules) apply(o ordering, m *queue.Message) error {
	if !r.fifo && o.Key != nil {
		return badValue("MessageDeduplicationId", *o.Key, wrongQueueType)
	}
	if err := cmp.Or(r.checkComplete(o), checkToken("MessageGroupId", o.Group), checkToken("MessageDeduplicationId", o.Key)); err != nil {
		return err
	}
	m.Group, m.Key, m.KeyPerGroup = valueOr(o.Group, ""), valueOr(o.Key, ""), r.keyPerGroup
	if r.fifo && o.Key == nil {
		sum := sha256.Sum256(m.Body)
		m.Key = hex.EncodeToString(sum[:])
	}
	return nil
}

// sequenceNumber has 20 digits, as on AWS, so that it sorts as text too.
func sequenceNumber(fifo bool, sequence uint64) string {
	if !fifo {
		return ""
	}
	return strconv.FormatUint(1e19+sequence, 10)
}

type outgoing struct {
	ordering
	MessageBody             string
	DelaySeconds            *int
	MessageAttributes       attributeMap `query:"MessageAttribute,Name,Value"`
	MessageSystemAttributes attributeMap `query:"MessageSystemAttribute,Name,Value"`
}

func (o *outgoing) size() int { return len(o.MessageBody) + o.MessageAttributes.size() }

// prepare checks a message. tooLarge is AWS's wording, which differs in a batch.
func (c *call) prepare(o *outgoing, s *queue.Settings, tooLarge string) (m queue.Message, err error) {
	delay := valueOr(o.DelaySeconds, 0)
	switch limit := min(s.MaxMessageSize, maxMessageSize); {
	case o.MessageBody == "":
		return m, missing("MessageBody")
	case o.size() > limit:
		return m, invalidValue.with("One or more parameters %s. Reason: Message must be shorter than %d bytes.", tooLarge, limit)
	case !isText(o.MessageBody):
		return m, invalidContents.with("Invalid characters found in the message body. %s", allowedCharacters)
	case delay < 0 || delay > c.maxDelay:
		return m, badValue("DelaySeconds", delay, fmt.Sprintf("DelaySeconds must be >= 0 and <= %d.", c.maxDelay))
	case s.FIFO && delay != 0:
		return m, badValue("DelaySeconds", delay, wrongQueueType)
	case len(o.MessageAttributes) > maxMessageAttributes:
		return m, invalidValue.with("Number of message attributes [%d] exceeds the allowed maximum [%d].",
			len(o.MessageAttributes), maxMessageAttributes)
	}
	m = queue.Message{Body: []byte(o.MessageBody), Delay: seconds(delay), NoQueueDelay: o.DelaySeconds != nil && !s.FIFO}
	if m.Attributes, err = o.MessageAttributes.checked(); err != nil {
		return m, err
	}
	if m.System, err = c.systemAttributes(o.MessageSystemAttributes); err != nil {
		return m, err
	}
	err = queueOrdering(s).apply(o.ordering, &m)
	return m, err
}

// systemAttributes returns what is stored beside a message about its sender.
func (c *call) systemAttributes(given attributeMap) (list []queue.Attribute, err error) {
	trace := c.request.Header.Get("X-Amzn-Trace-Id")
	if len(trace) > maxTraceHeaderLength || !isText(trace) {
		trace = "" // whatever put it there, it is no reason to refuse the message
	}
	for name, v := range given {
		if name != traceHeader {
			return nil, invalidValue.with("Message system attribute name '%.256s' is invalid.", name)
		}
		if trace = valueOr(v.StringValue, ""); v.DataType != stringType || v.check(name) != nil || len(trace) > maxTraceHeaderLength {
			return nil, invalidValue.with("Message system attribute '%s' must be a String of 1 to %d bytes.", name, maxTraceHeaderLength)
		}
	}
	return withSystem(withSystem(nil, traceHeader, trace), senderID, c.key.ID), nil
}

func withSystem(list []queue.Attribute, name, value string) []queue.Attribute {
	if value == "" {
		return list
	}
	return append(list, queue.Attribute{Name: name, Value: []byte(value)})
}

type sendInput struct {
	queueAddress
	outgoing
}

type sendOutput struct {
	MessageID                    string `json:"MessageId" query:"MessageId"`
	MD5OfMessageBody             string
	MD5OfMessageAttributes       string `json:",omitempty"`
	MD5OfMessageSystemAttributes string `json:",omitempty"`
	SequenceNumber               string `json:",omitempty"`
}

// confirm has the digests of this request even for a repeat, since SDKs check them.
func (o *outgoing) confirm(m *queue.Message, sent queue.Sent, fifo bool) sendOutput {
	return sendOutput{
		MessageID:                    messageID(sent.ID, 0),
		MD5OfMessageBody:             digest(m.Body),
		MD5OfMessageAttributes:       o.MessageAttributes.digest(),
		MD5OfMessageSystemAttributes: o.MessageSystemAttributes.digest(),
		SequenceNumber:               sequenceNumber(fifo, sent.Sequence),
	}
}

func (c *call) sendMessage(in *sendInput) (out sendOutput, err error) {
	name, settings, err := c.openQueue(in.queueAddress, auth.Send)
	if err != nil {
		return out, err
	}
	m, err := c.prepare(&in.outgoing, &settings, "are invalid")
	if err != nil {
		return out, err
	}
	sent, err := c.broker.Send(queue.Queue, name, m)
	if err != nil {
		return out, err
	}
	return in.confirm(&m, sent[0], settings.FIFO), nil
}

type sendEntry struct {
	batchEntry
	outgoing
}

type sendBatchInput struct {
	queueAddress
	Entries []sendEntry `query:"SendMessageBatchRequestEntry"`
}

type sentEntry struct {
	batchEntry
	sendOutput
}

type sendBatchOutput struct {
	Successful []sentEntry    `json:",omitempty" query:"SendMessageBatchResultEntry"`
	Failed     []batchFailure `json:",omitempty" query:"BatchResultErrorEntry"`
}

func (c *call) sendMessageBatch(in *sendBatchInput) (out sendBatchOutput, err error) {
	name, settings, err := c.openQueue(in.queueAddress, auth.Send)
	if err := cmp.Or(err, checkBatch(c, in.Entries)); err != nil {
		return out, err
	}
	size := 0
	for i := range in.Entries {
		if err := queueOrdering(&settings).checkComplete(in.Entries[i].ordering); err != nil {
			return out, invalidValue.with("%s", c.faultOf(err).message)
		}
		size += in.Entries[i].size()
	}
	if err := checkBatchSize(size, maxMessageSize); err != nil {
		return out, err
	}
	accepted, messages := in.Entries[:0], make([]queue.Message, 0, len(in.Entries))
	for _, entry := range in.Entries {
		if m, err := c.prepare(&entry.outgoing, &settings, "cannot be validated"); err != nil {
			out.Failed = append(out.Failed, c.failure(entry.batchEntry, err))
		} else {
			accepted, messages = append(accepted, entry), append(messages, m)
		}
	}
	sent, err := c.broker.Send(queue.Queue, name, messages...)
	for i := range sent {
		out.Successful = append(out.Successful, sentEntry{accepted[i].batchEntry, accepted[i].confirm(&messages[i], sent[i], settings.FIFO)})
	}
	return out, err
}
