package repair

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sort"

	"github.com/vowq/vowq/internal/store/layout"
)

func (r *scanner) addPack(needed layout.Span) *segmentFile {
	name := layout.PositionName(needed.Start, layout.PackSuffix)
	g := &segmentFile{Span: needed, name: name, size: r.found.Sizes[name], pack: true}
	r.segments, r.total = append(r.segments, g), r.total+g.size
	header, err := layout.ReadPackHeader(r.dir, r.meta.Salt, needed.Start, g.size)
	if g.damaged = err != nil; err == nil {
		g.End = max(g.End, header.End)
	} else if r.collectDamage(err) != nil {
		r.addDamage(name, 0, err.Error())
	}
	return g
}

// readTable keeps the entries that verify. It does not need the header: the table ends
// where the first run begins.
func (r *scanner) readTable(g *segmentFile, file []byte) {
	g.runs = nil
	for at, end := int64(layout.PackHeaderSize), int64(len(file)); at+layout.PackEntrySize <= end; at += layout.PackEntrySize {
		run, sound := layout.DecodePackEntry(file[at:][:layout.PackEntrySize], r.meta.Salt, g.Start+uint64(at))
		if !sound || run.Start < g.Start || run.Offset <= at {
			r.addSegmentDamage(g, at, "an entry of its table is bad")
			continue
		}
		g.runs, end = append(g.runs, run), min(end, run.Offset)
		g.End = max(g.End, run.End)
	}
}

// bodyTests says how to tell a stored message from other bytes.
type bodyTests struct {
	// isSound reports whether record is the message that was stored at position.
	isSound func(record []byte, position uint64) bool
	// mayStart is a quick guess at whether a message starts at p[0].
	mayStart func(p []byte) bool
}

// verifyBodies returns the positions of those live bodies that are damaged or missing.
func (r *scanner) verifyBodies(ctx context.Context, live iter.Seq2[uint64, uint32], bodies bodyTests) (lost map[uint64]bool, err error) {
	lost = map[uint64]bool{}
	doubtful := map[*segmentFile][]layout.Span{}
	for position, size := range live {
		body := layout.Span{Start: position, End: position + uint64(size)}
		if g := r.segmentOf(position); g == nil {
			lost[position] = true
		} else if body.End > g.soundEnd { // a frame's checksum covers its bodies
			doubtful[g] = append(doubtful[g], body)
		}
	}
	var file []byte
	for _, g := range r.segments {
		if !g.pack && len(doubtful[g]) == 0 {
			continue
		}
		if file, err = r.readSegment(ctx, g, file); err != nil {
			return nil, err
		}
		r.verifyIn(g, file, ascending(doubtful[g]), bodies, lost)
	}
	if len(lost) > 0 && len(r.damage) == 0 {
		r.addDamage(layout.CheckpointName, 0, "it names messages that no segment holds")
	}
	return lost, nil
}

func (r *scanner) segmentOf(position uint64) *segmentFile {
	i := sort.Search(len(r.segments), func(i int) bool { return r.segments[i].Start > position })
	if i == 0 {
		return nil
	}
	return r.segments[i-1]
}

func ascending(bodies []layout.Span) []layout.Span {
	slices.SortFunc(bodies, func(a, b layout.Span) int { return cmp.Compare(a.Start, b.Start) })
	return slices.Compact(bodies)
}

func (r *scanner) verifyIn(g *segmentFile, file []byte, wanted []layout.Span, bodies bodyTests, lost map[uint64]bool) {
	if g.pack {
		r.readTable(g, file)
	}
	search := bodySearch{bodyTests: bodies, file: file}
	for _, body := range wanted {
		place, listed := g.locate(body)
		switch {
		case !g.pack && place.Offset >= g.size || g.pack && body.Start >= g.End:
			lost[body.Start] = true // it was in a file that is missing
		case listed && bodies.isSound(place.In(file), body.Start):
			g.damaged = g.damaged || !g.pack // past the last sound frame, so only a pack can keep it
		case listed:
			lost[body.Start] = true
			r.addSegmentDamage(g, place.Offset, "a message fails its checksum")
		case !search.find(g, body):
			lost[body.Start] = true
			r.addSegmentDamage(g, 0, "its table lacks a message")
		}
	}
	if len(search.found) > 0 {
		g.runs = append(g.runs, search.found...)
		slices.SortFunc(g.runs, func(a, b layout.Extent) int { return cmp.Compare(a.Start, b.Start) })
	}
}

// runAfter returns the index of the first run that ends after position.
func (g *segmentFile) runAfter(position uint64) int {
	return sort.Search(len(g.runs), func(i int) bool { return g.runs[i].End > position })
}

func (g *segmentFile) locate(body layout.Span) (place layout.Extent, listed bool) {
	if !g.pack {
		return layout.Extent{Span: body, Offset: int64(body.Start - g.Start)}, true
	}
	i := g.runAfter(body.Start)
	if i == len(g.runs) || body.Start < g.runs[i].Start {
		return place, false
	}
	return layout.Extent{Span: body, Offset: g.runs[i].Offset + int64(body.Start-g.runs[i].Start)}, true
}

// bodySearch finds bodies, in ascending order, whose entries in a pack's table are lost.
// They still lie in that order, between the runs that are listed.
type bodySearch struct {
	bodyTests
	file   []byte
	starts []int64 // where a body may start, after the last one found
	listed bool
	found  []layout.Extent
}

func (s *bodySearch) find(g *segmentFile, body layout.Span) bool {
	for at := 0; !s.listed && at < len(s.file); at++ {
		if s.mayStart(s.file[at:]) {
			s.starts = append(s.starts, int64(at))
		}
	}
	s.listed = true
	from, to, next := int64(0), int64(len(s.file)), g.runAfter(body.Start)
	if next > 0 {
		from = g.runs[next-1].Offset
	}
	if next < len(g.runs) {
		to = min(to, g.runs[next].Offset)
	}
	for i, _ := slices.BinarySearch(s.starts, from); i < len(s.starts) && s.starts[i]+body.Length() <= to; i++ {
		if place := (layout.Extent{Span: body, Offset: s.starts[i]}); s.isSound(place.In(s.file), body.Start) {
			s.starts, s.found = s.starts[i+1:], append(s.found, place)
			return true
		}
	}
	return false
}
