package sns

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/front/aws/awstest"
	"github.com/vowq/vowq/internal/queue"
)

const topicARN = awstest.TopicPrefix + "t"

func refused(t *testing.T, got reply, words string) {
	t.Helper()
	got.Fails(400, "InvalidParameter", "Invalid parameter: "+words)
}

func setAttribute(c *client, arn, name, value string) reply {
	c.Helper()
	return c.SNS("SetSubscriptionAttributes", "SubscriptionArn", arn, "AttributeName", name, "AttributeValue", value)
}

func setTopic(c *client, name, value string) reply {
	c.Helper()
	return c.SNS("SetTopicAttributes", "TopicArn", topicARN, "AttributeName", name, "AttributeValue", value)
}

func tags(pairs ...string) (parameters []string) {
	for i := 0; i < len(pairs); i += 2 {
		member := fmt.Sprintf("Tags.member.%d.", i/2+1)
		parameters = append(parameters, member+"Key", pairs[i], member+"Value", pairs[i+1])
	}
	return parameters
}

func TestARepeatedCallMayNameDefaultsAndLeaveThingsOut(t *testing.T) {
	inBubble(t, func(c *client) {
		create := func(parameters []string) reply { return c.SNS("CreateTopic", append(parameters, "Name", "t")...) }
		create(tags("a", "1", "b", "")).OK()
		create(tags("a", "1")).Is("TopicArn", topicARN)
		refused(c.T, create(tags("a", "2")), "Tags Reason: Topic already exists with different tags")
		refused(c.T, create(tags("c", "")), "Tags Reason: Topic already exists with different tags")
		create(awstest.Entries(fifoTopic, "false", signatureVersion, "1", tracingConfig, "PassThrough", "DisplayName", "")).OK()
		refused(c.T, create(awstest.Entries(signatureVersion, "2")), "Attributes Reason: Topic already exists with different attributes")

		c.Create("q", nil)
		arn := c.Subscribe("t", "q", rawDelivery, "True")
		c.TrySubscribe("t", "q", filterScope, attributeScope, rawDelivery, "true", filterPolicy, "{}").Is("SubscriptionArn", arn)
		refused(c.T, c.TrySubscribe("t", "q", filterScope, filter.BodyScope), "Attributes Reason: Subscription already exists with different attributes")
		setAttribute(c, arn, filterScope, filter.BodyScope).OK()
		c.SNS("GetSubscriptionAttributes", "SubscriptionArn", arn).Is("Attributes/"+filterScope, "")
		setAttribute(c, arn, filterPolicy, `{"a":{"b":[1]},"c":[2]}`).OK()
		c.SNS("GetSubscriptionAttributes", "SubscriptionArn", arn).Is("Attributes/"+filterScope, filter.BodyScope)
		c.TrySubscribe("t", "q", filterPolicy, `{"c": [2], "a": {"b": [1]}}`).Is("SubscriptionArn", arn)
		c.SNS("RemovePermission", "TopicArn", topicARN, "Label", "none").OK()
	})
}

