package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/vowq/vowq/internal/vfs"
)

// A snapshot arrives beside the directory's own files, under names that end in ".in".
// Once all of it is durable, its meta takes the name of the first step below. From then
// on every Open goes on with the steps, and the last one renames that file to meta.
const (
	incomingSuffix = ".in"
	clearingName   = "install.clear" // the old segments are being removed
	movingName     = "install.move"  // the new files are taking their names
)

var segmentSuffixes = []string{logSuffix, packSuffix, spareSuffix}

// A Snapshot has been received in full, and can replace what its directory holds.
type Snapshot struct {
	// At is the last frame that it includes.
	At Mark
	// Size is its bytes.
	Size int64

	dir      directory
	manifest manifest
}

func directoryOf(dir string, o Options) directory {
	return directory{fs: cmp.Or(o.FS, vfs.OS()), root: dir}
}

// HoldDamaged locks a directory that Open has refused, so that it can receive a
// snapshot. id is that of its store, or 0 if no file tells.
func HoldDamaged(dir string, o Options) (lock io.Closer, id uint64, err error) {
	d := directoryOf(dir, o)
	if lock, err = d.fs.Lock(d.path(lockName)); err != nil {
		return nil, 0, err
	}
	if m, err := readMeta(d); err == nil {
		return lock, m.id, nil
	}
	m, _ := readCheckpoint(d, nil) // damage past the manifest leaves the id
	return lock, m.id, nil
}

// Receive reads what [History.Export] wrote into a directory that the caller holds. It
// changes none of the files there, and after a failure it leaves none of its own.
func Receive(dir string, o Options, from io.Reader) (*Snapshot, error) {
	snapshot := &Snapshot{dir: directoryOf(dir, o)}
	err := snapshot.dir.discardIncoming()
	if err == nil {
		err = snapshot.receive(from)
	}
	if err != nil {
		return nil, errors.Join(err, snapshot.dir.discardIncoming())
	}
	return snapshot, nil
}

func (n *Snapshot) receive(from io.Reader) error {
	header := make([]byte, fileHeaderSize)
	var total, files uint64
	if _, err := io.ReadFull(from, header[:snapshotHeaderSize]); err != nil {
		return err
	}
	decodeUint64s(header, &total, &files)
	disk, err := n.dir.fs.Space(n.dir.root)
	if err != nil {
		return err
	}
	if total > uint64(disk.Free) {
		return fmt.Errorf("the snapshot takes %d bytes, and the disk of %s has %d free", total, n.dir.root, disk.Free)
	}
	found := listing{sizes: map[string]int64{}}
	buffer := make([]byte, min(total+1, paceBytes))
	for range files {
		var kind, start, size uint64
		if _, err := io.ReadFull(from, header); err != nil {
			return err
		}
		decodeUint64s(header, &kind, &start, &size)
		if kind > filePack || size > total-uint64(n.Size) {
			return errors.New("the snapshot's list of files is impossible")
		}
		name := []string{checkpointName, positionName(start, logSuffix), positionName(start, packSuffix)}[kind]
		if found.has(name) {
			return fmt.Errorf("the snapshot has %s twice", name)
		}
		if err := n.dir.writeIncoming(name, from, int64(size), buffer); err != nil {
			return err
		}
		found.sizes[name] = int64(size)
		n.Size += int64(size)
	}
	if err = n.verify(found); isDamage(err) {
		return fmt.Errorf("the snapshot is incomplete: %s", err.Error()) // no damage of this directory
	}
	return err
}

// verify looks at the files as the next Open will.
func (n *Snapshot) verify(found listing) (err error) {
	d := directory{fs: incomingFS{n.dir.fs}, root: n.dir.root}
	if n.manifest, err = readCheckpoint(d, nil); err != nil {
		return err
	}
	n.At = n.manifest.at
	head := positionName(n.manifest.head, logSuffix)
	if !found.has(head) || uint64(found.sizes[head]) != n.At.End-n.manifest.head {
		return d.damage(head, 0, reasonShort)
	}
	needed, err := (&Store{dir: d, salt: n.manifest.salt}).findNeeded(n.manifest, found)
	if err == nil && len(found.sizes) != len(needed)+2 {
		return errors.New("the snapshot has files that its checkpoint does not need")
	}
	return err
}

// incomingFS opens a snapshot's files under the names that they will have.
type incomingFS struct{ vfs.FS }

func (f incomingFS) Open(name string, mode vfs.Mode) (vfs.File, error) {
	return f.FS.Open(name+incomingSuffix, mode)
}

// writeIncoming syncs after each buffer, so that the log's own syncs never queue behind much.
func (d directory) writeIncoming(name string, from io.Reader, size int64, buffer []byte) error {
	f, err := incomingFS{d.fs}.Open(d.path(name), vfs.Overwrite)
	if err != nil {
		return err
	}
	for at := int64(0); err == nil && at < size; at += int64(len(buffer)) {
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
func (n *Snapshot) Membership() []byte { return n.manifest.membership }

// Install durably settles that the next Open replaces the directory's contents by the
// snapshot, which is of that format. The caller still holds the directory, and has
// stopped writing to it.
func (n *Snapshot) Install(v Vote, format int) error {
	if v.Term < n.At.Term {
		v.Term, v.For = n.At.Term, 0
	}
	m := n.manifest
	encoded := meta{format: format, salt: m.salt, id: m.id, node: v.Node, term: v.Term, vote: v.For, newest: m.head}.encode()
	err := n.dir.writeIncoming(clearingName, bytes.NewReader(encoded), metaSize, make([]byte, metaSize))
	if err != nil {
		return err
	}
	return n.dir.step(clearingName+incomingSuffix, clearingName)
}

// step renames a file once everything before is durable, and durably.
func (d directory) step(from, to string) error {
	if err := d.sync(); err != nil {
		return err
	}
	if err := d.rename(from, to); err != nil {
		return err
	}
	return d.sync()
}

func (l listing) installing() bool { return l.has(clearingName) || l.has(movingName) }

// finishInstall completes an Install, or else removes a snapshot that was not installed.
func (d directory) finishInstall() error {
	found, err := d.list()
	if err != nil {
		return err
	}
	if !found.installing() {
		return d.discardIncoming()
	}
	if err := d.sync(); err != nil { // after a kill, the step's name may not be durable
		return err
	}
	if found.has(clearingName) {
		err := d.forEach(func(name string) error {
			if _, suffix, numbered := parsePositionName(name); name == syncedName || numbered && slices.Contains(segmentSuffixes, suffix) {
				return d.remove(name)
			}
			return nil
		})
		if err != nil {
			return err
		}
		if err := d.step(clearingName, movingName); err != nil {
			return err
		}
	}
	err = d.forEach(func(name string) error {
		if final, incoming := cutIncoming(name); incoming {
			return d.rename(name, final)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return d.step(movingName, metaName)
}

func (d directory) discardIncoming() error {
	return d.forEach(func(name string) error {
		if _, incoming := cutIncoming(name); incoming {
			return d.remove(name)
		}
		return nil
	})
}

// cutIncoming knows only names that Receive and Install give.
func cutIncoming(name string) (final string, incoming bool) {
	final, incoming = strings.CutSuffix(name, incomingSuffix)
	_, _, numbered := parsePositionName(final)
	return final, incoming && (numbered || final == checkpointName || final == clearingName)
}

func (d directory) forEach(visit func(name string) error) error {
	entries, err := d.fs.List(d.root)
	for i := 0; err == nil && i < len(entries); i++ {
		err = visit(entries[i].Name)
	}
	return err
}
