package sqs

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker/brokertest"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/front/aws/awstest"
	"github.com/vowq/vowq/internal/queue"
)

func TestNewQueueHasAWSDefaults(t *testing.T) {
	inBubble(t, func(c *client) {
		c.Create("q", nil)
		c.Attributes("q").Is("Attributes", aws.JSONText(object{
			"QueueArn": awstest.QueuePrefix + "q", "CreatedTimestamp": "946684800", "LastModifiedTimestamp": "946684800",
			"ApproximateNumberOfMessages": "0", "ApproximateNumberOfMessagesNotVisible": "0", "ApproximateNumberOfMessagesDelayed": "0",
			"DelaySeconds": "0", "MaximumMessageSize": "1048576", "MessageRetentionPeriod": "345600",
			"ReceiveMessageWaitTimeSeconds": "0", "VisibilityTimeout": "30", "SqsManagedSseEnabled": "false",
		}))
		c.On("q", "GetQueueAttributes", nil).Is("Attributes", "")
		c.On("q", "GetQueueAttributes", object{"AttributeNames": []string{"Policy", "DelaySeconds"}}).Is("Attributes", `{"DelaySeconds":"0"}`)
		c.On("q", "GetQueueAttributes", object{"AttributeNames": []string{"FifoQueue"}}).Fails(400, "InvalidAttributeName", "FifoQueue")
		c.Create("q.fifo", object{aws.ContentDeduplication: "True"})
		c.Attributes("q.fifo").Is("Attributes/FifoQueue", "true").Is("Attributes/"+aws.ContentDeduplication, "true").
			Is("Attributes/"+deduplicationScope, "queue").Is("Attributes/"+throughputLimit, "perQueue")
	})
}

func TestCreateQueue(t *testing.T) {
	inBubble(t, func(c *client) {
		create := func(name string, attributes object) reply {
			return c.Call("CreateQueue", object{"QueueName": name, "Attributes": attributes})
		}
		for _, name := range []string{"a b", "a.b", "a.fifo", "t:c", strings.Repeat("a", 81)} {
			create(name, nil).Invalid("1 to 80 in length")
		}
		create("a", object{"FifoQueue": "true"}).Invalid(".fifo suffix")
		create("a", object{"FifoQueue": "false"}).Fails(400, "InvalidAttributeName", "Unknown Attribute FifoQueue.")
		create("", nil).Fails(400, "MissingParameter", "QueueName")
		c.Call("ListQueues", nil).Is("QueueUrls", "")

		c.Create("q", object{"VisibilityTimeout": "5", "Policy": `{"a":1,"b":2}`})
		c.Create("q", nil)
		c.Create("q", object{"VisibilityTimeout": "5", "DelaySeconds": "0", "Policy": `{ "b":2, "a":1 }`, kmsReusePeriod: "300"})
		create("q", object{"VisibilityTimeout": "30"}).Fails(400, "QueueAlreadyExists", "different value for attribute VisibilityTimeout")
	})
}

func TestAttributeValues(t *testing.T) {
	inBubble(t, func(c *client) {
		c.Create("q", nil)
		c.Create("q.fifo", nil)
		for name, limits := range map[string][2]int{
			"DelaySeconds": {0, 900}, "MaximumMessageSize": {1024, 1 << 20}, "MessageRetentionPeriod": {60, 1209600},
			waitTime: {0, 20}, "VisibilityTimeout": {0, 43200},
		} {
			for _, good := range limits {
				c.Set("q", name, fmt.Sprint(good)).OK()
				c.Attributes("q").Is("Attributes/"+name, fmt.Sprint(good))
			}
			for _, bad := range []any{limits[0] - 1, limits[1] + 1, "x", ""} {
				c.Set("q", name, fmt.Sprint(bad)).Fails(400, "InvalidAttributeValue", name)
			}
		}
		c.Set("q", "QueueArn", "x").Fails(400, "InvalidAttributeName", "QueueArn")
		c.Set("q", deduplicationScope, "queue").Fails(400, "InvalidAttributeName", "only when FifoQueue is set to true")
		c.Set("q", "Policy", "[]").Fails(400, "InvalidAttributeValue", "Policy")
		c.Set("q.fifo", "FifoQueue", "true").OK()
		c.Set("q.fifo", "FifoQueue", "false").Fails(400, "InvalidAttributeValue", "Modifying queue type is not supported.")
		c.Set("q.fifo", throughputLimit, perGroupThroughput).Fails(400, "InvalidAttributeValue", perGroupScope)

		c.Set("q", aws.KMSKey, "alias/k").OK()
		c.Attributes("q").Is("Attributes/"+managedSSE, "false").Is("Attributes/"+kmsReusePeriod, "300")
		c.Set("q", managedSSE, "true").OK()
		c.Attributes("q").Is("Attributes/"+aws.KMSKey, "").Is("Attributes/"+kmsReusePeriod, "")
		c.On("q", "SetQueueAttributes", object{"Attributes": object{aws.KMSKey: "k", managedSSE: "true", "DelaySeconds": "7"}}).
			Fails(400, "InvalidAttributeName", "one type")
		c.Attributes("q").Is("Attributes/DelaySeconds", "900")
	})
}

