package store

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sort"
)

// placedRun is a stretch of the log, and where a file has it.
type placedRun struct {
	span
	offset int64
}

// in returns as much of the run as the file holds.
func (run placedRun) in(file []byte) []byte {
	size := int64(len(file))
	return file[min(run.offset, size):min(run.offset+run.length(), size)]
}

func (r *Remains) addPack(needed span) *source {
	name := positionName(needed.start, packSuffix)
	g := &source{span: needed, name: name, size: r.found.sizes[name], pack: true}
	r.sources, r.total = append(r.sources, g), r.total+g.size
	pack, err := (&Store{dir: r.dir, salt: r.meta.salt}).openPack(needed.start, g.size)
	if g.damaged = err != nil; err == nil {
		g.end = max(g.end, pack.end.Load())
	} else if r.noteError(err) != nil {
		r.note(name, 0, err.Error())
	}
	return g
}

// readTable keeps the entries that verify. It does not need the header: the table ends
// where the first run begins.
func (r *Remains) readTable(g *source, file []byte) {
	g.runs = nil
	for at, end := int64(packHeaderSize), int64(len(file)); at+packEntrySize <= end; at += packEntrySize {
		entry := file[at:][:packEntrySize]
		start, length, offset := le.Uint64(entry), uint64(le.Uint32(entry[8:])), int64(le.Uint32(entry[12:]))
		if !r.meta.salt.sealed(g.start+uint64(at), entry) || start < g.start || offset <= at {
			r.noteIn(g, at, "an entry of its table is bad")
			continue
		}
		g.runs, end = append(g.runs, placedRun{span{start, start + length}, offset}), min(end, offset)
		g.end = max(g.end, start+length)
	}
}

// Bodies says how to tell a stored message from other bytes.
type Bodies struct {
	// Sound reports whether record is the message that was stored at position.
	Sound func(record []byte, position uint64) bool
	// MayStart is a quick guess at whether a message starts at p[0].
	MayStart func(p []byte) bool
}

// Verify returns the positions of those live bodies that are damaged or missing.
func (r *Remains) Verify(ctx context.Context, live iter.Seq2[uint64, uint32], bodies Bodies) (lost map[uint64]bool, err error) {
	lost = map[uint64]bool{}
	doubtful := map[*source][]span{}
	for position, size := range live {
		body := span{position, position + uint64(size)}
		if g := r.sourceOf(position); g == nil {
			lost[position] = true
		} else if body.end > g.sound { // a frame's checksum covers its bodies
			doubtful[g] = append(doubtful[g], body)
		}
	}
	var file []byte
	for _, g := range r.sources {
		if !g.pack && len(doubtful[g]) == 0 {
			continue
		}
		if file, err = r.readSource(ctx, g, file); err != nil {
			return nil, err
		}
		r.verifyIn(g, file, ascending(doubtful[g]), bodies, lost)
	}
	if len(lost) > 0 && len(r.Damage) == 0 {
		r.note(checkpointName, 0, "it names messages that no segment holds")
	}
	return lost, nil
}

func (r *Remains) sourceOf(position uint64) *source {
	i := sort.Search(len(r.sources), func(i int) bool { return r.sources[i].start > position })
	if i == 0 {
		return nil
	}
	return r.sources[i-1]
}

func ascending(bodies []span) []span {
	slices.SortFunc(bodies, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return slices.Compact(bodies)
}

func (r *Remains) verifyIn(g *source, file []byte, wanted []span, bodies Bodies, lost map[uint64]bool) {
	if g.pack {
		r.readTable(g, file)
	}
	search := bodySearch{Bodies: bodies, file: file}
	for _, body := range wanted {
		place, listed := g.locate(body)
		switch {
		case !g.pack && place.offset >= g.size || g.pack && body.start >= g.end:
			lost[body.start] = true // it was in a file that is missing
		case listed && bodies.Sound(place.in(file), body.start):
			g.damaged = g.damaged || !g.pack // past the last sound frame, so only a pack can keep it
		case listed:
			lost[body.start] = true
			r.noteIn(g, place.offset, "a message fails its checksum")
		case !search.find(g, body):
			lost[body.start] = true
			r.noteIn(g, 0, "its table lacks a message")
		}
	}
	if len(search.found) > 0 {
		g.runs = append(g.runs, search.found...)
		slices.SortFunc(g.runs, func(a, b placedRun) int { return cmp.Compare(a.start, b.start) })
	}
}

// runAfter returns the index of the first run that ends after position.
func (g *source) runAfter(position uint64) int {
	return sort.Search(len(g.runs), func(i int) bool { return g.runs[i].end > position })
}

func (g *source) locate(body span) (place placedRun, listed bool) {
	if !g.pack {
		return placedRun{body, int64(body.start - g.start)}, true
	}
	i := g.runAfter(body.start)
	if i == len(g.runs) || body.start < g.runs[i].start {
		return place, false
	}
	return placedRun{body, g.runs[i].offset + int64(body.start-g.runs[i].start)}, true
}

// bodySearch finds bodies, in ascending order, whose entries in a pack's table are lost.
// They still lie in that order, between the runs that are listed.
type bodySearch struct {
	Bodies
	file   []byte
	starts []int64 // where a body may start, after the last one found
	listed bool
	found  []placedRun
}

func (s *bodySearch) find(g *source, body span) bool {
	for at := 0; !s.listed && at < len(s.file); at++ {
		if s.MayStart(s.file[at:]) {
			s.starts = append(s.starts, int64(at))
		}
	}
	s.listed = true
	from, to, next := int64(0), int64(len(s.file)), g.runAfter(body.start)
	if next > 0 {
		from = g.runs[next-1].offset
	}
	if next < len(g.runs) {
		to = min(to, g.runs[next].offset)
	}
	for i, _ := slices.BinarySearch(s.starts, from); i < len(s.starts) && s.starts[i]+body.length() <= to; i++ {
		if place := (placedRun{body, s.starts[i]}); s.Sound(place.in(s.file), body.start) {
			s.starts, s.found = s.starts[i+1:], append(s.found, place)
			return true
		}
	}
	return false
}
