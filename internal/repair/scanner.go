package repair

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"syscall"

	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

// sectorSize is the unit in which a file is read around a place that the disk cannot read.
const sectorSize = 4096

// A scanner reads a data directory without trusting it. Where opening a store stops at the first
// damage, a scanner records it and goes on. Call identify, loadState, walkLog and verifyBodies in that
// order. Only rebuild and finishRebuild change the directory.
type scanner struct {
	// damage is what has been found so far.
	damage []*layout.DamageError
	// clustered means that the directory is that of a cluster's node.
	clustered bool
	// Progress, if set, hears how many bytes of the segments have been read.
	progress func(done, total int64)

	dir   layout.Dir
	locks []io.Closer
	found layout.Listing

	meta        layout.Meta // as far as it is known
	checkpoint  []byte
	manifest    layout.Manifest
	hasManifest bool
	synced      layout.Mark

	segments    []*segmentFile // in log order
	last        layout.Mark    // the latest frame seen
	done, total int64
}

// segmentFile is a segment's file, and what is known of it.
type segmentFile struct {
	layout.Span // for a log, end is how far it is known to have been synced
	name        string
	size        int64
	pack        bool
	runs        []layout.Extent // of a pack, ascending
	soundEnd    uint64          // a log's frames verify up to this position
	damaged     bool
}

// lockAndList keeps brokers out of d until Close.
func lockAndList(d layout.Dir, progress func(done, total int64)) (_ *scanner, err error) {
	r := &scanner{dir: d, progress: progress}
	if r.found, err = d.List(); err != nil {
		return nil, err
	}
	// These are the two locks of [layout.Dir.Lock], but a check must not create the file.
	err = r.keep(d.FS.LockDir(d.Root))
	if err == nil && r.found.Has(layout.LockName) {
		err = r.keep(d.FS.Lock(d.Path(layout.LockName)))
	}
	if errors.Is(err, vfs.ErrLocked) {
		err = fmt.Errorf("data directory %s is in use; stop its broker first: %w", d.Root, err)
	}
	if err != nil && !layout.IsUnwritable(err) { // a read-only copy is worth checking too
		return nil, errors.Join(err, r.unlock())
	}
	return r, nil
}

func (r *scanner) keep(lock io.Closer, err error) error {
	if err == nil {
		r.locks = append(r.locks, lock)
	}
	return err
}

// unlock unlocks the directory.
func (r *scanner) unlock() (err error) {
	for _, lock := range r.locks {
		err = errors.Join(err, lock.Close())
	}
	return err
}

// identify finds the files that matter and returns the store's id, which is a new one
// if neither meta nor the checkpoint can tell.
func (r *scanner) identify() (id uint64, err error) {
	if r.found, err = r.dir.List(); err != nil {
		return 0, err
	}
	if r.found.Installing() {
		return 0, fmt.Errorf("%s is halfway through installing a snapshot; `vowq serve` or `vowq repair` completes that", r.dir.Root)
	}
	if !r.found.Has(layout.MetaName) && !r.found.Has(layout.CheckpointName) && len(r.found.Logs)+len(r.found.Packs) == 0 {
		return 0, fmt.Errorf("%s is not a vowq data directory", r.dir.Root)
	}
	hasMeta, err := r.readMeta()
	if err == nil {
		err = r.readManifest()
	}
	switch m := r.manifest; {
	case err != nil:
		return 0, err
	case hasMeta && r.hasManifest && (m.ID != r.meta.ID || m.Salt != r.meta.Salt):
		return 0, fmt.Errorf("%s and %s belong to different stores: move away the one that was copied in, and run `vowq repair`",
			r.dir.Path(layout.MetaName), r.dir.Path(layout.CheckpointName))
	case r.hasManifest:
		r.meta.ID, r.meta.Salt = m.ID, m.Salt
	case !hasMeta:
		r.meta.ID, r.meta.Salt = layout.NewMeta().ID, r.deduceSalt()
	}
	if r.synced, err = layout.ReadSynced(r.dir, r.meta.Salt); err != nil && !errors.Is(err, syscall.EIO) {
		return 0, err
	}
	r.findSegments()
	return r.meta.ID, nil
}

func (r *scanner) readMeta() (sound bool, err error) {
	name := layout.MetaName
	if r.isUnpackedBackup() {
		name = layout.BackupMetaName
	}
	p, err := r.readFile(name, nil)
	if p == nil {
		return false, err
	}
	r.meta, err = layout.DecodeMeta(r.dir, p)
	return err == nil, r.collectDamage(err)
}