func TestSixtySecondWaits(t *testing.T) {
	inBubble(t, func(c *client) {
		c.Create("q", nil)
		c.Send("q", "a")
		c.On("q", "PurgeQueue", nil).OK()
		c.Receive("q")
		time.Sleep(59 * time.Second)
		c.On("q", "PurgeQueue", nil).Fails(403, aws.SQSCodePrefix+"PurgeQueueInProgress", "on q is allowed every 60 seconds")
		time.Sleep(time.Second)
		c.On("q", "PurgeQueue", nil).OK()
		c.On("q", "DeleteQueue", nil).OK()
		c.On("q", "DeleteQueue", nil).Fails(400, aws.SQSCodePrefix+"NonExistentQueue", "")
		c.On("q", "PurgeQueue", nil).Fails(400, aws.SQSCodePrefix+"NonExistentQueue", "")
		c.Call("CreateQueue", object{"QueueName": "q"}).Fails(400, aws.SQSCodePrefix+"QueueDeletedRecently", "60 seconds")
		time.Sleep(time.Minute)
		c.Create("q", nil)
	})
}

func TestConfig(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newClient(t, brokertest.New(t), aws.Options{Config: aws.Config{LiftLimits: true}})
		for range 2 {
			c.Create("q", object{"DelaySeconds": "86400"})
			c.On("q", "SendMessage", object{"MessageBody": "a", "DelaySeconds": 3600}).OK()
			c.On("q", "PurgeQueue", nil).OK()
			c.On("q", "PurgeQueue", nil).OK()
			c.On("q", "DeleteQueue", nil).OK()
		}
		c = newClient(t, c.Broker, aws.Options{Config: aws.Config{Account: "123456789012", Region: "cn-north-1"}})
		c.Call("CreateQueue", object{"QueueName": "r"}).Is("QueueUrl", "http://example.com/123456789012/r")
		c.Call("GetQueueAttributes", object{"QueueUrl": "r", "AttributeNames": []string{"QueueArn"}}).
			Is("Attributes/QueueArn", "arn:aws-cn:sqs:cn-north-1:123456789012:r")
		c.On("r", "ListQueueTags", nil).Fails(400, aws.SQSCodePrefix+"NonExistentQueue", "account is 123456789012")
	})
	for _, bad := range []aws.Config{{Account: "12"}, {Region: "a:b"}} {
		if bad.Check() == nil {
			t.Errorf("%+v passed", bad)
		}
	}
}

func TestPagination(t *testing.T) {
	inBubble(t, func(c *client) {
		for i := range 1003 {
			c.Create(fmt.Sprintf("q%04d", i), nil)
		}
		c.Call("ListQueues", nil).Is("QueueUrls/999", awstest.URLPrefix+"q0999").Is("QueueUrls/1000", "").Is("NextToken", "")
		token := c.Call("ListQueues", object{"MaxResults": 1000}).Get("NextToken")
		c.Call("ListQueues", object{"MaxResults": 3, "NextToken": token}).Is("QueueUrls/0", awstest.URLPrefix+"q1000").Is("NextToken", "")
		c.Call("ListQueues", object{"QueueNamePrefix": "Q"}).Is("QueueUrls", "")
		c.Call("ListQueues", object{"MaxResults": 0}).Invalid("MaxResults")
		c.Call("ListQueues", object{"NextToken": "?"}).Invalid("NextToken")
	})
}

