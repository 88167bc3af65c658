package sqs

import (
	"testing"
	"time"

	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

func sendInGroup(c *client, group, key, body string) reply {
	c.Helper()
	in := object{"MessageBody": body, "MessageGroupId": group}
	if key != "" {
		in["MessageDeduplicationId"] = key
	}
	return c.On("q.fifo", "SendMessage", in)
}

func TestFIFOSends(t *testing.T) {
	inBubble(t, func(c *client) {
		c.Create("q.fifo", nil)
		c.On("q.fifo", "SendMessage", object{"MessageBody": "a"}).Fails(400, "MissingParameter", "MessageGroupId")
		sendInGroup(c, "g", "", "a").Invalid("The queue should either have ContentBasedDeduplication enabled")
		sendInGroup(c, "a b", "k", "a").Invalid("MessageGroupId can only include")
		whole := object{"Id": "1", "MessageBody": "a", "MessageGroupId": "g", "MessageDeduplicationId": "k", "DelaySeconds": 1}
		c.On("q.fifo", "SendMessage", whole).Invalid("not valid for this queue type")
		c.On("q.fifo", "SendMessageBatch", object{"Entries": []object{whole, {"Id": "2", "MessageBody": "b"}}}).Invalid("MessageGroupId")

		first := sendInGroup(c, "a", "k", "a1").OK()
		sendInGroup(c, "b", "k", "message").Is("MessageId", first.Get("MessageId")).Is("SequenceNumber", first.Get("SequenceNumber")).
			Is("MD5OfMessageBody", "78e731027d8fd50ed642340b7c9a63b3")
		c.Set("q.fifo", aws.ContentDeduplication, "true").OK()
		c.Set("q.fifo", deduplicationScope, perGroupScope).OK()
		for _, group := range []string{"b", "b", "a"} {
			sendInGroup(c, group, "", "abc").OK()
		}
		c.Receive("q.fifo", "a1", "abc", "abc").Is("Messages/0/Attributes/SequenceNumber", first.Get("SequenceNumber")).
			Is("Messages/1/Attributes/MessageGroupId", "a").Is("Messages/2/Attributes/MessageGroupId", "b").
			Is("Messages/2/Attributes/MessageDeduplicationId", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad")

		c.On("q.fifo", "PurgeQueue", nil).OK()
		sendInGroup(c, "b", "", "abc").OK()
		receipt := c.Receive("q.fifo", "abc").Receipt()
		time.Sleep(31 * time.Second)
		remove(c, "q.fifo", receipt).Invalid("The receipt handle has expired.")
		change(c, "q.fifo", receipt, 5).Invalid("The receipt handle has expired.")
	})
}

func TestReceiveAttempts(t *testing.T) {
	inBubble(t, func(c *client) {
		c.Create("q.fifo", nil)
		sendInGroup(c, "g", "1", "a").OK()
		sendInGroup(c, "g", "2", "b").OK()
		attempt := func(id string) reply {
			return c.On("q.fifo", "ReceiveMessage", object{"ReceiveRequestAttemptId": id, "MaxNumberOfMessages": 2})
		}
		first := attempt("x").Is("Messages/1/Body", "b")
		for range 3 { // each repeat restarts the 30 s
			time.Sleep(20 * time.Second)
			attempt("y").Is("Messages", "")
			attempt("x").Is("Messages", first.Get("Messages"))
		}
		change(c, "q.fifo", first.Receipt(), 10).OK()
		attempt("x").Is("Messages", "")

		time.Sleep(time.Minute)
		remove(c, "q.fifo", attempt("z").Receipt()).OK()
		attempt("z").Is("Messages", "")
	})
}

func TestAttemptsAreKeptForTheLatestMessagesAndFiveMinutes(t *testing.T) {
	inBubble(t, func(c *client) {
		c.Create("q", nil)
		if _, err := c.Broker.Send(queue.Queue, "q", make([]queue.Message, maxAttemptReceipts+2)...); err != nil {
			t.Fatal(err)
		}
		cache := newAttemptCache()
		add := func(id string, messages int) {
			var all []queue.Delivery
			for len(all) < messages {
				got, err := c.Broker.Receive(c.Context(), "q", queue.Want{Max: min(messages-len(all), queue.MaxReceiveCount)}, 0)
				if err != nil || len(got) == 0 {
					t.Fatal("no message came:", err)
				}
				all = append(all, got...)
			}
			cache.add("q", id, all)
		}
		add("reused", 1)
		add("oldest", 2)
		add("reused", 1)
		add("rest", maxAttemptReceipts-3)
		if len(cache.receipts("q", "oldest")) != 2 || len(cache.receipts("q", "reused")) != 1 {
			t.Error("an attempt within the limit is forgotten")
		}
		add("newest", 1)
		if cache.receipts("q", "oldest") != nil || len(cache.byKey) != 3 {
			t.Errorf("past the limit, %d attempts are kept", len(cache.byKey))
		}
		time.Sleep(attemptWindow)
		if cache.receipts("q", "newest") != nil {
			t.Error("an attempt is kept past its time")
		}
	})
}
