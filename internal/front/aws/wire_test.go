package aws_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/vowq/vowq/internal/broker/brokertest"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/front/aws/awstest"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/vfs"
)

func TestTranscripts(t *testing.T) {
	const head, namespace = `<?xml version="1.0"?>`, ` xmlns="http://queue.amazonaws.com/doc/2012-11-05/">`
	answer := func(action, result string) string {
		return head + "<" + action + "Response" + namespace + result +
			"<ResponseMetadata><RequestId>ID</RequestId></ResponseMetadata></" + action + "Response>"
	}
	inBubble(t, func(c *client) {
		get := func(target string) reply { return c.Do(httptest.NewRequest(http.MethodGet, target, nil), "sqs", "") }
		c.Post("sqs", "/", "Action=CreateQueue&QueueName=q&Attribute.Name=DelaySeconds&Attribute.Value=1&Tags.1.Key=k&Tags.1.Value=v").
			Reads(answer("CreateQueue", "<CreateQueueResult><QueueUrl>"+awstest.URLPrefix+"q</QueueUrl></CreateQueueResult>"))
		get("/000000000000/q?Action=GetQueueAttributes&AttributeName=DelaySeconds").Reads(answer("GetQueueAttributes",
			"<GetQueueAttributesResult><Attribute><Name>DelaySeconds</Name><Value>1</Value></Attribute></GetQueueAttributesResult>"))
		get("/000000000000/other?Action=ListQueueTags&QueueUrl=https://sqs.us-east-1.amazonaws.com/000000000000/q").Is("Tag/Value", "v")
		get("/000000000000/q/?Action=ReceiveMessage&AttributeNames=").Reads(answer("ReceiveMessage", "<ReceiveMessageResult/>"))
		get("/000000000000/q?Action=PurgeQueue").Reads(answer("PurgeQueue", ""))
		get("/000000000000/q?Action=ListQueues").Fails(400, "InvalidAction", "ListQueues")
		get("/000000000000/q").Reads("<UnknownOperationException/>")
		get("/a/b/c?Action=PurgeQueue").Fails(404, "InvalidAddress", "a/b/c")
		get("https://other:1/?Action=GetQueueUrl&QueueName=q").Is("QueueUrl", "https://other:1/000000000000/q")
		get("/?Action=GetQueueUrl&QueueName=x").Reads(head + "<ErrorResponse" + namespace + "<Error><Type>Sender</Type>" +
			"<Code>AWS.SimpleQueueService.NonExistentQueue</Code><Message>The specified queue does not exist for this wsdl version.</Message>" +
			"<Detail/></Error><RequestId>ID</RequestId></ErrorResponse>")

		c.On("q", "ReceiveMessage", nil).Reads("{}")
		got := c.On("x", "ReceiveMessage", nil)
		got.Reads(`{"__type":"com.amazonaws.sqs#QueueDoesNotExist","message":"The specified queue does not exist."}`)
		if header := got.Header().Get("X-Amzn-Query-Error"); header != "AWS.SimpleQueueService.NonExistentQueue;Sender" {
			t.Errorf("the header is %q", header)
		}
	})
}