func TestTagsAndPermissions(t *testing.T) {
	inBubble(t, func(c *client) {
		c.Call("CreateQueue", object{"QueueName": "q", "tags": object{"a": "1", "b": ""}}).OK()
		c.On("q", "TagQueue", object{"Tags": object{"a": "é 2"}}).OK()
		c.On("q", "UntagQueue", object{"TagKeys": []string{"b", "unknown"}}).OK()
		many := object{}
		for i := range 50 {
			many[fmt.Sprint(i)] = ""
		}
		for _, bad := range []object{{"aws:a": ""}, {"": "v"}, {"k": "<"}, {"k": strings.Repeat("v", 257)}, many} {
			c.On("q", "TagQueue", object{"Tags": bad}).Invalid("")
		}
		c.On("q", "ListQueueTags", nil).Is("Tags", `{"a":"é 2"}`)

		permission := object{"Label": "l", "AWSAccountIds": []string{"111122223333"}, "Actions": []string{"SendMessage"}}
		c.On("q", "AddPermission", permission).OK()
		c.Attributes("q").Is("Attributes/Policy", `{"Id":"`+awstest.QueuePrefix+`q/SQSDefaultPolicy","Statement":[{"Action":"SQS:SendMessage",`+
			`"Effect":"Allow","Principal":{"AWS":"arn:aws:iam::111122223333:root"},"Resource":"`+awstest.QueuePrefix+`q","Sid":"l"}],"Version":"2008-10-17"}`)
		c.On("q", "AddPermission", permission).Invalid("Already exists.")
		permission["Actions"] = make([]string, 8)
		c.On("q", "AddPermission", permission).Fails(403, "OverLimit", "maximum allowed is 7")
		c.On("q", "RemovePermission", object{"Label": "l"}).OK()
		c.On("q", "RemovePermission", object{"Label": "l"}).Invalid("can't find label.")
		c.Attributes("q").Is("Attributes/Policy", "")
	})
}

func TestRedrivePolicy(t *testing.T) {
	inBubble(t, func(c *client) {
		for _, name := range []string{"q", "dead", "dead.fifo"} {
			c.Create(name, nil)
		}
		for policy, words := range map[string]string{
			awstest.RedriveTo("none", 1): "does not exist", awstest.RedriveTo("dead.fifo", 1): "same type", awstest.RedriveTo("q", 1): "its own",
			awstest.RedriveTo("dead", 0): "1 to 1000", awstest.RedriveTo("dead", "x"): "numeric", `{"maxReceiveCount":1}`: "deadLetterTargetArn",
			`{"deadLetterTargetArn":"arn:aws:sqs:eu-west-1:000000000000:dead","maxReceiveCount":1}`: awstest.QueuePrefix,
		} {
			c.Set("q", "RedrivePolicy", policy).Invalid(words)
		}
		for target, words := range map[string]string{"none": "does not exist", "dead.fifo": "same type"} {
			c.Call("CreateQueue", object{"QueueName": "r", "Attributes": object{"RedrivePolicy": awstest.RedriveTo(target, 1)}}).Invalid(words)
		}
		c.Set("dead", allowPolicy, `{"redrivePermission":"byQueue"}`).Invalid("sourceQueueArns")
		c.Set("dead", allowPolicy, `{"redrivePermission":"byQueue","sourceQueueArns":["`+awstest.QueuePrefix+`q"]}`).OK()
		c.Call("CreateQueue", object{"QueueName": "r", "Attributes": object{"RedrivePolicy": awstest.RedriveTo("dead", 1)}}).Invalid("does not allow")
		c.Set("q", "RedrivePolicy", awstest.RedriveTo("dead", "5")).OK()
		c.Attributes("q").Is("Attributes/RedrivePolicy", awstest.RedriveTo("dead", 5))
		c.On("dead", "ListDeadLetterSourceQueues", nil).Is("queueUrls", `["`+awstest.URLPrefix+`q"]`)
		c.Set("q", "RedrivePolicy", "").OK()
		c.On("dead", "ListDeadLetterSourceQueues", nil).Is("queueUrls", "")
	})
}

