package sqs

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

func entries(pairs ...string) (parameters []string) {
	for i := 0; i < len(pairs); i += 2 {
		entry := fmt.Sprintf("Attributes.entry.%d.", i/2+1)
		parameters = append(parameters, entry+"key", pairs[i], entry+"value", pairs[i+1])
	}
	return parameters
}

func (c *client) trySubscribe(topic, name string, attributes ...string) reply {
	c.Helper()
	return c.sns("Subscribe", append(entries(attributes...), "TopicArn", topicPrefix+topic, "Protocol", "sqs", "Endpoint", queuePrefix+name)...)
}

func (c *client) subscribe(topic, name string, attributes ...string) string {
	c.Helper()
	return c.trySubscribe(topic, name, attributes...).ok().get("SubscriptionArn")
}

func (c *client) publish(topic, body string, pairs ...string) reply {
	c.Helper()
	return c.sns("Publish", append(pairs, "TopicArn", topicPrefix+topic, "Message", body)...)
}

func attribute(name, dataType, value string) []string {
	const entry = "MessageAttributes.entry.1."
	return []string{entry + "Name", name, entry + "Value.DataType", dataType, entry + "Value.StringValue", value}
}

func TestTopics(t *testing.T) {
	inBubble(t, func(c *client) {
		const arn = topicPrefix + "t"
		create := func(name string, attributes ...string) reply {
			return c.sns("CreateTopic", append(entries(attributes...), "Name", name)...)
		}
		create("t", "DisplayName", "d").is("TopicArn", arn)
		create("t").is("TopicArn", arn)
		create("t", "DisplayName", "e").fails(400, "InvalidParameter", "different attributes")
		create("u.fifo").fails(400, "InvalidParameter", "Topic Name")
		create("u", "Colour", "red").fails(400, "InvalidParameter", "Colour")
		create("u", keyFromContent, "true").fails(400, "InvalidParameter", "FIFO topics")
		c.sns("ListTopics").is("Topics/member/TopicArn", arn)
		c.sns("SetTopicAttributes", "TopicArn", arn, "AttributeName", "SignatureVersion", "AttributeValue", "2").ok()
		c.sns("AddPermission", "TopicArn", arn, "Label", "l", "AWSAccountId.member.1", "111122223333", "ActionName.member.1", "Publish").ok()
		got := c.sns("GetTopicAttributes", "TopicArn", arn).is("Attributes/DisplayName", "d").is("Attributes/SignatureVersion", "2")
		if policy := got.get("Attributes/Policy"); !strings.Contains(policy, `"Sid":"l"`) || !strings.Contains(policy, "__default_statement_ID") {
			t.Errorf("the policy is %s", policy)
		}
		c.sns("TagResource", "ResourceArn", arn, "Tags.member.1.Key", "a", "Tags.member.2.Key", "b", "Tags.member.2.Value", "2").ok()
		c.sns("UntagResource", "ResourceArn", arn, "TagKeys.member.1", "a").ok()
		c.sns("ListTagsForResource", "ResourceArn", arn).is("Tags/member", `{"Key":"b","Value":"2"}`)
		large := strings.Repeat("a", defaultPublishSize+1)
		c.publish("t", large).fails(400, "InvalidParameter", "too long")
		c.sns("SetTopicAttributes", "TopicArn", arn, "AttributeName", sizeAttribute, "AttributeValue", "1048577").fails(400, "InvalidParameter", sizeAttribute)
		c.sns("SetTopicAttributes", "TopicArn", arn, "AttributeName", sizeAttribute, "AttributeValue", "1048576").ok()
		c.publish("t", large).ok()
		c.sns("CreatePlatformApplication").fails(400, "InvalidAction", "CreatePlatformApplication")

		c.sns("DeleteTopic", "TopicArn", arn).ok()
		c.sns("DeleteTopic", "TopicArn", arn).ok()
		c.publish("t", "a").fails(404, "NotFound", "Topic does not exist")
		c.sns("ListTagsForResource", "ResourceArn", arn).fails(404, "ResourceNotFound", "")
	})
}

