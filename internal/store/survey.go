package store

import (
	"cmp"
	"iter"
	"slices"
)

// holding is what one checkpoint needs of one segment.
type holding struct {
	*segment
	bodies int    // with repeats
	bytes  uint64 // with repeats
	digest uint64 // of the live bodies, in any order; segment.fingerprint is that of the last survey
	live   []span // the exact runs, during a survey
}

// takeStock walks the live bodies once. It returns the segments that lie wholly behind
// the checkpoint, and the manifest.
func (s *Store) takeStock(c Checkpoint) ([]*holding, manifest) {
	m := manifest{at: c.At, head: c.At.End}
	var behind []*holding
	all := s.segments.all()
	for i, g := range all {
		if i == len(all)-1 || all[i+1].start > c.At.End {
			m.head = g.start
			break
		}
		behind = append(behind, &holding{segment: g})
	}
	visitBodies(behind, c.Live, func(h *holding, body span) {
		h.bodies++
		h.bytes += uint64(body.length())
		h.digest += scramble(scramble(body.start) + body.end)
	})
	for _, h := range behind {
		if h.bodies > 0 {
			m.needs = append(m.needs, need{span{h.start, h.end.Load()}, h.bytes})
		}
	}
	return behind, m
}

// scramble spreads a number's bits, so that different sets seldom have the same sum.
func scramble(x uint64) uint64 {
	x *= 0x9e3779b97f4a7c15
	return (x ^ x>>32) * 0xd6e8feb86659fd93
}

// visitBodies calls visit for each live body that lies in one of the holdings.
func visitBodies(holdings []*holding, live iter.Seq2[uint64, uint32], visit func(*holding, span)) {
	if len(holdings) == 0 || live == nil {
		return
	}
	segments := make([]*segment, len(holdings))
	for i, h := range holdings {
		segments[i] = h.segment
	}
	all := span{segments[0].start, segments[len(segments)-1].end.Load()}
	var h *holding
	var current span // neighbours in a queue are mostly neighbours in the log
	for position, size := range live {
		if size == 0 || position < all.start || position >= all.end {
			continue
		}
		if position < current.start || position >= current.end {
			i := findSegment(segments, position)
			if i < 0 {
				continue
			}
			h = holdings[i]
			current = span{h.start, h.end.Load()}
		}
		visit(h, span{position, min(position+uint64(size), current.end)})
	}
}

// survey walks the live bodies again, and works out the exact runs of the holdings.
func survey(holdings []*holding, live iter.Seq2[uint64, uint32], maxBodies int) {
	for _, h := range holdings {
		h.live = make([]span, 0, min(h.bodies, maxBodies))
	}
	visitBodies(holdings, live, func(h *holding, body span) {
		if len(h.live) == cap(h.live) {
			// Repeats must cost no memory. Growing keeps the sorting amortised.
			h.live = mergeRuns(h.live)
			h.live = slices.Grow(h.live, len(h.live))
		}
		h.live = append(h.live, body)
	})
	for _, h := range holdings {
		h.live = mergeRuns(h.live)
		h.fingerprint, h.packedSize = h.digest, packedSize(h.live)
	}
}

// mergeRuns sorts the runs, and joins those whose gap is no larger than a table entry.
func mergeRuns(runs []span) []span {
	slices.SortFunc(runs, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	merged := runs[:0]
	for _, run := range runs {
		if last := len(merged) - 1; last >= 0 && run.start <= merged[last].end+packEntrySize {
			merged[last].end = max(merged[last].end, run.end)
		} else {
			merged = append(merged, run)
		}
	}
	return merged
}
