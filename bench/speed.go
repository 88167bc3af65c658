package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

func (b *bench) speed() {
	contenders := slices.Concat(b.otherLike(b.lone()), []contender{redis(), b.lone()}, b.peers())
	if nothing := nothingOver("nsq", nsqDriver{}); !matches(*without, nothing.name) {
		contenders = append(contenders, nothing)
	}
	for _, size := range []int{small, large} {
		fmt.Printf("\nA bare pwrite and fdatasync of %d bytes: %.0f a second\n", size, 1/b.bareSync(size).Seconds())
		for _, s := range shapes {
			b.compare(s, size, contenders...)
		}
	}
	fmt.Println("\nRedis and beanstalkd answer each acknowledgement; NSQ's FIN and NATS's ack get no answer.")
}

func (b *bench) http() {
	for _, vowq := range []contender{b.vowqOver("vowq, /v1", httpDriver{}), b.vowqOver("vowq, SQS", httpDriver{sqs: true})} {
		b.compare(manySenders, small, append(b.otherLike(vowq), nothingOver("http", vowq.driver), vowq)...)
	}
}

// measure gives a contender an empty directory for one timed run.
func (b *bench) measure(c contender, l load) result {
	p, remove := b.start(c)
	defer remove()
	l.driver, l.address, l.duration = c.driver, p.address, *duration
	return l.run()
}

// compare lets contenders take turns. Ratios are to the first, round by round.
func (b *bench) compare(s shape, size int, contenders ...contender) {
	title := fmt.Sprintf("%s; %d-byte bodies", s.name, size)
	if !matches(*only, title) {
		return
	}
	contenders = slices.DeleteFunc(slices.Clone(contenders), func(c contender) bool { return c.idle && s.consumers > 0 })
	results := make([][]result, len(contenders))
	for range *rounds {
		// A run inherits the disk from the one before. In a fixed order, that can favour one of two equals by a fifth.
		for _, i := range rand.Perm(len(contenders)) {
			results[i] = append(results[i], b.measure(contenders[i], load{shape: s, size: size}))
		}
	}
	t := newTable(title, "\tmessages/s\tleast to most\tp50\tp99\tratio\tan OK means")
	defer t.print()
	byRate := func(a, b result) int { return cmp.Compare(a.rate, b.rate) }
	for i, runs := range results {
		ratios := slices.Clone(runs)
		for round := range ratios {
			ratios[round].rate /= results[0][round].rate
		}
		t.row("%s\t%.0f\t%.0f to %.0f\t%s\t%s\t%.2f\t%s", contenders[i].name, median(runs, rateOf),
			slices.MinFunc(runs, byRate).rate, slices.MaxFunc(runs, byRate).rate,
			rounded(median(runs, func(r result) time.Duration { return r.p50 })),
			rounded(median(runs, func(r result) time.Duration { return r.p99 })),
			median(ratios, rateOf), contenders[i].promise)
	}
}

// tail runs long enough, with consumers, for checkpoints and reclaiming to take
// place. Others get the same load, to show how much of a wait is the machine's.
func (b *bench) tail() {
	t := newTable("At half of vowq's top rate; 256-byte bodies", "\t\tmessages/s\tp50\tp99\tp99 in bare syncs\tcheckpoints")
	defer t.print()
	for _, s := range []shape{{"one sender and a consumer", 1, 1, 1}, endToEnd} {
		top, sync := b.measure(b.lone(), load{shape: s, size: small}), b.bareSync(small)
		for _, c := range []contender{b.lone(), redis(), nothingOver("nsq", nsqDriver{})} {
			p, remove := b.start(c)
			l := load{shape: s, size: small, driver: c.driver, address: p.address, duration: 10 * *duration, rate: top.rate / 2}
			if c.idle {
				l.consumers, c.name = 0, c.name+", no consumers"
			}
			r, checkpoints := l.run(), ""
			if c.name == b.lone().name {
				checkpoints = fmt.Sprint(p.metric("vowq_checkpoints_total"))
			}
			remove()
			t.row("%s\t%s\t%.0f\t%s\t%s\t%.1f\t%s", s.name, c.name, r.rate, rounded(r.p50), rounded(r.p99), float64(r.p99)/float64(sync), checkpoints)
		}
	}
}
