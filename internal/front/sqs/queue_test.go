package sqs

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker/brokertest"
)

func (c *client) attributes(name string) reply {
	c.Helper()
	return c.on(name, "GetQueueAttributes", object{"AttributeNames": []string{"All"}}).ok()
}

func (c *client) set(name, attribute, value string) reply {
	c.Helper()
	return c.on(name, "SetQueueAttributes", object{"Attributes": object{attribute: value}})
}

func redriveTo(name string, count any) string {
	return jsonText(object{"deadLetterTargetArn": queuePrefix + name, "maxReceiveCount": count})
}

func TestNewQueueHasAWSDefaults(t *testing.T) {
	inBubble(t, func(c *client) {
		c.create("q", nil)
		c.attributes("q").is("Attributes", jsonText(object{
			"QueueArn": queuePrefix + "q", "CreatedTimestamp": "946684800", "LastModifiedTimestamp": "946684800",
			"ApproximateNumberOfMessages": "0", "ApproximateNumberOfMessagesNotVisible": "0", "ApproximateNumberOfMessagesDelayed": "0",
			"DelaySeconds": "0", "MaximumMessageSize": "1048576", "MessageRetentionPeriod": "345600",
			"ReceiveMessageWaitTimeSeconds": "0", "VisibilityTimeout": "30", "SqsManagedSseEnabled": "false",
		}))
		c.on("q", "GetQueueAttributes", nil).is("Attributes", "")
		c.on("q", "GetQueueAttributes", object{"AttributeNames": []string{"Policy", "DelaySeconds"}}).is("Attributes", `{"DelaySeconds":"0"}`)
		c.on("q", "GetQueueAttributes", object{"AttributeNames": []string{"FifoQueue"}}).fails(400, "InvalidAttributeName", "FifoQueue")
		c.create("q.fifo", object{keyFromContent: "True"})
		c.attributes("q.fifo").is("Attributes/FifoQueue", "true").is("Attributes/"+keyFromContent, "true").
			is("Attributes/"+keyScope, "queue").is("Attributes/"+throughputLimit, "perQueue")
	})
}

func TestCreateQueue(t *testing.T) {
	inBubble(t, func(c *client) {
		create := func(name string, attributes object) reply {
			return c.call("CreateQueue", object{"QueueName": name, "Attributes": attributes})
		}
		for _, name := range []string{"a b", "a.b", "a.fifo", "t:c", strings.Repeat("a", 81)} {
			create(name, nil).invalid("1 to 80 in length")
		}
		create("a", object{"FifoQueue": "true"}).invalid(".fifo suffix")
		create("a", object{"FifoQueue": "false"}).fails(400, "InvalidAttributeName", "Unknown Attribute FifoQueue.")
		create("", nil).fails(400, "MissingParameter", "QueueName")
		c.call("ListQueues", nil).is("QueueUrls", "")

		c.create("q", object{"VisibilityTimeout": "5", "Policy": `{"a":1,"b":2}`})
		c.create("q", nil)
		c.create("q", object{"VisibilityTimeout": "5", "DelaySeconds": "0", "Policy": `{ "b":2, "a":1 }`, kmsReusePeriod: "300"})
		create("q", object{"VisibilityTimeout": "30"}).fails(400, "QueueAlreadyExists", "different value for attribute VisibilityTimeout")
	})
}

