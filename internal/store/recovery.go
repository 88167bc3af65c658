package store

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

// recover finds the log's tail and verifies everything after the checkpoint. It changes
// no file until it knows that there is no damage.
func (s *Store) recover() error {
	found, err := s.dir.List()
	if err != nil {
		return err
	}
	s.space.findReserve(found.Sizes[layout.ReserveName])
	s.space.expendable.files, s.wipe.wanted = found.Histories, found.Has(layout.WipingName)
	if !found.Has(layout.MetaName) {
		if err := s.create(found); err != nil {
			return err
		}
		if found, err = s.dir.List(); err != nil {
			return err
		}
	}
	if s.meta, err = layout.ReadMeta(s.dir); err != nil {
		return err
	}
	s.id, s.salt = s.meta.ID, s.meta.Salt
	s.term.Store(s.meta.Term)
	s.format.Store(int64(s.meta.Format))

	m, err := layout.ReadCheckpoint(s.dir, nil)
	if err != nil {
		return err
	}
	if m.ID != s.id || m.Salt != s.salt {
		return s.dir.Damage(layout.CheckpointName, 0, "it belongs to another store than meta")
	}
	s.addMembership(m.At, m.Membership)
	s.progress = progress{at: m.At, size: found.Sizes[layout.CheckpointName]}
	behind, err := s.findNeeded(m, found)
	if err != nil {
		return err
	}
	recorded, err := layout.ReadSynced(s.dir, s.salt)
	if err != nil {
		return err
	}
	chain, durable, err := s.findTail(m, found, recorded)
	if err != nil {
		return err
	}
	if s.tail.Term > s.meta.Term {
		return s.dir.Damage(layout.MetaName, 0, "it is older than the log")
	}
	s.segments.swap(nil, append(behind, chain...)...)
	s.progress.unfinished = s.progress.unfinished || len(chain) > 1 || s.wipe.wanted
	return s.resume(found, recorded, durable)
}

// create makes a new store. meta comes last, so a crash on the way leaves a directory
// that is still new.
func (s *Store) create(found layout.Listing) error {
	used := len(found.Logs)+len(found.Packs)+len(found.Spares)+len(found.Histories) > 0
	if found.Has(layout.CheckpointName) && !used {
		m, err := layout.ReadCheckpoint(s.dir, nil)
		if err != nil {
			return err
		}
		used = m.HasState
	}
	if used {
		return s.dir.Damage(layout.MetaName, 0, layout.ReasonMissing)
	}
	if err := s.dir.SyncAncestors(); err != nil {
		return err
	}
	m := layout.NewMeta()
	s.id, s.salt = m.ID, m.Salt
	if _, err := s.writeCheckpoint(layout.Manifest{At: layout.Origin, Head: layout.Origin.End}, nil); err != nil {
		return err
	}
	return s.writeMeta(m)
}

// findNeeded returns the segments behind the checkpoint that hold its bodies. Where a
// crash left both a pack and its sources, the pack counts.
func (s *Store) findNeeded(m layout.Manifest, found layout.Listing) (segments []*segment, err error) {
	var g *segment
	for _, n := range m.Needs {
		if g != nil && n.End <= g.end.Load() {
			continue
		}
		logName, packName := layout.PositionName(n.Start, layout.LogSuffix), layout.PositionName(n.Start, layout.PackSuffix)
		switch {
		case found.Has(packName):
			if g, err = s.openPack(n.Start, found.Sizes[packName]); err != nil {
				return nil, err
			}
		case found.Has(logName):
			g = newSegment(layout.LogSuffix, n.Start, n.Start+min(uint64(found.Sizes[logName]), n.End-n.Start), found.Sizes[logName])
			s.progress.unfinished = s.progress.unfinished || n.MostlyDead()
		case n.MostlyDead():
			return nil, s.dir.Damage(packName, 0, layout.ReasonMissing+", and so is its source "+logName)
		default:
			return nil, s.dir.Damage(logName, 0, layout.ReasonMissing+", and no "+packName+" replaces it")
		}
		if g.end.Load() < n.End {
			return nil, s.dir.Damage(g.name, g.size.Load(), layout.ReasonShort)
		}
		segments = append(segments, g)
	}
	return segments, nil
}

