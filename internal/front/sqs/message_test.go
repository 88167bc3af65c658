package sqs

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

func text(dataType, value string) object { return object{"DataType": dataType, "StringValue": value} }

func TestDigestsAreThoseOfAWS(t *testing.T) {
	inBubble(t, func(c *client) {
		c.create("q", nil)
		c.send("q", "message").is("MD5OfMessageBody", "78e731027d8fd50ed642340b7c9a63b3").is("MD5OfMessageAttributes", "")
		for digest, attributes := range map[string]object{
			"235c5c510d26fb653d073faed50ae77c": {"timestamp": text("Number", "1493147359900")},
			"4c360f3fdafd970e05fae2f149d997f5": {"General": text("String", "Kenobi"), "Hello": text("String", "There"), "Help.Me": text("String", "Me")},
			"8cbe4db156db8a94db8b801b7addb984": {"attr1": object{
				"DataType": "Binary", "BinaryValue": []byte("traceparent\x1e00-774062d6c37081a5a0b9b5b88e30627c-2d2482211f6489da-01"),
			}},
		} {
			c.create(digest, nil)
			c.on(digest, "SendMessage", object{"MessageBody": "a", "MessageAttributes": attributes}).is("MD5OfMessageAttributes", digest)
			c.receive(digest, "a").is("Messages/0/MD5OfMessageAttributes", digest).is("Messages/0/MessageAttributes", jsonText(attributes))
		}
		trace := "Root=1-5759e988-bd862e3fe1be46a994272793;Parent=53995c3f42cd8ad8;Sampled=1"
		c.on("q", "SendMessage", object{"MessageBody": "b", "MessageSystemAttributes": object{traceHeader: text("String", trace)}}).
			is("MD5OfMessageSystemAttributes", "5ae4d5d7636402d80f4eb6d213245a88")
		c.receive("q", "message", "b").is("Messages/1/Attributes", jsonText(object{
			traceHeader: trace, "SenderId": "000000000000", "ApproximateReceiveCount": "1",
			"SentTimestamp": "946684800000", "ApproximateFirstReceiveTimestamp": "946684800000",
		}))
	})
}

func TestAttributeFilters(t *testing.T) {
	inBubble(t, func(c *client) {
		c.create("q", object{"VisibilityTimeout": "0"})
		value := text("String", "v")
		c.on("q", "SendMessage", object{"MessageBody": "a", "MessageAttributes": object{"General": value, "Hello": value, "Help.Me": value}}).ok()
		for pattern, want := range map[string]int{"All": 3, ".*": 3, "*": 3, "Hello": 1, "Help": 0, "Hel.*": 2, "AWS.": 0} {
			got := c.on("q", "ReceiveMessage", object{"MessageAttributeNames": []string{pattern}}).is("Messages/0/Attributes", "")
			if n := strings.Count(got.Body.String(), "DataType"); n != want || (n == 0) != (got.get("Messages/0/MD5OfMessageAttributes") == "") {
				t.Errorf("%s gave %s", pattern, got.Body)
			}
		}
		c.on("q", "ReceiveMessage", object{"AttributeNames": []string{"SenderId"}, "MessageSystemAttributeNames": []string{"SentTimestamp", "SequenceNumber"}}).
			is("Messages/0/Attributes", `{"SenderId":"000000000000","SentTimestamp":"946684800000"}`)
	})
}

func TestBadMessagesAreRefused(t *testing.T) {
	inBubble(t, func(c *client) {
		c.create("q", object{"MaximumMessageSize": "1024"})
		send := func(key string, value any) reply {
			return c.on("q", "SendMessage", object{"MessageBody": "a", key: value})
		}
		send("MessageBody", "").fails(400, "MissingParameter", "MessageBody")
		send("MessageBody", strings.Repeat("a", 1025)).invalid("are invalid. Reason: Message must be shorter than 1024 bytes.")
		send("DelaySeconds", 901).invalid("DelaySeconds must be >= 0 and <= 900.")
		send("MessageGroupId", "").invalid("1 to 128 in length")
		send("MessageDeduplicationId", "k").invalid("not valid for this queue type")
		send("MessageSystemAttributes", object{"SenderId": text("String", "v")}).invalid("SenderId")
		for _, body := range []string{`\u0000`, `\ufffe`, `\ud800`, `\udc00\ud800`, `\ud800\\udc00`, "\xff"} {
			c.call("SendMessage", `{"QueueUrl":"q","MessageBody":"`+body+`"}`).fails(400, "InvalidMessageContents", "")
		}
		for _, name := range []string{"", ".a", "a.", "a..b", "aWs.a", "Amazon.a", "§", "a b", strings.Repeat("a", 257)} {
			send("MessageAttributes", object{name: text("String", "v")}).invalid("name")
		}
		for _, value := range []object{
			text("", "v"), text("string", "v"), text("Strings", "v"), text("String", ""), text("Binary", "v"), text("String", "\x00"),
			text("Number", "x"), text("Number", "."), text("Number", "2e126"), text("Number", "1e-129"), text("Number", strings.Repeat("1", 39)),
		} {
			send("MessageAttributes", object{"a": value}).invalid("attribute 'a'")
		}
		many := object{}
		for i := range 11 {
			many[fmt.Sprint("a", i)] = text("String", "v")
		}
		send("MessageAttributes", many).invalid("[11] exceeds the allowed maximum [10]")
		c.receive("q")

		for _, number := range []string{"0", "-1.50", "1e126", "0.1e-127", "000123", ".5"} {
			send("MessageAttributes", object{"øß": text("Number.x", number)}).ok()
		}
		c.send("q", strings.Repeat("a", 1024))
	})
}

