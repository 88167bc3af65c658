package awstest

import (
	"fmt"
	"strings"

	"github.com/vowq/vowq/internal/front/aws"
)

// Create makes a queue, which is FIFO if its name says so.
func (c *Client) Create(name string, attributes Object) {
	c.Helper()
	all := Object{}
	for key, value := range attributes {
		all[key] = value
	}
	if strings.HasSuffix(name, ".fifo") {
		all["FifoQueue"] = "true"
	}
	c.Call("CreateQueue", Object{"QueueName": name, "Attributes": all}).Is("QueueUrl", URLPrefix+name)
}

// Send fails the test unless the message is accepted.
func (c *Client) Send(name, body string) Reply {
	c.Helper()
	return c.On(name, "SendMessage", Object{"MessageBody": body}).OK()
}

// Receive asks for everything, and fails unless exactly these bodies come.
func (c *Client) Receive(name string, bodies ...string) Reply {
	c.Helper()
	all := []string{"All"}
	got := c.On(name, "ReceiveMessage", Object{"MaxNumberOfMessages": 10, "AttributeNames": all, "MessageAttributeNames": all})
	for i, body := range bodies {
		got.Is(fmt.Sprintf("Messages/%d/Body", i), body)
	}
	return got.Is(fmt.Sprintf("Messages/%d", len(bodies)), "")
}

// Attributes gets all of a queue's attributes.
func (c *Client) Attributes(name string) Reply {
	c.Helper()
	return c.On(name, "GetQueueAttributes", Object{"AttributeNames": []string{"All"}}).OK()
}

// Set sets one attribute of a queue.
func (c *Client) Set(name, attribute, value string) Reply {
	c.Helper()
	return c.On(name, "SetQueueAttributes", Object{"Attributes": Object{attribute: value}})
}

// RedriveTo returns a RedrivePolicy.
func RedriveTo(name string, count any) string {
	return aws.JSONText(Object{"deadLetterTargetArn": QueuePrefix + name, "maxReceiveCount": count})
}

// Entries turns pairs of a name and a value into SNS's Attributes parameters.
func Entries(pairs ...string) (parameters []string) {
	for i := 0; i < len(pairs); i += 2 {
		entry := fmt.Sprintf("Attributes.entry.%d.", i/2+1)
		parameters = append(parameters, entry+"key", pairs[i], entry+"value", pairs[i+1])
	}
	return parameters
}

// TrySubscribe subscribes a queue to a topic.
func (c *Client) TrySubscribe(topic, name string, attributes ...string) Reply {
	c.Helper()
	return c.SNS("Subscribe", append(Entries(attributes...), "TopicArn", TopicPrefix+topic, "Protocol", "sqs", "Endpoint", QueuePrefix+name)...)
}

// Subscribe is TrySubscribe that must succeed. It returns the subscription's ARN.
func (c *Client) Subscribe(topic, name string, attributes ...string) string {
	c.Helper()
	return c.TrySubscribe(topic, name, attributes...).OK().Get("SubscriptionArn")
}

// Publish takes more parameters as pairs of a name and a value.
func (c *Client) Publish(topic, body string, pairs ...string) Reply {
	c.Helper()
	return c.SNS("Publish", append(pairs, "TopicArn", TopicPrefix+topic, "Message", body)...)
}
