package store

import (
	"bytes"
	"context"
	"fmt"
)

// A Salvager is handed what the segments hold, in log order. at is the position of p[0],
// and p is valid only during the call.
type Salvager interface {
	// Batch is given facts that are as they were written.
	Batch(p []byte, at uint64) error
	// Amend is given a batch that fails its checksum. It returns a copy that passes if
	// only message bodies are damaged.
	Amend(p []byte, at uint64) []byte
	// Gap is given bytes of the log whose facts are lost, or none if those are lost too.
	Gap(p []byte, at uint64)
}

// Walk verifies every frame, and hands s what lies at or after the position from.
func (r *Remains) Walk(ctx context.Context, from uint64, s Salvager) error {
	w := walker{Remains: r, to: s, from: from, reached: max(from, origin.End)}
	for i, g := range r.sources {
		if g.pack && g.end <= from {
			continue
		}
		var err error
		if w.file, err = r.readSource(ctx, g, w.file); err != nil {
			return err
		}
		if g.pack {
			w.pack(g)
		} else {
			w.log(g, i == len(r.sources)-1)
		}
	}
	if end := max(r.synced.End, r.meta.newest, r.manifest.at.End); w.reached < end {
		s.Gap(nil, w.reached)
	}
	if r.meta.term != 0 && r.last.Term > r.meta.term {
		r.note(metaName, 0, "it is older than the log")
	}
	return nil
}

type walker struct {
	*Remains
	to      Salvager
	from    uint64
	reached uint64 // everything before this position has been handed over
	file    []byte
}

func (w *walker) pack(g *source) {
	w.gap(span{g.start, g.start}, nil)
	w.readTable(g, w.file)
	for _, run := range g.runs {
		w.gap(run.span, run.in(w.file))
	}
}

// log goes through g's frames. Past the end of what was synced, bytes that are no frame
// are a torn tail, zeros, or what a recycled file held before.
func (w *walker) log(g *source, newest bool) {
	if !newest && w.hasManifest {
		w.file = w.file[:min(int64(len(w.file)), g.length())]
	}
	at := g.start
	for at < g.start+uint64(len(w.file)) {
		h, sound := w.headerAt(g, at)
		payload, whole := w.payloadAt(g, at, h)
		if sound && whole && w.meta.salt.checksum(at, payload) == h.checksum {
			w.last = Mark{Index: h.index, Term: h.term, End: at + FrameHeaderSize + uint64(h.length)}
			if at = w.frame(g, at, h, payload); !g.damaged {
				g.sound = at
			}
			continue
		}
		next, found := w.nextHeader(g, at+1)
		if at >= g.end && (!found || newest && !w.vouched(g, next)) {
			return
		}
		w.noteIn(g, int64(at-g.start), w.badFrameReason(g, at))
		if whole && h.kind == kindFacts && w.factsAreSound(payload, at, h) {
			at = w.frame(g, at, h, payload)
		} else {
			w.gap(span{at, next}, w.file[at-g.start:next-g.start])
			at = next
		}
	}
	if at < g.end {
		w.noteIn(g, int64(len(w.file)), w.badFrameReason(g, at))
		w.gap(span{at, g.end}, nil)
	}
}

func (w *walker) badFrameReason(g *source, at uint64) string {
	reason := "a frame that had been synced is cut short or fails its checksum"
	if _, isFrame := w.headerAt(g, at); !isFrame && at > g.start && at >= w.manifest.at.End && g.name != positionName(w.meta.newest, logSuffix) {
		reason += fmt.Sprintf(", or it was the first of %s, which is missing", positionName(at, logSuffix))
	}
	return reason
}

// headerAt returns the fields that matter for the payload even if the header is bad:
// the payload's checksum will tell whether they are right.
func (w *walker) headerAt(g *source, at uint64) (h frameHeader, sound bool) {
	p := w.file[min(at-g.start, uint64(len(w.file))):]
	if h, sound = decodeFrameHeader(p, w.meta.salt, at); sound {
		return h, h.index > w.last.Index && h.term >= w.last.Term
	}
	if len(p) >= FrameHeaderSize {
		h = frameHeader{kind: frameKind(p[3]), length: le.Uint32(p[4:]), checksum: le.Uint32(p[32:])}
	}
	return h, false
}

func (w *walker) payloadAt(g *source, at uint64, h frameHeader) (payload []byte, whole bool) {
	start := at - g.start + FrameHeaderSize
	if end := start + uint64(h.length); end <= uint64(len(w.file)) {
		return w.file[start:end], true
	}
	return nil, false
}

// nextHeader finds the first sound header from a position on, or else the file's end.
func (w *walker) nextHeader(g *source, at uint64) (position uint64, found bool) {
	for ; ; at++ {
		skip := bytes.Index(w.file[at-g.start:], []byte(frameMagic))
		if skip < 0 {
			return g.start + uint64(len(w.file)), false
		}
		at += uint64(skip)
		if _, sound := w.headerAt(g, at); sound {
			return at, true
		}
	}
}

// vouched reports whether the header at that position, or a later one, says that the
// frame after the last good one had been synced.
func (w *walker) vouched(g *source, at uint64) bool {
	for found := true; found; at, found = w.nextHeader(g, at+1) {
		if h, _ := w.headerAt(g, at); h.synced > w.last.Index {
			return true
		}
	}
	return false
}

func (w *walker) factsAreSound(payload []byte, at uint64, h frameHeader) bool {
	s := w.meta.salt
	return s.checksum(at, payload) == h.checksum || s.checksum(at, w.to.Amend(payload, at+FrameHeaderSize)) == h.checksum
}

// frame hands over the frame at that position, and returns its end.
func (w *walker) frame(g *source, at uint64, h frameHeader, payload []byte) uint64 {
	end := at + FrameHeaderSize + uint64(len(payload))
	w.Clustered = w.Clustered || h.kind == kindMembership
	if at < w.from {
		return end
	}
	if at > w.reached {
		w.to.Gap(nil, w.reached)
	}
	w.reached = end
	if h.kind != kindFacts {
		return end
	}
	if err := w.to.Batch(payload, at+FrameHeaderSize); err != nil {
		w.noteIn(g, int64(at-g.start), err.Error())
		w.to.Gap(payload, at+FrameHeaderSize)
	}
	return end
}

// gap hands over the part of lost that the checkpoint does not stand for.
func (w *walker) gap(lost span, p []byte) {
	if lost.end <= w.from {
		return
	}
	start := max(lost.start, w.from)
	w.to.Gap(p[min(start-lost.start, uint64(len(p))):], start)
	w.reached = max(w.reached, lost.end)
}
