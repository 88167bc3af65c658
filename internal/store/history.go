package store

import (
	"errors"
	"io"
	"slices"
	"sort"
	"sync"

	"github.com/vowq/vowq/internal/store/layout"
)

// A Frame is one entry of a cluster's log.
type Frame struct {
	Mark
	// Membership says that the payload is the cluster's own, and no batch of facts.
	Membership bool
	Payload    []byte
}

// Position returns where the payload starts.
func (f Frame) Position() uint64 { return f.End - uint64(len(f.Payload)) }

// History is a store as a cluster sees it: frames by index, of which the last few may
// still be replaced. It reaches back to the checkpoint, and further while the segments
// are whole. Its methods are safe for concurrent use.
//
// A store that has a History is written through that alone.
type History struct {
	store      *Store
	writeToken chan struct{} // holds a token while the log is written

	mu sync.Mutex // never held across I/O; guards the rest
	// landmarks are where a read can start: the frame before the oldest, the first of
	// each term, the last of each segment, and one in every block of the read cache.
	landmarks []Mark
	retention
}

// History reads the log since the checkpoint. Call it once, before any write.
func (s *Store) History() (*History, error) {
	h := &History{store: s, writeToken: make(chan struct{}, 1)}
	last := h.Checkpointed()
	h.landmarks = []Mark{last}
	err := s.walk(last, s.Tail().Index, func(r *frameReader) bool {
		h.addLandmarks(last, r.last)
		last = r.last
		return true
	})
	s.reclaimFilter = h.withoutRetained
	return h, err
}

// Checkpointed returns the last frame that the checkpoint includes.
func (h *History) Checkpointed() Mark {
	h.store.mu.Lock()
	defer h.store.mu.Unlock()
	return h.store.progress.at
}

// Load hands the checkpoint's state, if it has one, to load, and returns its frame.
func (h *History) Load(load func(state io.Reader) error) (Mark, error) {
	h.store.checkpointing.Lock()
	defer h.store.checkpointing.Unlock()
	m, err := layout.ReadCheckpoint(h.store.dir, load)
	return m.At, err
}

// First returns the frame before the oldest that Read can return.
func (h *History) First() Mark {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.landmarks[0]
}

// Before returns a frame at or shortly before index, and in the same term. It is false
// if index lies before First.
func (h *History) Before(index uint64) (Mark, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	i := h.countUpTo(index)
	return h.landmarks[max(i-1, 0)], i > 0
}

func (h *History) countUpTo(index uint64) int {
	return sort.Search(len(h.landmarks), func(i int) bool { return h.landmarks[i].Index > index })
}

// Read returns the frames from first to last, or as many as make up maxBytes, but at
// least one. It returns ErrReclaimed if first is no longer kept.
func (h *History) Read(first, last, maxBytes uint64) ([]Frame, error) {
	from, kept := h.Before(first - 1)
	if !kept {
		return nil, ErrReclaimed
	}
	var frames []Frame
	var size uint64
	err := h.store.walk(from, last, func(r *frameReader) bool {
		if r.last.Index < first {
			return true
		}
		size += FrameHeaderSize + uint64(len(r.payload))
		frames = append(frames, Frame{r.last, r.header.Kind == layout.KindMembership, r.payload})
		r.payload = nil
		return size < maxBytes
	})
	if len(frames) > 0 {
		return frames, nil
	}
	return nil, err
}

// markOf finds a frame that is kept, or is First.
func (h *History) markOf(index uint64) (Mark, error) {
	found, kept := h.Before(index)
	if !kept {
		return found, ErrReclaimed
	}
	err := h.store.walk(found, index, func(r *frameReader) bool {
		found = r.last
		return true
	})
	return found, err
}

// addLandmarks indexes a frame that has been written after previous.
func (h *History) addLandmarks(previous, frame Mark) {
	g := h.store.segments.find(previous.End)
	h.mu.Lock()
	defer h.mu.Unlock()
	if g != nil && g.start == previous.End && h.landmarks[len(h.landmarks)-1] != previous {
		h.landmarks = append(h.landmarks, previous)
	}
	newest := h.landmarks[len(h.landmarks)-1]
	if frame.Term != newest.Term || frame.End-newest.End >= uint64(h.store.limits.readAhead()) {
		h.landmarks = append(h.landmarks, frame)
	}
}

// forgetReclaimed drops the landmarks from which no unbroken log leads to the checkpoint.
func (h *History) forgetReclaimed() {
	start := h.Checkpointed().End
	for _, g := range slices.Backward(h.store.segments.all()) {
		if g.start < start && (g.isPack() || g.end.Load() < start) {
			break
		}
		start = min(start, g.start)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	gone := sort.Search(len(h.landmarks)-1, func(i int) bool { return h.landmarks[i].End >= start })
	h.landmarks = slices.Delete(h.landmarks, 0, gone)
}

// walk visits the frames that follow from, up to index last, until visit returns false.
func (s *Store) walk(from Mark, last uint64, visit func(*frameReader) bool) error {
	if from.Index >= last {
		return nil
	}
	r := s.newFrameReader(from)
	var g *segment
	for r.last.Index < last {
		if g == nil || r.last.End >= r.end {
			if g = s.segments.find(r.last.End); g == nil || g.isPack() {
				return ErrReclaimed
			}
			r.enter(segmentReader{s.dir, g}, g.start, g.end.Load())
		}
		switch err := r.next(); {
		case errors.Is(err, errBadFrame):
			return s.badFrame(g, r.last)
		case errors.Is(err, errRetired):
			return ErrReclaimed
		case err != nil || !visit(r):
			return err
		}
	}
	return nil
}

type segmentReader struct {
	dir     layout.Dir
	segment *segment
}

func (r segmentReader) ReadAt(p []byte, offset int64) (int, error) {
	return r.segment.readAt(r.dir, p, offset)
}
