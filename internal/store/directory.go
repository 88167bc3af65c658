package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/vowq/vowq/internal/vfs"
)

const (
	lockName       = "lock"
	metaName       = "meta"
	checkpointName = "checkpoint"
	syncedName     = "synced"
	committedName  = "committed"
	reserveName    = "reserve"

	logSuffix       = ".log"
	packSuffix      = ".pack"
	spareSuffix     = ".spare"
	temporarySuffix = ".tmp"
)

// positionName names a file for the position at which it starts, so that names sort in log order.
func positionName(start uint64, suffix string) string { return fmt.Sprintf("%016x%s", start, suffix) }

// parsePositionName is the inverse of positionName.
func parsePositionName(name string) (start uint64, suffix string, ok bool) {
	suffix = filepath.Ext(name)
	start, err := strconv.ParseUint(strings.TrimSuffix(name, suffix), 16, 64)
	return start, suffix, err == nil && name == positionName(start, suffix)
}

// directory is the data directory. Its methods take names within it.
type directory struct {
	fs   vfs.FS
	root string
}

func (d directory) path(name string) string      { return filepath.Join(d.root, name) }
func (d directory) rename(from, to string) error { return d.fs.Rename(d.path(from), d.path(to)) }
func (d directory) sync() error                  { return d.fs.SyncDir(d.root) }

func (d directory) remove(name string) error {
	if err := d.fs.Remove(d.path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (d directory) damage(name string, offset int64, reason string) error {
	return &DamageError{File: d.path(name), Offset: offset, Reason: reason}
}

// read runs use on a file that has to exist.
func (d directory) read(name string, use func(vfs.File) error) error {
	f, err := d.fs.Open(d.path(name), vfs.Read)
	if errors.Is(err, fs.ErrNotExist) {
		return d.damage(name, 0, reasonMissing)
	}
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	return use(f)
}

// readAt is io.ReaderAt for bytes that have to exist.
func (d directory) readAt(name string, p []byte, offset int64) (n int, err error) {
	err = d.read(name, func(f vfs.File) error {
		n, err = f.ReadAt(p, offset)
		return err
	})
	if errors.Is(err, io.EOF) {
		err = d.damage(name, offset+int64(n), reasonShort)
	}
	return n, err
}

// syncAncestors makes the directory's own name durable, whichever of its ancestors are
// new. One that we may not read, or that cannot be synced at all, is not of our making.
func (d directory) syncAncestors() error {
	for dir := filepath.Clean(d.root); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		err := d.fs.SyncDir(filepath.Dir(dir))
		if err != nil && !isUnwritable(err) && !errors.Is(err, syscall.EINVAL) {
			return err
		}
	}
	return nil
}

func isUnwritable(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}

// listing is what the directory held when it was opened.
type listing struct {
	sizes               map[string]int64
	logs, packs, spares []uint64 // starts, ascending
	temporaries         []string
}

func (d directory) list() (listing, error) {
	entries, err := d.fs.List(d.root)
	found := listing{sizes: map[string]int64{}}
	for _, entry := range entries {
		found.sizes[entry.Name] = entry.Size
		name, temporary := strings.CutSuffix(entry.Name, temporarySuffix)
		start, suffix, numbered := parsePositionName(name)
		switch {
		case temporary && (name == metaName || name == checkpointName || numbered && suffix == packSuffix):
			found.temporaries = append(found.temporaries, entry.Name)
		case temporary || !numbered:
		case suffix == logSuffix:
			found.logs = append(found.logs, start)
		case suffix == packSuffix:
			found.packs = append(found.packs, start)
		case suffix == spareSuffix:
			found.spares = append(found.spares, start)
		}
	}
	return found, err
}

func (l listing) has(name string) bool {
	_, ok := l.sizes[name]
	return ok
}