func TestDeadLettersAndMoveTasks(t *testing.T) {
	inBubble(t, func(c *client) {
		c.Create("dead", object{"VisibilityTimeout": "1"})
		c.Create("q", object{"RedrivePolicy": awstest.RedriveTo("dead", 1), "VisibilityTimeout": "0"})
		c.Create("other", nil)
		id := c.Send("q", "a").Get("MessageId")
		c.Send("q", "b")
		c.Send("q", "c")
		c.Receive("q", "a", "b", "c")
		c.Receive("q")
		c.Receive("dead", "a", "b", "c").Is("Messages/0/MessageId", id).
			Is("Messages/0/Attributes/ApproximateReceiveCount", "2").Is("Messages/0/Attributes/DeadLetterQueueSourceArn", awstest.QueuePrefix+"q")
		time.Sleep(2 * time.Second)

		source := object{"SourceArn": awstest.QueuePrefix + "dead", "MaxNumberOfMessagesPerSecond": 1}
		c.Call("StartMessageMoveTask", object{"SourceArn": awstest.QueuePrefix + "q"}).Invalid("must be configured as a Dead Letter Queue")
		c.Call("StartMessageMoveTask", object{"SourceArn": awstest.QueuePrefix + "x"}).Fails(404, "ResourceNotFoundException", "SourceArn parameter")
		handle := c.Call("StartMessageMoveTask", source).OK().Get("TaskHandle")
		c.Call("StartMessageMoveTask", source).Invalid("already a task running")
		time.Sleep(500 * time.Millisecond)
		c.Call("ListMessageMoveTasks", source).Is("Results/0/TaskHandle", handle).Is("Results/0/Status", "RUNNING").
			Is("Results/0/ApproximateNumberOfMessagesToMove", "3")
		c.Call("CancelMessageMoveTask", object{"TaskHandle": handle}).Is("ApproximateNumberOfMessagesMoved", "1")
		c.Call("CancelMessageMoveTask", object{"TaskHandle": handle}).Invalid("not running")
		c.Call("CancelMessageMoveTask", object{"TaskHandle": "x"}).Invalid("TaskHandle is invalid")
		moved := c.Receive("q", "a").Is("Messages/0/Attributes/ApproximateReceiveCount", "1")
		if moved.Get("Messages/0/MessageId") == id || moved.Get("Messages/0/Attributes/SentTimestamp") < "946684802000" {
			t.Errorf("a moved message is not new: %s", moved.Body)
		}

		source["DestinationArn"], source["MaxResults"] = awstest.QueuePrefix+"other", 10
		c.Call("StartMessageMoveTask", source).OK()
		c.On("other", "DeleteQueue", nil).OK()
		time.Sleep(5 * time.Second)
		c.Call("ListMessageMoveTasks", source).Is("Results/0/FailureReason", aws.SQSCodePrefix+"NonExistentQueue").Is("Results/0/TaskHandle", "").
			Is("Results/1/Status", "CANCELLED")

		overQuery := func(action string, pairs ...string) reply { return c.Post("sqs", "/", awstest.Form(action, pairs...)) }
		handle = overQuery("StartMessageMoveTask", "SourceArn", awstest.QueuePrefix+"dead", "MaxNumberOfMessagesPerSecond", "1").OK().Get("TaskHandle")
		time.Sleep(5 * time.Second)
		overQuery("ListMessageMoveTasks", "SourceArn", awstest.QueuePrefix+"dead").Is("ListMessageMoveTasksResultEntry/Status", "COMPLETED")
		overQuery("CancelMessageMoveTask", "TaskHandle", handle).Invalid("not running")
	})
}

func TestADeadLetterQueueForRejectsOnlyIsHiddenAndKept(t *testing.T) {
	inBubble(t, func(c *client) {
		c.Create("q", nil)
		c.Create("dead.fifo", nil)
		if _, err := c.Broker.Configure(queue.Queue, "q", func(s *queue.Settings) error { s.DeadLetter = "dead.fifo"; return nil }); err != nil {
			t.Fatal(err)
		}
		c.Attributes("q").Is("Attributes/RedrivePolicy", "")
		c.Create("q", object{"RedrivePolicy": ""})
		c.Set("q", "VisibilityTimeout", "5").OK()
		c.Set("q", "RedrivePolicy", "").OK()
		if s, err := c.Broker.Settings(queue.Queue, "q"); err != nil || s.DeadLetter != "dead.fifo" || s.MaxAttempts != 0 {
			t.Errorf("the dead-letter queue is %q after %d attempts, %v", s.DeadLetter, s.MaxAttempts, err)
		}
	})
}
