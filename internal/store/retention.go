package store

import (
	"context"
	"math"
	"sort"
	"time"
)

// retention is what keeps reclaiming from segments that another node may need.
type retention struct {
	keepFrom    uint64
	pinnedUntil time.Time
	heldBack    uint64 // the end of the oldest segment that the last checkpoint had to leave, or 0
}

// SegmentSize returns the size past which a segment rolls.
func (h *History) SegmentSize() uint64 { return uint64(h.store.limits.segment) }

// Keep spares the log from position on from being reclaimed, unless space is short.
// Until the first call, all of it is spared.
func (h *History) Keep(position uint64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.keepFrom = position
}

// reclaimable returns the position up to which segments may go.
func (h *History) reclaimable() uint64 {
	if h.store.spaceIsShort() {
		return math.MaxUint64
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Now().Before(h.pinnedUntil) {
		return 0
	}
	return h.keepFrom
}

func (h *History) withoutRetained(behind []*segmentUse) []*segmentUse {
	limit := h.reclaimable()
	n := sort.Search(len(behind), func(i int) bool { return behind[i].end.Load() > limit })
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.heldBack = 0; n < len(behind) {
		h.heldBack = behind[n].end.Load()
	}
	return behind[:n]
}

// CheckpointDue is [Store.CheckpointDue], but also true once something that the last
// checkpoint had to leave may go.
func (h *History) CheckpointDue(a Activity) bool {
	h.mu.Lock()
	heldBack := h.heldBack
	h.mu.Unlock()
	return h.store.CheckpointDue(a) ||
		heldBack != 0 && heldBack <= h.reclaimable() && h.store.pins.Load() == 0 && a.Age >= reclaimDelay
}

// Checkpoint is [Store.Checkpoint]. The cluster must have committed c.At.
func (h *History) Checkpoint(ctx context.Context, c Checkpoint) error {
	defer h.forgetReclaimed()
	return h.store.Checkpoint(ctx, c)
}