func TestAttributeValues(t *testing.T) {
	inBubble(t, func(c *client) {
		c.create("q", nil)
		c.create("q.fifo", nil)
		for name, limits := range map[string][2]int{
			"DelaySeconds": {0, 900}, "MaximumMessageSize": {1024, 1 << 20}, "MessageRetentionPeriod": {60, 1209600},
			waitTime: {0, 20}, "VisibilityTimeout": {0, 43200},
		} {
			for _, good := range limits {
				c.set("q", name, fmt.Sprint(good)).ok()
				c.attributes("q").is("Attributes/"+name, fmt.Sprint(good))
			}
			for _, bad := range []any{limits[0] - 1, limits[1] + 1, "x", ""} {
				c.set("q", name, fmt.Sprint(bad)).fails(400, "InvalidAttributeValue", name)
			}
		}
		c.set("q", "QueueArn", "x").fails(400, "InvalidAttributeName", "QueueArn")
		c.set("q", keyScope, "queue").fails(400, "InvalidAttributeName", "only when FifoQueue is set to true")
		c.set("q", "Policy", "[]").fails(400, "InvalidAttributeValue", "Policy")
		c.set("q.fifo", "FifoQueue", "true").ok()
		c.set("q.fifo", "FifoQueue", "false").fails(400, "InvalidAttributeValue", "Modifying queue type is not supported.")
		c.set("q.fifo", throughputLimit, perGroupThroughput).fails(400, "InvalidAttributeValue", perGroupScope)

		c.set("q", kmsKey, "alias/k").ok()
		c.attributes("q").is("Attributes/"+managedSSE, "false").is("Attributes/"+kmsReusePeriod, "300")
		c.set("q", managedSSE, "true").ok()
		c.attributes("q").is("Attributes/"+kmsKey, "").is("Attributes/"+kmsReusePeriod, "")
		c.on("q", "SetQueueAttributes", object{"Attributes": object{kmsKey: "k", managedSSE: "true", "DelaySeconds": "7"}}).
			fails(400, "InvalidAttributeName", "one type")
		c.attributes("q").is("Attributes/DelaySeconds", "900")
	})
}

func TestSixtySecondWaits(t *testing.T) {
	inBubble(t, func(c *client) {
		c.create("q", nil)
		c.send("q", "a")
		c.on("q", "PurgeQueue", nil).ok()
		c.receive("q")
		time.Sleep(59 * time.Second)
		c.on("q", "PurgeQueue", nil).fails(403, legacy+"PurgeQueueInProgress", "on q is allowed every 60 seconds")
		time.Sleep(time.Second)
		c.on("q", "PurgeQueue", nil).ok()
		c.on("q", "DeleteQueue", nil).ok()
		c.on("q", "DeleteQueue", nil).fails(400, legacy+"NonExistentQueue", "")
		c.on("q", "PurgeQueue", nil).fails(400, legacy+"NonExistentQueue", "")
		c.call("CreateQueue", object{"QueueName": "q"}).fails(400, legacy+"QueueDeletedRecently", "60 seconds")
		time.Sleep(time.Minute)
		c.create("q", nil)
	})
}

func TestConfig(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newClient(t, brokertest.New(t), Options{Config: Config{LiftLimits: true}})
		for range 2 {
			c.create("q", object{"DelaySeconds": "86400"})
			c.on("q", "SendMessage", object{"MessageBody": "a", "DelaySeconds": 3600}).ok()
			c.on("q", "PurgeQueue", nil).ok()
			c.on("q", "PurgeQueue", nil).ok()
			c.on("q", "DeleteQueue", nil).ok()
		}
		c = newClient(t, c.broker, Options{Config: Config{Account: "123456789012", Region: "cn-north-1"}})
		c.call("CreateQueue", object{"QueueName": "r"}).is("QueueUrl", "http://example.com/123456789012/r")
		c.call("GetQueueAttributes", object{"QueueUrl": "r", "AttributeNames": []string{"QueueArn"}}).
			is("Attributes/QueueArn", "arn:aws-cn:sqs:cn-north-1:123456789012:r")
		c.on("r", "ListQueueTags", nil).fails(400, legacy+"NonExistentQueue", "account is 123456789012")
	})
	for _, bad := range []Config{{Account: "12"}, {Region: "a:b"}} {
		if bad.Check() == nil {
			t.Errorf("%+v passed", bad)
		}
	}
}

