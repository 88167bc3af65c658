package sqs

import (
	"testing"
	"time"
)

func (c *client) sendInGroup(group, key, body string) reply {
	c.Helper()
	in := object{"MessageBody": body, "MessageGroupId": group}
	if key != "" {
		in["MessageDeduplicationId"] = key
	}
	return c.on("q.fifo", "SendMessage", in)
}

func TestFIFOSends(t *testing.T) {
	inBubble(t, func(c *client) {
		c.create("q.fifo", nil)
		c.on("q.fifo", "SendMessage", object{"MessageBody": "a"}).fails(400, "MissingParameter", "MessageGroupId")
		c.sendInGroup("g", "", "a").invalid("The queue should either have ContentBasedDeduplication enabled")
		c.sendInGroup("a b", "k", "a").invalid("MessageGroupId can only include")
		whole := object{"Id": "1", "MessageBody": "a", "MessageGroupId": "g", "MessageDeduplicationId": "k", "DelaySeconds": 1}
		c.on("q.fifo", "SendMessage", whole).invalid("not valid for this queue type")
		c.on("q.fifo", "SendMessageBatch", object{"Entries": []object{whole, {"Id": "2", "MessageBody": "b"}}}).invalid("MessageGroupId")

		first := c.sendInGroup("a", "k", "a1").ok()
		c.sendInGroup("b", "k", "message").is("MessageId", first.get("MessageId")).is("SequenceNumber", first.get("SequenceNumber")).
			is("MD5OfMessageBody", "78e731027d8fd50ed642340b7c9a63b3")
		c.set("q.fifo", keyFromContent, "true").ok()
		c.set("q.fifo", keyScope, perGroupScope).ok()
		for _, group := range []string{"b", "b", "a"} {
			c.sendInGroup(group, "", "abc").ok()
		}
		c.receive("q.fifo", "a1", "abc", "abc").is("Messages/0/Attributes/SequenceNumber", first.get("SequenceNumber")).
			is("Messages/1/Attributes/MessageGroupId", "a").is("Messages/2/Attributes/MessageGroupId", "b").
			is("Messages/2/Attributes/MessageDeduplicationId", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad")

		c.on("q.fifo", "PurgeQueue", nil).ok()
		c.sendInGroup("b", "", "abc").ok()
		receipt := c.receive("q.fifo", "abc").receipt()
		time.Sleep(31 * time.Second)
		c.remove("q.fifo", receipt).invalid("The receipt handle has expired.")
		c.change("q.fifo", receipt, 5).invalid("The receipt handle has expired.")
	})
}

func TestReceiveAttempts(t *testing.T) {
	inBubble(t, func(c *client) {
		c.create("q.fifo", nil)
		c.sendInGroup("g", "1", "a").ok()
		c.sendInGroup("g", "2", "b").ok()
		attempt := func(id string) reply {
			return c.on("q.fifo", "ReceiveMessage", object{"ReceiveRequestAttemptId": id, "MaxNumberOfMessages": 2})
		}
		first := attempt("x").is("Messages/1/Body", "b")
		for range 3 { // each repeat restarts the 30 s
			time.Sleep(20 * time.Second)
			attempt("y").is("Messages", "")
			attempt("x").is("Messages", first.get("Messages"))
		}
		c.change("q.fifo", first.receipt(), 10).ok()
		attempt("x").is("Messages", "")

		time.Sleep(time.Minute)
		c.remove("q.fifo", attempt("z").receipt()).ok()
		attempt("z").is("Messages", "")
	})
}

func TestMemoForgetsTheOldestPastItsBudget(t *testing.T) {
	m := newMemo[int, int](time.Hour, 4)
	for key := range 3 {
		m.put(key, key, 2)
		m.put(key, key, 2)
	}
	if m.has(0) || !m.has(1) || !m.has(2) {
		t.Errorf("it holds %v", m.byKey)
	}
}
