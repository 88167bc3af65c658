package sqs

import (
	"slices"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

const (
	attemptWindow = 5 * time.Minute
	// maxAttemptReceipts bounds what is remembered. A forgotten attempt is a
	// fresh receive, which costs its caller one visibility timeout.
	maxAttemptReceipts = 50_000
)

// An attempt is a receive from a FIFO queue that its caller may repeat, if the
// answer gets lost, to be given the same messages and receipts.
type attempt struct{ queue, id string }

func (c *call) rememberAttempt(name string, in *receiveInput, deliveries []queue.Delivery) {
	if in.AttemptID == nil {
		return
	}
	receipts := make([]queue.Receipt, len(deliveries))
	for i := range deliveries {
		receipts[i] = deliveries[i].Receipt
		c.repeatable.put(receipts[i], struct{}{}, 1)
	}
	// Clones, since both may point into a large request.
	c.attempts.put(attempt{strings.Clone(name), strings.Clone(*in.AttemptID)}, receipts, len(receipts))
}

// repeatAttempt returns an earlier attempt's messages with their timeout
// restarted, or nothing if any of them has been deleted or changed since.
func (c *call) repeatAttempt(name string, s *queue.Settings, in *receiveInput) ([]queue.Delivery, error) {
	if in.AttemptID == nil {
		return nil, nil
	}
	receipts, found := c.attempts.get(attempt{name, *in.AttemptID})
	if !found || slices.ContainsFunc(receipts, func(r queue.Receipt) bool { return !c.repeatable.has(r) }) {
		return nil, nil
	}
	deliveries, err := c.broker.Held(name, receipts)
	if err != nil || len(deliveries) != len(receipts) {
		return nil, err
	}
	timeout := s.Visibility
	if in.VisibilityTimeout != nil {
		timeout = seconds(*in.VisibilityTimeout)
	}
	extensions := make([]queue.Settlement, len(receipts))
	for i, receipt := range receipts {
		extensions[i] = queue.Settlement{Action: queue.Extend, Receipt: receipt, Duration: timeout, OnlyInFlight: true}
	}
	err = c.broker.Settle(name, extensions)
	if err != nil || slices.ContainsFunc(extensions, func(s queue.Settlement) bool { return s.Outcome != queue.Done }) {
		return nil, err
	}
	return deliveries, nil
}
