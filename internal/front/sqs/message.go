package sqs

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"
	"strconv"

	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

// A message is a delivery as SQS shows it.
type message struct {
	MessageID              string `json:"MessageId" query:"MessageId"`
	ReceiptHandle          string
	MD5OfBody              string
	Body                   string
	Attributes             map[string]string `json:",omitempty" query:"Attribute,Name,Value"`
	MD5OfMessageAttributes string            `json:",omitempty"`
	MessageAttributes      aws.AttributeMap  `json:",omitempty" query:"MessageAttribute,Name,Value"`
}

func (c call) toMessage(d *queue.Delivery, name string, fifo bool, asked *receiveInput) (m message, err error) {
	body, attributes := d.Body, d.Attributes
	if topic := aws.SystemValue(d, aws.PublishedTopic); d.Wrapped && topic != "" {
		attributes = nil
		if body, err = c.envelope(d, topic, name); err != nil {
			return m, err
		}
	}
	m = message{MessageID: deliveryID(d, name), ReceiptHandle: d.Receipt.String(), Body: string(body)}
	for _, a := range attributes {
		if name := asText(a.Name); wantsAttribute(asked.MessageAttributeNames, name) {
			m.addAttribute(name, a)
		}
	}
	if !aws.IsText(m.Body) {
		m.Body = base64.StdEncoding.EncodeToString(body)
		body = []byte(m.Body)
		m.addAttribute(aws.EncodingAttribute, queue.Attribute{Value: []byte("base64")}) // whether asked for or not
	}
	m.MD5OfBody, m.MD5OfMessageAttributes = digest(body), attributesDigest(m.MessageAttributes)
	if names := slices.Concat(asked.AttributeNames, asked.MessageSystemAttributeNames); len(names) > 0 {
		everything := slices.Contains(names, "All")
		m.Attributes = c.systemAttributesOf(d, m.MessageID, fifo)
		maps.DeleteFunc(m.Attributes, func(name, value string) bool { return value == "" || !everything && !slices.Contains(names, name) })
	}
	return m, nil
}

func (m *message) addAttribute(name string, a queue.Attribute) {
	if m.MessageAttributes == nil {
		m.MessageAttributes = aws.AttributeMap{}
	}
	m.MessageAttributes[name] = toAttributeValue(a)
}

// systemAttributesOf returns every system attribute, empty if it does not apply.
func (c call) systemAttributesOf(d *queue.Delivery, id string, fifo bool) map[string]string {
	sent, key := d.SentAt, d.Key
	if fifo && d.Source != "" {
		sent, key = d.FirstReady, id
	} else if d.Redrives > 0 {
		sent = d.FirstReady
	}
	if sent.After(d.FirstDelivered) {
		sent = d.FirstDelivered // FirstReady is rounded up
	}
	all := map[string]string{
		aws.SenderID:                       cmp.Or(asText(aws.SystemValue(d, aws.SenderID)), c.AccountID),
		aws.TraceHeader:                    asText(aws.SystemValue(d, aws.TraceHeader)),
		"SentTimestamp":                    strconv.FormatInt(sent.UnixMilli(), 10),
		"ApproximateFirstReceiveTimestamp": strconv.FormatInt(d.FirstDelivered.UnixMilli(), 10),
		"ApproximateReceiveCount":          strconv.FormatUint(uint64(d.Deliveries), 10),
		"MessageGroupId":                   asText(d.Group),
		"SequenceNumber":                   aws.SequenceNumber(fifo, d.Sequence),
	}
	if fifo {
		all["MessageDeduplicationId"] = asText(key)
	} else if d.Key != "" && aws.SystemValue(d, aws.PublishedTopic) != "" { // only a FIFO topic's messages have a key
		delete(all, "MessageGroupId")
	}
	if d.Source != "" {
		all["DeadLetterQueueSourceArn"] = c.QueueARN.Of(d.Source)
	}
	return all
}

func deliveryID(d *queue.Delivery, queueName string) string {
	if aws.SystemValue(d, aws.PublishedTopic) != "" {
		return aws.CopyID(d.ID, d.Redrives, cmp.Or(d.Source, queueName))
	}
	return aws.MessageID(d.ID, d.Redrives)
}
