package store

import (
	"cmp"
	"iter"
	"slices"

	"github.com/vowq/vowq/internal/store/layout"
)

// segmentUse is what one checkpoint needs of one segment.
type segmentUse struct {
	*segment
	bodies int           // with repeats
	bytes  uint64        // with repeats
	digest uint64        // of the live bodies, in any order; segment.fingerprint is that of the last survey
	live   []layout.Span // the exact runs, during a survey
}

// measureSegments walks the live bodies once. It returns the segments that lie wholly behind
// the checkpoint, and the manifest.
func (s *Store) measureSegments(c Checkpoint) ([]*segmentUse, layout.Manifest) {
	m := layout.Manifest{At: c.At, Head: c.At.End}
	var behind []*segmentUse
	all := s.segments.all()
	for i, g := range all {
		if i == len(all)-1 || all[i+1].start > c.At.End {
			m.Head = g.start
			break
		}
		behind = append(behind, &segmentUse{segment: g})
	}
	visitBodies(behind, c.Live, func(h *segmentUse, body layout.Span) {
		h.bodies++
		h.bytes += uint64(body.Length())
		h.digest += scramble(scramble(body.Start) + body.End)
	})
	for _, h := range behind {
		if h.bodies > 0 {
			m.Needs = append(m.Needs, layout.Need{Span: layout.Span{Start: h.start, End: h.end.Load()}, Live: h.bytes})
		}
	}
	return behind, m
}

// scramble spreads a number's bits, so that different sets seldom have the same sum.
func scramble(x uint64) uint64 {
	x *= 0x9e3779b97f4a7c15
	return (x ^ x>>32) * 0xd6e8feb86659fd93
}

// visitBodies calls visit for each live body that lies in one of the segments.
func visitBodies(uses []*segmentUse, live iter.Seq2[uint64, uint32], visit func(*segmentUse, layout.Span)) {
	if len(uses) == 0 || live == nil {
		return
	}
	segments := make([]*segment, len(uses))
	for i, h := range uses {
		segments[i] = h.segment
	}
	all := layout.Span{Start: segments[0].start, End: segments[len(segments)-1].end.Load()}
	var h *segmentUse
	var current layout.Span // neighbours in a queue are mostly neighbours in the log
	for position, size := range live {
		if size == 0 || position < all.Start || position >= all.End {
			continue
		}
		if position < current.Start || position >= current.End {
			i := findSegment(segments, position)
			if i < 0 {
				continue
			}
			h = uses[i]
			current = layout.Span{Start: h.start, End: h.end.Load()}
		}
		visit(h, layout.Span{Start: position, End: min(position+uint64(size), current.End)})
	}
}

// survey walks the live bodies again, and works out the exact runs of the segments.
func survey(uses []*segmentUse, live iter.Seq2[uint64, uint32], maxBodies int) {
	for _, h := range uses {
		h.live = make([]layout.Span, 0, min(h.bodies, maxBodies))
	}
	visitBodies(uses, live, func(h *segmentUse, body layout.Span) {
		if len(h.live) == cap(h.live) {
			// Repeats must cost no memory. Growing keeps the sorting amortised.
			h.live = mergeRuns(h.live)
			h.live = slices.Grow(h.live, len(h.live))
		}
		h.live = append(h.live, body)
	})
	for _, h := range uses {
		h.live = mergeRuns(h.live)
		h.fingerprint, h.packedSize = h.digest, layout.PackedSize(h.live)
	}
}

// mergeRuns sorts the runs, and joins those whose gap is no larger than a table entry.
func mergeRuns(runs []layout.Span) []layout.Span {
	slices.SortFunc(runs, func(a, b layout.Span) int { return cmp.Compare(a.Start, b.Start) })
	merged := runs[:0]
	for _, run := range runs {
		if last := len(merged) - 1; last >= 0 && run.Start <= merged[last].End+layout.PackEntrySize {
			merged[last].End = max(merged[last].End, run.End)
		} else {
			merged = append(merged, run)
		}
	}
	return merged
}
