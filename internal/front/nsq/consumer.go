package nsq

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/nsqmap"
	"github.com/vowq/vowq/internal/queue"
)

// expiryStep is the least time between two searches for passed deadlines.
const expiryStep = 20 * time.Millisecond

// A consumer is a connection's subscription: its RDY count, and the messages
// that take up its slots.
type consumer struct {
	conn                  *conn
	topic, channel, queue string
	msgTimeout            time.Duration // zero leaves it to the channel
	sampleRate            int
	joined                *broker.Consumer
	latency               *latencyWindow // nil unless percentiles are asked for
	pumping               sync.WaitGroup

	mu      sync.Mutex // guards all below
	changed sync.Cond  // wakes the pump
	counts  consumerCounts
	stopped bool // only the connection's reader sets it
	held    map[queue.ID]hold
	// receiving ends when the pump should stop waiting for what it has asked for.
	receiving context.Context
	interrupt context.CancelFunc
	expiry    *time.Timer
	expiresAt time.Time // zero while expiry is not set
}

// A hold is a message in flight. The broker enforces the deadline; this copy,
// which is never earlier, frees the slot.
type hold struct {
	receipt             queue.Receipt
	sequence            uint64
	published           int64 // in Unix nanoseconds
	delivered, deadline time.Time
}

func newConsumer(c *conn, topic, channel string) *consumer {
	s := &consumer{
		conn: c, topic: topic, channel: channel, queue: nsqmap.QueueName(topic, channel),
		msgTimeout: c.msgTimeout, sampleRate: c.SampleRate,
		counts: consumerCounts{State: subscribedState}, held: map[queue.ID]hold{},
	}
	s.changed.L = &s.mu
	s.receiving, s.interrupt = context.WithCancel(context.Background())
	return s
}

func (s *consumer) stats() consumerCounts {
	s.mu.Lock()
	defer s.mu.Unlock()
	counts := s.counts
	counts.InFlight = len(s.held)
	return counts
}

func (s *consumer) setReady(count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if count < s.counts.Ready {
		s.interrupt()
	}
	s.counts.Ready = count
	s.changed.Signal()
}

// releaseBuffers makes the pump give up its buffers.
func (s *consumer) releaseBuffers() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interrupt()
	if len(s.held) == 0 {
		s.held = map[queue.ID]hold{} // a map never shrinks
	}
}

// stop returns when the pump has written its last message.
func (s *consumer) stop() {
	s.mu.Lock()
	s.stopped, s.counts.Ready, s.counts.State = true, 0, closingState
	s.interrupt()
	s.changed.Signal()
	s.mu.Unlock()
	s.pumping.Wait()
}

// waitForSlots returns how many are free. It returns none once the consumer has stopped.
func (s *consumer) waitForSlots() (context.Context, int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for !s.stopped && len(s.held) >= s.counts.Ready {
		s.changed.Wait()
	}
	if s.receiving.Err() != nil && !s.stopped {
		s.receiving, s.interrupt = context.WithCancel(context.Background())
	}
	return s.receiving, max(s.counts.Ready-len(s.held), 0)
}

// hold fills slots with deliveries that are about to be written. Copies of one
// publish share an id and can meet in a dead-letter queue. A FIN has only the id
// to go by, so a copy whose id is taken gets the next free one.
func (s *consumer) hold(deliveries []queue.Delivery, timeout time.Duration) {
	now := time.Now()
	deadline := now.Add(timeout)
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range deliveries {
		d := &deliveries[i]
		for other, taken := s.held[d.ID]; taken && other.sequence != d.Sequence; other, taken = s.held[d.ID] {
			d.ID++
		}
		s.held[d.ID] = hold{d.Receipt, d.Sequence, d.SentAt.UnixNano(), now, deadline}
	}
	s.counts.Delivered += uint64(len(deliveries))
	s.expireBy(deadline)
}

// claim returns the receipt for an action. A FIN or REQ frees its slot now,
// because once the broker has a REQ the pump may hold that id again.
func (s *consumer) claim(id queue.ID, action queue.Action) (queue.Receipt, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h, found := s.held[id]
	if found && action != queue.Extend {
		delete(s.held, id)
	}
	if found && action == queue.Delete && s.latency != nil {
		s.latency.add(time.Unix(0, h.published))
	}
	return h.receipt, found
}

// settled counts what the broker has done, and lets the pump fill the free slots.
func (s *consumer) settled(ids []queue.ID, list []queue.Settlement) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range list {
		switch settlement := &list[i]; {
		case settlement.Outcome != queue.Done:
		case settlement.Action == queue.Delete:
			s.counts.Finished++
		case settlement.Action == queue.Release:
			s.counts.Requeued++
		default:
			s.extend(ids[i], settlement)
		}
	}
	s.changed.Signal()
}

func (s *consumer) extend(id queue.ID, touch *queue.Settlement) {
	h, found := s.held[id]
	if !found || h.receipt != touch.Receipt {
		return
	}
	h.deadline = time.Now().Add(touch.Duration)
	if limit := h.delivered.Add(s.conn.front.options.holdLimit()); h.deadline.After(limit) {
		h.deadline = limit
	}
	s.held[id] = h
	s.expireBy(h.deadline)
}

// freeSlotsBefore forgets the held messages whose sequence is below the given one.
func (s *consumer) freeSlotsBefore(sequence uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.held, func(_ queue.ID, h hold) bool { return h.sequence < sequence })
	if len(s.held) == 0 && s.expiry != nil {
		s.expiry.Stop()
		s.expiresAt = time.Time{}
	}
	s.changed.Signal()
}

func (s *consumer) expireBy(deadline time.Time) {
	if !s.expiresAt.IsZero() && !deadline.Before(s.expiresAt) {
		return
	}
	s.expiresAt = deadline
	if wait := max(time.Until(deadline), expiryStep); s.expiry == nil {
		s.expiry = time.AfterFunc(wait, s.expire)
	} else {
		s.expiry.Reset(wait)
	}
}

func (s *consumer) expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expiresAt = time.Time{}
	now := time.Now()
	for id, h := range s.held {
		if h.deadline.After(now) {
			s.expireBy(h.deadline)
		} else {
			delete(s.held, id)
		}
	}
	s.changed.Signal()
}
