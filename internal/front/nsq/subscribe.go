package nsq

import (
	"fmt"

	"github.com/vowq/vowq/internal/queue"
)

func (c *conn) sub(cmd command) error {
	switch {
	case c.consumer != nil:
		return wrongState("SUB")
	case c.heartbeat == 0:
		return refuse("E_INVALID", "cannot SUB with heartbeats disabled")
	case cmd.count < 2:
		return tooFewArguments("SUB")
	}
	topic, channel := string(cmd.args[0]), string(cmd.args[1])
	switch {
	case !ValidName(topic):
		return refuse("E_BAD_TOPIC", "SUB topic name %.100q is not valid", topic)
	case !ValidName(channel):
		return refuse("E_BAD_CHANNEL", "SUB channel name %.100q is not valid", channel)
	}
	c.done(cmd.size)
	if err := c.flush(); err != nil {
		return err
	}
	if err := c.allow("SUB", topic, channel); err != nil {
		return err
	}
	f, s := c.front, newConsumer(c, topic, channel)
	err := f.withTopic(topic, func(d *queue.Decider) error {
		if err := f.options.CreateChannel(d, topic, channel); err != nil {
			return err
		}
		// Joining under the broker's lock keeps the last consumer of an
		// ephemeral channel from deleting it at this very moment.
		if limit := f.options.MaxChannelConsumers; !f.audiences.join(s, limit) {
			return fmt.Errorf("consumers for %s exceeds limit of %d", s.queue, limit)
		}
		return nil
	})
	if err != nil {
		f.audiences.leave(s)
		return refuse("E_SUB_FAILED", "SUB failed %v", err)
	}
	c.mu.Lock()
	c.consumer = s
	c.mu.Unlock()
	s.pumping.Go(s.pump)
	return c.respond("OK")
}

func (c *conn) rdy(cmd command) error {
	if c.consumer == nil {
		return wrongState("RDY")
	}
	if c.consumer.stopped {
		c.done(cmd.size)
		return nil
	}
	count, ok := int64(1), true
	if cmd.count > 0 {
		count, ok = parseDigits(cmd.args[0])
	}
	switch limit := c.front.options.MaxRdyCount; {
	case !ok:
		return refuse("E_INVALID", "RDY could not parse count %.64s", cmd.args[0])
	case count > int64(limit):
		return refuse("E_INVALID", "RDY count %d out of range 0-%d", count, limit)
	}
	c.done(cmd.size)
	c.consumer.setReady(int(count))
	return nil
}

func (c *conn) cls(cmd command) error {
	if c.consumer == nil || c.consumer.stopped {
		return wrongState("CLS")
	}
	c.done(cmd.size)
	c.consumer.stop() // go-nsq does not read a message that follows CLOSE_WAIT
	if err := c.flush(); err != nil {
		return err
	}
	return c.respond("CLOSE_WAIT")
}

// leave ends the subscription. What the consumer holds stays in flight until
// its deadline, since its handlers may still be at work.
func (s *consumer) leave() {
	s.stop()
	s.forget()
	f := s.conn.front
	if last := f.audiences.leave(s); !last || !IsEphemeral(s.channel) || f.closing.Err() != nil {
		return
	}
	err := f.broker.Atomically(0, func(d *queue.Decider) error {
		if len(f.audiences.of(s.topic, s.channel)) > 0 || d.Drop(queue.Queue, s.queue) != nil {
			return nil // somebody has joined it, or deleted it
		}
		return dropIfUnused(d, s.topic)
	})
	if err != nil && f.broker.Err() == nil {
		f.logger.Warn("an ephemeral channel outlives its last consumer", "queue", s.queue, "error", err)
	}
}
