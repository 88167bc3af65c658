package sqs

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

// A notification is the JSON in which SNS delivers a message, unless delivery
// is raw. It is made at each receive, so that a fan-out stores the body once.
type notification struct {
	Type              string
	MessageID         string `json:"MessageId"`
	SequenceNumber    string `json:",omitempty"`
	TopicArn          string
	Subject           string `json:",omitempty"`
	Message           string
	Timestamp         string
	UnsubscribeURL    string
	MessageAttributes map[string]notificationAttribute `json:",omitempty"`
}

type notificationAttribute struct{ Type, Value string }

// nonCharacters escapes the two characters that JSON allows and an SQS body does not.
var nonCharacters = strings.NewReplacer("\ufffe", `\ufffe`, "\uffff", `\uffff`)

func (c call) envelope(d *queue.Delivery, topic, queueName string) []byte {
	n := notification{
		Type: "Notification", MessageID: aws.MessageID(d.ID, 0), TopicArn: c.TopicARN.Of(topic),
		SequenceNumber: aws.SequenceNumber(d.Key != "", d.Sequence), // only a FIFO topic's messages have a key
		Subject:        systemValue(d, aws.PublishedSubject), Message: string(d.Body),
		Timestamp:         d.SentAt.UTC().Format("2006-01-02T15:04:05.000Z"),
		UnsubscribeURL:    c.Origin() + "/?Action=Unsubscribe&SubscriptionArn=" + c.SubscriptionARN(topic, cmp.Or(d.Source, queueName)),
		MessageAttributes: map[string]notificationAttribute{},
	}
	for _, a := range d.Attributes {
		value := string(a.Value)
		if aws.BaseType(a.Type) == aws.BinaryType {
			value = base64.StdEncoding.EncodeToString(a.Value)
		}
		n.MessageAttributes[a.Name] = notificationAttribute{a.Type, value}
	}
	return []byte(nonCharacters.Replace(aws.JSONText(n)))
}
