package sqs

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/vowq/vowq/internal/queue"
)

const (
	attemptWindow = 5 * time.Minute
	// maxAttemptReceipts bounds what is remembered. Repeating a forgotten attempt
	// is an ordinary receive, so its messages come after their visibility timeout.
	maxAttemptReceipts = 50_000
)

// An attempt is a receive from a FIFO queue with a ReceiveRequestAttemptId. If
// the answer gets lost, the caller repeats the id and is given the same messages
// and receipts.
type attempt struct {
	key      attemptKey
	receipts []queue.Receipt
	made     time.Time
}

type attemptKey struct{ queue, id string }

// An attemptCache has the attempts that can be repeated. An attempt is forgotten
// as soon as one of its receipts is.
type attemptCache struct {
	mu        sync.Mutex
	byKey     map[attemptKey]*attempt
	byReceipt *simplelru.LRU[queue.Receipt, *attempt]
}

func newAttemptCache() *attemptCache {
	c := &attemptCache{byKey: map[attemptKey]*attempt{}}
	// NewLRU fails only for a size below 1.
	c.byReceipt, _ = simplelru.NewLRU(maxAttemptReceipts, func(_ queue.Receipt, a *attempt) {
		if c.byKey[a.key] == a { // otherwise its id has been used again
			delete(c.byKey, a.key)
		}
	})
	return c
}

func (c *attemptCache) add(queueName, id string, deliveries []queue.Delivery) {
	// The name and id may point into a large request.
	a := &attempt{attemptKey{strings.Clone(queueName), strings.Clone(id)}, make([]queue.Receipt, len(deliveries)), time.Now()}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byKey[a.key] = a
	for i := range deliveries {
		a.receipts[i] = deliveries[i].Receipt
		c.byReceipt.Add(a.receipts[i], a)
	}
}

// receipts returns nil unless the attempt can be repeated.
func (c *attemptCache) receipts(queueName, id string) []queue.Receipt {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a := c.byKey[attemptKey{queueName, id}]; a != nil && time.Since(a.made) < attemptWindow {
		return a.receipts
	}
	return nil
}

// forget is for a receipt that has deleted its message or changed its visibility.
func (c *attemptCache) forget(receipt queue.Receipt) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byReceipt.Remove(receipt)
}

// repeatAttempt returns an earlier attempt's messages with their timeout
// restarted, or nothing if any of them has been deleted or changed since.
func (c call) repeatAttempt(name string, s *queue.Settings, in *receiveInput) ([]queue.Delivery, error) {
	if in.AttemptID == nil {
		return nil, nil
	}
	receipts := c.attempts.receipts(name, *in.AttemptID)
	if receipts == nil {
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