func TestBodiesComeBackAsSent(t *testing.T) {
	inBubble(t, func(c *client) {
		c.create("q", object{"VisibilityTimeout": "0"})
		const body = " <a b=\"c\">&amp;]]>\r\n\t+%20;\\ud800 é\ufffd😀\u2028 "
		c.call("SendMessage", `{"QueueUrl":"q","MessageBody":"\ud83d\ude00"}`).ok()
		c.send("q", body)
		c.post("sqs", "/", form("SendMessage", "QueueUrl", "q", "MessageBody", body)).ok()
		c.receive("q", "😀", body, body)
		c.post("sqs", "/", form("ReceiveMessage", "QueueUrl", "q", "MaxNumberOfMessages", "3")).is("Message/1/Body", body).is("Message/2/Body", body)
	})
}

func TestMessagesFromOtherFronts(t *testing.T) {
	inBubble(t, func(c *client) {
		const name = "t:c#ephemeral"
		_, _, err := c.broker.Create(queue.Queue, name, queue.DefaultSettings())
		sent, sendErr := c.broker.Send(queue.Queue, name, queue.Message{Body: []byte("\x00\xff")}, queue.Message{
			Group: "\x01", Attributes: []queue.Attribute{{Name: "plain", Value: []byte("v")}, {Name: "\x02", Value: []byte{0}}},
		})
		if err != nil || sendErr != nil {
			t.Fatal(err, sendErr)
		}
		c.call("GetQueueUrl", object{"QueueName": name}).is("QueueUrl", urlPrefix+"t:c%23ephemeral")
		encoded := base64.StdEncoding.EncodeToString([]byte("\x00\xff"))
		got := c.on(name, "ReceiveMessage", nil).is("Messages/0/Body", encoded).is("Messages/0/MD5OfBody", digest([]byte(encoded))).
			is("Messages/0/MessageAttributes/vowq.encoding/StringValue", "base64")
		if id := got.get("Messages/0/MessageId"); id[:8]+id[28:] != sent[0].ID.String() {
			t.Errorf("%s does not spell %s", id, sent[0].ID)
		}
		c.receive(name, "").is("Messages/0/Attributes/MessageGroupId", "%01").is("Messages/0/MessageAttributes",
			`{"%02":{"BinaryValue":"AA==","DataType":"Binary.String"},"plain":{"DataType":"String","StringValue":"v"}}`)
	})
}

