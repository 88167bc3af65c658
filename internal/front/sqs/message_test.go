package sqs

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/front/aws/awstest"
	"github.com/vowq/vowq/internal/queue"
)

func text(dataType, value string) object { return object{"DataType": dataType, "StringValue": value} }

func TestDigestsAreThoseOfAWS(t *testing.T) {
	inBubble(t, func(c *client) {
		c.Create("q", nil)
		c.Send("q", "message").Is("MD5OfMessageBody", "78e731027d8fd50ed642340b7c9a63b3").Is("MD5OfMessageAttributes", "")
		for digest, attributes := range map[string]object{
			"235c5c510d26fb653d073faed50ae77c": {"timestamp": text("Number", "1493147359900")},
			"4c360f3fdafd970e05fae2f149d997f5": {"General": text("String", "Kenobi"), "Hello": text("String", "There"), "Help.Me": text("String", "Me")},
			"8cbe4db156db8a94db8b801b7addb984": {"attr1": object{
				"DataType": "Binary", "BinaryValue": []byte("traceparent\x1e00-774062d6c37081a5a0b9b5b88e30627c-2d2482211f6489da-01"),
			}},
		} {
			c.Create(digest, nil)
			c.On(digest, "SendMessage", object{"MessageBody": "a", "MessageAttributes": attributes}).Is("MD5OfMessageAttributes", digest)
			c.Receive(digest, "a").Is("Messages/0/MD5OfMessageAttributes", digest).Is("Messages/0/MessageAttributes", aws.JSONText(attributes))
		}
		trace := "Root=1-5759e988-bd862e3fe1be46a994272793;Parent=53995c3f42cd8ad8;Sampled=1"
		c.On("q", "SendMessage", object{"MessageBody": "b", "MessageSystemAttributes": object{aws.TraceHeader: text("String", trace)}}).
			Is("MD5OfMessageSystemAttributes", "5ae4d5d7636402d80f4eb6d213245a88")
		c.Receive("q", "message", "b").Is("Messages/1/Attributes", aws.JSONText(object{
			aws.TraceHeader: trace, "SenderId": "000000000000", "ApproximateReceiveCount": "1",
			"SentTimestamp": "946684800000", "ApproximateFirstReceiveTimestamp": "946684800000",
		}))
	})
}

func TestAttributeFilters(t *testing.T) {
	inBubble(t, func(c *client) {
		c.Create("q", object{"VisibilityTimeout": "0"})
		value := text("String", "v")
		c.On("q", "SendMessage", object{"MessageBody": "a", "MessageAttributes": object{"General": value, "Hello": value, "Help.Me": value}}).OK()
		for pattern, want := range map[string]int{"All": 3, ".*": 3, "*": 3, "Hello": 1, "Help": 0, "Hel.*": 2, "AWS.": 0} {
			got := c.On("q", "ReceiveMessage", object{"MessageAttributeNames": []string{pattern}}).Is("Messages/0/Attributes", "")
			if n := strings.Count(got.Body.String(), "DataType"); n != want || (n == 0) != (got.Get("Messages/0/MD5OfMessageAttributes") == "") {
				t.Errorf("%s gave %s", pattern, got.Body)
			}
		}
		c.On("q", "ReceiveMessage", object{"AttributeNames": []string{"SenderId"}, "MessageSystemAttributeNames": []string{"SentTimestamp", "SequenceNumber"}}).
			Is("Messages/0/Attributes", `{"SenderId":"000000000000","SentTimestamp":"946684800000"}`)
	})
}

func TestBadMessagesAreRefused(t *testing.T) {
	inBubble(t, func(c *client) {
		c.Create("q", object{"MaximumMessageSize": "1024"})
		send := func(key string, value any) reply {
			return c.On("q", "SendMessage", object{"MessageBody": "a", key: value})
		}
		send("MessageBody", "").Fails(400, "MissingParameter", "MessageBody")
		send("MessageBody", strings.Repeat("a", 1025)).Invalid("are invalid. Reason: Message must be shorter than 1024 bytes.")
		send("DelaySeconds", 901).Invalid("DelaySeconds must be >= 0 and <= 900.")
		send("MessageGroupId", "").Invalid("1 to 128 in length")
		send("MessageDeduplicationId", "k").Invalid("not valid for this queue type")
		send("MessageSystemAttributes", object{"SenderId": text("String", "v")}).Invalid("SenderId")
		for _, body := range []string{`\u0000`, `\ufffe`, `\ud800`, `\udc00\ud800`, `\ud800\\udc00`, "\xff"} {
			c.Call("SendMessage", `{"QueueUrl":"q","MessageBody":"`+body+`"}`).Fails(400, "InvalidMessageContents", "")
		}
		for _, name := range []string{"", ".a", "a.", "a..b", "aWs.a", "Amazon.a", "§", "a b", strings.Repeat("a", 257)} {
			send("MessageAttributes", object{name: text("String", "v")}).Invalid("name")
		}
		for _, value := range []object{
			text("", "v"), text("string", "v"), text("Strings", "v"), text("String", ""), text("Binary", "v"), text("String", "\x00"),
			text("Number", "x"), text("Number", "."), text("Number", "2e126"), text("Number", "1e-129"), text("Number", strings.Repeat("1", 39)),
		} {
			send("MessageAttributes", object{"a": value}).Invalid("attribute 'a'")
		}
		many := object{}
		for i := range 11 {
			many[fmt.Sprint("a", i)] = text("String", "v")
		}
		send("MessageAttributes", many).Invalid("[11] exceeds the allowed maximum [10]")
		c.Receive("q")

		for _, number := range []string{"0", "-1.50", "1e126", "0.1e-127", "000123", ".5"} {
			send("MessageAttributes", object{"øß": text("Number.x", number)}).OK()
		}
		c.Send("q", strings.Repeat("a", 1024))
	})
}

