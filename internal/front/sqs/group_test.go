package sqs

import (
	"testing"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

func createLimited(c *client, name string, limit func(*queue.Settings)) {
	c.Helper()
	c.Create(name, nil)
	if _, err := c.Broker.Configure(queue.Queue, name, func(s *queue.Settings) error { limit(s); return nil }); err != nil {
		c.Fatal(err)
	}
}

func TestAReceiveKeepsToPrioritiesAndAGroupsCap(t *testing.T) {
	inBubble(t, func(c *client) {
		createLimited(c, "q", func(s *queue.Settings) { s.GroupMaxInFlight = 1 })
		_, err := c.Broker.Send(queue.Queue, "q", queue.Message{Body: []byte("low"), Group: "b", Priority: -1},
			queue.Message{Body: []byte("usual"), Group: "a"}, queue.Message{Body: []byte("urgent"), Group: "a", Priority: 2})
		if err != nil {
			c.Fatal(err)
		}
		urgent := c.Receive("q", "urgent", "low").Receipt()
		c.Receive("q")
		remove(c, "q", urgent).OK()
		c.Receive("q", "usual")
	})
}

func TestAReceiveKeepsToAGroupsRate(t *testing.T) {
	for _, name := range []string{"q", "q.fifo"} {
		inBubble(t, func(c *client) {
			createLimited(c, name, func(s *queue.Settings) { s.GroupRate = 1 })
			for _, body := range []string{"a1", "a2", "b1"} {
				in := object{"MessageBody": body, "MessageGroupId": body[:1]}
				if name == "q.fifo" {
					in["MessageDeduplicationId"] = body
				}
				c.On(name, "SendMessage", in).OK()
			}
			remove(c, name, c.Receive(name, "a1", "b1").Receipt()).OK()
			time.Sleep(999 * time.Millisecond)
			c.Receive(name)
			time.Sleep(time.Millisecond)
			c.Receive(name, "a2")
		})
	}
}
