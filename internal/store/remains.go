package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"syscall"

	"github.com/vowq/vowq/internal/vfs"
)

// sectorSize is the unit in which a file is read around a place that the disk cannot read.
const sectorSize = 4096

// Remains is a data directory that is read without trusting it: where Open stops at the
// first damage, this notes it and goes on. Call Identify, LoadState, Walk and Verify in that
// order. Only Rebuild and FinishRebuild change the directory.
type Remains struct {
	// Damage is what has been found so far.
	Damage []*DamageError
	// Clustered means that the directory is that of a cluster's node.
	Clustered bool
	// Progress, if set, hears how many bytes of the segments have been read.
	Progress func(done, total int64)

	dir   directory
	lock  io.Closer
	found listing

	meta        meta // as far as it is known
	checkpoint  []byte
	manifest    manifest
	hasManifest bool
	synced      Mark

	sources     []*source // in log order
	last        Mark      // the latest frame seen
	done, total int64
}

// source is a segment's file, and what is known of it.
type source struct {
	span    // for a log, end is how far it is known to have been synced
	name    string
	size    int64
	pack    bool
	runs    []placedRun // of a pack, ascending
	sound   uint64      // a log's frames verify up to this position
	damaged bool
}

// LockRemains keeps brokers out of dir until Close.
func LockRemains(files vfs.FS, dir string) (_ *Remains, err error) {
	r := &Remains{dir: directory{fs: files, root: dir}}
	if r.found, err = r.dir.list(); err != nil {
		return nil, err
	}
	if !r.found.has(lockName) { // then no broker runs, and making the file would be a change
		return r, nil
	}
	r.lock, err = files.Lock(r.dir.path(lockName))
	if errors.Is(err, vfs.ErrLocked) {
		return nil, fmt.Errorf("data directory %s is in use; stop its broker first: %w", dir, err)
	}
	if err != nil && !isUnwritable(err) { // a read-only copy is worth checking too
		return nil, err
	}
	return r, nil
}

// Close unlocks the directory.
func (r *Remains) Close() error {
	if r.lock == nil {
		return nil
	}
	return r.lock.Close()
}

// Identify finds the files that matter and returns the store's id, which is a new one
// if neither meta nor the checkpoint can tell.
func (r *Remains) Identify() (id uint64, err error) {
	if r.found, err = r.dir.list(); err != nil {
		return 0, err
	}
	if r.found.installing() {
		return 0, fmt.Errorf("%s is halfway through installing a snapshot; `vowq serve` or `vowq repair` completes that", r.dir.root)
	}
	if !r.found.has(metaName) && !r.found.has(checkpointName) && len(r.found.logs)+len(r.found.packs) == 0 {
		return 0, fmt.Errorf("%s is not a vowq data directory", r.dir.root)
	}
	hasMeta, err := r.readMeta()
	if err == nil {
		err = r.readManifest()
	}
	switch m := r.manifest; {
	case err != nil:
		return 0, err
	case hasMeta && r.hasManifest && (m.id != r.meta.id || m.salt != r.meta.salt):
		return 0, fmt.Errorf("%s and %s belong to different stores: move away the one that was copied in, and run `vowq repair`",
			r.dir.path(metaName), r.dir.path(checkpointName))
	case r.hasManifest:
		r.meta.id, r.meta.salt = m.id, m.salt
	case !hasMeta:
		r.meta.id, r.meta.salt = newMeta().id, r.deduceSalt()
	}
	if r.synced, err = readSynced(r.dir, r.meta.salt); err != nil && !errors.Is(err, syscall.EIO) {
		return 0, err
	}
	r.findSources()
	return r.meta.id, nil
}

func (r *Remains) readMeta() (sound bool, err error) {
	name := metaName
	if r.Unpacked() {
		name = archivedMetaName
	}
	p, err := r.readFile(name, nil)
	if p == nil {
		return false, err
	}
	r.meta, err = decodeMeta(r.dir, p)
	return err == nil, r.noteError(err)
}

