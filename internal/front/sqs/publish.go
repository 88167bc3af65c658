package sqs

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/queue"
)

const (
	maxSubjectLength = 100
	arrayType        = "String.Array"
)

type publication struct {
	ordering
	Message           string
	Subject           *string
	MessageStructure  string
	MessageAttributes attributeMap `query:"MessageAttributes.entry,Name,Value"`
}

func (p *publication) size() int { return len(p.Message) + p.MessageAttributes.size() }

// publishLimit is the size of one message. A topic from another
// front may allow more than SNS ever does.
func publishLimit(s *queue.Settings) int { return min(s.MaxMessageSize, maxMessageSize) }

// body is the text that queues get.
func (p *publication) body(limit int) (string, error) {
	switch {
	case p.Message == "":
		return "", snsInvalid.with("Invalid parameter: Empty message")
	case p.size() > limit:
		return "", snsInvalid.with("Invalid parameter: Message too long")
	case !utf8.ValidString(p.Message):
		return "", badParameter("Message", "it is not valid UTF-8")
	case p.MessageStructure == "":
		return p.Message, nil
	case p.MessageStructure != "json":
		return "", badParameter("MessageStructure", "its only value is json")
	}
	var byProtocol map[string]any
	if decodeJSON([]byte(p.Message), &byProtocol) != nil {
		return "", snsInvalid.with("Invalid parameter: Message Structure - JSON message body failed to parse")
	}
	body, found := byProtocol["default"].(string)
	if !found {
		return "", snsInvalid.with("Invalid parameter: Message Structure - No default entry in JSON message body")
	}
	if own, found := byProtocol["sqs"].(string); found {
		body = own
	}
	if strings.ContainsRune(body, 0xffff) {
		return "", badParameter("Message", "it holds U+FFFF or half a surrogate pair")
	}
	return body, nil
}

func (p *publication) attributes() ([]queue.Attribute, error) {
	if len(p.MessageAttributes) > queue.MaxAttributes {
		return nil, snsBadValue.with("A message has at most %d attributes.", queue.MaxAttributes)
	}
	list, err := p.MessageAttributes.checked()
	if f, refused := errors.AsType[*fault](err); refused {
		return nil, snsBadValue.with("%s", f.message)
	}
	for _, a := range list {
		if a.Type == arrayType && json.Unmarshal(a.Value, new([]any)) != nil {
			return nil, snsBadValue.with("The message attribute '%s' has the type %s, but is not a JSON array.", a.Name, arrayType)
		}
	}
	return list, nil
}

func (c *call) preparePublication(p *publication, topic string, s *queue.Settings) (m queue.Message, err error) {
	body, err := p.body(publishLimit(s))
	if err != nil {
		return m, err
	}
	subject := valueOr(p.Subject, "")
	if p.Subject != nil && (subject == "" || utf8.RuneCountInString(subject) > maxSubjectLength ||
		!isText(subject) || strings.ContainsFunc(subject, unicode.IsControl)) {
		return m, badParameter("Subject", "it is 1 to 100 characters, without line breaks or control characters")
	}
	m.Body = []byte(body)
	if m.Attributes, err = p.attributes(); err != nil {
		return m, err
	}
	m.System, _ = c.systemAttributes(nil) // it refuses only what is given
	m.System = withSystem(withSystem(m.System, publishedTopic, topic), publishedSubject, subject)
	err = topicOrdering(s).apply(p.ordering, &m)
	return m, err
}

func (c *call) openTopic(arn string) (string, queue.Settings, error) {
	name, err := c.topicName(arn, auth.Send)
	if err != nil {
		return "", queue.Settings{}, err
	}
	settings, err := c.settings(queue.Topic, name)
	return name, settings, err
}

type publishInput struct {
	topicAddress
	publication
	TargetArn, PhoneNumber string
}

type publishOutput struct {
	MessageID      string `json:"MessageId" query:"MessageId"`
	SequenceNumber string `json:",omitempty"`
}

func published(sent queue.Sent, fifo bool) publishOutput {
	return publishOutput{messageID(sent.ID, 0), sequenceNumber(fifo, sent.Sequence)}
}

func (c *call) publish(in *publishInput) (out publishOutput, err error) {
	if in.PhoneNumber != "" {
		return out, badParameter("PhoneNumber", "vowq publishes to topics only")
	}
	topic, settings, err := c.openTopic(cmp.Or(in.TopicArn, in.TargetArn))
	if err != nil {
		return out, err
	}
	m, err := c.preparePublication(&in.publication, topic, &settings)
	if err != nil {
		return out, err
	}
	sent, err := c.fanOut(topic, []queue.Message{m})
	if err != nil {
		return out, err
	}
	return published(sent[0], settings.FIFO), nil
}

type publishEntry struct {
	batchEntry
	publication
}

type publishBatchInput struct {
	topicAddress
	Entries []publishEntry `query:"PublishBatchRequestEntries.member"`
}

type publishedEntry struct {
	batchEntry
	publishOutput
}

type publishBatchOutput struct {
	Successful []publishedEntry `query:"Successful.member"`
	Failed     []batchFailure   `query:"Failed.member"`
}

func (c *call) publishBatch(in *publishBatchInput) (out publishBatchOutput, err error) {
	topic, settings, err := c.openTopic(in.TopicArn)
	if err := cmp.Or(err, checkBatch(c, in.Entries)); err != nil {
		return out, err
	}
	size := 0
	for i := range in.Entries {
		err, size = cmp.Or(err, topicOrdering(&settings).checkComplete(in.Entries[i].ordering)), size+in.Entries[i].size()
	}
	if err := cmp.Or(err, checkBatchSize(size, max(publishLimit(&settings), defaultPublishSize))); err != nil {
		return out, err
	}
	var accepted []batchEntry
	var messages []queue.Message
	for _, entry := range in.Entries {
		if m, err := c.preparePublication(&entry.publication, topic, &settings); err != nil {
			out.Failed = append(out.Failed, c.failure(entry.batchEntry, err))
		} else {
			accepted, messages = append(accepted, entry.batchEntry), append(messages, m)
		}
	}
	sent, err := c.fanOut(topic, messages)
	for i := range sent {
		out.Successful = append(out.Successful, publishedEntry{accepted[i], published(sent[i], settings.FIFO)})
	}
	return out, err
}
