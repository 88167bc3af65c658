package store

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

// Vote is what a node must remember of elections.
type Vote struct {
	Node uint64 // this node's own id
	Term uint64
	For  uint64 // the node voted for in Term, or 0
}

// NewNodeID returns an id that no node has had.
func NewNodeID() uint64 { return layout.NewMeta().Node }

// Vote returns what SetVote last stored.
func (h *History) Vote() Vote {
	defer h.beginWrite()()
	m := h.store.meta
	return Vote{Node: m.Node, Term: m.Term, For: m.Vote}
}

// SetVote returns once v is durable.
func (h *History) SetVote(v Vote) error {
	defer h.beginWrite()()
	s := h.store
	next := s.meta
	if next.Node, next.Term, next.Vote = v.Node, v.Term, v.For; s.failure != nil || next == s.meta {
		return s.failure
	}
	if err := s.writeMeta(next); err != nil {
		return s.fail(err)
	}
	return nil
}

// beginWrite waits on a channel before the mutex, since testing/synctest lets no time
// pass on a slow disk while a goroutine waits for a mutex.
func (h *History) beginWrite() (end func()) {
	h.writeToken <- struct{}{}
	h.store.writing.Lock()
	return func() {
		h.store.writing.Unlock()
		<-h.writeToken
	}
}

// HasRoom reports whether the log can take that many more bytes, and still leave room
// to reclaim. It does no I/O.
func (h *History) HasRoom(bytes uint64) bool {
	return h.store.Tail().End+bytes <= h.store.Room(ForDeliveries)+h.SegmentSize()
}

// Append makes consecutive frames durable, with as few syncs as it can, and fills in
// their ends. They replace any frames from the first one's index on, which the cluster
// must not have committed.
func (h *History) Append(frames []Frame) error {
	defer h.beginWrite()()
	s := h.store
	if s.failure != nil || len(frames) == 0 {
		return s.failure
	}
	if first := frames[0].Index; first <= h.Checkpointed().Index {
		return fmt.Errorf("frame %d is already part of the checkpoint", first)
	}
	for s.Tail().Index >= frames[0].Index {
		if err := h.dropLast(); err != nil {
			return s.fail(err)
		}
	}
	last := s.Tail()
	for i := range frames {
		f := &frames[i]
		if f.Index != last.Index+1 || f.Term < last.Term || f.Term > s.meta.Term || len(f.Payload) > f.maxSize() {
			return fmt.Errorf("frame %d of term %d, with %d bytes, cannot follow %+v in term %d",
				f.Index, f.Term, len(f.Payload), last, s.meta.Term)
		}
		last = last.Next(f.Term, len(f.Payload))
		f.Mark = last
	}
	for len(frames) > 0 {
		n := s.fitInSegment(frames)
		if err := h.writeGroup(frames[:n]); err != nil {
			return s.fail(err)
		}
		frames = frames[n:]
	}
	return nil
}

func (f *Frame) maxSize() int {
	if f.Membership {
		return layout.MaxMembershipSize
	}
	return MaxBatchSize
}

func (f *Frame) kind() layout.FrameKind {
	switch {
	case f.Membership:
		return layout.KindMembership
	case len(f.Payload) == 0:
		return layout.KindEmpty
	}
	return layout.KindFacts
}

// fitInSegment counts the frames up to the one after which the segment rolls.
func (s *Store) fitInSegment(frames []Frame) int {
	start := s.Tail().End
	if g := s.writer.segment; g != nil && g.length() < s.limits.segment {
		start = g.start
	}
	n := 1
	for n < len(frames) && int64(frames[n-1].End-start) < s.limits.segment {
		n++
	}
	return n
}

