package sqs

import (
	"cmp"
	"fmt"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

const maxMessageAttributes = 10

func queueOrdering(s *queue.Settings) aws.OrderingRules {
	return aws.OrderingRules{
		Kind: queue.Queue, FIFO: s.FIFO,
		KeyFromContent: s.Notes[notePrefix+aws.ContentDeduplication] == "true",
		KeyPerGroup:    s.Notes[notePrefix+deduplicationScope] == perGroupScope,
	}
}

type messageInput struct {
	aws.Ordering
	MessageBody             string
	DelaySeconds            *int
	MessageAttributes       aws.AttributeMap `query:"MessageAttribute,Name,Value"`
	MessageSystemAttributes aws.AttributeMap `query:"MessageSystemAttribute,Name,Value"`
}

func (o *messageInput) size() int { return len(o.MessageBody) + o.MessageAttributes.Size() }

// prepare checks a message and converts it for the broker. tooLarge is part of
// AWS's error for a message over the size limit, which differs in a batch.
func (c call) prepare(o *messageInput, s *queue.Settings, tooLarge string) (m queue.Message, err error) {
	delay := aws.ValueOr(o.DelaySeconds, 0)
	switch limit := min(s.MaxMessageSize, aws.MaxMessageSize); {
	case o.MessageBody == "":
		return m, aws.Missing("MessageBody")
	case o.size() > limit:
		return m, aws.InvalidValue.With("One or more parameters %s. Reason: Message must be shorter than %d bytes.", tooLarge, limit)
	case !aws.IsText(o.MessageBody):
		return m, aws.InvalidContents.With("Invalid characters found in the message body. %s", aws.AllowedCharacters)
	case delay < 0 || delay > c.maxDelay:
		return m, aws.BadValue("DelaySeconds", delay, fmt.Sprintf("DelaySeconds must be >= 0 and <= %d.", c.maxDelay))
	case s.FIFO && delay != 0:
		return m, aws.BadValue("DelaySeconds", delay, aws.WrongQueueType)
	case len(o.MessageAttributes) > maxMessageAttributes:
		return m, aws.InvalidValue.With("Number of message attributes [%d] exceeds the allowed maximum [%d].",
			len(o.MessageAttributes), maxMessageAttributes)
	}
	m = queue.Message{Body: []byte(o.MessageBody), Delay: seconds(delay), NoQueueDelay: o.DelaySeconds != nil && !s.FIFO}
	if m.Attributes, err = o.MessageAttributes.Checked(); err != nil {
		return m, err
	}
	if m.System, err = c.SystemAttributes(o.MessageSystemAttributes); err != nil {
		return m, err
	}
	err = queueOrdering(s).Apply(o.Ordering, &m)
	return m, err
}

type sendInput struct {
	queueAddress
	messageInput
}

type sendOutput struct {
	MessageID                    string `json:"MessageId" query:"MessageId"`
	MD5OfMessageBody             string
	MD5OfMessageAttributes       string `json:",omitempty"`
	MD5OfMessageSystemAttributes string `json:",omitempty"`
	SequenceNumber               string `json:",omitempty"`
}

// output has the digests of this request's message even if the broker dropped it
// as a repeat, since SDKs compare them with what they sent.
func (o *messageInput) output(m *queue.Message, sent queue.Sent, fifo bool) sendOutput {
	return sendOutput{
		MessageID:                    aws.MessageID(sent.ID, 0),
		MD5OfMessageBody:             digest(m.Body),
		MD5OfMessageAttributes:       attributesDigest(o.MessageAttributes),
		MD5OfMessageSystemAttributes: attributesDigest(o.MessageSystemAttributes),
		SequenceNumber:               aws.SequenceNumber(fifo, sent.Sequence),
	}
}

func (c call) sendMessage(in *sendInput) (out sendOutput, err error) {
	name, settings, err := c.openQueue(in.queueAddress, auth.Send)
	if err != nil {
		return out, err
	}
	m, err := c.prepare(&in.messageInput, &settings, "are invalid")
	if err != nil {
		return out, err
	}
	sent, err := c.broker.Send(queue.Queue, name, m)
	if err != nil {
		return out, err
	}
	return in.output(&m, sent[0], settings.FIFO), nil
}

type sendEntry struct {
	aws.BatchEntry
	messageInput
}

type sendBatchInput struct {
	queueAddress
	Entries []sendEntry `query:"SendMessageBatchRequestEntry"`
}

type sentEntry struct {
	aws.BatchEntry
	sendOutput
}

type sendBatchOutput struct {
	Successful []sentEntry        `json:",omitempty" query:"SendMessageBatchResultEntry"`
	Failed     []aws.BatchFailure `json:",omitempty" query:"BatchResultErrorEntry"`
}

func (c call) sendMessageBatch(in *sendBatchInput) (out sendBatchOutput, err error) {
	name, settings, err := c.openQueue(in.queueAddress, auth.Send)
	if err := cmp.Or(err, aws.CheckBatch(c.Call, in.Entries)); err != nil {
		return out, err
	}
	size := 0
	for i := range in.Entries {
		if err := queueOrdering(&settings).CheckComplete(in.Entries[i].Ordering); err != nil {
			return out, aws.InvalidValue.With("%s", c.FaultOf(err).Message)
		}
		size += in.Entries[i].size()
	}
	if err := aws.CheckBatchSize(size, aws.MaxMessageSize); err != nil {
		return out, err
	}
	accepted, messages := in.Entries[:0], make([]queue.Message, 0, len(in.Entries))
	for _, entry := range in.Entries {
		if m, err := c.prepare(&entry.messageInput, &settings, "cannot be validated"); err != nil {
			out.Failed = append(out.Failed, c.Failure(entry.BatchEntry, err))
		} else {
			accepted, messages = append(accepted, entry), append(messages, m)
		}
	}
	sent, err := c.broker.Send(queue.Queue, name, messages...)
	for i := range sent {
		out.Successful = append(out.Successful, sentEntry{accepted[i].BatchEntry, accepted[i].output(&messages[i], sent[i], settings.FIFO)})
	}
	return out, err
}