func TestPagination(t *testing.T) {
	inBubble(t, func(c *client) {
		for i := range 1003 {
			c.create(fmt.Sprintf("q%04d", i), nil)
		}
		c.call("ListQueues", nil).is("QueueUrls/999", urlPrefix+"q0999").is("QueueUrls/1000", "").is("NextToken", "")
		token := c.call("ListQueues", object{"MaxResults": 1000}).get("NextToken")
		c.call("ListQueues", object{"MaxResults": 3, "NextToken": token}).is("QueueUrls/0", urlPrefix+"q1000").is("NextToken", "")
		c.call("ListQueues", object{"QueueNamePrefix": "Q"}).is("QueueUrls", "")
		c.call("ListQueues", object{"MaxResults": 0}).invalid("MaxResults")
		c.call("ListQueues", object{"NextToken": "?"}).invalid("NextToken")
	})
}

func TestTagsAndPermissions(t *testing.T) {
	inBubble(t, func(c *client) {
		c.call("CreateQueue", object{"QueueName": "q", "tags": object{"a": "1", "b": ""}}).ok()
		c.on("q", "TagQueue", object{"Tags": object{"a": "é 2"}}).ok()
		c.on("q", "UntagQueue", object{"TagKeys": []string{"b", "unknown"}}).ok()
		many := object{}
		for i := range maxTags {
			many[fmt.Sprint(i)] = ""
		}
		for _, bad := range []object{{"aws:a": ""}, {"": "v"}, {"k": "<"}, {"k": strings.Repeat("v", 257)}, many} {
			c.on("q", "TagQueue", object{"Tags": bad}).invalid("")
		}
		c.on("q", "ListQueueTags", nil).is("Tags", `{"a":"é 2"}`)

		permission := object{"Label": "l", "AWSAccountIds": []string{"111122223333"}, "Actions": []string{"SendMessage"}}
		c.on("q", "AddPermission", permission).ok()
		c.attributes("q").is("Attributes/Policy", `{"Id":"`+queuePrefix+`q/SQSDefaultPolicy","Statement":[{"Action":"SQS:SendMessage",`+
			`"Effect":"Allow","Principal":{"AWS":"arn:aws:iam::111122223333:root"},"Resource":"`+queuePrefix+`q","Sid":"l"}],"Version":"2008-10-17"}`)
		c.on("q", "AddPermission", permission).invalid("Already exists.")
		permission["Actions"] = make([]string, 8)
		c.on("q", "AddPermission", permission).fails(403, "OverLimit", "maximum allowed is 7")
		c.on("q", "RemovePermission", object{"Label": "l"}).ok()
		c.on("q", "RemovePermission", object{"Label": "l"}).invalid("can't find label.")
		c.attributes("q").is("Attributes/Policy", "")
	})
}

func TestRedrivePolicy(t *testing.T) {
	inBubble(t, func(c *client) {
		for _, name := range []string{"q", "dead", "dead.fifo"} {
			c.create(name, nil)
		}
		for policy, words := range map[string]string{
			redriveTo("none", 1): "does not exist", redriveTo("dead.fifo", 1): "same type", redriveTo("q", 1): "its own",
			redriveTo("dead", 0): "1 to 1000", redriveTo("dead", "x"): "numeric", `{"maxReceiveCount":1}`: "deadLetterTargetArn",
			`{"deadLetterTargetArn":"arn:aws:sqs:eu-west-1:000000000000:dead","maxReceiveCount":1}`: queuePrefix,
		} {
			c.set("q", "RedrivePolicy", policy).invalid(words)
		}
		c.set("dead", allowPolicy, `{"redrivePermission":"byQueue"}`).invalid("sourceQueueArns")
		c.set("dead", allowPolicy, `{"redrivePermission":"byQueue","sourceQueueArns":["`+queuePrefix+`q"]}`).ok()
		c.call("CreateQueue", object{"QueueName": "r", "Attributes": object{"RedrivePolicy": redriveTo("dead", 1)}}).invalid("does not allow")
		c.set("q", "RedrivePolicy", redriveTo("dead", "5")).ok()
		c.attributes("q").is("Attributes/RedrivePolicy", redriveTo("dead", 5))
		c.on("dead", "ListDeadLetterSourceQueues", nil).is("queueUrls", `["`+urlPrefix+`q"]`)
		c.set("q", "RedrivePolicy", "").ok()
		c.on("dead", "ListDeadLetterSourceQueues", nil).is("queueUrls", "")
	})
}