// writeGroup writes frames with one sync. No header in the group claims that another of its frames was
// synced, so after a crash any missing part counts as a torn tail.
func (h *History) writeGroup(frames []Frame) error {
	s := h.store
	tail, last := s.Tail(), frames[len(frames)-1]
	head := make([]byte, 0, last.Position()-tail.End)
	for i, f := range frames {
		if head = append(head, s.encodeHeader(f.kind(), f.Mark, f.Payload, tail.Index)...); i < len(frames)-1 {
			head = append(head, f.Payload...)
		}
	}
	if err := s.extendLog(tail, last.Mark, head, last.Payload); err != nil {
		return err
	}
	s.writer.segment.end.Store(last.End)
	for _, f := range frames {
		s.fresh.add(f.Payload, f.Position())
		if f.Membership {
			s.addMembership(f.Mark, f.Payload)
		}
		h.addLandmarks(tail, f.Mark)
		tail = f.Mark
	}
	s.mu.Lock()
	s.tail = tail
	s.mu.Unlock()
	s.synced.recordSoon(tail)
	return nil
}

// dropLast durably cuts off the last frame. Frames go one at a time, and whatever says that the frame
// was synced goes first, so that a crash at any step leaves a torn tail and never damage.
func (h *History) dropLast() error {
	s := h.store
	to, err := h.markOf(s.Tail().Index - 1)
	if err != nil {
		return err
	}
	s.invalidations.Add(1)
	if err := cmp.Or(s.synced.lower(to), s.writer.close()); err != nil {
		return err
	}
	g := s.writer.segment
	if g.start > to.End { // it is empty
		if g, err = s.dropNewest(); err != nil {
			return err
		}
	}
	h.mu.Lock()
	h.landmarks = h.landmarks[:h.countUpTo(to.Index)]
	h.mu.Unlock()
	s.mu.Lock()
	s.tail = to
	s.memberships = slices.DeleteFunc(s.memberships, func(f Frame) bool { return f.Index > to.Index })
	s.mu.Unlock()
	g.end.Store(to.End)
	s.fresh.empty(to.End)
	s.cache.empty()
	if err := s.truncateAndResync(g, to.End); err != nil {
		return err
	}
	return s.startWriting(g)
}

// dropNewest removes the newest segment, and returns the one before. It is not
// recycled: its old frames would pass their checksums if it came back at the same place.
func (s *Store) dropNewest() (*segment, error) {
	newest := s.writer.segment
	before := s.segments.find(newest.start - 1)
	next := s.meta
	next.NewestSegment = before.start
	if err := s.writeMeta(next); err != nil {
		return nil, err
	}
	s.segments.swap([]*segment{newest})
	if err := s.dir.Remove(newest.name); err != nil {
		return nil, err
	}
	return before, s.dir.Sync()
}

// lower durably takes back what the file says of the frames after m.
func (f *syncedFile) lower(m Mark) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	f.disarm()
	f.mu.Lock()
	f.latest = m
	f.mu.Unlock()
	f.written = m
	if _, err := f.file.WriteAt(layout.EncodeSynced(f.salt, m), 0); err != nil {
		return err
	}
	return f.file.Sync()
}

func (r *ring) empty(position uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.start, r.end = position, position
}

func (c *cache) empty() {
	for i := range c.blocks {
		b := &c.blocks[i]
		b.mu.Lock()
		b.key = blockKey{}
		b.mu.Unlock()
	}
}

// OverwriteBody overwrites a damaged body with a sound copy.
func (h *History) OverwriteBody(p []byte, position uint64) error {
	defer h.beginWrite()() // an append may rewrite the same block
	s := h.store
	g := s.segments.find(position)
	if s.failure != nil || g == nil {
		return cmp.Or(s.failure, ErrReclaimed)
	}
	offset, err := s.offsetIn(g, layout.Span{Start: position, End: position + uint64(len(p))})
	if err != nil {
		return err
	}
	defer s.cache.empty()
	f, err := g.overwrite(s.dir, p, offset)
	if f == nil {
		return err
	}
	return cmp.Or(err, f.Sync(), f.Close())
}

// overwrite returns the file, if it could be opened, for a sync that reclaiming need not wait for.
func (g *segment) overwrite(d layout.Dir, p []byte, offset int64) (f vfs.File, err error) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	if g.retired {
		return nil, ErrReclaimed
	}
	// Opening it for writing would hide that a file is missing.
	err = d.WithFile(g.name, func(vfs.File) error {
		if f, err = d.FS.Open(d.Path(g.name), vfs.Update); err == nil {
			_, err = f.WriteAt(p, offset)
		}
		return err
	})
	return f, err
}
