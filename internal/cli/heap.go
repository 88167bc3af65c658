package cli

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Go lets the heap grow to twice what is live before it collects. A large backlog
// is mostly packed bytes without pointers, which cost a collection next to nothing,
// so they need not be doubled.
const (
	// Up to this much, such bytes are the broker's buffers, and get the usual room.
	ordinaryPackedBytes = 24 << 20
	// Beyond it, they get one part in this many.
	packedRoomShare = 4
)

// fitCollector keeps the garbage collector's pace fitted to the heap until ctx
// ends, unless the operator has set it.
func fitCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	for current := 100; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		metrics.Read(heap)
		if percent := collectorPercent(int64(heap[0].Value.Uint64()), int64(heap[1].Value.Uint64())); percent != current {
			debug.SetGCPercent(percent)
			current = percent
		}
	}
}

// collectorPercent moves in steps of five, since each change stops the world for a moment.
func collectorPercent(live, withPointers int64) int {
	backlog := live - withPointers - ordinaryPackedBytes
	if backlog <= 0 {
		return 100
	}
	room := live - backlog + backlog/packedRoomShare
	return int(room*20/live) * 5
}
