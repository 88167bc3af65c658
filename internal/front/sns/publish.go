package sns

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

const maxSubjectLength = 100

// A publication is one message of a Publish or PublishBatch.
type publication struct {
	aws.Ordering
	Message           string
	Subject           *string
	MessageStructure  string
	MessageAttributes aws.AttributeMap `query:"MessageAttributes.entry,Name,Value"`
}

func (p *publication) size() int { return len(p.Message) + p.MessageAttributes.Size() }

// publishLimit is the largest message that SNS takes for a topic. The topic's own
// limit can be higher if another front set it.
func publishLimit(s *queue.Settings) int { return min(s.MaxMessageSize, aws.MaxMessageSize) }

// body is the text that queues get.
func (p *publication) body(limit int) (string, error) {
	switch {
	case p.Message == "":
		return "", invalidParameter.With("Invalid parameter: Empty message")
	case p.size() > limit:
		return "", invalidParameter.With("Invalid parameter: Message too long")
	case !utf8.ValidString(p.Message):
		return "", badParameter("Message", "it is not valid UTF-8")
	case p.MessageStructure == "":
		return p.Message, nil
	case p.MessageStructure != "json":
		return "", badParameter("MessageStructure", "its only value is json")
	}
	var byProtocol map[string]any
	if aws.DecodeJSON([]byte(p.Message), &byProtocol) != nil {
		return "", invalidParameter.With("Invalid parameter: Message Structure - JSON message body failed to parse")
	}
	body, found := byProtocol["default"].(string)
	if !found {
		return "", invalidParameter.With("Invalid parameter: Message Structure - No default entry in JSON message body")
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
		return nil, invalidAttributeValue.With("A message has at most %d attributes.", queue.MaxAttributes)
	}
	list, err := p.MessageAttributes.Checked()
	if f, refused := errors.AsType[*aws.Fault](err); refused {
		return nil, invalidAttributeValue.With("%s", f.Message)
	}
	for _, a := range list {
		if a.Type == filter.ArrayType && json.Unmarshal(a.Value, new([]any)) != nil {
			return nil, invalidAttributeValue.With("The message attribute '%s' has the type %s, but is not a JSON array.", a.Name, filter.ArrayType)
		}
	}
	return list, nil
}

func (c call) preparePublication(p *publication, topic string, s *queue.Settings) (m queue.Message, err error) {
	body, err := p.body(publishLimit(s))
	if err != nil {
		return m, err
	}
	subject := aws.ValueOr(p.Subject, "")
	if p.Subject != nil && (subject == "" || utf8.RuneCountInString(subject) > maxSubjectLength ||
		!aws.IsText(subject) || strings.ContainsFunc(subject, unicode.IsControl)) {
		return m, badParameter("Subject", "it is 1 to 100 characters, without line breaks or control characters")
	}
	m.Body = []byte(body)
	if m.Attributes, err = p.attributes(); err != nil {
		return m, err
	}
	m.System, _ = c.SystemAttributes(nil) // with none given it cannot fail
	m.System = aws.WithSystem(aws.WithSystem(m.System, aws.PublishedTopic, topic), aws.PublishedSubject, subject)
	err = topicOrdering(s).Apply(p.Ordering, &m)
	return m, err
}

func (c call) openTopic(arn string) (string, queue.Settings, error) {
	name, err := c.topicName(arn, auth.Send)
	if err != nil {
		return "", queue.Settings{}, err
	}
	settings, err := aws.SettingsOf(c.broker, queue.Topic, name)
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
	return publishOutput{aws.MessageID(sent.ID, 0), aws.SequenceNumber(fifo, sent.Sequence)}
}

func (c call) publish(in *publishInput) (out publishOutput, err error) {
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
	sent, err := c.broker.Publish(topic, m)
	if err != nil {
		return out, err
	}
	return published(sent[0], settings.FIFO), nil
}

type publishEntry struct {
	aws.BatchEntry
	publication
}

type publishBatchInput struct {
	topicAddress
	Entries []publishEntry `query:"PublishBatchRequestEntries.member"`
}

type publishedEntry struct {
	aws.BatchEntry
	publishOutput
}

type publishBatchOutput struct {
	Successful []publishedEntry   `query:"Successful.member"`
	Failed     []aws.BatchFailure `query:"Failed.member"`
}

func (c call) publishBatch(in *publishBatchInput) (out publishBatchOutput, err error) {
	topic, settings, err := c.openTopic(in.TopicArn)
	if err := cmp.Or(err, aws.CheckBatch(c.Call, in.Entries)); err != nil {
		return out, err
	}
	size := 0
	for i := range in.Entries {
		err, size = cmp.Or(err, topicOrdering(&settings).CheckComplete(in.Entries[i].Ordering)), size+in.Entries[i].size()
	}
	if err := cmp.Or(err, aws.CheckBatchSize(size, max(publishLimit(&settings), defaultPublishSize))); err != nil {
		return out, err
	}
	var accepted []aws.BatchEntry
	var messages []queue.Message
	for _, entry := range in.Entries {
		if m, err := c.preparePublication(&entry.publication, topic, &settings); err != nil {
			out.Failed = append(out.Failed, c.Failure(entry.BatchEntry, err))
		} else {
			accepted, messages = append(accepted, entry.BatchEntry), append(messages, m)
		}
	}
	sent, err := c.broker.Publish(topic, messages...)
	for i := range sent {
		out.Successful = append(out.Successful, publishedEntry{accepted[i], published(sent[i], settings.FIFO)})
	}
	return out, err
}
