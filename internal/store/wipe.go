package store

import (
	"cmp"
	"io"
	"time"

	"github.com/vowq/vowq/internal/store/layout"
)

// wipeGrace is how long a wipe leaves the log that another node has yet to fetch.
const wipeGrace = 30 * time.Second

// A wipe takes every dead byte off the disk, since some of them were erased. It ends the
// newest segment, keeps no spares, and has every segment before that point rewritten or
// removed. The file [layout.WipingName] is there meanwhile, so that a restart goes on with it.
type wipe struct {
	wanted  bool // one is to begin
	running bool
	through uint64 // segments that start before this position may hold erased bytes
	began   time.Time
}

func (w *wipe) pending() bool { return w.wanted || w.running }

// wantWipe durably asks for one.
func (s *Store) wantWipe() error {
	if !s.wipe.pending() {
		if err := s.replace(layout.WipingName, func(io.Writer) error { return nil }); err != nil {
			return err
		}
	}
	s.wipe.wanted = true
	return nil
}

// prepareWipe ends the newest segment if it may hold erased bytes.
func (s *Store) prepareWipe() error {
	w := &s.wipe
	if !w.pending() {
		return nil
	}
	s.space.refuseSpares(true)
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.failure != nil {
		return s.failure
	}
	end := s.Tail().End
	if !w.running {
		*w = wipe{running: true, through: end, began: time.Now()}
	}
	w.through = min(w.through, end) // a new leader may have cut the log
	if g := s.writer.segment; g != nil && g.start < w.through {
		if err := s.roll(end); err != nil {
			return s.fail(err)
		}
	}
	return nil
}

// withOverdue returns the allowed segments, and those that a wipe waits for no longer.
func (w *wipe) withOverdue(behind, allowed []*segmentUse) []*segmentUse {
	n := len(allowed)
	for w.running && time.Since(w.began) >= wipeGrace && n < len(behind) && behind[n].start < w.through {
		n++
	}
	return behind[:n]
}

// endWipe follows a round of reclaiming that has dealt with all of reclaimed.
func (s *Store) endWipe(reclaimed []*segmentUse) error {
	w, done := &s.wipe, uint64(0)
	if n := len(reclaimed); n > 0 {
		done = reclaimed[n-1].end.Load()
	}
	for _, g := range s.segments.all() {
		if g.start >= done && g.start < w.through {
			return nil
		}
	}
	err := s.dir.RemoveAll(layout.IsSpareName)
	if err == nil {
		err = s.dir.Sync()
	}
	if err == nil && !w.wanted {
		err = cmp.Or(s.dir.Remove(layout.WipingName), s.dir.Sync())
	}
	if err == nil {
		w.running = false
		s.space.refuseSpares(w.wanted)
	}
	return err
}
