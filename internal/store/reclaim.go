package store

import (
	"context"
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/vowq/vowq/internal/store/layout"
)

// reclaimer is one round of reclaiming behind a durable checkpoint.
type reclaimer struct {
	*Store
	short bool // space is short, so a smaller gain is worth a rewrite

	group     []*segmentUse // neighbours that are to become one pack
	groupSize int64
	err       error
}

// reclaim removes dead segments, rewrites mostly dead ones and merges small neighbours.
// It goes on past a failure, so that one bad file does not fill the disk.
func (s *Store) reclaim(ctx context.Context, behind []*segmentUse, live iter.Seq2[uint64, uint32]) error {
	if len(behind) == 0 {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	r := reclaimer{Store: s, short: s.spaceIsShort()}
	var dead []*segment
	var kept []*segmentUse
	for _, h := range behind {
		if h.bodies == 0 {
			dead = append(dead, h.segment)
		} else {
			kept = append(kept, h)
		}
	}
	s.segments.swap(dead)
	s.discard(dead)
	s.disposeOfGarbage()

	for len(kept) > 0 && ctx.Err() == nil {
		n, surveyed := r.nextWindow(kept)
		survey(surveyed, live, s.limits.surveyBodies())
		for _, h := range kept[:n] {
			r.consider(ctx, h)
		}
		kept = kept[n:]
	}
	r.flush(ctx)
	if len(s.garbage) > 0 {
		r.fail(errors.New("a dead segment could not be removed"))
	}
	return errors.Join(r.err, ctx.Err())
}

// fail keeps one error, and prefers one that trying again may cure.
func (r *reclaimer) fail(err error) {
	if err != nil && (r.err == nil || layout.IsDamage(r.err)) {
		r.err = err
	}
}

// nextWindow returns how many of the segments can be dealt with at once, and those
// among them that need a survey. A backlog that nobody touched needs none.
func (r *reclaimer) nextWindow(uses []*segmentUse) (n int, surveyed []*segmentUse) {
	mayMerge := func(i int) bool {
		if i < 0 {
			return len(r.group) > 0
		}
		return i < len(uses) && (r.changed(uses[i]) || r.small(uses[i]))
	}
	bodies := 0
	for i, h := range uses {
		if r.changed(h) || r.small(h) && (mayMerge(i-1) || mayMerge(i+1)) {
			if bodies += h.bodies; bodies > r.limits.surveyBodies() && len(surveyed) > 0 {
				return i, surveyed
			}
			surveyed = append(surveyed, h)
		}
	}
	return len(uses), surveyed
}

func (r *reclaimer) changed(h *segmentUse) bool { return h.digest != h.fingerprint || r.wasteful(h) }

func (r *reclaimer) small(h *segmentUse) bool { return h.isPack() && h.length() < r.limits.segment/4 }

func (r *reclaimer) wasteful(h *segmentUse) bool {
	if r.wipe.running && h.start < r.wipe.through && (!h.isPack() || layout.PackHeaderSize+h.packedSize < h.size.Load()) {
		return true
	}
	worthKeeping := h.size.Load() / 2
	if r.short {
		worthKeeping = h.size.Load() * 3 / 4
	}
	return layout.PackHeaderSize+h.packedSize <= worthKeeping
}

// consider adds h to the group, or ends the group at it.
func (r *reclaimer) consider(ctx context.Context, h *segmentUse) {
	joins := len(h.live) > 0 && (r.wasteful(h) || r.small(h))
	if !joins || r.groupSize+h.packedSize > r.limits.segment {
		r.flush(ctx)
	}
	if !joins {
		h.live = nil
		return
	}
	r.group, r.groupSize = append(r.group, h), r.groupSize+h.packedSize
}

func (r *reclaimer) flush(ctx context.Context) {
	group := r.group
	r.group, r.groupSize = nil, 0
	if len(group) > 1 || len(group) == 1 && r.wasteful(group[0]) {
		err := r.rewrite(ctx, group)
		r.fail(err)
		if layout.IsDamage(err) && len(group) > 1 {
			// One damaged file must not hold back its neighbours.
			for _, h := range group {
				r.group = []*segmentUse{h}
				r.flush(ctx)
			}
		}
	}
	for _, h := range group {
		h.live = nil
	}
}

// rewrite replaces neighbouring segments by one pack.
func (s *Store) rewrite(ctx context.Context, sources []*segmentUse) error {
	pack := newPack(sources)
	err := s.writeDraft(pack.name, func(w io.Writer) error { return s.writePack(ctx, w, pack, sources) })
	if err != nil {
		return err
	}
	var old []*segment
	for _, source := range sources {
		old = append(old, source.segment)
	}
	// The pack may take the first source's name, so nobody reads that while it changes hands.
	first := old[0]
	first.mu.Lock()
	if err = s.publishDraft(pack.name); err == nil {
		s.segments.swap(old, pack)
		first.retired = true
	}
	first.mu.Unlock()
	if err != nil {
		return err
	}
	s.discard(slices.DeleteFunc(old, func(g *segment) bool { return g.name == pack.name }))
	s.packUnsynced = true
	return s.collectGarbage()
}

// discard takes over segments that have left the list.
func (s *Store) discard(segments []*segment) {
	for _, g := range segments {
		g.retire()
	}
	s.garbage = append(s.garbage, segments...)
}

// collectGarbage makes a new pack's name durable, before its sources go and before a
// checkpoint relies on it.
func (s *Store) collectGarbage() error {
	if s.packUnsynced {
		if err := s.dir.Sync(); err != nil {
			return err
		}
		s.packUnsynced = false
	}
	s.disposeOfGarbage()
	return nil
}

func (s *Store) disposeOfGarbage() {
	s.garbage = slices.DeleteFunc(s.garbage, func(g *segment) bool { return s.space.dispose(g) == nil })
}