func TestBodiesComeBackAsSent(t *testing.T) {
	inBubble(t, func(c *client) {
		c.Create("q", object{"VisibilityTimeout": "0"})
		const body = " <a b=\"c\">&amp;]]>\r\n\t+%20;\\ud800 é\ufffd😀\u2028 "
		c.Call("SendMessage", `{"QueueUrl":"q","MessageBody":"\ud83d\ude00"}`).OK()
		c.Send("q", body)
		c.Post("sqs", "/", awstest.Form("SendMessage", "QueueUrl", "q", "MessageBody", body)).OK()
		c.Receive("q", "😀", body, body)
		c.Post("sqs", "/", awstest.Form("ReceiveMessage", "QueueUrl", "q", "MaxNumberOfMessages", "3")).Is("Message/1/Body", body).Is("Message/2/Body", body)
	})
}

func TestMessagesFromOtherFronts(t *testing.T) {
	inBubble(t, func(c *client) {
		const name = "t:c#ephemeral"
		_, _, err := c.Broker.Create(queue.Queue, name, queue.DefaultSettings())
		sent, sendErr := c.Broker.Send(queue.Queue, name, queue.Message{Body: []byte("\x00\xff")}, queue.Message{
			Group: "\x01", Attributes: []queue.Attribute{{Name: "plain", Value: []byte("v")}, {Name: "\x02", Value: []byte{0}}},
		})
		if err != nil || sendErr != nil {
			t.Fatal(err, sendErr)
		}
		c.Call("GetQueueUrl", object{"QueueName": name}).Is("QueueUrl", awstest.URLPrefix+"t:c%23ephemeral")
		encoded := base64.StdEncoding.EncodeToString([]byte("\x00\xff"))
		got := c.On(name, "ReceiveMessage", nil).Is("Messages/0/Body", encoded).Is("Messages/0/MD5OfBody", digest([]byte(encoded))).
			Is("Messages/0/MessageAttributes/vowq.encoding/StringValue", "base64")
		if id := got.Get("Messages/0/MessageId"); id[:8]+id[28:] != sent[0].ID.String() {
			t.Errorf("%s does not spell %s", id, sent[0].ID)
		}
		c.Receive(name, "").Is("Messages/0/Attributes/MessageGroupId", "%01").Is("Messages/0/MessageAttributes",
			`{"%02":{"BinaryValue":"AA==","DataType":"Binary.String"},"plain":{"DataType":"String","StringValue":"v"}}`)
	})
}

func TestBatches(t *testing.T) {
	inBubble(t, func(c *client) {
		c.Create("q", nil)
		batch := func(action string, list ...object) reply { return c.On("q", action, object{"Entries": list}) }
		entry := func(id, body string) object { return object{"Id": id, "MessageBody": body} }
		for _, action := range []string{"SendMessageBatch", "DeleteMessageBatch", "ChangeMessageVisibilityBatch"} {
			batch(action).Fails(400, aws.SQSCodePrefix+"EmptyBatchRequest", action+"RequestEntry")
			batch(action, make([]object, 11)...).Fails(400, aws.SQSCodePrefix+"TooManyEntriesInBatchRequest", "You have sent 11.")
			batch(action, entry("a", "a"), entry("a", "b")).Fails(400, aws.SQSCodePrefix+"BatchEntryIdsNotDistinct", "Id a repeated.")
			batch(action, entry("a.", "a")).Fails(400, aws.SQSCodePrefix+"InvalidBatchEntryId", "")
		}
		batch("SendMessageBatch", entry("1", strings.Repeat("a", 1<<20)), entry("2", "b")).Fails(400, aws.SQSCodePrefix+"BatchRequestTooLong", "1048577 bytes")
		batch("SendMessageBatch", entry("1", "\x00")).Is("Successful", "").Is("Failed/0/Id", "1")
		batch("SendMessageBatch", entry("1", "a"), entry("2", "\x00"), entry("3", "message")).
			Is("Successful/1/Id", "3").Is("Successful/1/MD5OfMessageBody", "78e731027d8fd50ed642340b7c9a63b3").
			Is("Failed/0/Code", "InvalidMessageContents").Is("Failed/0/SenderFault", "true")

		got := c.Receive("q", "a", "message")
		bad := object{"Id": "bad", "ReceiptHandle": "x", "VisibilityTimeout": 0}
		batch("DeleteMessageBatch", bad, object{"Id": "a", "ReceiptHandle": got.Receipt()}).
			Is("Successful", `[{"Id":"a"}]`).Is("Failed/0/Code", "ReceiptHandleIsInvalid")
		batch("ChangeMessageVisibilityBatch", bad, object{"Id": "a", "ReceiptHandle": got.Receipt(), "VisibilityTimeout": 0},
			object{"Id": "b", "ReceiptHandle": got.Get("Messages/1/ReceiptHandle"), "VisibilityTimeout": 0}).
			Is("Successful", `[{"Id":"b"}]`).Is("Failed/1/Code", "InvalidParameterValue")
		c.Receive("q", "message")
	})
}

