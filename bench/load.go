package main

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	small = 256
	large = 16 << 10
	// maxRunBytes ends a timed run early, before it fills the disk or Redis's memory.
	maxRunBytes = 24 << 30
)

// A shape is who sends and who consumes.
type shape struct {
	name                      string
	senders, batch, consumers int
}

var (
	oneSender   = shape{"one sender, waiting for each OK", 1, 1, 0}
	manySenders = shape{"64 senders", 64, 1, 0}
	batches     = shape{"4 senders, batches of 100", 4, 100, 0}
	endToEnd    = shape{"64 senders and 4 consumers that finish each message", 64, 1, 4}
	shapes      = []shape{oneSender, manySenders, batches, endToEnd}
)

// A load is a shape on one server, for a time or for a number of messages.
type load struct {
	shape
	driver   driver
	address  string
	queue    string
	size     int
	duration time.Duration
	messages int64
	rate     float64 // over all senders; zero is as fast as they can
}

type result struct {
	rate     float64 // finished messages a second, or without consumers, sent ones
	p50, p99 time.Duration
}

// A crew is goroutines that each have a connection.
type crew struct {
	errgroup.Group
	conns   []*conn
	failure atomic.Pointer[error] // the first
}

func (w *crew) add(address string, work func(*conn)) {
	c := dial(address)
	w.conns = append(w.conns, c)
	w.Go(func() (err error) {
		defer func() {
			if err != nil {
				w.failure.CompareAndSwap(nil, &err)
			}
		}()
		defer catch(&err)
		work(c)
		return nil
	})
}

// checkSoFar fails if anyone has, and does not wait for the others.
func (w *crew) checkSoFar() {
	if err := w.failure.Load(); err != nil {
		check(*err)
	}
}

// dismiss hangs up on those that are still at work.
func (w *crew) dismiss() {
	for _, c := range w.conns {
		_ = c.Close()
	}
	_ = w.Wait() // they fail now
}

func (l load) run() result {
	var sent, finished atomic.Int64
	var senders, consumers crew
	defer senders.dismiss()
	defer consumers.dismiss()
	queue, limit := cmp.Or(l.queue, queueName), cmp.Or(l.messages, int64(maxRunBytes/l.size))
	for range l.consumers {
		consumers.add(l.address, func(c *conn) { l.driver.consume(c, queue, func() bool { return finished.Add(1) > 0 }) })
	}
	waits, start := make([][]time.Duration, l.senders), make(chan struct{})
	var began time.Time
	for i := range waits {
		senders.add(l.address, func(c *conn) {
			send := l.driver.sender(c, queue, bytes.Repeat([]byte("x"), l.size), l.batch)
			<-start
			pace, stop := l.pacer()
			defer stop()
			for {
				at := pace()
				if l.duration > 0 && at.Sub(began) >= l.duration {
					return
				}
				if sent.Add(int64(l.batch)) > limit {
					sent.Add(-int64(l.batch))
					return
				}
				send()
				waits[i] = append(waits[i], time.Since(at))
			}
		})
	}
	began = time.Now()
	close(start)
	check(senders.Wait())
	consumers.checkSoFar()
	count, took := sent.Load(), time.Since(began)
	if l.consumers > 0 {
		count = finished.Load()
	}
	all := slices.Concat(waits...)
	slices.Sort(all)
	return result{float64(count) / took.Seconds(), all[len(all)/2], all[len(all)*99/100]}
}

// pacer returns a function that waits for one sender's next turn. A send's wait
// counts from when that was due, so that a stall shows in every send that it held up.
func (l load) pacer() (wait func() time.Time, stop func()) {
	if l.rate == 0 {
		return time.Now, func() {}
	}
	interval := time.Duration(float64(l.senders*l.batch) / l.rate * float64(time.Second))
	return newTicker(1+rand.N(interval), interval)
}

// drain has four consumers finish count messages, and returns their rate.
func drain(d driver, address, queue string, count int64) float64 {
	var consumers crew
	var finished atomic.Int64
	defer consumers.dismiss()
	done, began := make(chan error, 2), time.Now()
	for range 4 {
		consumers.add(address, func(c *conn) {
			d.consume(c, queue, func() bool {
				n := finished.Add(1)
				if n == count {
					c.flush()
					done <- nil
				}
				return n < count
			})
		})
	}
	go func() { done <- consumers.Wait() }()
	check(<-done)
	return float64(count) / time.Since(began).Seconds()
}

func median[T cmp.Ordered](results []result, of func(result) T) T {
	return of(slices.SortedFunc(slices.Values(results), func(a, b result) int { return cmp.Compare(of(a), of(b)) })[len(results)/2])
}

func rateOf(r result) float64 { return r.rate }

func rounded(d time.Duration) time.Duration {
	if d > 100*time.Millisecond {
		return d.Round(time.Millisecond)
	}
	return d.Round(10 * time.Microsecond)
}