// findTail reads the frames after the checkpoint and sets s.tail. It returns their
// segments, and the position up to which they are known to be durable.
func (s *Store) findTail(m layout.Manifest, found layout.Listing, recorded Mark) (chain []*segment, durable uint64, err error) {
	first, _ := slices.BinarySearch(found.Logs, m.Head)
	starts := found.Logs[first:]
	if s.meta.NewestSegment == 0 && len(starts) == 0 && m.At == layout.Origin {
		s.tail = layout.Origin
		return nil, layout.Origin.End, nil
	}
	for _, start := range []uint64{m.Head, max(s.meta.NewestSegment, m.Head)} {
		if name := layout.PositionName(start, layout.LogSuffix); !found.Has(name) {
			return nil, 0, s.dir.Damage(name, 0, layout.ReasonMissing)
		}
	}
	r := s.newFrameReader(m.At)
	durable = max(m.At.End, recorded.End)
	for i, start := range starts {
		size := found.Sizes[layout.PositionName(start, layout.LogSuffix)]
		g := newSegment(layout.LogSuffix, start, start+uint64(size), size)
		if g.end.Load() < r.last.End {
			return nil, 0, s.dir.Damage(g.name, size, layout.ReasonShort)
		}
		// A segment is synced in full before the next is made.
		if durable = max(durable, start); i+1 < len(starts) {
			g.end.Store(min(g.end.Load(), starts[i+1]))
			durable = max(durable, starts[i+1])
		}
		if durable, err = s.scan(g, r, durable, i+1 == len(starts)); err != nil {
			return nil, 0, err
		}
		if i+1 < len(starts) && r.last.End != starts[i+1] {
			if g.length() >= s.limits.segment && size < int64(starts[i+1]-start) {
				return nil, 0, s.dir.Damage(layout.PositionName(r.last.End, layout.LogSuffix), 0, layout.ReasonMissing+", or "+g.name+" is too short")
			}
			return nil, 0, s.badFrame(g, r.last)
		}
		chain = append(chain, g)
	}
	s.tail = r.last
	return chain, durable, nil
}

// scan reads g's frames, and ends g after the last good one. It returns durable, raised to what their
// headers prove to have been synced. In the newest segment, it tells a torn tail from damage.
func (s *Store) scan(g *segment, r *frameReader, durable uint64, newest bool) (uint64, error) {
	err := s.dir.WithFile(g.name, func(f vfs.File) error {
		r.enter(f, g.start, g.end.Load())
		for {
			before := r.last
			if err := r.next(); errors.Is(err, errBadFrame) {
				break
			} else if err != nil {
				return err
			}
			if r.header.Kind == layout.KindMembership {
				s.addMembership(r.last, r.payload)
			}
			if r.header.Synced == before.Index {
				durable = max(durable, before.End)
			}
		}
		if g.end.Store(r.last.End); !newest {
			return nil
		}
		vouched, err := r.laterFrameProvesSync(f, g.start)
		if err == nil && (vouched || durable > r.last.End) {
			return s.badFrame(g, r.last)
		}
		return err
	})
	return durable, err
}

// resume makes what recovery read durable, and readies the store for writing. After a
// kill the page cache shows names and bytes that the disk may not hold.
func (s *Store) resume(found layout.Listing, recorded Mark, durable uint64) error {
	if err := s.dir.Sync(); err != nil {
		return err
	}
	if err := s.removeLeftovers(found); err != nil {
		return err
	}
	s.space.logEnd.Store(s.tail.End)
	// Its name is durable once the first segment's is.
	if err := s.openSynced(recorded); err != nil {
		return err
	}
	all := s.segments.all()
	if len(all) == 0 {
		return nil
	}
	newest := all[len(all)-1]
	if err := s.space.claim(int64(s.tail.End-durable), false, func() error { return s.truncateAndResync(newest, durable) }); err != nil {
		return err
	}
	if s.tail != recorded {
		s.synced.recordSoon(s.tail)
	}
	return s.startWriting(newest)
}

// removeLeftovers removes what a crash left behind, and adopts the spares.
func (s *Store) removeLeftovers(found layout.Listing) error {
	leftovers := found.Temporaries
	for _, start := range found.Spares {
		name := layout.PositionName(start, layout.SpareSuffix)
		if s.space.wantsSpare(found.Sizes[name]) {
			s.space.addSpare(vfs.Entry{Name: name, Size: found.Sizes[name]})
		} else {
			leftovers = append(leftovers, name)
		}
	}
	inUse := map[string]bool{}
	for _, g := range s.segments.all() {
		inUse[g.name] = true
	}
	for _, start := range found.Logs {
		leftovers = append(leftovers, layout.PositionName(start, layout.LogSuffix))
	}
	for _, start := range found.Packs {
		leftovers = append(leftovers, layout.PositionName(start, layout.PackSuffix))
	}
	for _, name := range leftovers {
		if inUse[name] {
			continue
		}
		if err := s.dir.Remove(name); err != nil {
			return err
		}
	}
	return nil
}

// truncateAndResync cuts the newest segment at the tail, and writes its frames from durable on
// again: after a failed sync their pages look clean, so syncing alone would skip them.
func (s *Store) truncateAndResync(g *segment, durable uint64) error {
	f, err := s.dir.FS.Open(s.dir.Path(g.name), vfs.Update)
	if err != nil {
		return err
	}
	from := int64(durable - g.start)
	err = f.Truncate(g.length())
	if err == nil {
		_, err = io.Copy(io.NewOffsetWriter(f, from), io.NewSectionReader(f, from, g.length()-from))
	}
	if err == nil {
		err = f.Sync()
	}
	g.size.Store(g.length())
	return cmp.Or(err, f.Close())
}