// findSegments picks the files as recovery does, or without a manifest takes them all.
func (r *scanner) findSegments() {
	head, needs := uint64(0), r.manifest.Needs
	if r.hasManifest {
		head = r.manifest.Head
	} else {
		for _, start := range slices.Sorted(slices.Values(slices.Concat(r.found.Logs, r.found.Packs))) {
			needs = append(needs, layout.Need{Span: layout.Span{Start: start, End: start + 1}})
		}
	}
	var g *segmentFile
	for _, n := range needs {
		logName, packName := layout.PositionName(n.Start, layout.LogSuffix), layout.PositionName(n.Start, layout.PackSuffix)
		switch {
		case g != nil && n.End <= g.End:
		case r.found.Has(packName):
			g = r.addPack(n.Span)
		case r.found.Has(logName):
			g = r.addLog(n.Start, n.End)
		case g != nil && g.pack && g.damaged: // its header would have told whether it covers this too
			g.End = n.End
		default:
			r.addDamage(logName, 0, layout.ReasonMissing+", and so is "+packName+", which may have replaced it")
		}
	}
	if r.hasManifest {
		r.addChain(head)
	}
	newest := layout.PositionName(r.meta.NewestSegment, layout.LogSuffix)
	if r.meta.NewestSegment > head && !r.found.Has(newest) {
		r.addDamage(newest, 0, layout.ReasonMissing)
	}
	if n := len(r.segments); n > 0 && !r.segments[n-1].pack && r.segments[n-1].Start >= head {
		g := r.segments[n-1]
		g.End = max(g.Start, r.meta.NewestSegment, r.synced.End, r.manifest.At.End)
	}
}

// addChain adds the logs from head on. Each was synced up to the start of the next.
func (r *scanner) addChain(head uint64) {
	first, found := slices.BinarySearch(r.found.Logs, head)
	starts := r.found.Logs[first:]
	if isNew := r.meta.NewestSegment == 0 && r.manifest.At == layout.Origin && len(starts) == 0; !found && !isNew {
		r.addDamage(layout.PositionName(head, layout.LogSuffix), 0, layout.ReasonMissing)
	}
	for i, start := range starts {
		r.addLog(start, starts[min(i+1, len(starts)-1)])
	}
}

func (r *scanner) addLog(start, end uint64) *segmentFile {
	name := layout.PositionName(start, layout.LogSuffix)
	g := &segmentFile{Span: layout.Span{Start: start, End: end}, name: name, size: r.found.Sizes[name], soundEnd: start}
	r.segments, r.total = append(r.segments, g), r.total+g.size
	return g
}

func (r *scanner) addDamage(name string, offset int64, reason string) {
	damage := &layout.DamageError{File: r.dir.Path(name), Offset: offset, Reason: reason}
	if !slices.ContainsFunc(r.damage, func(d *layout.DamageError) bool { return *d == *damage }) {
		r.damage = append(r.damage, damage)
	}
}

// addSegmentDamage records only the first damage of a segment, so that the report has at most a line
// for each file.
func (r *scanner) addSegmentDamage(g *segmentFile, offset int64, reason string) {
	if !g.damaged {
		g.damaged = true
		r.addDamage(g.name, offset, reason)
	}
}

// collectDamage records err if it is damage, and returns it otherwise.
func (r *scanner) collectDamage(err error) error {
	if damage, ok := errors.AsType[*layout.DamageError](err); ok {
		r.damage = append(r.damage, damage)
		return nil
	}
	return err
}

// readFile returns nil for a missing file, and zeros in place of what the disk cannot read.
func (r *scanner) readFile(name string, buffer []byte) ([]byte, error) {
	f, err := r.dir.FS.Open(r.dir.Path(name), vfs.Read)
	if errors.Is(err, fs.ErrNotExist) {
		r.addDamage(name, 0, layout.ReasonMissing)
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	size := int(r.found.Sizes[name])
	p := slices.Grow(buffer[:0], size+1)[:size]
	if _, err := f.ReadAt(p, 0); err == nil || size == 0 {
		return p, nil
	}
	for at := 0; at < size; at += sectorSize {
		sector := p[at:min(at+sectorSize, size)]
		if _, err := f.ReadAt(sector, int64(at)); errors.Is(err, syscall.EIO) {
			clear(sector)
		} else if err != nil {
			return nil, err
		}
	}
	return p, nil
}

// readSegment is readFile for a segment, and counts as progress.
func (r *scanner) readSegment(ctx context.Context, g *segmentFile, buffer []byte) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p, err := r.readFile(g.name, buffer)
	if r.done += g.size; r.progress != nil {
		r.total = max(r.total, r.done) // a damaged file is read more than once
		r.progress(r.done, r.total)
	}
	return p, err
}

// isUnpackedBackup reports whether the directory is an archive's files, which only a rebuild
// makes a store.
func (r *scanner) isUnpackedBackup() bool {
	return !r.found.Has(layout.MetaName) && r.found.Has(layout.BackupMetaName)
}
