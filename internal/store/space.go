package store

import (
	"cmp"
	"crypto/rand"
	"sync"
	"sync/atomic"

	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

// Class says what the log would grow for. On a full disk, sends stop before deliveries.
type Class int

// The classes that Room knows.
const (
	ForSends Class = iota
	ForDeliveries
)

// Room returns the position up to which the log may grow for that class; it may lie
// before the tail. Facts of other kinds are committed without asking, out of the
// reserve. Room does no I/O and takes no lock: CheckpointDue and Checkpoint refresh it.
func (s *Store) Room(c Class) uint64 { return s.space.room[c].Load() }

// space accounts for the disk. It keeps a reserve, a file that really occupies its
// size, and gives that up piece by piece when the disk is full. From first to last:
//
//	two segments    for deliveries
//	two segments    for deletes, and for a rewrite
//	one checkpoint
//	meta
type space struct {
	dir    layout.Dir
	limits limits

	room     [2]atomic.Uint64
	logEnd   atomic.Uint64 // the position up to which the log is allocated
	free     atomic.Int64
	reserved atomic.Int64

	mu             sync.Mutex // held across I/O; guards the next three
	reserve        vfs.File   // nil until it could be opened
	checkpointSize int64
	closed         bool

	sparesMu sync.Mutex // never held across I/O
	spares   []vfs.Entry
	noSpares bool

	expendable Expendable
}

// kept is how much of the available space a class has to leave.
func (p *space) kept(c Class) int64 {
	kept := p.limits.metaShare() + p.checkpointSize + p.checkpointSize/4 + 2*p.limits.segment
	if c == ForSends {
		kept += 2 * p.limits.segment
	}
	return kept
}

// findReserve counts the blocks of the reserve that a start finds, whose size may be all holes.
func (p *space) findReserve(size int64) {
	_ = p.dir.WithFile(layout.ReserveName, func(f vfs.File) error { // one that cannot be read counts for nothing
		occupied, err := f.Occupied()
		p.reserved.Store(min(size, occupied))
		return err
	})
}

// reservedFor returns the size of checkpoint that the reserve found at a start was made
// for. The state may have outgrown the last checkpoint, and space that is given up until
// its size is known may not come back.
func (p *space) reservedFor() int64 { return (p.reserved.Load() - p.kept(ForSends)) * 4 / 5 }

// claim runs grow, which needs about size more bytes and is safe to repeat. While the
// disk is full, it gives up spare segments, the history and then the reserve.
func (p *space) claim(size int64, forMeta bool, grow func() error) error {
	err := grow()
	if !vfs.IsFull(err) {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	floor := p.limits.metaShare()
	if forMeta {
		floor = 0
	}
	// Another claim may have made room while this one waited for the lock.
	for err = grow(); vfs.IsFull(err); err = grow() {
		if !p.giveUp() && !p.shrinkReserve(max(size, p.limits.step()/16), floor) {
			break
		}
	}
	p.measure(true)
	return err
}

// claimFor is claim for the named file. The history gets nothing of the reserve.
func (p *space) claimFor(name string, size int64, grow func() error) error {
	if !layout.IsHistoryName(name) {
		return p.claim(size, name == layout.MetaName, grow)
	}
	err := grow()
	for vfs.IsFull(err) && p.giveUp() {
		err = grow()
	}
	return err
}

func (p *space) shrinkReserve(by, floor int64) bool {
	size := max(p.reserved.Load()-by, floor)
	if size >= p.reserved.Load() || p.openReserve() != nil || p.reserve.Truncate(size) != nil {
		return false
	}
	p.reserved.Store(size)
	return true
}

func (p *space) openReserve() (err error) {
	if p.closed {
		return errClosed
	}
	if p.reserve == nil {
		p.reserve, err = p.dir.FS.Open(p.dir.Path(layout.ReserveName), vfs.Update)
	}
	return err
}

// resize fits the reserve to a checkpoint of that size, as far as the disk allows, and
// refreshes the room.
func (p *space) resize(checkpointSize int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.checkpointSize = checkpointSize
	p.fit()
}

// refresh takes freed space back into the reserve, and refreshes the room.
func (p *space) refresh() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fit()
}

func (p *space) fit() {
	// A margin spares the file from following every change in the state's size.
	want, margin := p.kept(ForSends), p.limits.step()
	var err error
	if held := p.reserved.Load(); held > want+2*margin {
		p.shrinkReserve(held, want+margin)
	} else if held < want {
		err = p.growReserve(want + margin)
	}
	p.measure(vfs.IsFull(err))
}

func (p *space) growReserve(size int64) error {
	if err := p.openReserve(); err != nil {
		return err
	}
	for {
		disk, err := p.dir.FS.Space(p.dir.Root)
		if err != nil {
			return err
		}
		// The file system needs a little room of its own to keep track of the blocks.
		possible := p.reserved.Load() + disk.Free - p.limits.step()/16
		if possible < size && p.giveUp() {
			continue
		}
		if possible <= p.reserved.Load() {
			return nil
		}
		return p.occupy(min(size, possible))
	}
}

// occupy makes the reserve take size bytes of the disk, or as many as it can get.
func (p *space) occupy(size int64) error {
	before, err := p.reserve.Occupied()
	if err != nil {
		return err
	}
	refusal := p.reserve.Allocate(size)
	after, err := p.reserve.Occupied()
	switch {
	case err != nil:
		return cmp.Or(refusal, err)
	case refusal != nil:
		if reached, err := p.reserve.Size(); err == nil && after > before {
			p.reserved.Store(min(reached, after))
		}
		return refusal
	case after > before && after >= size:
		p.reserved.Store(size)
		return nil
	}
	return p.fill(size)
}

// fill writes the reserve up to size, where allocating has left holes. Its bytes are
// random, since such file systems compress zeros to nothing.
func (p *space) fill(size int64) error {
	noise := make([]byte, p.limits.buffer())
	for held := p.reserved.Load(); held < size; held = p.reserved.Load() {
		part := noise[:min(size-held, int64(len(noise)))]
		rand.Read(part)
		if _, err := p.reserve.WriteAt(part, held); err != nil {
			return err
		}
		p.reserved.Add(int64(len(part)))
	}
	return nil
}

// measure refreshes the room. After a refusal, it does not believe in free space: a
// quota is not among the file system's figures.
func (p *space) measure(refused bool) {
	// Read first: if the log grows meanwhile, the room errs on the small side.
	logEnd := int64(p.logEnd.Load())
	disk, err := p.dir.FS.Space(p.dir.Root)
	if err != nil && !refused {
		return
	}
	p.free.Store(disk.Free)
	end := logEnd + p.reserved.Load() + p.spareBytes() + p.expendable.bytes()
	if !refused {
		end += disk.Free
	}
	for _, c := range []Class{ForSends, ForDeliveries} {
		p.room[c].Store(uint64(max(end-p.kept(c), 0)))
	}
}

func (p *space) close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	if p.reserve == nil {
		return nil
	}
	return p.reserve.Close()
}
