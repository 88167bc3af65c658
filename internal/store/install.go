package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

// A Snapshot has been received in full, and can replace what its directory holds.
type Snapshot struct {
	// At is the last frame that it includes.
	At Mark
	// Size is its bytes.
	Size int64

	dir      layout.Dir
	manifest layout.Manifest
}

func directoryOf(dir string, o Options) layout.Dir {
	return layout.Dir{FS: cmp.Or(o.FS, vfs.OS()), Root: dir}
}

// LockDamaged locks a directory that Open has refused, so that it can receive a
// snapshot. id is that of its store, or 0 if no file tells.
func LockDamaged(dir string, o Options) (lock io.Closer, id uint64, err error) {
	d := directoryOf(dir, o)
	if lock, err = d.Lock(); err != nil {
		return nil, 0, err
	}
	if m, err := layout.ReadMeta(d); err == nil {
		return lock, m.ID, nil
	}
	m, _ := layout.ReadCheckpoint(d, nil) // damage past the manifest leaves the id
	return lock, m.ID, nil
}

// Receive reads what [History.Export] wrote into a directory that the caller holds. It
// changes none of the store's files there. If from fails, what has arrived stays for
// [ReceiveRest]; after any other failure nothing does.
func Receive(dir string, o Options, from io.Reader) (*Snapshot, error) {
	if err := DiscardIncoming(dir, o); err != nil {
		return nil, err
	}
	return receive(directoryOf(dir, o), &link{from: from})
}

// ReceiveRest is Receive, but from [History.ExportRest], which leaves out what has arrived before.
func ReceiveRest(dir string, o Options, sender io.ReadWriter) (*Snapshot, error) {
	return receive(directoryOf(dir, o), &link{from: sender, to: sender})
}

func receive(dir layout.Dir, from *link) (*Snapshot, error) {
	snapshot := &Snapshot{dir: dir}
	switch err := snapshot.receive(from); {
	case err == nil:
		return snapshot, nil
	case from.broken:
		return nil, err
	default:
		return nil, errors.Join(err, dir.DiscardIncoming())
	}
}

func (n *Snapshot) receive(from *link) error {
	header := make([]byte, fileHeaderSize)
	var total, files uint64
	if _, err := io.ReadFull(from, header[:snapshotHeaderSize]); err != nil {
		return err
	}
	layout.DecodeUint64s(header, &total, &files)
	disk, err := n.dir.FS.Space(n.dir.Root)
	if err != nil {
		return err
	}
	stale, err := n.dir.Incoming()
	if err != nil {
		return err
	}
	for _, size := range stale {
		disk.Free += size
	}
	if total > uint64(disk.Free) {
		return fmt.Errorf("the snapshot takes %d bytes, and the disk of %s has %d free", total, n.dir.Root, disk.Free)
	}
	found := layout.Listing{Sizes: map[string]int64{}}
	buffer := make([]byte, min(total+1, paceBytes))
	for range files {
		var kind, start, size uint64
		if _, err := io.ReadFull(from, header); err != nil {
			return err
		}
		layout.DecodeUint64s(header, &kind, &start, &size)
		if kind > fileWiping || size > total-uint64(n.Size) {
			return errors.New("the snapshot's list of files is impossible")
		}
		name := []string{
			layout.CheckpointName, layout.PositionName(start, layout.LogSuffix), layout.PositionName(start, layout.PackSuffix),
			layout.PositionName(start, layout.HistorySuffix), layout.WipingName,
		}[kind]
		if found.Has(name) {
			return fmt.Errorf("the snapshot has %s twice", name)
		}
		if err := writeIncoming(n.dir, name, from, int64(size), buffer); err != nil {
			return err
		}
		if delete(stale, name); kind <= filePack {
			found.Sizes[name] = int64(size)
		}
		n.Size += int64(size)
	}
	for name := range stale { // an installation would take them along
		if err := n.dir.Remove(name + layout.IncomingSuffix); err != nil {
			return err
		}
	}
	if err = n.verify(found); layout.IsDamage(err) {
		return fmt.Errorf("the snapshot is incomplete: %s", err.Error()) // no damage of this directory
	}
	return err
}

// verify looks at the files as the next Open will.
func (n *Snapshot) verify(found layout.Listing) (err error) {
	d := layout.Dir{FS: incomingFS{n.dir.FS}, Root: n.dir.Root}
	if n.manifest, err = layout.ReadCheckpoint(d, nil); err != nil {
		return err
	}
	n.At = n.manifest.At
	head := layout.PositionName(n.manifest.Head, layout.LogSuffix)
	if !found.Has(head) || uint64(found.Sizes[head]) != n.At.End-n.manifest.Head {
		return d.Damage(head, 0, layout.ReasonShort)
	}
	needed, err := (&Store{dir: d, salt: n.manifest.Salt}).findNeeded(n.manifest, found)
	if err == nil && len(found.Sizes) != len(needed)+2 {
		return errors.New("the snapshot has files that its checkpoint does not need")
	}
	return err
}

// incomingFS opens a snapshot's files under the names that they will have.
type incomingFS struct{ vfs.FS }

func (f incomingFS) Open(name string, mode vfs.Mode) (vfs.File, error) {
	return f.FS.Open(name+layout.IncomingSuffix, mode)
}

// writeIncoming syncs after each buffer, so that the log's own syncs never queue behind much.
func writeIncoming(d layout.Dir, name string, from *link, size int64, buffer []byte) error {
	mode := vfs.Overwrite
	if from.to != nil {
		mode = vfs.Update
	}
	f, err := incomingFS{d.FS}.Open(d.Path(name), mode)
	if err != nil {
		return err
	}
	var at int64
	if err = d.Sync(); err == nil && from.to != nil { // so that a power cut leaves the file to go on from
		at, err = keepMatching(f, size, from)
	}
	for ; err == nil && at < size; at += int64(len(buffer)) {
		part := buffer[:min(size-at, int64(len(buffer)))]
		if _, err = io.ReadFull(from, part); err == nil {
			_, err = f.WriteAt(part, at)
		}
		if err == nil {
			err = f.Sync()
		}
	}
	return cmp.Or(err, f.Close())
}

// Membership returns the cluster's membership as of At.
func (n *Snapshot) Membership() []byte { return n.manifest.Membership }

// Install durably settles that the next Open replaces the directory's contents by the
// snapshot, which is of that format. The caller still holds the directory, and has
// stopped writing to it.
func (n *Snapshot) Install(v Vote, format int) error {
	if v.Term < n.At.Term {
		v.Term, v.For = n.At.Term, 0
	}
	m := n.manifest
	encoded := layout.Meta{Format: format, Salt: m.Salt, ID: m.ID, Node: v.Node, Term: v.Term, Vote: v.For, NewestSegment: m.Head}.Encode()
	err := writeIncoming(n.dir, layout.ClearingName, &link{from: bytes.NewReader(encoded)}, layout.MetaSize, make([]byte, layout.MetaSize))
	if err != nil {
		return err
	}
	return n.dir.RenameDurably(layout.ClearingName+layout.IncomingSuffix, layout.ClearingName)
}
