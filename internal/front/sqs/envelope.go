package sqs

import (
	"cmp"

	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

// envelope wraps a message that was published through SNS.
func (c call) envelope(d *queue.Delivery, topic, queueName string) ([]byte, error) {
	e := aws.NewEnvelope(d, c.TopicARN.Of(topic))
	e.SequenceNumber = aws.SequenceNumber(d.Key != "", d.Sequence) // only a FIFO topic's messages have a key
	e.UnsubscribeURL = c.Origin() + "/?Action=Unsubscribe&SubscriptionArn=" + c.SubscriptionARN(topic, cmp.Or(d.Source, queueName))
	return e.Seal(c.broker, c.Origin())
}
