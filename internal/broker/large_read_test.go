package broker_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/queue"
)

func TestLargeReadsWaitForASlotAndSmallOnesPass(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.create("q", func(*queue.Settings) {})
		for range 2 {
			r.send("q", strings.Repeat("x", 600<<10))
		}
		peek := func(limit int) *broker.Inbox {
			inbox := &broker.Inbox{Throttled: true}
			_, _, err := r.Search(t.Context(), queue.Queue, "q", new(filter.Search), 0, limit, inbox)
			must(0, err)
			return inbox
		}
		var last *broker.Inbox
		for range 2 * runtime.GOMAXPROCS(0) {
			last = peek(2)
		}
		large, small := begin(func() { peek(2) }), begin(func() { peek(1) })
		if large() || !small() {
			t.Errorf("with every slot taken, the large read ended: %v; the small one: %v", large(), small())
		}
		if last.Release(); !large() {
			t.Error("a free slot was not taken")
		}
	})
}
