package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// scale compares the broker's CPU time for each message, sent and finished,
// with what it is in the simple case above it.
func (b *bench) scale() {
	const count = 2_000_000
	d := nsqDriver{}
	throughOne := func(p *process) {
		fill(d, p, queueName, count)
		drain(d, p.address, queueName, count)
	}
	type scaleCase struct {
		name        string
		setUp, work func(*process)
	}
	cases := []scaleCase{
		{"one queue", func(*process) {}, throughOne},
		{"beside 10,000 queues that each hold a delayed message", func(p *process) {
			for i := range 10_000 {
				p.call("PUT", fmt.Sprint("/v1/queues/idle", i), "")
				p.call("POST", fmt.Sprint("/v1/queues/idle", i, "/messages?delay=1h"), "x")
			}
		}, throughOne},
		{"with a million delayed messages in the queue", func(p *process) {
			p.call("PATCH", "/v1/queues/"+queueName+":c", `{"delay":"1h"}`)
			fill(d, p, queueName, 1_000_000)
			p.call("PATCH", "/v1/queues/"+queueName+":c", `{"delay":0}`)
		}, throughOne},
		{"fan-out to 100 queues, for each copy", func(p *process) {
			p.call("PUT", "/v1/topics/fan", "")
			for i := range 100 {
				p.prepare(d, fmt.Sprint("copy", i))
				p.call("PUT", fmt.Sprint("/v1/topics/fan/subscriptions/copy", i, ":c"), "")
			}
		}, func(p *process) {
			fill(d, p, "fan", count/100)
			for i := range 100 {
				drain(d, p.address, fmt.Sprint("copy", i), count/100)
			}
		}},
		{"one queue, with new connections for each 200", func(*process) {},
			func(p *process) { inSmallParts(p, count, func(int) string { return queueName }) }},
		{"the same, each 200 through another of 10,000 queues", func(p *process) {
			for i := range 10_000 {
				p.prepare(d, fmt.Sprint("many", i))
			}
		}, func(p *process) { inSmallParts(p, count, func(i int) string { return fmt.Sprint("many", i) }) }},
	}
	cases = slices.DeleteFunc(cases, func(c scaleCase) bool { return !matches(*only, c.name) })
	costs, toOther := make([][]result, len(cases)), make([][]result, len(cases))
	for range *rounds {
		for i, c := range cases {
			costOf := func(vowq contender) float64 {
				p, remove := b.start(vowq)
				defer remove()
				c.setUp(p)
				before := p.cpu()
				c.work(p)
				return float64(p.cpu()-before) / count
			}
			cost := costOf(b.lone())
			costs[i] = append(costs[i], result{rate: cost})
			for _, other := range b.otherLike(b.lone()) {
				toOther[i] = append(toOther[i], result{rate: cost / costOf(other)})
			}
		}
	}
	t := newTable("The broker's CPU time for a message that is sent in a batch and finished", "\tCPU\tratio\tto the other vowq")
	defer t.print()
	var simple float64
	for i, c := range cases {
		cost, paired := median(costs[i], rateOf), "-"
		if strings.HasPrefix(c.name, "one queue") {
			simple = cost
		}
		if b.other != "" {
			paired = fmt.Sprintf("%.2f", median(toOther[i], rateOf))
		}
		t.row("%s\t%s\t%.2f\t%s", c.name, time.Duration(cost), cost/simple, paired)
	}
}

// inSmallParts sends and finishes count messages, with new connections for each 200.
func inSmallParts(p *process, count int, queueOf func(part int) string) {
	d, body := nsqDriver{}, make([]byte, small)
	for part := range count / window {
		c := dial(p.address)
		d.sender(c, queueOf(part), body, window)()
		check(c.Close())
		handleEach(p, queueOf(part), window, func(c *conn, _ int, id []byte) { c.put("FIN ", id, "\n") })
	}
}
