package sns

import (
	"crypto/md5"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/front/aws/awstest"
	"github.com/vowq/vowq/internal/queue"
)

func attribute(name, dataType, value string) []string {
	const entry = "MessageAttributes.entry.1."
	return []string{entry + "Name", name, entry + "Value.DataType", dataType, entry + "Value.StringValue", value}
}

func TestTopics(t *testing.T) {
	inBubble(t, func(c *client) {
		const arn = awstest.TopicPrefix + "t"
		create := func(name string, attributes ...string) reply {
			return c.SNS("CreateTopic", append(awstest.Entries(attributes...), "Name", name)...)
		}
		create("t", "DisplayName", "d").Is("TopicArn", arn)
		create("t").Is("TopicArn", arn)
		create("t", "DisplayName", "e").Fails(400, "InvalidParameter", "different attributes")
		create("u.fifo").Fails(400, "InvalidParameter", "Topic Name")
		create("u", "Colour", "red").Fails(400, "InvalidParameter", "Colour")
		create("u", aws.ContentDeduplication, "true").Fails(400, "InvalidParameter", "FIFO topics")
		c.SNS("ListTopics").Is("Topics/member/TopicArn", arn)
		c.SNS("SetTopicAttributes", "TopicArn", arn, "AttributeName", "SignatureVersion", "AttributeValue", "2").OK()
		c.SNS("AddPermission", "TopicArn", arn, "Label", "l", "AWSAccountId.member.1", "111122223333", "ActionName.member.1", "Publish").OK()
		got := c.SNS("GetTopicAttributes", "TopicArn", arn).Is("Attributes/DisplayName", "d").Is("Attributes/SignatureVersion", "2")
		if policy := got.Get("Attributes/Policy"); !strings.Contains(policy, `"Sid":"l"`) || !strings.Contains(policy, "__default_statement_ID") {
			t.Errorf("the policy is %s", policy)
		}
		c.SNS("TagResource", "ResourceArn", arn, "Tags.member.1.Key", "a", "Tags.member.2.Key", "b", "Tags.member.2.Value", "2").OK()
		c.SNS("UntagResource", "ResourceArn", arn, "TagKeys.member.1", "a").OK()
		c.SNS("ListTagsForResource", "ResourceArn", arn).Is("Tags/member", `{"Key":"b","Value":"2"}`)
		large := strings.Repeat("a", defaultPublishSize+1)
		c.Publish("t", large).Fails(400, "InvalidParameter", "too long")
		c.SNS("SetTopicAttributes", "TopicArn", arn, "AttributeName", sizeAttribute, "AttributeValue", "1048577").Fails(400, "InvalidParameter", sizeAttribute)
		c.SNS("SetTopicAttributes", "TopicArn", arn, "AttributeName", sizeAttribute, "AttributeValue", "1048576").OK()
		c.Publish("t", large).OK()
		c.SNS("CreatePlatformApplication").Fails(400, "InvalidAction", "CreatePlatformApplication")

		c.SNS("DeleteTopic", "TopicArn", arn).OK()
		c.SNS("DeleteTopic", "TopicArn", arn).OK()
		c.Publish("t", "a").Fails(404, "NotFound", "Topic does not exist")
		c.SNS("ListTagsForResource", "ResourceArn", arn).Fails(404, "ResourceNotFound", "")
	})
}

func TestASubscriptionOutlivesItsQueue(t *testing.T) {
	inBubble(t, func(c *client) {
		c.SNS("CreateTopic", "Name", "t").OK()
		c.Create("q", nil)
		arn := c.Subscribe("t", "q", rawDelivery, "true")
		c.Call("DeleteQueue", object{"QueueUrl": "q"}).OK()
		c.Publish("t", "missed").OK()
		c.SNS("ListSubscriptionsByTopic", "TopicArn", awstest.TopicPrefix+"t").Is("Subscriptions/member/SubscriptionArn", arn)
		c.SNS("SetSubscriptionAttributes", "SubscriptionArn", arn, "AttributeName", filterPolicy, "AttributeValue", `{"a":["x"]}`).OK()

		time.Sleep(time.Minute)
		c.Create("q", nil)
		c.Publish("t", "filtered out").OK()
		c.Publish("t", "arrives", attribute("a", "String", "x")...).OK()
		c.Call("ReceiveMessage", object{"QueueUrl": "q", "MaxNumberOfMessages": 10}).Is("Messages/0/Body", "arrives").Is("Messages/1/Body", "")
		if info, err := c.Broker.Info(queue.Topic, "t"); err != nil || info.Undeliverable != 1 {
			t.Errorf("%d undeliverable, %v", info.Undeliverable, err)
		}
	})
}