func TestRefusalsAreInTheWordsOfSNS(t *testing.T) {
	inBubble(t, func(c *client) {
		c.SNS("CreateTopic", "Name", "t").OK()
		c.SNS("CreateTopic", append(awstest.Entries(fifoTopic, "true"), "Name", "t.fifo")...).OK()
		c.Create("q", nil)
		c.Create("q.fifo", nil)
		arn := c.Subscribe("t", "q")
		subscribe := func(protocol, endpoint string) reply {
			return c.SNS("Subscribe", "TopicArn", topicARN, "Protocol", protocol, "Endpoint", endpoint)
		}
		permit := func(label, action string) reply {
			return c.SNS("AddPermission", "TopicArn", topicARN, "Label", label, "AWSAccountId.member.1", "111122223333", "ActionName.member.1", action)
		}
		permit("l", "Publish").OK()
		toQ := `{"deadLetterTargetArn":"` + awstest.QueuePrefix + `q"}`
		for words, got := range map[string]reply{
			"TopicArn Reason: An ARN must have at least 6 elements, not 2":        c.SNS("GetTopicAttributes", "TopicArn", "a:b"),
			"TopicArn Reason: no value for required parameter":                    c.SNS("DeleteTopic"),
			"TopicArn Reason: This broker's ARNs":                                 c.SNS("DeleteTopic", "TopicArn", "arn:aws:sns:us-east-1:111122223333:t"),
			"TopicArn or TargetArn Reason: no value for required parameter":       c.SNS("Publish", "Message", "a"),
			"SubscriptionArn Reason: An ARN must have at least 6 elements, not 1": c.SNS("Unsubscribe", "SubscriptionArn", "a"),
			"SubscriptionId": c.SNS("Unsubscribe", "SubscriptionArn", topicARN),
			"Amazon SNS does not support this protocol string: pigeon": subscribe("pigeon", "a"),
			"SQS endpoint ARN":                                     subscribe("sqs", awstest.URLPrefix+"q"),
			"Duplicated keys are not allowed.":                     c.SNS("TagResource", append(tags("a", "1", "a", "2"), "ResourceArn", topicARN)...),
			"Tags Reason: The prefix aws: is reserved.":            c.SNS("TagResource", append(tags("aws:a", "1"), "ResourceArn", topicARN)...),
			"Statement already exists":                             permit("l", "Subscribe"),
			"Policy statement action out of service scope!":        permit("m", "SendMessage"),
			"AttributeName: a topic's type":                        setTopic(c, fifoTopic, "false"),
			"DisplayName: it is at most 100":                       setTopic(c, "DisplayName", strings.Repeat("a", 101)),
			"HTTPSuccessFeedbackSampleRate: 101":                   setTopic(c, "HTTPSuccessFeedbackSampleRate", "101"),
			"SignatureVersion: Invalid value [3]. Must be 1 or 2.": setTopic(c, signatureVersion, "3"),
			"DeliveryPolicy: http.defaultHealthyRetryPolicy.numRetries must be less than or equal to 100": setTopic(c, deliveryPolicyAttribute,
				`{"http":{"defaultHealthyRetryPolicy":{"numRetries":101}}}`),
			"RawMessageDelivery: Invalid value []. Must be true or false.":  setAttribute(c, arn, rawDelivery, ""),
			"Attributes Reason: RawMessageDelivery: Invalid value [yes].":   c.TrySubscribe("t", "q", rawDelivery, "yes"),
			"FilterPolicyScope: Invalid value [x]. Please use either":       setAttribute(c, arn, filterScope, "x"),
			"RedrivePolicy: deadLetterTargetArn is an invalid arn":          setAttribute(c, arn, redrivePolicy, `{"deadLetterTargetArn":"q"}`),
			"Attributes Reason: RedrivePolicy: deadLetterTargetArn":         c.TrySubscribe("t", "q", redrivePolicy, `{}`),
			"RedrivePolicy: failed to parse JSON":                           setAttribute(c, arn, redrivePolicy, `{q}`),
			"Attributes Reason: RedrivePolicy: must use a FIFO queue":       c.TrySubscribe("t.fifo", "q.fifo", redrivePolicy, toQ),
			"The MessageGroupId parameter is required for FIFO topics":      c.Publish("t.fifo", "a"),
			"The topic should either have ContentBasedDeduplication":        c.Publish("t.fifo", "a", "MessageGroupId", "g"),
			"MessageDeduplicationId Reason: The request includes MessageDe": c.Publish("t", "a", "MessageDeduplicationId", "k"),
			"MessageGroupId Reason: MessageGroupId can only include":        c.Publish("t", "a", "MessageGroupId", "a b"),
		} {
			refused(c.T, got, words)
		}
		setAttribute(c, arn, redrivePolicy, toQ).OK()
		setAttribute(c, arn, redrivePolicy, "").OK()
	})
}

const firstEntry, secondEntry = "PublishBatchRequestEntries.member.1.", "PublishBatchRequestEntries.member.2."

