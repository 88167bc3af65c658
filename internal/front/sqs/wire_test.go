package sqs

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/vowq/vowq/internal/broker/brokertest"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/vfs"
)

func (r reply) reads(want string) {
	r.t.Helper()
	if got := strings.ReplaceAll(r.Body.String(), r.Header().Get("X-Amzn-Requestid"), "ID"); got != want {
		r.t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestTranscripts(t *testing.T) {
	const head, namespace = `<?xml version="1.0"?>`, ` xmlns="http://queue.amazonaws.com/doc/2012-11-05/">`
	answer := func(action, result string) string {
		return head + "<" + action + "Response" + namespace + result +
			"<ResponseMetadata><RequestId>ID</RequestId></ResponseMetadata></" + action + "Response>"
	}
	inBubble(t, func(c *client) {
		get := func(target string) reply { return c.do(httptest.NewRequest(http.MethodGet, target, nil), "sqs", "") }
		c.post("sqs", "/", "Action=CreateQueue&QueueName=q&Attribute.Name=DelaySeconds&Attribute.Value=1&Tags.1.Key=k&Tags.1.Value=v").
			reads(answer("CreateQueue", "<CreateQueueResult><QueueUrl>"+urlPrefix+"q</QueueUrl></CreateQueueResult>"))
		get("/000000000000/q?Action=GetQueueAttributes&AttributeName=DelaySeconds").reads(answer("GetQueueAttributes",
			"<GetQueueAttributesResult><Attribute><Name>DelaySeconds</Name><Value>1</Value></Attribute></GetQueueAttributesResult>"))
		get("/000000000000/other?Action=ListQueueTags&QueueUrl=https://sqs.us-east-1.amazonaws.com/000000000000/q").is("Tag/Value", "v")
		get("/000000000000/q/?Action=ReceiveMessage&AttributeNames=").reads(answer("ReceiveMessage", "<ReceiveMessageResult/>"))
		get("/000000000000/q?Action=PurgeQueue").reads(answer("PurgeQueue", ""))
		get("/000000000000/q?Action=ListQueues").fails(400, "InvalidAction", "ListQueues")
		get("/000000000000/q").reads("<UnknownOperationException/>")
		get("/a/b/c?Action=PurgeQueue").fails(404, "InvalidAddress", "a/b/c")
		get("https://other:1/?Action=GetQueueUrl&QueueName=q").is("QueueUrl", "https://other:1/000000000000/q")
		get("/?Action=GetQueueUrl&QueueName=x").reads(head + "<ErrorResponse" + namespace + "<Error><Type>Sender</Type>" +
			"<Code>AWS.SimpleQueueService.NonExistentQueue</Code><Message>The specified queue does not exist for this wsdl version.</Message>" +
			"<Detail/></Error><RequestId>ID</RequestId></ErrorResponse>")

		c.on("q", "ReceiveMessage", nil).reads("{}")
		got := c.on("x", "ReceiveMessage", nil)
		got.reads(`{"__type":"com.amazonaws.sqs#QueueDoesNotExist","message":"The specified queue does not exist."}`)
		if header := got.Header().Get("X-Amzn-Query-Error"); header != "AWS.SimpleQueueService.NonExistentQueue;Sender" {
			t.Errorf("the header is %q", header)
		}
	})
}

func TestAQueryCallCanAskForJSON(t *testing.T) {
	answer := func(action, result string) string {
		return jsonText(object{action + "Response": object{
			action + "Result": json.RawMessage(result), "ResponseMetadata": object{"RequestId": "ID"},
		}})
	}
	inBubble(t, func(c *client) {
		accept := "application/json, text/plain, */*"
		get := func(action string, pairs ...string) reply {
			r := httptest.NewRequest(http.MethodGet, "/?QueueUrl=q&"+form(action, pairs...), nil)
			r.Header.Set("Accept", accept)
			return c.do(r, "sqs", "")
		}
		got := get("ReceiveMessage")
		got.fails(400, "AWS.SimpleQueueService.NonExistentQueue", "wsdl")
		if kind := got.Header().Get("Content-Type"); kind != "application/json" {
			t.Errorf("the content type is %q", kind)
		}
		c.create("q", nil)
		get("").reads("<UnknownOperationException/>")
		get("ListQueues").reads(answer("ListQueues", `{"NextToken":null,"queueUrls":["`+urlPrefix+`q"]}`))
		get("GetQueueAttributes", "AttributeName", "DelaySeconds").
			reads(answer("GetQueueAttributes", `{"Attributes":[{"Name":"DelaySeconds","Value":"0"}]}`))
		get("ReceiveMessage").reads(answer("ReceiveMessage", `{"messages":null}`))
		id := get("SendMessage", "MessageBody", "<\"\r", "MessageAttribute.Name", "n",
			"MessageAttribute.Value.DataType", "Binary", "MessageAttribute.Value.BinaryValue", "AP8=").
			ok().get("SendMessageResponse/SendMessageResult/MessageId")
		const first = "ReceiveMessageResponse/ReceiveMessageResult/messages/0/"
		got = get("ReceiveMessage", "MessageAttributeName", "All").
			is(first+"MessageId", id).is(first+"Body", "<\"\r").is(first+"MessageAttributes/0/Value/BinaryValue", "AP8=")
		get("DeleteMessage", "ReceiptHandle", got.get(first+"ReceiptHandle")).
			reads(`{"DeleteMessageResponse":{"ResponseMetadata":{"RequestId":"ID"}}}`)

		get("CreateTopic", "Name", "t").reads(answer("CreateTopic", `{"TopicArn":"`+topicPrefix+`t"}`))
		get("GetTopicAttributes", "TopicArn", topicPrefix+"t").
			is("GetTopicAttributesResponse/GetTopicAttributesResult/Attributes/TopicArn", topicPrefix+"t")
		get("ListTopics").reads(answer("ListTopics", `{"NextToken":null,"Topics":[{"TopicArn":"`+topicPrefix+`t"}]}`))

		accept = "text/xml, application/json"
		get("ListQueues").is("QueueUrl", urlPrefix+"q")
	})
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestBadAndHeavyRequests(t *testing.T) {
	inBubble(t, func(c *client) {
		c.create("q", nil)
		c.call("Nothing", "{}").fails(400, "InvalidAction", "Nothing")
		c.call("SendMessage", "{}").fails(400, "MissingParameter", "QueueUrl")
		c.call("SendMessage", `{"DelaySeconds":"1"}`).fails(400, "MalformedInput", "DelaySeconds")
		c.call("SendMessage", strings.Repeat("[", 1<<20)).fails(400, "MalformedInput", "at most 4096")
		c.call("SendMessageBatch", `{"Entries":[`+strings.Repeat("{},", 1<<20)+"{}]}").fails(400, "MalformedInput", "at most 4096")
		c.post("sqs", "/", strings.Repeat("a&", 1<<20)).fails(400, "MalformedQueryString", "at most 4096")
		c.post("sqs", "/", strings.Repeat("a.", 1<<20)).fails(400, "MalformedQueryString", "12 parts")
		c.post("sqs", "/", "Action=SendMessage&MessageBody=%zz").fails(400, "MalformedQueryString", "escape")
		c.post("sqs", "/", "Action=ReceiveMessage&WaitTimeSeconds=soon").invalid("WaitTimeSeconds is not an integer")
		c.do(httptest.NewRequest(http.MethodDelete, "/?Action=DeleteQueue&QueueUrl=q", nil), "sqs", "").fails(405, "MethodNotAllowed", "")
		c.do(httptest.NewRequest(http.MethodPost, "/", endless{}), "sqs", "").fails(413, "RequestEntityTooLarge", "8388608")
		declared := httptest.NewRequest(http.MethodPost, "/", io.MultiReader())
		declared.ContentLength = 1 << 50
		c.do(declared, "sqs", "").fails(413, "RequestEntityTooLarge", "")
		c.receive("q")

		c.call("SendMessage", `{"QueueUrl":"q","MessageBody":"`+strings.Repeat(`\u005b`, 1<<20)+`"}`).ok()
		c.send("q", strings.Repeat(`[",\`, 1<<18))
	})
}

func TestTroubleIsRetryable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := vfs.NewMem(1)
		disk.SetCapacity(32 << 20)
		c := newClient(t, brokertest.Open(t, disk), Options{})
		c.create("capped", nil)
		c.create("q", nil)
		c.sns("CreateTopic", "Name", "t").ok()
		c.subscribe("t", "capped")
		if _, err := c.broker.Configure(queue.Queue, "capped", func(s *queue.Settings) error { s.MaxMessages = 1; return nil }); err != nil {
			t.Fatal(err)
		}
		c.send("capped", "a")
		c.on("capped", "SendMessage", object{"MessageBody": "b"}).fails(403, "RequestThrottled", "cap")
		c.sns("Publish", "TopicArn", topicPrefix+"t", "Message", "b").fails(400, "Throttling", "cap")

		large := object{"MessageBody": strings.Repeat("a", 1<<20)}
		got := c.on("q", "SendMessage", large)
		for i := 0; got.Code == http.StatusOK && i < 100; i++ {
			got = c.on("q", "SendMessage", large)
		}
		got.fails(503, "ServiceUnavailable", "disk is full")

		_ = c.broker.Abandon()
		c.on("q", "SendMessage", large).fails(503, "ServiceUnavailable", "stopped")
		c.on("q", "ReceiveMessage", nil).fails(503, "ServiceUnavailable", "stopped")
	})
}

func TestUnavailableNeedsNoBroker(t *testing.T) {
	c := &client{T: t, front: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { WriteUnavailable(w, r, "no leader") })}
	c.call("ListQueues", nil).fails(503, "ServiceUnavailable", "no leader")
	c.sns("ListTopics").fails(503, "ServiceUnavailable", "no leader")
}

// neverFails tries a call on a broker that has something for each action to find.
func neverFails(t *testing.T, test func(c *client) reply) {
	inBubble(t, func(c *client) {
		c.create("q", nil)
		c.create("q.fifo", nil)
		c.send("q", "a")
		c.sns("CreateTopic", "Name", "t").ok()
		c.subscribe("t", "q")
		if got := test(c); got.Code >= http.StatusInternalServerError {
			c.Fatalf("status %d: %s", got.Code, got.Body)
		}
	})
}

func FuzzJSON(f *testing.F) {
	actions := slices.Sorted(maps.Keys(sqsService.actions))
	for i := range actions {
		f.Add(uint8(i), `{"QueueUrl":"q","QueueName":"n","MessageBody":"\ud83d\ude00","Attributes":{"Policy":"{}"},"Label":"l",`+
			`"MessageAttributes":{"a":{"DataType":"Number","StringValue":"1e3"}},"Entries":[{"Id":"1","ReceiptHandle":"00"}]}`)
	}
	f.Fuzz(func(t *testing.T, action uint8, body string) {
		neverFails(t, func(c *client) reply { return c.call(actions[int(action)%len(actions)], body) })
	})
}

func FuzzQuery(f *testing.F) {
	for _, s := range []*service{sqsService, snsService} {
		for action := range s.actions {
			f.Add(form(action, "QueueUrl", "q", "ResourceArn", topicPrefix+"t", "MessageBody", "a", "Attribute.1.Name", "DelaySeconds",
				"SendMessageBatchRequestEntry.1.MessageAttribute.1.Value.BinaryValue", "AA=="))
			f.Add(form(action, "TopicArn", topicPrefix+"t", "Message", "a", "Protocol", "sqs", "Endpoint", queuePrefix+"q",
				"Attributes.entry.1.key", filterPolicy, "Attributes.entry.1.value", `{"a":[1]}`))
		}
	}
	f.Fuzz(func(t *testing.T, body string) {
		neverFails(t, func(c *client) reply { return c.post("sqs", "/", body) })
	})
}