func TestSubscriptions(t *testing.T) {
	inBubble(t, func(c *client) {
		c.SNS("CreateTopic", "Name", "t").OK()
		c.Create("q", nil)
		c.Create("q.fifo", nil)
		c.Publish("t", "unheard").OK()
		c.SNS("Subscribe", "TopicArn", awstest.TopicPrefix+"t", "Protocol", "email", "Endpoint", "a").Fails(400, "InvalidParameter", `"email"`)
		c.TrySubscribe("t", "none").Fails(400, "InvalidParameter", "queue does not exist")
		c.TrySubscribe("t", "q.fifo").Fails(400, "InvalidParameter", "standard SNS topics")
		c.TrySubscribe("t", "q", filterPolicy, `{"a":{"b":[1]}}`).Fails(400, "InvalidParameter", "nested")
		arn := c.Subscribe("t", "q", rawDelivery, "true")
		c.TrySubscribe("t", "q").Is("SubscriptionArn", arn)
		c.TrySubscribe("t", "q", rawDelivery, "false").Fails(400, "InvalidParameter", "different attributes")
		c.SNS("GetSubscriptionAttributes", "SubscriptionArn", arn).Is("Attributes/"+rawDelivery, "true").Is("Attributes/Endpoint", awstest.QueuePrefix+"q")
		c.Publish("t", "heard").OK()
		c.SNS("Unsubscribe", "SubscriptionArn", arn).OK()
		c.SNS("Unsubscribe", "SubscriptionArn", arn).OK()
		c.SNS("GetSubscriptionAttributes", "SubscriptionArn", arn).Fails(404, "NotFound", "Subscription does not exist")
		c.Publish("t", "unheard").OK()
		c.Receive("q", "heard")
	})
}

func TestSubscriptionPages(t *testing.T) {
	inBubble(t, func(c *client) {
		c.SNS("CreateTopic", "Name", "t").OK()
		c.SNS("CreateTopic", "Name", "u").OK()
		for i := filter.MaxPolicies; i > 0; i-- {
			c.Create(fmt.Sprintf("q%03d", i), nil)
			c.Subscribe("t", fmt.Sprintf("q%03d", i), filterPolicy, `{"a":[1]}`)
		}
		c.Create("q", nil)
		c.TrySubscribe("t", "q", filterPolicy, `{"a":[1]}`).Fails(403, "FilterPolicyLimitExceeded", "200")
		c.Subscribe("u", "q")
		token := c.SNS("ListSubscriptions").Is("Subscriptions/member/99/Endpoint", awstest.QueuePrefix+"q100").Get("NextToken")
		c.SNS("ListSubscriptionsByTopic", "TopicArn", awstest.TopicPrefix+"t", "NextToken", token).
			Is("Subscriptions/member/0/Endpoint", awstest.QueuePrefix+"q101").Is("NextToken", "")
		token = c.SNS("ListSubscriptions", "NextToken", token).Get("NextToken")
		c.SNS("ListSubscriptions", "NextToken", token).Is("Subscriptions/member/TopicArn", awstest.TopicPrefix+"u").Is("NextToken", "")
	})
}

func TestEnvelopeAndRawDelivery(t *testing.T) {
	inBubble(t, func(c *client) {
		c.SNS("CreateTopic", "Name", "t").OK()
		c.Create("dead", nil)
		c.Create("wrapped", object{"RedrivePolicy": awstest.RedriveTo("dead", 1), "VisibilityTimeout": "0"})
		c.Create("raw", nil)
		arn := c.Subscribe("t", "wrapped")
		c.Subscribe("t", "raw", rawDelivery, "true")
		id := c.Publish("t", `<"a">`, append(attribute("n", "Number", "1"), "Subject", "s")...).OK().Get("MessageId")
		if _, err := c.Broker.Send(queue.Topic, "t", queue.Message{Body: []byte("native")}); err != nil {
			t.Fatal(err)
		}
		first := c.On("wrapped", "ReceiveMessage", object{"MaxNumberOfMessages": 10}).Is("Messages/1/Body", "native")
		signed := verified(c, first.Get("Messages/0/Body"))
		envelope := `{"Type":"Notification","MessageId":"` + id + `","TopicArn":"` + awstest.TopicPrefix + `t","Subject":"s","Message":"<\"a\">",` +
			`"Timestamp":"2000-01-01T00:00:00.000Z","SignatureVersion":"1","Signature":"` + signed["Signature"] + `",` +
			`"SigningCertURL":"` + signed["SigningCertURL"] + `","UnsubscribeURL":"http://example.com/?Action=Unsubscribe&SubscriptionArn=` + arn + `",` +
			`"MessageAttributes":{"n":{"Type":"Number","Value":"1"}}}`
		first.Is("Messages/0/Body", envelope).Is("Messages/0/MD5OfBody", fmt.Sprintf("%x", md5.Sum([]byte(envelope)))).Is("Messages/0/MessageAttributes", "")
		c.Receive("wrapped")
		c.Receive("dead", envelope, "native")

		c.Publish("t", `{"default":"d","sqs":"for queues"}`, "MessageStructure", "json").OK()
		c.Publish("t", `{"sqs":"s"}`, "MessageStructure", "json").Fails(400, "InvalidParameter", "No default entry")
		c.Publish("t", "").Fails(400, "InvalidParameter", "Empty message")
		c.Publish("t", "a", "Subject", "a\nb").Fails(400, "InvalidParameter", "Subject")
		c.Publish("t", "a", attribute("n", filter.ArrayType, "x")...).Fails(400, "ParameterValueInvalid", "JSON array")
		const entry = "PublishBatchRequestEntries.member."
		c.SNS("PublishBatch", "TopicArn", awstest.TopicPrefix+"t").Fails(400, "EmptyBatchRequest", "")
		c.SNS("PublishBatch", "TopicArn", awstest.TopicPrefix+"t", entry+"1.Id", "a", entry+"2.Id", "b", entry+"2.Message", "batched").
			Is("Failed/member/Code", "InvalidParameter").Is("Successful/member/Id", "b")
		c.Receive("raw", `<"a">`, "native", "for queues", "batched").Is("Messages/0/MessageAttributes/n/StringValue", "1")
	})
}

