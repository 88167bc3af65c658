package store

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/vowq/vowq/internal/vfs"
)

// recover finds the log's tail and verifies everything after the checkpoint. It changes
// no file until it knows that there is no damage.
func (s *Store) recover() error {
	found, err := s.dir.list()
	if err != nil {
		return err
	}
	s.space.findReserve(found.sizes[reserveName])
	if !found.has(metaName) {
		if err := s.create(found); err != nil {
			return err
		}
		if found, err = s.dir.list(); err != nil {
			return err
		}
	}
	if s.meta, err = readMeta(s.dir); err != nil {
		return err
	}
	s.id, s.salt = s.meta.id, s.meta.salt
	s.term.Store(s.meta.term)
	s.format.Store(int64(s.meta.format))

	m, err := readCheckpoint(s.dir, nil)
	if err != nil {
		return err
	}
	if m.id != s.id || m.salt != s.salt {
		return s.dir.damage(checkpointName, 0, "it belongs to another store than meta")
	}
	s.noteMembership(m.at, m.membership)
	s.progress = progress{at: m.at, size: found.sizes[checkpointName]}
	behind, err := s.findNeeded(m, found)
	if err != nil {
		return err
	}
	recorded, err := readSynced(s.dir, s.salt)
	if err != nil {
		return err
	}
	chain, durable, err := s.findTail(m, found, recorded)
	if err != nil {
		return err
	}
	if s.tail.Term > s.meta.term {
		return s.dir.damage(metaName, 0, "it is older than the log")
	}
	s.segments.swap(nil, append(behind, chain...)...)
	s.progress.unfinished = s.progress.unfinished || len(chain) > 1
	return s.resume(found, recorded, durable)
}

// create makes a new store. meta comes last, so a crash on the way leaves a directory
// that is still new.
func (s *Store) create(found listing) error {
	used := len(found.logs)+len(found.packs)+len(found.spares) > 0
	if found.has(checkpointName) && !used {
		m, err := readCheckpoint(s.dir, nil)
		if err != nil {
			return err
		}
		used = m.hasState
	}
	if used {
		return s.dir.damage(metaName, 0, reasonMissing)
	}
	if err := s.dir.syncAncestors(); err != nil {
		return err
	}
	m := newMeta()
	s.id, s.salt = m.id, m.salt
	if _, err := s.writeCheckpoint(manifest{at: origin, head: origin.End}, nil); err != nil {
		return err
	}
	return s.writeMeta(m)
}

// findNeeded returns the segments behind the checkpoint that hold its bodies. Where a
// crash left both a pack and its sources, the pack counts.
func (s *Store) findNeeded(m manifest, found listing) (segments []*segment, err error) {
	var g *segment
	for _, n := range m.needs {
		if g != nil && n.end <= g.end.Load() {
			continue
		}
		logName, packName := positionName(n.start, logSuffix), positionName(n.start, packSuffix)
		switch {
		case found.has(packName):
			if g, err = s.openPack(n.start, found.sizes[packName]); err != nil {
				return nil, err
			}
		case found.has(logName):
			g = newSegment(logSuffix, n.start, n.start+min(uint64(found.sizes[logName]), n.end-n.start), found.sizes[logName])
			s.progress.unfinished = s.progress.unfinished || n.mostlyDead()
		case n.mostlyDead():
			return nil, s.dir.damage(packName, 0, reasonMissing+", and so is its source "+logName)
		default:
			return nil, s.dir.damage(logName, 0, reasonMissing+", and no "+packName+" replaces it")
		}
		if g.end.Load() < n.end {
			return nil, s.dir.damage(g.name, g.size.Load(), reasonShort)
		}
		segments = append(segments, g)
	}
	return segments, nil
}

