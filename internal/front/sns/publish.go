package sns

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

const maxSubjectLength = 100

// publishedFor and a protocol name a message's System attribute that holds its
// text for that protocol. It is part of the format on disk.
const publishedFor = "sns.Message."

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

// texts returns the message for each protocol that has its own, and under
// "default" that for the rest.
func (p *publication) texts() (map[string]string, error) {
	switch p.MessageStructure {
	case "":
		return map[string]string{"default": p.Message}, nil
	case "json":
	default:
		return nil, badParameter("MessageStructure", "its only value is json")
	}
	var given map[string]any
	if aws.DecodeJSON([]byte(p.Message), &given) != nil {
		return nil, invalid("Message Structure - JSON message body failed to parse")
	}
	texts := map[string]string{}
	for _, protocol := range []string{"default", "sqs", "http", "https"} {
		if text, found := given[protocol].(string); found {
			texts[protocol] = text
		}
		if strings.ContainsRune(texts[protocol], 0xffff) {
			return nil, badParameter("Message", "it holds U+FFFF or half a surrogate pair")
		}
	}
	if _, found := texts["default"]; !found {
		return nil, invalid("Message Structure - No default entry in JSON message body")
	}
	return texts, nil
}

// setBody makes the text for queues the body. Another protocol's goes beside it
// if it differs.
func setBody(m *queue.Message, texts map[string]string) {
	textFor := func(protocol string) string {
		if text, found := texts[protocol]; found {
			return text
		}
		return texts["default"]
	}
	body := textFor("sqs")
	m.Body = []byte(body)
	for _, protocol := range []string{"http", "https"} {
		if text := textFor(protocol); text != body {
			m.System = append(m.System, queue.Attribute{Name: publishedFor + protocol, Value: []byte(text)})
		}
	}
}

func (p *publication) check(s *queue.Settings) error {
	subject := aws.ValueOr(p.Subject, "")
	switch {
	case p.Message == "":
		return invalid("Empty message")
	case p.size() > publishLimit(s):
		return invalid("Message too long")
	case !utf8.ValidString(p.Message):
		return badParameter("Message", "it is not valid UTF-8")
	case p.Subject != nil && (subject == "" || utf8.RuneCountInString(subject) > maxSubjectLength ||
		!aws.IsText(subject) || strings.ContainsFunc(subject, unicode.IsControl)):
		return badParameter("Subject", "it is 1 to 100 characters, without line breaks or control characters")
	}
	return cmp.Or(checkAttributes(p.MessageAttributes), checkOrdering(p.Ordering, s))
}

func checkOrdering(o aws.Ordering, s *queue.Settings) error {
	switch {
	case s.FIFO && o.Group == nil:
		return invalid("The MessageGroupId parameter is required for FIFO topics")
	case !s.FIFO && o.Key != nil:
		return badParameter("MessageDeduplicationId", "The request includes MessageDeduplicationId parameter that is not valid for this topic type")
	}
	return topicOrdering(s).CheckComplete(o)
}

func (c call) preparePublication(p *publication, topic string, s *queue.Settings) (m queue.Message, err error) {
	if err := p.check(s); err != nil {
		return m, err
	}
	texts, err := p.texts()
	if err != nil {
		return m, err
	}
	m.Attributes = storedAttributes(p.MessageAttributes)
	m.System, _ = c.SystemAttributes(nil) // with none given it cannot fail
	m.System = aws.WithSystem(aws.WithSystem(m.System, aws.PublishedTopic, topic), aws.PublishedSubject, aws.ValueOr(p.Subject, ""))
	m.System = aws.WithSystem(m.System, aws.PublishedSignatureVersion, s.Notes[notePrefix+signatureVersion])
	setBody(&m, texts)
	err = topicOrdering(s).Apply(p.Ordering, &m)
	return m, err
}

func (c call) openTopic(arn string) (string, queue.Settings, error) {
	name, err := c.topicName(arn, auth.Send)
	if err != nil {
		return "", queue.Settings{}, err
	}
	settings, err := c.broker.RequireSettings(queue.Topic, name)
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
	if in.TopicArn == "" && in.TargetArn == "" {
		return out, badParameter("TopicArn or TargetArn", noValue)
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