func TestDeadLettersAndMoveTasks(t *testing.T) {
	inBubble(t, func(c *client) {
		c.create("dead", object{"VisibilityTimeout": "1"})
		c.create("q", object{"RedrivePolicy": redriveTo("dead", 1), "VisibilityTimeout": "0"})
		c.create("other", nil)
		id := c.send("q", "a").get("MessageId")
		c.send("q", "b")
		c.send("q", "c")
		c.receive("q", "a", "b", "c")
		c.receive("q")
		c.receive("dead", "a", "b", "c").is("Messages/0/MessageId", id).
			is("Messages/0/Attributes/ApproximateReceiveCount", "2").is("Messages/0/Attributes/DeadLetterQueueSourceArn", queuePrefix+"q")
		time.Sleep(2 * time.Second)

		source := object{"SourceArn": queuePrefix + "dead", "MaxNumberOfMessagesPerSecond": 1}
		c.call("StartMessageMoveTask", object{"SourceArn": queuePrefix + "q"}).invalid("must be configured as a Dead Letter Queue")
		c.call("StartMessageMoveTask", object{"SourceArn": queuePrefix + "x"}).fails(404, "ResourceNotFoundException", "SourceArn parameter")
		handle := c.call("StartMessageMoveTask", source).ok().get("TaskHandle")
		c.call("StartMessageMoveTask", source).invalid("already a task running")
		time.Sleep(500 * time.Millisecond)
		c.call("ListMessageMoveTasks", source).is("Results/0/TaskHandle", handle).is("Results/0/Status", "RUNNING").
			is("Results/0/ApproximateNumberOfMessagesToMove", "3")
		c.call("CancelMessageMoveTask", object{"TaskHandle": handle}).is("ApproximateNumberOfMessagesMoved", "1")
		c.call("CancelMessageMoveTask", object{"TaskHandle": handle}).invalid("not running")
		c.call("CancelMessageMoveTask", object{"TaskHandle": "x"}).invalid("TaskHandle is invalid")
		moved := c.receive("q", "a").is("Messages/0/Attributes/ApproximateReceiveCount", "1")
		if moved.get("Messages/0/MessageId") == id || moved.get("Messages/0/Attributes/SentTimestamp") < "946684802000" {
			t.Errorf("a moved message is not new: %s", moved.Body)
		}

		source["DestinationArn"], source["MaxResults"] = queuePrefix+"other", 10
		c.call("StartMessageMoveTask", source).ok()
		c.on("other", "DeleteQueue", nil).ok()
		time.Sleep(5 * time.Second)
		c.call("ListMessageMoveTasks", source).is("Results/0/FailureReason", legacy+"NonExistentQueue").is("Results/0/TaskHandle", "").
			is("Results/1/Status", "CANCELLED")

		overQuery := func(action string, pairs ...string) reply { return c.post("sqs", "/", form(action, pairs...)) }
		handle = overQuery("StartMessageMoveTask", "SourceArn", queuePrefix+"dead", "MaxNumberOfMessagesPerSecond", "1").ok().get("TaskHandle")
		time.Sleep(5 * time.Second)
		overQuery("ListMessageMoveTasks", "SourceArn", queuePrefix+"dead").is("ListMessageMoveTasksResultEntry/Status", "COMPLETED")
		overQuery("CancelMessageMoveTask", "TaskHandle", handle).invalid("not running")
	})
}