func TestPollingAndDelay(t *testing.T) {
	inBubble(t, func(c *client) {
		c.Create("q", object{"DelaySeconds": "5", waitTime: "20"})
		c.Send("q", "queue's")
		c.On("q", "SendMessage", object{"MessageBody": "none", "DelaySeconds": 0}).OK()
		c.Receive("q", "none")
		c.On("q", "ReceiveMessage", object{"WaitTimeSeconds": 0}).Is("Messages", "")
		began := time.Now()
		c.Receive("q", "queue's")
		c.Receive("q")
		if waited := time.Since(began).Round(time.Second); waited != 25*time.Second {
			t.Errorf("waited %s", waited)
		}
		for parameter, bad := range map[string]int{"WaitTimeSeconds": 21, "MaxNumberOfMessages": 0, "VisibilityTimeout": 43201} {
			c.On("q", "ReceiveMessage", object{parameter: bad}).Invalid(parameter)
		}
	})
}

func remove(c *client, name, receipt string) reply {
	c.Helper()
	return c.On(name, "DeleteMessage", object{"ReceiptHandle": receipt})
}

func change(c *client, name, receipt string, timeout int) reply {
	c.Helper()
	return c.On(name, "ChangeMessageVisibility", object{"ReceiptHandle": receipt, "VisibilityTimeout": timeout})
}

func TestReceiptsOfAStandardQueue(t *testing.T) {
	inBubble(t, func(c *client) {
		c.Create("q", nil)
		c.Create("other", nil)
		c.Send("q", "a")
		first := c.Receive("q", "a").Receipt()
		time.Sleep(time.Second)
		change(c, "q", first, 43200).Invalid("beyond the limit [43200 seconds]")
		change(c, "q", first, 100).OK()
		remove(c, "other", first).Fails(404, "ReceiptHandleIsInvalid", first)
		time.Sleep(99 * time.Second)
		c.Receive("q")
		time.Sleep(2 * time.Second)
		second := c.Receive("q", "a").Receipt()

		change(c, "q", first, 0).Invalid("not available for visibility timeout change")
		remove(c, "q", first).OK()
		time.Sleep(time.Minute)
		c.Attributes("q").Is("Attributes/ApproximateNumberOfMessages", "1")
		remove(c, "q", second).OK()
		remove(c, "q", second).OK()
		change(c, "q", second, 1).Invalid("Message does not exist")
		c.Receive("q")
	})
}

func TestInFlightLimit(t *testing.T) {
	inBubble(t, func(c *client) {
		c.Create("q", nil)
		_, err := c.Broker.Send(queue.Queue, "q", make([]queue.Message, maxInFlight+1)...)
		for held := 0; err == nil && held < maxInFlight; held += queue.MaxReceiveCount {
			_, err = c.Broker.Receive(c.Context(), "q", queue.Want{Max: queue.MaxReceiveCount}, 0)
		}
		if err != nil {
			t.Fatal(err)
		}
		c.On("q", "ReceiveMessage", nil).Fails(403, "OverLimit", "120000")
		c.On("q", "ReceiveMessage", object{"WaitTimeSeconds": 1}).Is("Messages", "")
	})
}

func TestAMessageThatTimedOutComesBehindThoseThatWereWaiting(t *testing.T) {
	inBubble(t, func(c *client) {
		c.Create("q", nil)
		c.Send("q", "timed out")
		c.Receive("q", "timed out")
		c.Send("q", "waiting")
		time.Sleep(time.Minute)
		c.Send("q", "later")
		c.Receive("q", "waiting", "timed out", "later")
	})
}