func TestASubscriptionOutlivesItsQueue(t *testing.T) {
	inBubble(t, func(c *client) {
		c.sns("CreateTopic", "Name", "t").ok()
		c.create("q", nil)
		arn := c.subscribe("t", "q", rawDelivery, "true")
		c.call("DeleteQueue", object{"QueueUrl": "q"}).ok()
		c.publish("t", "missed").ok()
		c.sns("ListSubscriptionsByTopic", "TopicArn", topicPrefix+"t").is("Subscriptions/member/SubscriptionArn", arn)
		c.sns("SetSubscriptionAttributes", "SubscriptionArn", arn, "AttributeName", filterPolicy, "AttributeValue", `{"a":["x"]}`).ok()

		time.Sleep(time.Minute)
		c.create("q", nil)
		c.publish("t", "filtered out").ok()
		c.publish("t", "arrives", attribute("a", "String", "x")...).ok()
		c.call("ReceiveMessage", object{"QueueUrl": "q", "MaxNumberOfMessages": 10}).is("Messages/0/Body", "arrives").is("Messages/1/Body", "")
		if info, err := c.broker.Info(queue.Topic, "t"); err != nil || info.Undeliverable != 1 {
			t.Errorf("%d undeliverable, %v", info.Undeliverable, err)
		}
	})
}

func TestSubscriptions(t *testing.T) {
	inBubble(t, func(c *client) {
		c.sns("CreateTopic", "Name", "t").ok()
		c.create("q", nil)
		c.create("q.fifo", nil)
		c.publish("t", "unheard").ok()
		c.sns("Subscribe", "TopicArn", topicPrefix+"t", "Protocol", "email", "Endpoint", "a").fails(400, "InvalidParameter", `"email"`)
		c.trySubscribe("t", "none").fails(400, "InvalidParameter", "queue does not exist")
		c.trySubscribe("t", "q.fifo").fails(400, "InvalidParameter", "standard SNS topics")
		c.trySubscribe("t", "q", filterPolicy, `{"a":{"b":[1]}}`).fails(400, "InvalidParameter", "nested")
		arn := c.subscribe("t", "q", rawDelivery, "true")
		c.trySubscribe("t", "q").is("SubscriptionArn", arn)
		c.trySubscribe("t", "q", rawDelivery, "false").fails(400, "InvalidParameter", "different attributes")
		c.sns("GetSubscriptionAttributes", "SubscriptionArn", arn).is("Attributes/"+rawDelivery, "true").is("Attributes/Endpoint", queuePrefix+"q")
		c.publish("t", "heard").ok()
		c.sns("Unsubscribe", "SubscriptionArn", arn).ok()
		c.sns("Unsubscribe", "SubscriptionArn", arn).ok()
		c.sns("GetSubscriptionAttributes", "SubscriptionArn", arn).fails(404, "NotFound", "Subscription does not exist")
		c.publish("t", "unheard").ok()
		c.receive("q", "heard")
	})
}

func TestSubscriptionPages(t *testing.T) {
	inBubble(t, func(c *client) {
		c.sns("CreateTopic", "Name", "t").ok()
		c.sns("CreateTopic", "Name", "u").ok()
		for i := maxFilterPolicies; i > 0; i-- {
			c.create(fmt.Sprintf("q%03d", i), nil)
			c.subscribe("t", fmt.Sprintf("q%03d", i), filterPolicy, `{"a":[1]}`)
		}
		c.create("q", nil)
		c.trySubscribe("t", "q", filterPolicy, `{"a":[1]}`).fails(403, "FilterPolicyLimitExceeded", "200")
		c.subscribe("u", "q")
		token := c.sns("ListSubscriptions").is("Subscriptions/member/99/Endpoint", queuePrefix+"q100").get("NextToken")
		c.sns("ListSubscriptionsByTopic", "TopicArn", topicPrefix+"t", "NextToken", token).
			is("Subscriptions/member/0/Endpoint", queuePrefix+"q101").is("NextToken", "")
		token = c.sns("ListSubscriptions", "NextToken", token).get("NextToken")
		c.sns("ListSubscriptions", "NextToken", token).is("Subscriptions/member/TopicArn", topicPrefix+"u").is("NextToken", "")
	})
}

