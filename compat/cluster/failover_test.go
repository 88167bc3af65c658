package cluster

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/vowq/vowq"
)

var rounds = flag.Int("rounds", 1, "how often the leader is lost in each way; with -v, the pauses are printed")

const (
	producers = 4
	consumers = 2
	// sendInterval bounds the load: at most 200 sends a second from each producer.
	sendInterval = 5 * time.Millisecond
)

// A load is the Go client sending and consuming, with every node's address.
type load struct {
	t     *testing.T
	queue *vowq.Queue

	mu       sync.Mutex
	answered map[string]string    // body to id
	deleted  map[string]time.Time // body to when its delete was answered
	lastOK   time.Time
	pause    time.Duration // the longest between two OKs
}

func (l *load) produce(ctx context.Context, producer int) {
	for n := 0; ctx.Err() == nil; n++ {
		body := fmt.Sprint(producer, "-", n)
		sent, err := l.queue.Send(l.t.Context(), vowq.Message{Body: []byte(body), Group: fmt.Sprint(producer, "-", n%20)})
		if err != nil {
			l.t.Errorf("send: %v", err)
			return
		}
		l.mu.Lock()
		l.answered[body] = sent.ID
		l.pause, l.lastOK = max(l.pause, time.Since(l.lastOK)), time.Now()
		l.mu.Unlock()
		time.Sleep(sendInterval)
	}
}

func (l *load) consume(ctx context.Context) {
	for ctx.Err() == nil {
		asked := time.Now()
		got, err := l.queue.Receive(ctx, vowq.ReceiveOptions{Max: 20, Wait: 200 * time.Millisecond})
		if err != nil && ctx.Err() == nil {
			l.t.Errorf("receive: %v", err)
			return
		}
		var deleting sync.WaitGroup
		for _, d := range got {
			deleting.Go(func() { l.delete(d, asked) })
		}
		deleting.Wait()
	}
}

func (l *load) delete(d vowq.Delivery, asked time.Time) {
	body := string(d.Body)
	l.mu.Lock()
	if at, gone := l.deleted[body]; gone && at.Before(asked) {
		l.t.Errorf("%s came back after its delete", body)
	}
	if id, known := l.answered[body]; known && id != d.ID {
		l.t.Errorf("%s was stored twice", body)
	}
	l.mu.Unlock()
	if l.queue.Delete(l.t.Context(), d.Receipt) == nil { // a stale receipt leaves it to the next delivery
		l.mu.Lock()
		l.deleted[body] = time.Now()
		l.mu.Unlock()
	}
}

// awaitSends returns the longest pause since it was last called.
func (l *load) awaitSends() (pause time.Duration) {
	l.mu.Lock()
	goal := len(l.answered) + 200
	l.mu.Unlock()
	await(l.t, "more sends", func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		pause = l.pause
		if len(l.answered) >= goal {
			l.pause = 0
		}
		return len(l.answered) >= goal || l.t.Failed()
	})
	return pause
}

// underLoad runs faults beside a load, and then requires every answered message.
func (c *cluster) underLoad(faults func(*load)) {
	t := c.t
	// FIFO, since a leader that was frozen may deliver again from a standard queue.
	settings := vowq.Settings{FIFO: true, Visibility: 2 * time.Second, KeyWindow: time.Hour}
	l := &load{
		t: t, queue: newQueue(t, c.urls(), "orders", settings),
		answered: map[string]string{}, deleted: map[string]time.Time{}, lastOK: time.Now(),
	}
	sending, stopSending := context.WithCancel(t.Context())
	consuming, stopConsuming := context.WithCancel(t.Context())
	var senders, receivers sync.WaitGroup
	defer func() { stopSending(); stopConsuming(); senders.Wait(); receivers.Wait() }()
	for producer := range producers {
		senders.Go(func() { l.produce(sending, producer) })
	}
	for range consumers {
		receivers.Go(func() { l.consume(consuming) })
	}

	faults(l)

	c.awaitWhole()
	stopSending()
	senders.Wait()
	await(t, "every answered message to be delivered", func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		for body := range l.answered {
			if _, gone := l.deleted[body]; !gone {
				return t.Failed()
			}
		}
		return true
	})
	l.mu.Lock()
	defer l.mu.Unlock()
	t.Logf("%d messages were answered, and %d deleted", len(l.answered), len(l.deleted))
}

func TestLeadersAreLostUnderLoad(t *testing.T) {
	c := startCluster(t)
	c.underLoad(func(l *load) {
		pauses := map[string][]time.Duration{}
		for range *rounds {
			for _, way := range []string{"kill -9", "SIGSTOP", "SIGTERM"} {
				leader := c.nodes[c.awaitWhole()]
				l.awaitSends()
				map[string]func(){"kill -9": leader.Kill, "SIGTERM": leader.Stop, "SIGSTOP": func() { leader.Signal(syscall.SIGSTOP) }}[way]()
				pauses[way] = append(pauses[way], l.awaitSends().Round(time.Millisecond))
				if way == "SIGSTOP" {
					leader.Signal(syscall.SIGCONT)
				} else {
					leader.Restart()
				}
			}
		}
		for way, list := range pauses {
			slices.Sort(list)
			t.Logf("%s: sends paused for %v", way, list)
		}
	})
}
