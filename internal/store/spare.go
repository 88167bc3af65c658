package store

import (
	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

// A spare is a dead log file that waits to become a new one. Its blocks are already
// written, so a sync after overwriting them needs no journal commit. Its old frames do no
// harm, since their checksums hold only at their old positions.

// makeSegment makes the named log file, from a spare if there is one, and returns its size.
func (p *space) makeSegment(name string) (int64, error) {
	if spare, ok := p.takeSpare(); ok {
		if err := p.dir.Rename(spare.Name, name); err == nil {
			return spare.Size, nil
		}
		_ = p.dir.Remove(spare.Name) // or else the next start finds it
	}
	return 0, p.claim(0, false, func() error {
		f, err := p.dir.FS.Open(p.dir.Path(name), vfs.Overwrite)
		if err != nil {
			return err
		}
		return f.Close()
	})
}

// dispose recycles or removes the file of a retired segment.
func (p *space) dispose(g *segment) error {
	spare := vfs.Entry{Name: layout.PositionName(g.start, layout.SpareSuffix), Size: g.size.Load()}
	if g.isPack() || !p.wantsSpare(spare.Size) || p.dir.Rename(g.name, spare.Name) != nil {
		return p.dir.Remove(g.name)
	}
	p.addSpare(spare)
	return nil
}

func (p *space) wantsSpare(size int64) bool {
	p.sparesMu.Lock()
	defer p.sparesMu.Unlock()
	return !p.noSpares && len(p.spares) < maxSpares && size <= p.limits.segment*5/4
}

// refuseSpares removes the spares and keeps no more, or with false keeps them again.
func (p *space) refuseSpares(refuse bool) {
	p.sparesMu.Lock()
	p.noSpares = refuse
	p.sparesMu.Unlock()
	for refuse {
		refuse = p.dropSpare()
	}
}

// giveUp removes a spare or else the oldest history, and reports whether there was either.
func (p *space) giveUp() bool { return p.dropSpare() || p.expendable.dropOldest() }

func (p *space) addSpare(spare vfs.Entry) {
	p.sparesMu.Lock()
	defer p.sparesMu.Unlock()
	p.spares = append(p.spares, spare)
}

func (p *space) takeSpare() (spare vfs.Entry, ok bool) {
	p.sparesMu.Lock()
	defer p.sparesMu.Unlock()
	if len(p.spares) == 0 {
		return spare, false
	}
	spare, p.spares = p.spares[0], p.spares[1:]
	return spare, true
}

// dropSpare reports whether there was a spare to remove.
func (p *space) dropSpare() bool {
	spare, ok := p.takeSpare()
	if ok {
		_ = p.dir.Remove(spare.Name) // or else the next start finds it
	}
	return ok
}

func (p *space) spareBytes() (sum int64) {
	p.sparesMu.Lock()
	defer p.sparesMu.Unlock()
	for _, spare := range p.spares {
		sum += spare.Size
	}
	return sum
}
