package nsq

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/nsqmap"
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
	case !nsqmap.ValidName(topic):
		return refuse("E_BAD_TOPIC", "SUB topic name %.100q is not valid", topic)
	case !nsqmap.ValidName(channel):
		return refuse("E_BAD_CHANNEL", "SUB channel name %.100q is not valid", channel)
	}
	c.done(cmd.size)
	if err := c.flush(); err != nil {
		return err
	}
	if err := c.allow("SUB", topic, channel); err != nil {
		return err
	}
	key := c.access.key
	c.hangUpUnless(func() error { return mayConsume(key, topic, channel) })
	s := newConsumer(c, topic, channel)
	if err := s.join(); err != nil {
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

// join creates the topic and the channel if they are missing. When either is
// deleted the client is disconnected, so that it subscribes anew.
func (s *consumer) join() (err error) {
	f := s.conn.front
	options, limit := f.options.forQueues(), f.options.MaxChannelConsumers
	s.joined, err = s.conn.broker().Join(broker.JoinRequest{
		Topic: options.Topic(s.topic), Queue: options.Channel(s.topic, s.channel),
		Others: f.firstChannels(s.topic), MaxConsumers: limit,
	})
	if errors.Is(err, broker.ErrTooManyConsumers) {
		return fmt.Errorf("consumers for %s exceeds limit of %d", s.queue, limit) // nsqd's words
	} else if err != nil {
		return err
	}
	context.AfterFunc(s.joined.Context(), s.conn.hangUp)
	s.latency = f.latencies.windowFor(s.joined.Context(), s.queue)
	f.consumers.add(s)
	return nil
}

// leave ends the subscription. What the consumer holds stays in flight until
// its deadline, since its handlers may still be at work.
func (s *consumer) leave() {
	s.stop()
	s.freeSlotsBefore(math.MaxUint64)
	f := s.conn.front
	f.consumers.remove(s)
	if !nsqmap.IsEphemeral(s.channel) || f.closing.Err() != nil {
		s.joined.Leave()
	} else if err := s.joined.LeaveAndDrop(nsqmap.IsEphemeral(s.topic)); err != nil && !errors.Is(err, broker.ErrStopped) {
		f.logger.Warn("an ephemeral channel outlives its last consumer", "queue", s.queue, "error", err)
	}
}
