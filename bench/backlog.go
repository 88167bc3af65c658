package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// shortQueue is the backlog that the others are compared with.
	shortQueue = 200_000
	// maxRedisBacklog keeps Redis, which holds everything in memory, under a gigabyte.
	maxRedisBacklog = 2_000_000
)

func fill(d driver, p *process, queue string, count int64) float64 {
	return load{shape: batches, size: small, driver: d, address: p.address, queue: queue, messages: count}.run().rate
}

// firstDelivery kills the process and times its start, up to one message.
func firstDelivery(d driver, p *process) time.Duration {
	p.kill()
	began := time.Now()
	p.launch()
	p.await(func() {
		c := dial(p.address)
		defer c.Close()
		d.consume(c, queueName, func() bool { return false })
	})
	return time.Since(began)
}

func (b *bench) backlog() {
	t := newTable("With a backlog; 256-byte bodies",
		"waiting\tbytes each, running\tafter a restart\tfirst delivery after kill -9\tRedis's\tsending\tdraining, cold cache\tp99 from send to delivery elsewhere")
	defer t.print()
	for text := range strings.SplitSeq(*backlogs, ",") {
		count := must(strconv.ParseInt(text, 10, 64))
		redisStart := "-"
		if count <= maxRedisBacklog {
			p, remove := b.start(redis())
			fill(redisDriver{}, p, queueName, count)
			redisStart = rounded(firstDelivery(redisDriver{}, p)).String()
			remove()
		}
		b.measureBacklog(t, count, redisStart)
	}
}

// measureBacklog counts memory above that of the same broker with empty queues
// and warm buffers, and rates against a short queue's, taken in turns.
func (b *bench) measureBacklog(t table, count int64, redisStart string) {
	d := nsqDriver{}
	short, removeShort := b.start(b.lone())
	defer removeShort()
	p, remove := b.start(b.lone())
	defer remove()
	started := p.resident()
	for range 100 { // through a few checkpoints, and never many at once
		fill(d, p, queueName, shortQueue/20)
		p.call("POST", "/v1/queues/"+queueName+":c/purge", "")
	}
	warm := p.resident()

	fill(d, p, queueName, count)
	running := p.resident()
	start := firstDelivery(d, p)
	restarted := p.resident()

	var sending, draining []result
	for range 2**rounds + 1 {
		sending = append(sending, result{rate: fill(d, p, queueName, shortQueue) / fill(d, short, queueName, shortQueue)})
		p.forgetCache()
		draining = append(draining, result{rate: drain(d, p.address, queueName, shortQueue) / drain(d, short.address, queueName, shortQueue)})
	}

	elsewhere := deliveryBesideADrain(p)
	t.row("%d\t%.1f\t%.1f\t%s\t%s\t%.2f of short\t%.2f of short\t%s", count, float64(running-warm)/float64(count), float64(restarted-started)/float64(count),
		rounded(start), redisStart, median(sending, rateOf), median(draining, rateOf), rounded(elsewhere))
}

// deliveryBesideADrain returns the p99 of the time from a send to another queue until its delivery.
func deliveryBesideADrain(p *process) time.Duration {
	const trips = 200
	d := nsqDriver{}
	p.prepare(d, "other")
	p.forgetCache()
	var drainers crew
	defer drainers.dismiss()
	for range 4 {
		drainers.add(p.address, func(c *conn) { d.consume(c, queueName, func() bool { return true }) })
	}
	producer, consumer := dial(p.address), dial(p.address)
	defer producer.Close()
	defer consumer.Close()
	send, sentAt := d.sender(producer, "other", make([]byte, small), 1), time.Now()
	var took []time.Duration
	send()
	d.consume(consumer, "other", func() bool {
		took, sentAt = append(took, time.Since(sentAt)), time.Now()
		send()
		return len(took) < trips
	})
	drainers.checkSoFar()
	slices.Sort(took)
	return took[trips*99/100]
}

// metric returns the value of the series that is written so.
func (p *process) metric(series string) float64 {
	for line := range strings.Lines(string(p.call("GET", "/metrics", ""))) {
		if value, found := strings.CutPrefix(line, series+" "); found {
			return must(strconv.ParseFloat(strings.TrimSpace(value), 64))
		}
	}
	panic(failure{fmt.Errorf("there is no series %s", series)})
}