// findSources picks the files as recovery does, or without a manifest takes them all.
func (r *Remains) findSources() {
	head, needs := uint64(0), r.manifest.needs
	if r.hasManifest {
		head = r.manifest.head
	} else {
		for _, start := range slices.Sorted(slices.Values(slices.Concat(r.found.logs, r.found.packs))) {
			needs = append(needs, need{span: span{start, start + 1}})
		}
	}
	var g *source
	for _, n := range needs {
		logName, packName := positionName(n.start, logSuffix), positionName(n.start, packSuffix)
		switch {
		case g != nil && n.end <= g.end:
		case r.found.has(packName):
			g = r.addPack(n.span)
		case r.found.has(logName):
			g = r.addLog(n.start, n.end)
		case g != nil && g.pack && g.damaged: // its header would have told whether it covers this too
			g.end = n.end
		default:
			r.note(logName, 0, reasonMissing+", and so is "+packName+", which may have replaced it")
		}
	}
	if r.hasManifest {
		r.addChain(head)
	}
	newest := positionName(r.meta.newest, logSuffix)
	if r.meta.newest > head && !r.found.has(newest) {
		r.note(newest, 0, reasonMissing)
	}
	if n := len(r.sources); n > 0 && !r.sources[n-1].pack && r.sources[n-1].start >= head {
		g := r.sources[n-1]
		g.end = max(g.start, r.meta.newest, r.synced.End, r.manifest.at.End)
	}
}

// addChain adds the logs from head on. Each was synced up to the start of the next.
func (r *Remains) addChain(head uint64) {
	first, found := slices.BinarySearch(r.found.logs, head)
	starts := r.found.logs[first:]
	if isNew := r.meta.newest == 0 && r.manifest.at == origin && len(starts) == 0; !found && !isNew {
		r.note(positionName(head, logSuffix), 0, reasonMissing)
	}
	for i, start := range starts {
		r.addLog(start, starts[min(i+1, len(starts)-1)])
	}
}

func (r *Remains) addLog(start, end uint64) *source {
	name := positionName(start, logSuffix)
	g := &source{span: span{start, end}, name: name, size: r.found.sizes[name], sound: start}
	r.sources, r.total = append(r.sources, g), r.total+g.size
	return g
}

func (r *Remains) note(name string, offset int64, reason string) {
	damage := &DamageError{File: r.dir.path(name), Offset: offset, Reason: reason}
	if !slices.ContainsFunc(r.Damage, func(d *DamageError) bool { return *d == *damage }) {
		r.Damage = append(r.Damage, damage)
	}
}

// noteIn notes only the first damage of a segment, so the list is as short as the directory.
func (r *Remains) noteIn(g *source, offset int64, reason string) {
	if !g.damaged {
		g.damaged = true
		r.note(g.name, offset, reason)
	}
}

// noteError takes in damage, and hands back any other error.
func (r *Remains) noteError(err error) error {
	if damage, ok := errors.AsType[*DamageError](err); ok {
		r.Damage = append(r.Damage, damage)
		return nil
	}
	return err
}

// readFile returns nil for a missing file, and zeros in place of what the disk cannot read.
func (r *Remains) readFile(name string, buffer []byte) ([]byte, error) {
	f, err := r.dir.fs.Open(r.dir.path(name), vfs.Read)
	if errors.Is(err, fs.ErrNotExist) {
		r.note(name, 0, reasonMissing)
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	size := int(r.found.sizes[name])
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

// readSource is readFile for a segment, and counts as progress.
func (r *Remains) readSource(ctx context.Context, g *source, buffer []byte) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p, err := r.readFile(g.name, buffer)
	if r.done += g.size; r.Progress != nil {
		r.total = max(r.total, r.done) // a damaged file is read more than once
		r.Progress(r.done, r.total)
	}
	return p, err
}
