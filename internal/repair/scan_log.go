package repair

import (
	"bytes"
	"context"
	"fmt"

	"github.com/vowq/vowq/internal/store/layout"
)

// A logVisitor is handed what the segments hold, in log order. at is the position of p[0],
// and p is valid only during the call.
type logVisitor interface {
	// batch is given facts that are as they were written.
	batch(p []byte, at uint64) error
	// cancelBodyDamage is given a batch that fails its checksum. It returns a copy that passes if
	// only message bodies are damaged.
	cancelBodyDamage(p []byte, at uint64) []byte
	// gap is given bytes of the log whose facts are lost, or none if those are lost too.
	gap(p []byte, at uint64)
}

// walkLog verifies every frame, and hands s what lies at or after the position from.
func (r *scanner) walkLog(ctx context.Context, from uint64, s logVisitor) error {
	w := walker{scanner: r, to: s, from: from, reached: max(from, layout.Origin.End)}
	for i, g := range r.segments {
		if g.pack && g.End <= from {
			continue
		}
		var err error
		if w.file, err = r.readSegment(ctx, g, w.file); err != nil {
			return err
		}
		if g.pack {
			w.pack(g)
		} else {
			w.log(g, i == len(r.segments)-1)
		}
	}
	if end := max(r.synced.End, r.meta.NewestSegment, r.manifest.At.End); w.reached < end {
		s.gap(nil, w.reached)
	}
	if r.meta.Term != 0 && r.last.Term > r.meta.Term {
		r.addDamage(layout.MetaName, 0, "it is older than the log")
	}
	return nil
}

type walker struct {
	*scanner
	to      logVisitor
	from    uint64
	reached uint64 // everything before this position has been handed over
	file    []byte
}

func (w *walker) pack(g *segmentFile) {
	w.gap(layout.Span{Start: g.Start, End: g.Start}, nil)
	w.readTable(g, w.file)
	for _, run := range g.runs {
		w.gap(run.Span, run.In(w.file))
	}
}

// log goes through g's frames. Past the end of what was synced, bytes that are no frame
// are a torn tail, zeros, or what a recycled file held before.
func (w *walker) log(g *segmentFile, newest bool) {
	if !newest && w.hasManifest {
		w.file = w.file[:min(int64(len(w.file)), g.Length())]
	}
	at := g.Start
	for at < g.Start+uint64(len(w.file)) {
		h, sound := w.headerAt(g, at)
		payload, whole := w.payloadAt(g, at, h)
		if sound && whole && w.meta.Salt.Checksum(at, payload) == h.Checksum {
			w.last = layout.Mark{Index: h.Index, Term: h.Term, End: at + layout.FrameHeaderSize + uint64(h.Length)}
			if at = w.frame(g, at, h, payload); !g.damaged {
				g.soundEnd = at
			}
			continue
		}
		next, found := w.nextHeader(g, at+1)
		if at >= g.End && (!found || newest && !w.laterFrameProvesSync(g, next)) {
			return
		}
		w.addSegmentDamage(g, int64(at-g.Start), w.badFrameReason(g, at))
		if whole && h.Kind == layout.KindFacts && w.factsAreSound(payload, at, h) {
			at = w.frame(g, at, h, payload)
		} else {
			w.gap(layout.Span{Start: at, End: next}, w.file[at-g.Start:next-g.Start])
			at = next
		}
	}
	if at < g.End {
		w.addSegmentDamage(g, int64(len(w.file)), w.badFrameReason(g, at))
		w.gap(layout.Span{Start: at, End: g.End}, nil)
	}
}

func (w *walker) badFrameReason(g *segmentFile, at uint64) string {
	reason := "a frame that had been synced is cut short or fails its checksum"
	if _, isFrame := w.headerAt(g, at); !isFrame && at > g.Start && at >= w.manifest.At.End && g.name != layout.PositionName(w.meta.NewestSegment, layout.LogSuffix) {
		reason += fmt.Sprintf(", or it was the first of %s, which is missing", layout.PositionName(at, layout.LogSuffix))
	}
	return reason
}

// headerAt returns the fields that matter for the payload even if the header is bad:
// the payload's checksum will tell whether they are right.
func (w *walker) headerAt(g *segmentFile, at uint64) (h layout.FrameHeader, sound bool) {
	p := w.file[min(at-g.Start, uint64(len(w.file))):]
	if h, sound = layout.DecodeFrameHeader(p, w.meta.Salt, at); sound {
		return h, h.Index > w.last.Index && h.Term >= w.last.Term
	}
	if len(p) >= layout.FrameHeaderSize {
		h = layout.DecodeUnverifiedHeader(p)
	}
	return h, false
}

func (w *walker) payloadAt(g *segmentFile, at uint64, h layout.FrameHeader) (payload []byte, whole bool) {
	start := at - g.Start + layout.FrameHeaderSize
	if end := start + uint64(h.Length); end <= uint64(len(w.file)) {
		return w.file[start:end], true
	}
	return nil, false
}

// nextHeader finds the first sound header from a position on, or else the file's end.
func (w *walker) nextHeader(g *segmentFile, at uint64) (position uint64, found bool) {
	for ; ; at++ {
		skip := bytes.Index(w.file[at-g.Start:], []byte(layout.FrameMagic))
		if skip < 0 {
			return g.Start + uint64(len(w.file)), false
		}
		at += uint64(skip)
		if _, sound := w.headerAt(g, at); sound {
			return at, true
		}
	}
}

// laterFrameProvesSync reports whether the header at that position, or a later one, says that the
// frame after the last good one had been synced.
func (w *walker) laterFrameProvesSync(g *segmentFile, at uint64) bool {
	for found := true; found; at, found = w.nextHeader(g, at+1) {
		if h, _ := w.headerAt(g, at); h.Synced > w.last.Index {
			return true
		}
	}
	return false
}

func (w *walker) factsAreSound(payload []byte, at uint64, h layout.FrameHeader) bool {
	s := w.meta.Salt
	return s.Checksum(at, payload) == h.Checksum || s.Checksum(at, w.to.cancelBodyDamage(payload, at+layout.FrameHeaderSize)) == h.Checksum
}

// frame hands over the frame at that position, and returns its end.
func (w *walker) frame(g *segmentFile, at uint64, h layout.FrameHeader, payload []byte) uint64 {
	end := at + layout.FrameHeaderSize + uint64(len(payload))
	w.clustered = w.clustered || h.Kind == layout.KindMembership
	if at < w.from {
		return end
	}
	if at > w.reached {
		w.to.gap(nil, w.reached)
	}
	w.reached = end
	if h.Kind != layout.KindFacts {
		return end
	}
	if err := w.to.batch(payload, at+layout.FrameHeaderSize); err != nil {
		w.addSegmentDamage(g, int64(at-g.Start), err.Error())
		w.to.gap(payload, at+layout.FrameHeaderSize)
	}
	return end
}

// gap hands over the part of lost that the checkpoint does not stand for.
func (w *walker) gap(lost layout.Span, p []byte) {
	if lost.End <= w.from {
		return
	}
	start := max(lost.Start, w.from)
	w.to.gap(p[min(start-lost.Start, uint64(len(p))):], start)
	w.reached = max(w.reached, lost.End)
}
