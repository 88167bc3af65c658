package upgrade

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/vowq/vowq"
)

const (
	producers = 2
	// These bound the load: at most 100 sends a second from each producer, and 20,000 in all.
	sendInterval = 10 * time.Millisecond
	maxSends     = 10_000
)

// A load sends to a FIFO queue and consumes from it, and fails the first attempt at some messages.
type load struct {
	t     *testing.T
	queue *vowq.Queue

	stopSending, stopConsuming context.CancelFunc
	senders, consumers         sync.WaitGroup

	mu       sync.Mutex
	answered map[string]string // body to id
	deleted  map[string]bool
}

func startLoad(t *testing.T, client *vowq.Client) *load {
	settings := vowq.Settings{FIFO: true, Visibility: 2 * time.Second, KeyWindow: time.Hour, Backoff: time.Millisecond}
	l := &load{t: t, queue: create(t, client, "load", settings), answered: map[string]string{}, deleted: map[string]bool{}}
	var sending, consuming context.Context
	sending, l.stopSending = context.WithCancel(t.Context())
	consuming, l.stopConsuming = context.WithCancel(t.Context())
	for producer := range producers {
		l.senders.Go(func() { l.produce(sending, producer) })
	}
	l.consumers.Go(func() { l.consume(consuming) })
	t.Cleanup(func() { l.senders.Wait(); l.consumers.Wait() })
	return l
}

func (l *load) produce(ctx context.Context, producer int) {
	for n := 0; ctx.Err() == nil && n < maxSends; n++ {
		body := fmt.Sprint(producer, "-", n)
		sent, err := l.queue.Send(l.t.Context(), vowq.Message{Body: []byte(body), Group: fmt.Sprint(producer, "-", n%20)})
		if err != nil {
			l.t.Errorf("send: %v", err)
			return
		}
		l.mu.Lock()
		l.answered[body] = sent.ID
		l.mu.Unlock()
		time.Sleep(sendInterval)
	}
}

func (l *load) consume(ctx context.Context) {
	for ctx.Err() == nil {
		got, err := l.queue.Receive(ctx, vowq.ReceiveOptions{Max: 20, Wait: 200 * time.Millisecond})
		if err != nil && ctx.Err() == nil {
			l.t.Errorf("receive: %v", err)
			return
		}
		var settling sync.WaitGroup
		for _, d := range got {
			settling.Go(func() { l.settle(ctx, d) })
		}
		settling.Wait()
	}
}

// settle leaves a message whose receipt is stale to its next delivery.
func (l *load) settle(ctx context.Context, d vowq.Delivery) {
	body := string(d.Body)
	l.mu.Lock()
	if id, known := l.answered[body]; l.deleted[body] || known && id != d.ID {
		l.t.Errorf("%s came back after its delete, or was stored twice", body)
	}
	l.mu.Unlock()
	if d.Attempts == 1 && body[len(body)-1] == '7' {
		_ = l.queue.Release(ctx, d.Receipt, 0, "provider down")
	} else if l.queue.Delete(ctx, d.Receipt) == nil {
		l.mu.Lock()
		l.deleted[body] = true
		l.mu.Unlock()
	}
}

func (l *load) counts() (answered, deleted int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.answered), len(l.deleted)
}

func (l *load) awaitProgress() {
	l.t.Helper()
	const step = 50
	answered, deleted := l.counts()
	await(l.t, "more sends and deletes", func() bool {
		a, d := l.counts()
		return a >= answered+step && d >= deleted+step || l.t.Failed()
	})
}

// finish returns once every message that was answered has been delivered.
func (l *load) finish() {
	l.t.Helper()
	l.stopSending()
	l.senders.Wait()
	await(l.t, "every answered message to be delivered", func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		for body := range l.answered {
			if !l.deleted[body] {
				return l.t.Failed()
			}
		}
		return true
	})
	l.stopConsuming()
	l.consumers.Wait()
}
