package queue

import (
	"fmt"
	"strconv"
	"testing"
)

// BenchmarkGroups times one message sent, received and deleted, with a standing
// backlog in one group or each in its own.
func BenchmarkGroups(b *testing.B) {
	for _, fifo := range []bool{true, false} {
		for _, size := range [][2]int{{1000, 1}, {1_000_000, 1}, {1000, 1000}, {1_000_000, 1_000_000}} {
			waiting, groups := size[0], size[1]
			b.Run(fmt.Sprintf("fifo=%v/waiting=%d/groups=%d", fifo, waiting, groups), func(b *testing.B) {
				r, settings, sent := newRig(b), DefaultSettings(), 0
				settings.FIFO = fifo
				must(r.Create(Queue, "q", settings))
				send := func() {
					sent++
					must(r.send(Queue, "q", Message{Group: strconv.Itoa(sent % groups)}))
					r.Seal(r.facts, frameGap)
				}
				for range waiting {
					send()
				}
				var got Received
				for b.Loop() {
					send()
					got = must(r.Receive("q", Want{Max: 1}, got.Deliveries[:0]))
					must(0, r.Settle("q", []Settlement{{Receipt: got.Deliveries[0].Receipt}}))
				}
			})
		}
	}
}