// publishTwo publishes a sound entry, and one with more parameters.
func publishTwo(c *client, more ...string) reply {
	c.Helper()
	all := []string{"TopicArn", topicARN, firstEntry + "Id", "a", firstEntry + "Message", "a", secondEntry + "Id", "b", secondEntry + "Message", "b"}
	for i := 0; i < len(more); i += 2 {
		all = append(all, secondEntry+more[i], more[i+1])
	}
	return c.SNS("PublishBatch", all...)
}

func TestABadAttributeRefusesAPublishAndAWholeBatch(t *testing.T) {
	inBubble(t, func(c *client) {
		c.SNS("CreateTopic", "Name", "t").OK()
		c.Create("q", nil)
		c.Subscribe("t", "q", rawDelivery, "true")
		for words, bad := range map[string][]string{
			"'a' must contain non-empty message attribute value for message attribute type 'String'.": attribute("a", "String", ""),
			"'a' with type 'Binary' must use field 'Binary'.":                                         attribute("a", "Binary", "x"),
			"'a' with type 'Number' must use field 'String'.":                                         append(attribute("a", "Number", ""), "MessageAttributes.entry.1.Value.BinaryValue", "AA=="),
			"'a' has an invalid message attribute type":                                               attribute("a", "String.", "x"),
			"Could not cast message attribute 'a' value to number.":                                   attribute("a", "Number", "x"),
			"Invalid non-alphanumeric character '#x5E'":                                               attribute("a^", "String", "x"),
			"starting with character '.'":                                                             attribute(".a", "String", "x"),
			"ending with character '.'":                                                               attribute("a.", "String", "x"),
			"successive '.'":                                                                          attribute("a..b", "String", "x"),
			"less than 256 bytes":                                                                     attribute(strings.Repeat("a", 257), "String", "x"),
			"reserved":                                                                                attribute("aws.a", "String", "x"),
		} {
			c.Publish("t", "a", bad...).Fails(400, "ParameterValueInvalid", words)
			publishTwo(c, bad...).Fails(400, "ParameterValueInvalid", words)
		}
		publishTwo(c, attribute("a", "", "x")...).Fails(400, "ValidationError", "dataType")
		publishTwo(c, "Message", "{}", "MessageStructure", "json").Fails(400, "InvalidParameter", "No default entry")
		publishTwo(c, "Id", "a").Fails(400, "BatchEntryIdsNotDistinct", "Two or more batch entries")
		publishTwo(c, "Id", "a.b").Fails(400, "InvalidBatchEntryId", "impermissible character: a.b")
		publishTwo(c, "Id", strings.Repeat("a", 81)).Fails(400, "InvalidBatchEntryId", "too long")
		publishTwo(c, "Message", strings.Repeat("a", defaultPublishSize)).Fails(400, "BatchRequestTooLong", "put together")
		c.Receive("q")
		c.Publish("t", "a", attribute("AWS.SNS.SMS.SenderID", "String", "shop")...).OK()
	})
}

func TestAnArrayNeedsNoBrackets(t *testing.T) {
	inBubble(t, func(c *client) {
		c.SNS("CreateTopic", "Name", "t").OK()
		c.Create("q", nil)
		c.Subscribe("t", "q", rawDelivery, "true", filterPolicy, `{"n":[7]}`)
		for _, value := range []string{"7", "8", `"a", true, 7`, " [7]", `"7"`} {
			c.Publish("t", value, attribute("n", filter.ArrayType, value)...).OK()
		}
		c.Receive("q", "7", `"a", true, 7`, " [7]")
	})
}