func TestAQueryCallCanAskForJSON(t *testing.T) {
	answer := func(action, result string) string {
		return aws.JSONText(object{action + "Response": object{
			action + "Result": json.RawMessage(result), "ResponseMetadata": object{"RequestId": "ID"},
		}})
	}
	inBubble(t, func(c *client) {
		accept := "application/json, text/plain, */*"
		get := func(action string, pairs ...string) reply {
			r := httptest.NewRequest(http.MethodGet, "/?QueueUrl=q&"+awstest.Form(action, pairs...), nil)
			r.Header.Set("Accept", accept)
			return c.Do(r, "sqs", "")
		}
		got := get("ReceiveMessage")
		got.Fails(400, "AWS.SimpleQueueService.NonExistentQueue", "wsdl")
		if kind := got.Header().Get("Content-Type"); kind != "application/json" {
			t.Errorf("the content type is %q", kind)
		}
		c.Create("q", nil)
		get("").Reads("<UnknownOperationException/>")
		get("ListQueues").Reads(answer("ListQueues", `{"NextToken":null,"queueUrls":["`+awstest.URLPrefix+`q"]}`))
		get("GetQueueAttributes", "AttributeName", "DelaySeconds").
			Reads(answer("GetQueueAttributes", `{"Attributes":[{"Name":"DelaySeconds","Value":"0"}]}`))
		get("ReceiveMessage").Reads(answer("ReceiveMessage", `{"messages":null}`))
		id := get("SendMessage", "MessageBody", "<\"\r", "MessageAttribute.Name", "n",
			"MessageAttribute.Value.DataType", "Binary", "MessageAttribute.Value.BinaryValue", "AP8=").
			OK().Get("SendMessageResponse/SendMessageResult/MessageId")
		const first = "ReceiveMessageResponse/ReceiveMessageResult/messages/0/"
		got = get("ReceiveMessage", "MessageAttributeName", "All").
			Is(first+"MessageId", id).Is(first+"Body", "<\"\r").Is(first+"MessageAttributes/0/Value/BinaryValue", "AP8=")
		get("DeleteMessage", "ReceiptHandle", got.Get(first+"ReceiptHandle")).
			Reads(`{"DeleteMessageResponse":{"ResponseMetadata":{"RequestId":"ID"}}}`)

		get("CreateTopic", "Name", "t").Reads(answer("CreateTopic", `{"TopicArn":"`+awstest.TopicPrefix+`t"}`))
		get("GetTopicAttributes", "TopicArn", awstest.TopicPrefix+"t").
			Is("GetTopicAttributesResponse/GetTopicAttributesResult/Attributes/TopicArn", awstest.TopicPrefix+"t")
		get("ListTopics").Reads(answer("ListTopics", `{"NextToken":null,"Topics":[{"TopicArn":"`+awstest.TopicPrefix+`t"}]}`))

		accept = "text/xml, application/json"
		get("ListQueues").Is("QueueUrl", awstest.URLPrefix+"q")
	})
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestBadAndHeavyRequests(t *testing.T) {
	inBubble(t, func(c *client) {
		c.Create("q", nil)
		c.Call("Nothing", "{}").Fails(400, "InvalidAction", "Nothing")
		c.Call("SendMessage", "{}").Fails(400, "MissingParameter", "QueueUrl")
		c.Call("SendMessage", `{"DelaySeconds":"1"}`).Fails(400, "MalformedInput", "DelaySeconds")
		c.Call("SendMessage", strings.Repeat("[", 1<<20)).Fails(400, "MalformedInput", "at most 4096")
		c.Call("SendMessageBatch", `{"Entries":[`+strings.Repeat("{},", 1<<20)+"{}]}").Fails(400, "MalformedInput", "at most 4096")
		c.Post("sqs", "/", strings.Repeat("a&", 1<<20)).Fails(400, "MalformedQueryString", "at most 4096")
		c.Post("sqs", "/", strings.Repeat("a.", 1<<20)).Fails(400, "MalformedQueryString", "12 parts")
		c.Post("sqs", "/", "Action=SendMessage&MessageBody=%zz").Fails(400, "MalformedQueryString", "escape")
		c.Post("sqs", "/", "Action=ReceiveMessage&WaitTimeSeconds=soon").Invalid("WaitTimeSeconds is not an integer")
		c.Do(httptest.NewRequest(http.MethodDelete, "/?Action=DeleteQueue&QueueUrl=q", nil), "sqs", "").Fails(405, "MethodNotAllowed", "")
		c.Do(httptest.NewRequest(http.MethodPost, "/", endless{}), "sqs", "").Fails(413, "RequestEntityTooLarge", "8388608")
		declared := httptest.NewRequest(http.MethodPost, "/", io.MultiReader())
		declared.ContentLength = 1 << 50
		c.Do(declared, "sqs", "").Fails(413, "RequestEntityTooLarge", "")
		c.Receive("q")

		c.Call("SendMessage", `{"QueueUrl":"q","MessageBody":"`+strings.Repeat(`\u005b`, 1<<20)+`"}`).OK()
		c.Send("q", strings.Repeat(`[",\`, 1<<18))
	})
}

func TestTroubleIsRetryable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := vfs.NewMem(1)
		disk.SetCapacity(32 << 20)
		c := newClient(t, brokertest.Open(t, disk), aws.Options{})
		c.Create("capped", nil)
		c.Create("q", nil)
		c.SNS("CreateTopic", "Name", "t").OK()
		c.Subscribe("t", "capped")
		if _, err := c.Broker.Configure(queue.Queue, "capped", func(s *queue.Settings) error { s.MaxMessages = 1; return nil }); err != nil {
			t.Fatal(err)
		}
		c.Send("capped", "a")
		c.On("capped", "SendMessage", object{"MessageBody": "b"}).Fails(403, "RequestThrottled", "cap")
		c.SNS("Publish", "TopicArn", awstest.TopicPrefix+"t", "Message", "b").Fails(400, "Throttling", "cap")

		large := object{"MessageBody": strings.Repeat("a", 1<<20)}
		got := c.On("q", "SendMessage", large)
		for i := 0; got.Code == http.StatusOK && i < 100; i++ {
			got = c.On("q", "SendMessage", large)
		}
		got.Fails(503, "ServiceUnavailable", "disk is full")

		_ = c.Broker.Abandon()
		c.On("q", "SendMessage", large).Fails(503, "ServiceUnavailable", "stopped")
		c.On("q", "ReceiveMessage", nil).Fails(503, "ServiceUnavailable", "stopped")
	})
}

func TestAFullGroupIsThrottledLikeAFullQueue(t *testing.T) {
	inBubble(t, func(c *client) {
		c.Create("q", nil)
		c.SNS("CreateTopic", "Name", "t").OK()
		c.Subscribe("t", "q")
		if _, err := c.Broker.Configure(queue.Queue, "q", func(s *queue.Settings) error { s.GroupMaxMessages = 1; return nil }); err != nil {
			t.Fatal(err)
		}
		send := func(group string) reply {
			return c.On("q", "SendMessage", object{"MessageBody": "a", "MessageGroupId": group})
		}
		send("full").OK()
		send("full").Fails(403, "RequestThrottled", `group "full"`)
		c.Publish("t", "a", "MessageGroupId", "full").Fails(400, "Throttling", `group "full"`)
		send("other").OK()
	})
}

func TestUnavailableNeedsNoBroker(t *testing.T) {
	c := &client{T: t, Front: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { aws.WriteUnavailable(w, r, "no leader") })}
	c.Call("ListQueues", nil).Fails(503, "ServiceUnavailable", "no leader")
	c.SNS("ListTopics").Fails(503, "ServiceUnavailable", "no leader")
}

// neverFails tries a call on a broker that has something for each action to find.
func neverFails(t *testing.T, test func(c *client) reply) {
	inBubble(t, func(c *client) {
		c.Create("q", nil)
		c.Create("q.fifo", nil)
		c.Send("q", "a")
		c.SNS("CreateTopic", "Name", "t").OK()
		c.Subscribe("t", "q")
		if got := test(c); got.Code >= http.StatusInternalServerError {
			c.Fatalf("status %d: %s", got.Code, got.Body)
		}
	})
}

func FuzzJSON(f *testing.F) {
	names := actions["sqs"]
	for i := range names {
		f.Add(uint8(i), `{"QueueUrl":"q","QueueName":"n","MessageBody":"\ud83d\ude00","Attributes":{"Policy":"{}"},"Label":"l",`+
			`"MessageAttributes":{"a":{"DataType":"Number","StringValue":"1e3"}},"Entries":[{"Id":"1","ReceiptHandle":"00"}]}`)
	}
	f.Fuzz(func(t *testing.T, action uint8, body string) {
		neverFails(t, func(c *client) reply { return c.Call(names[int(action)%len(names)], body) })
	})
}

func FuzzQuery(f *testing.F) {
	for _, names := range actions {
		for _, action := range names {
			f.Add(awstest.Form(action, "QueueUrl", "q", "ResourceArn", awstest.TopicPrefix+"t", "MessageBody", "a", "Attribute.1.Name", "DelaySeconds",
				"SendMessageBatchRequestEntry.1.MessageAttribute.1.Value.BinaryValue", "AA=="))
			f.Add(awstest.Form(action, "TopicArn", awstest.TopicPrefix+"t", "Message", "a", "Protocol", "sqs", "Endpoint", awstest.QueuePrefix+"q",
				"Attributes.entry.1.key", "FilterPolicy", "Attributes.entry.1.value", `{"a":[1]}`))
		}
	}
	f.Fuzz(func(t *testing.T, body string) {
		neverFails(t, func(c *client) reply { return c.Post("sqs", "/", body) })
	})
}