func TestBatches(t *testing.T) {
	inBubble(t, func(c *client) {
		c.create("q", nil)
		batch := func(action string, entries ...object) reply { return c.on("q", action, object{"Entries": entries}) }
		entry := func(id, body string) object { return object{"Id": id, "MessageBody": body} }
		for _, action := range []string{"SendMessageBatch", "DeleteMessageBatch", "ChangeMessageVisibilityBatch"} {
			batch(action).fails(400, legacy+"EmptyBatchRequest", action+"RequestEntry")
			batch(action, make([]object, 11)...).fails(400, legacy+"TooManyEntriesInBatchRequest", "You have sent 11.")
			batch(action, entry("a", "a"), entry("a", "b")).fails(400, legacy+"BatchEntryIdsNotDistinct", "Id a repeated.")
			batch(action, entry("a.", "a")).fails(400, legacy+"InvalidBatchEntryId", "")
		}
		batch("SendMessageBatch", entry("1", strings.Repeat("a", 1<<20)), entry("2", "b")).fails(400, legacy+"BatchRequestTooLong", "1048577 bytes")
		batch("SendMessageBatch", entry("1", "\x00")).is("Successful", "").is("Failed/0/Id", "1")
		batch("SendMessageBatch", entry("1", "a"), entry("2", "\x00"), entry("3", "message")).
			is("Successful/1/Id", "3").is("Successful/1/MD5OfMessageBody", "78e731027d8fd50ed642340b7c9a63b3").
			is("Failed/0/Code", "InvalidMessageContents").is("Failed/0/SenderFault", "true")

		got := c.receive("q", "a", "message")
		bad := object{"Id": "bad", "ReceiptHandle": "x", "VisibilityTimeout": 0}
		batch("DeleteMessageBatch", bad, object{"Id": "a", "ReceiptHandle": got.receipt()}).
			is("Successful", `[{"Id":"a"}]`).is("Failed/0/Code", "ReceiptHandleIsInvalid")
		batch("ChangeMessageVisibilityBatch", bad, object{"Id": "a", "ReceiptHandle": got.receipt(), "VisibilityTimeout": 0},
			object{"Id": "b", "ReceiptHandle": got.get("Messages/1/ReceiptHandle"), "VisibilityTimeout": 0}).
			is("Successful", `[{"Id":"b"}]`).is("Failed/1/Code", "InvalidParameterValue")
		c.receive("q", "message")
	})
}

func TestPollingAndDelay(t *testing.T) {
	inBubble(t, func(c *client) {
		c.create("q", object{"DelaySeconds": "5", waitTime: "20"})
		c.send("q", "queue's")
		c.on("q", "SendMessage", object{"MessageBody": "none", "DelaySeconds": 0}).ok()
		c.receive("q", "none")
		c.on("q", "ReceiveMessage", object{"WaitTimeSeconds": 0}).is("Messages", "")
		began := time.Now()
		c.receive("q", "queue's")
		c.receive("q")
		if waited := time.Since(began).Round(time.Second); waited != 25*time.Second {
			t.Errorf("waited %s", waited)
		}
		for parameter, bad := range map[string]int{"WaitTimeSeconds": 21, "MaxNumberOfMessages": 0, "VisibilityTimeout": 43201} {
			c.on("q", "ReceiveMessage", object{parameter: bad}).invalid(parameter)
		}
	})
}

func (c *client) remove(name, receipt string) reply {
	c.Helper()
	return c.on(name, "DeleteMessage", object{"ReceiptHandle": receipt})
}

func (c *client) change(name, receipt string, timeout int) reply {
	c.Helper()
	return c.on(name, "ChangeMessageVisibility", object{"ReceiptHandle": receipt, "VisibilityTimeout": timeout})
}

func TestReceiptsOfAStandardQueue(t *testing.T) {
	inBubble(t, func(c *client) {
		c.create("q", nil)
		c.create("other", nil)
		c.send("q", "a")
		first := c.receive("q", "a").receipt()
		time.Sleep(time.Second)
		c.change("q", first, 43200).invalid("beyond the limit [43200 seconds]")
		c.change("q", first, 100).ok()
		c.remove("other", first).fails(404, "ReceiptHandleIsInvalid", first)
		time.Sleep(99 * time.Second)
		c.receive("q")
		time.Sleep(2 * time.Second)
		second := c.receive("q", "a").receipt()

		c.change("q", first, 0).invalid("not available for visibility timeout change")
		c.remove("q", first).ok()
		time.Sleep(time.Minute)
		c.attributes("q").is("Attributes/ApproximateNumberOfMessages", "1")
		c.remove("q", second).ok()
		c.remove("q", second).ok()
		c.change("q", second, 1).invalid("Message does not exist")
		c.receive("q")
	})
}

func TestInFlightLimit(t *testing.T) {
	inBubble(t, func(c *client) {
		c.create("q", nil)
		_, err := c.broker.Send(queue.Queue, "q", make([]queue.Message, maxInFlight+1)...)
		for held := 0; err == nil && held < maxInFlight; held += queue.MaxReceiveCount {
			_, err = c.broker.Receive(c.Context(), "q", queue.Want{Max: queue.MaxReceiveCount}, 0)
		}
		if err != nil {
			t.Fatal(err)
		}
		c.on("q", "ReceiveMessage", nil).fails(403, "OverLimit", "120000")
		c.on("q", "ReceiveMessage", object{"WaitTimeSeconds": 1}).is("Messages", "")
	})
}