func TestOnlyAFIFOPublishLosesItsGroupInAStandardQueue(t *testing.T) {
	inBubble(t, func(c *client) {
		const group = "Messages/0/Attributes/MessageGroupId"
		c.SNS("CreateTopic", "Name", "t").OK()
		c.SNS("CreateTopic", append(awstest.Entries(fifoTopic, "true"), "Name", "t.fifo")...).OK()
		c.Create("q", nil)
		c.Create("q.fifo", nil)
		c.Subscribe("t", "q", rawDelivery, "true")
		c.Subscribe("t.fifo", "q", rawDelivery, "true")
		c.Subscribe("t.fifo", "q.fifo", rawDelivery, "true")
		c.Publish("t.fifo", "ordered", "MessageGroupId", "g", "MessageDeduplicationId", "k").OK()
		c.Receive("q", "ordered").Is(group, "")
		c.Receive("q.fifo", "ordered").Is(group, "g")
		c.Publish("t", "fair", "MessageGroupId", "g").OK()
		c.Receive("q", "fair").Is(group, "g")
		if _, err := c.Broker.Send(queue.Topic, "t.fifo", queue.Message{Body: []byte("native"), Group: "g", Key: "l"}); err != nil {
			t.Fatal(err)
		}
		c.Receive("q", "native").Is(group, "g")
	})
}

func TestThePausesOfARetryPolicy(t *testing.T) {
	for growth, want := range map[string]string{
		"linear": "[0s 2s 2s 16s 30s 44s 44s]", "arithmetic": "[0s 2s 2s 9s 23s 44s 44s]",
		"geometric": "[0s 2s 2s 5.604s 15.703s 44s 44s]", "EXPONENTIAL": "[0s 2s 2s 8s 20s 44s 44s]",
	} {
		p, err := parseDeliveryPolicy(`{"healthyRetryPolicy":{"numRetries":7,"numNoDelayRetries":1,"numMinDelayRetries":1,"numMaxDelayRetries":1,`+
			`"minDelayTarget":2,"maxDelayTarget":44,"backoffFunction":"`+growth+`"}}`, false)
		if err != nil {
			t.Fatal(err)
		}
		var pauses []time.Duration
		for retry := range 7 {
			pauses = append(pauses, p.Retry.pause(retry+1))
		}
		if fmt.Sprint(pauses) != want {
			t.Errorf("%s pauses for %v, want %s", growth, pauses, want)
		}
	}
}

var badDeliveryPolicies = map[string]string{
	`[]`:                                 "failed to parse JSON",
	`{"often":1}`:                        "often",
	`{"healthyRetryPolicy":{"often":1}}`: "often",
	`{"healthyRetryPolicy":{"numRetries":"3"}}`:                             "numRetries",
	`{"healthyRetryPolicy":{"minDelayTarget":0}}`:                           "minDelayTarget must be greater than or equal to 1",
	`{"healthyRetryPolicy":{"minDelayTarget":30}}`:                          "maxDelayTarget must be greater than or equal to 30",
	`{"healthyRetryPolicy":{"numNoDelayRetries":2,"numMaxDelayRetries":2}}`: "numMaxDelayRetries must be less than or equal to 1",
	`{"healthyRetryPolicy":{"maxDelayTarget":3600}}`:                        "Total policy retry time",
	`{"healthyRetryPolicy":{"backoffFunction":"cubic"}}`:                    "[cubic]",
	`{"throttlePolicy":{"maxReceivesPerSecond":0}}`:                         "maxReceivesPerSecond",
	`{"requestPolicy":{"headerContentType":"text/csv"}}`:                    "without RawMessageDelivery",
	`{"requestPolicy":{"headerContentType":"text/plain;\r\na=b"}}`:          "Content-Type",
}

func TestBadDeliveryPolicies(t *testing.T) {
	for text, words := range badDeliveryPolicies {
		if _, err := parseDeliveryPolicy(text, false); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: got %v, want %q", text, err, words)
		}
	}
}

func FuzzDeliveryPolicy(f *testing.F) {
	f.Add(aws.JSONText(deliveryPolicy{Retry: &defaultRetryPolicy}))
	for text := range badDeliveryPolicies {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, _ := parseDeliveryPolicy(text, true)
		for retry := 1; p.Retry != nil && retry <= p.Retry.Retries; retry++ {
			if pause := p.Retry.pause(retry); pause < p.Retry.pause(retry-1) || pause > time.Duration(p.Retry.Longest)*time.Second {
				t.Fatalf("retry %d comes after %v", retry, pause)
			}
		}
	})
}