func TestEnvelopeAndRawDelivery(t *testing.T) {
	inBubble(t, func(c *client) {
		c.sns("CreateTopic", "Name", "t").ok()
		c.create("dead", nil)
		c.create("wrapped", object{"RedrivePolicy": redriveTo("dead", 1), "VisibilityTimeout": "0"})
		c.create("raw", nil)
		arn := c.subscribe("t", "wrapped")
		c.subscribe("t", "raw", rawDelivery, "true")
		id := c.publish("t", `<"a">`, append(attribute("n", "Number", "1"), "Subject", "s")...).ok().get("MessageId")
		if _, err := c.broker.Send(queue.Topic, "t", queue.Message{Body: []byte("native")}); err != nil {
			t.Fatal(err)
		}
		envelope := `{"Type":"Notification","MessageId":"` + id + `","TopicArn":"` + topicPrefix + `t","Subject":"s","Message":"<\"a\">",` +
			`"Timestamp":"2000-01-01T00:00:00.000Z","UnsubscribeURL":"http://example.com/?Action=Unsubscribe&SubscriptionArn=` + arn + `",` +
			`"MessageAttributes":{"n":{"Type":"Number","Value":"1"}}}`
		c.receive("wrapped", envelope, "native").is("Messages/0/MD5OfBody", digest([]byte(envelope))).is("Messages/0/MessageAttributes", "")
		c.receive("wrapped")
		c.receive("dead", envelope, "native")

		c.publish("t", `{"default":"d","sqs":"for queues"}`, "MessageStructure", "json").ok()
		c.publish("t", `{"sqs":"s"}`, "MessageStructure", "json").fails(400, "InvalidParameter", "No default entry")
		c.publish("t", "").fails(400, "InvalidParameter", "Empty message")
		c.publish("t", "a", "Subject", "a\nb").fails(400, "InvalidParameter", "Subject")
		c.publish("t", "a", attribute("n", arrayType, "x")...).fails(400, "ParameterValueInvalid", "JSON array")
		const entry = "PublishBatchRequestEntries.member."
		c.sns("PublishBatch", "TopicArn", topicPrefix+"t").fails(400, "EmptyBatchRequest", "")
		c.sns("PublishBatch", "TopicArn", topicPrefix+"t", entry+"1.Id", "a", entry+"2.Id", "b", entry+"2.Message", "batched").
			is("Failed/member/Code", "InvalidParameter").is("Successful/member/Id", "b")
		c.receive("raw", `<"a">`, "native", "for queues", "batched").is("Messages/0/MessageAttributes/n/StringValue", "1")
	})
}

func TestEachCopyHasItsOwnIDAndKeepsItAsADeadLetter(t *testing.T) {
	inBubble(t, func(c *client) {
		c.sns("CreateTopic", "Name", "t").ok()
		c.create("dead", nil)
		for _, name := range []string{"a", "b"} {
			c.create(name, object{"RedrivePolicy": redriveTo("dead", 1), "VisibilityTimeout": "0"})
			c.subscribe("t", name, rawDelivery, "true")
		}
		c.publish("t", "x").ok()
		a, b := c.receive("a", "x").get("Messages/0/MessageId"), c.receive("b", "x").get("Messages/0/MessageId")
		if a == b {
			t.Fatalf("both copies are %s", a)
		}
		c.receive("a")
		c.receive("b")
		c.receive("dead", "x", "x").is("Messages/0/MessageId", a).is("Messages/1/MessageId", b)
	})
}

func TestFilterPoliciesApplyAtOnce(t *testing.T) {
	inBubble(t, func(c *client) {
		c.sns("CreateTopic", "Name", "t").ok()
		c.create("large", nil)
		c.create("paid", nil)
		arn := c.subscribe("t", "large", rawDelivery, "true", filterPolicy, `{"n":[{"numeric":[">",5]}]}`)
		c.subscribe("t", "paid", rawDelivery, "true", filterScope, bodyScope, filterPolicy, `{"order":{"paid":[true]}}`)
		const paid = `{"order":{"paid":true}}`
		c.publish("t", paid, attribute("n", "Number", "5")...).ok()
		c.publish("t", "six", attribute("n", "Number", "6")...).ok()
		c.publish("t", "list", attribute("n", arrayType, "[1,7]")...).ok()
		c.publish("t", "text", attribute("n", "String", "6")...).ok()
		c.sns("SetSubscriptionAttributes", "SubscriptionArn", arn, "AttributeName", filterPolicy, "AttributeValue", "{}").ok()
		c.publish("t", "any").ok()
		c.receive("large", "six", "list", "any")
		c.receive("paid", paid)
	})
}

func TestFIFOTopics(t *testing.T) {
	inBubble(t, func(c *client) {
		c.sns("CreateTopic", append(entries(fifoTopic, "true", keyFromContent, "true"), "Name", "t.fifo")...).ok()
		c.create("q.fifo", nil)
		c.subscribe("t.fifo", "q.fifo", rawDelivery, "true")
		c.publish("t.fifo", "a").fails(400, "InvalidParameter", "MessageGroupId")
		first := c.publish("t.fifo", "a", "MessageGroupId", "g").ok()
		c.publish("t.fifo", "a", "MessageGroupId", "g").is("SequenceNumber", first.get("SequenceNumber"))
		if second := c.publish("t.fifo", "b", "MessageGroupId", "g"); second.get("SequenceNumber") <= first.get("SequenceNumber") {
			t.Errorf("%s came after %s", second.Body, first.Body)
		}
		c.on("q.fifo", "ReceiveMessage", nil).is("Messages/0/Body", "a")
		c.receive("q.fifo")
	})
}