func TestEachCopyHasItsOwnIDAndKeepsItAsADeadLetter(t *testing.T) {
	inBubble(t, func(c *client) {
		c.SNS("CreateTopic", "Name", "t").OK()
		c.Create("dead", nil)
		for _, name := range []string{"a", "b"} {
			c.Create(name, object{"RedrivePolicy": awstest.RedriveTo("dead", 1), "VisibilityTimeout": "0"})
			c.Subscribe("t", name, rawDelivery, "true")
		}
		c.Publish("t", "x").OK()
		a, b := c.Receive("a", "x").Get("Messages/0/MessageId"), c.Receive("b", "x").Get("Messages/0/MessageId")
		if a == b {
			t.Fatalf("both copies are %s", a)
		}
		c.Receive("a")
		c.Receive("b")
		c.Receive("dead", "x", "x").Is("Messages/0/MessageId", a).Is("Messages/1/MessageId", b)
	})
}

func TestFilterPoliciesApplyAtOnce(t *testing.T) {
	inBubble(t, func(c *client) {
		c.SNS("CreateTopic", "Name", "t").OK()
		c.Create("large", nil)
		c.Create("paid", nil)
		arn := c.Subscribe("t", "large", rawDelivery, "true", filterPolicy, `{"n":[{"numeric":[">",5]}]}`)
		c.Subscribe("t", "paid", rawDelivery, "true", filterScope, filter.BodyScope, filterPolicy, `{"order":{"paid":[true]}}`)
		const paid = `{"order":{"paid":true}}`
		c.Publish("t", paid, attribute("n", "Number", "5")...).OK()
		c.Publish("t", "six", attribute("n", "Number", "6")...).OK()
		c.Publish("t", "list", attribute("n", filter.ArrayType, "[1,7]")...).OK()
		c.Publish("t", "text", attribute("n", "String", "6")...).OK()
		c.SNS("SetSubscriptionAttributes", "SubscriptionArn", arn, "AttributeName", filterPolicy, "AttributeValue", "{}").OK()
		c.Publish("t", "any").OK()
		c.Receive("large", "six", "list", "any")
		c.Receive("paid", paid)
	})
}

func TestFIFOTopics(t *testing.T) {
	inBubble(t, func(c *client) {
		c.SNS("CreateTopic", append(awstest.Entries(fifoTopic, "true", aws.ContentDeduplication, "true"), "Name", "t.fifo")...).OK()
		c.Create("q.fifo", nil)
		c.Subscribe("t.fifo", "q.fifo", rawDelivery, "true")
		c.Publish("t.fifo", "a").Fails(400, "InvalidParameter", "MessageGroupId")
		first := c.Publish("t.fifo", "a", "MessageGroupId", "g").OK()
		c.Publish("t.fifo", "a", "MessageGroupId", "g").Is("SequenceNumber", first.Get("SequenceNumber"))
		if second := c.Publish("t.fifo", "b", "MessageGroupId", "g"); second.Get("SequenceNumber") <= first.Get("SequenceNumber") {
			t.Errorf("%s came after %s", second.Body, first.Body)
		}
		c.On("q.fifo", "ReceiveMessage", nil).Is("Messages/0/Body", "a")
		c.Receive("q.fifo")
	})
}