// findTail reads the frames after the checkpoint and sets s.tail. It returns their
// segments, and the position up to which they are known to be durable.
func (s *Store) findTail(m manifest, found listing, recorded Mark) (chain []*segment, durable uint64, err error) {
	first, _ := slices.BinarySearch(found.logs, m.head)
	starts := found.logs[first:]
	if s.meta.newest == 0 && len(starts) == 0 && m.at == origin {
		s.tail = origin
		return nil, origin.End, nil
	}
	for _, start := range []uint64{m.head, max(s.meta.newest, m.head)} {
		if name := positionName(start, logSuffix); !found.has(name) {
			return nil, 0, s.dir.damage(name, 0, reasonMissing)
		}
	}
	r := s.newFrameReader(m.at)
	durable = max(m.at.End, recorded.End)
	for i, start := range starts {
		size := found.sizes[positionName(start, logSuffix)]
		g := newSegment(logSuffix, start, start+uint64(size), size)
		if g.end.Load() < r.last.End {
			return nil, 0, s.dir.damage(g.name, size, reasonShort)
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
				return nil, 0, s.dir.damage(positionName(r.last.End, logSuffix), 0, reasonMissing+", or "+g.name+" is too short")
			}
			return nil, 0, s.badFrame(g, r.last)
		}
		chain = append(chain, g)
	}
	s.tail = r.last
	return chain, durable, nil
}

// scan reads g's frames, and ends g after the last good one. It raises durable by what
// they say. In the newest segment, it tells a torn tail from damage.
func (s *Store) scan(g *segment, r *frameReader, durable uint64, newest bool) (uint64, error) {
	err := s.dir.read(g.name, func(f vfs.File) error {
		r.enter(f, g.start, g.end.Load())
		for {
			before := r.last
			if err := r.next(); errors.Is(err, errBadFrame) {
				break
			} else if err != nil {
				return err
			}
			if r.header.kind == kindMembership {
				s.noteMembership(r.last, r.payload)
			}
			if r.header.synced == before.Index {
				durable = max(durable, before.End)
			}
		}
		if g.end.Store(r.last.End); !newest {
			return nil
		}
		vouched, err := r.laterFrameVouches(f, g.start)
		if err == nil && (vouched || durable > r.last.End) {
			return s.badFrame(g, r.last)
		}
		return err
	})
	return durable, err
}

// resume makes what recovery read durable, and readies the store for writing. After a
// kill the page cache shows names and bytes that the disk may not hold.
func (s *Store) resume(found listing, recorded Mark, durable uint64) error {
	if err := s.dir.sync(); err != nil {
		return err
	}
	if err := s.tidy(found); err != nil {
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
	if err := s.space.claim(int64(s.tail.End-durable), false, func() error { return s.settle(newest, durable) }); err != nil {
		return err
	}
	if s.tail != recorded {
		s.synced.note(s.tail)
	}
	return s.startWriting(newest)
}

// tidy removes what a crash left behind, and adopts the spares.
func (s *Store) tidy(found listing) error {
	leftovers := found.temporaries
	for _, start := range found.spares {
		name := positionName(start, spareSuffix)
		if s.space.wantsSpare(found.sizes[name]) {
			s.space.addSpare(vfs.Entry{Name: name, Size: found.sizes[name]})
		} else {
			leftovers = append(leftovers, name)
		}
	}
	inUse := map[string]bool{}
	for _, g := range s.segments.all() {
		inUse[g.name] = true
	}
	for _, start := range found.logs {
		leftovers = append(leftovers, positionName(start, logSuffix))
	}
	for _, start := range found.packs {
		leftovers = append(leftovers, positionName(start, packSuffix))
	}
	for _, name := range leftovers {
		if inUse[name] {
			continue
		}
		if err := s.dir.remove(name); err != nil {
			return err
		}
	}
	return nil
}

// settle cuts the newest segment at the tail, and writes its frames from durable on
// again: after a failed sync their pages look clean, so syncing alone would skip them.
func (s *Store) settle(g *segment, durable uint64) error {
	f, err := s.dir.fs.Open(s.dir.path(g.name), vfs.Update)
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
