package faults_test

import (
	"context"
	"flag"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/compat/harness"
)

var kills = flag.Int("kills", 6, "how often TestSoak kills the broker")

const (
	// A broker lives up to shortLife. Every longLifeEvery-th one lives until it
	// may be in the middle of a checkpoint or of reclaiming.
	shortLife     = 400 * time.Millisecond
	longLife      = 3100 * time.Millisecond
	longLifeEvery = 5
	// sendPause bounds the load, so that a long soak fits on any disk.
	sendPause = 4 * time.Millisecond
)

func TestSoak(t *testing.T) {
	b := harness.Start(t)
	l := newLedger(t)
	l.abandonOneIn = 50
	busy := []front{
		nativeFront(t, b, "native", vowq.Settings{}),
		nativeFront(t, b, "native.fifo", vowq.Settings{FIFO: true}),
		nativeFront(t, b, "delayed", vowq.Settings{Delay: 300 * time.Millisecond}),
		sqsFront(t, b, "sqs"),
		nsqTCPFront(t, b, "nsq-tcp"),
		nsqHTTPFront(t, b, "nsq-http"),
	}
	// Nobody consumes this one until the end, so its bodies have to be rewritten into packs.
	backlog := nativeFront(t, b, "backlog", vowq.Settings{})

	var stops []func()
	keepSending := func(f front, largest int) {
		stops = append(stops, keepUp(t, func(ctx context.Context) error {
			time.Sleep(sendPause)
			return l.send(ctx, f, 1+rand.IntN(10), rand.IntN(1+largest>>rand.IntN(8)))
		}))
	}
	keepSending(backlog, 256)
	for _, f := range busy {
		keepSending(f, 64<<10)
		stops = append(stops, keepUp(t, func(ctx context.Context) error { return f.consume(ctx, l) }))
	}
	for kill := 1; kill <= *kills && !t.Failed(); kill++ {
		life := rand.N(shortLife)
		if kill%longLifeEvery == 0 {
			life += longLife
		}
		time.Sleep(life)
		b.Kill()
		mustRun(t, b, "check", b.Data)
		b.Restart()
	}
	for _, stop := range stops {
		stop()
	}

	l.mu.Lock()
	l.abandonOneIn = 0
	l.mu.Unlock()
	all := append(slices.Clip(busy), backlog)
	for _, f := range all {
		f.drain(t, b, l)
	}
	l.expectNothingLost(all...)
	b.Stop()
	t.Logf("%d kills; %s", *kills, mustRun(t, b, "check", b.Data))
}
