package layout

import (
	"bufio"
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

// The names of the files. Segments are named by [PositionName].
const (
	LockName       = "lock"
	MetaName       = "meta"
	CheckpointName = "checkpoint"
	SyncedName     = "synced"
	CommittedName  = "committed"
	ReserveName    = "reserve"
	// WipingName is an empty file, which says that erased text may still be in the log.
	WipingName = "wiping"
	// BackupMetaName is meta's name in a backup. No broker starts on an unpacked backup, where
	// it would hand out the ids that the original went on to use.
	BackupMetaName = "meta.backup"

	LogSuffix       = ".log"
	PackSuffix      = ".pack"
	SpareSuffix     = ".spare"
	HistorySuffix   = ".history"
	TemporarySuffix = ".tmp"
)

// PositionName names a file for the position at which it starts, so that names sort in log order.
func PositionName(start uint64, suffix string) string { return fmt.Sprintf("%016x%s", start, suffix) }

// ParsePositionName is the inverse of PositionName.
func ParsePositionName(name string) (start uint64, suffix string, ok bool) {
	suffix = filepath.Ext(name)
	start, err := strconv.ParseUint(strings.TrimSuffix(name, suffix), 16, 64)
	return start, suffix, err == nil && name == PositionName(start, suffix)
}

// Dir is the data directory. Its methods take names within it.
type Dir struct {
	FS   vfs.FS
	Root string
}

// Path returns the full name of a file.
func (d Dir) Path(name string) string { return filepath.Join(d.Root, name) }

// Rename moves a file atomically. The new name is durable after Sync.
func (d Dir) Rename(from, to string) error { return d.FS.Rename(d.Path(from), d.Path(to)) }

// Sync makes the names in the directory durable.
func (d Dir) Sync() error { return d.FS.SyncDir(d.Root) }

// Remove succeeds if the file is already missing.
func (d Dir) Remove(name string) error {
	if err := d.FS.Remove(d.Path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Damage returns the *DamageError for a place in a file.
func (d Dir) Damage(name string, offset int64, reason string) error {
	return &DamageError{File: d.Path(name), Offset: offset, Reason: reason}
}

// WithFile runs use on a file that has to exist.
func (d Dir) WithFile(name string, use func(vfs.File) error) error {
	f, err := d.FS.Open(d.Path(name), vfs.Read)
	if errors.Is(err, fs.ErrNotExist) {
		return d.Damage(name, 0, ReasonMissing)
	}
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	return use(f)
}

// ReadAt is io.ReaderAt for bytes that have to exist.
func (d Dir) ReadAt(name string, p []byte, offset int64) (n int, err error) {
	err = d.WithFile(name, func(f vfs.File) error {
		n, err = f.ReadAt(p, offset)
		return err
	})
	if errors.Is(err, io.EOF) {
		err = d.Damage(name, offset+int64(n), ReasonShort)
	}
	return n, err
}

// SyncAncestors makes the directory's own name durable, and those of any parents that were created
// with it. A parent that may not be read, or cannot be synced at all, was there before and is skipped.
func (d Dir) SyncAncestors() error {
	for dir := filepath.Clean(d.Root); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		err := d.FS.SyncDir(filepath.Dir(dir))
		if err != nil && !IsUnwritable(err) && !errors.Is(err, syscall.EINVAL) {
			return err
		}
	}
	return nil
}

// IsUnwritable reports whether err comes of missing permission or a read-only file system.
func IsUnwritable(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}

// Listing is what the directory held when it was opened.
type Listing struct {
	Sizes               map[string]int64
	Logs, Packs, Spares []uint64    // starts, ascending
	Histories           []vfs.Entry // by name
	Temporaries         []string
}

// List sorts the directory's files by kind.
func (d Dir) List() (Listing, error) {
	entries, err := d.FS.List(d.Root)
	found := Listing{Sizes: map[string]int64{}}
	for _, entry := range entries {
		found.Sizes[entry.Name] = entry.Size
		name, temporary := strings.CutSuffix(entry.Name, TemporarySuffix)
		start, suffix, numbered := ParsePositionName(name)
		switch {
		case temporary && (name == MetaName || name == CheckpointName || name == WipingName || IsHistoryName(name) || numbered && suffix == PackSuffix):
			found.Temporaries = append(found.Temporaries, entry.Name)
		case temporary || !numbered:
		case suffix == LogSuffix:
			found.Logs = append(found.Logs, start)
		case suffix == PackSuffix:
			found.Packs = append(found.Packs, start)
		case suffix == HistorySuffix:
			found.Histories = append(found.Histories, entry)
		case suffix == SpareSuffix:
			found.Spares = append(found.Spares, start)
		}
	}
	return found, err
}

// Has reports whether the file was there.
func (l Listing) Has(name string) bool {
	_, ok := l.Sizes[name]
	return ok
}

func (d Dir) forEach(visit func(name string) error) error {
	entries, err := d.FS.List(d.Root)
	for i := 0; err == nil && i < len(entries); i++ {
		err = visit(entries[i].Name)
	}
	return err
}

// WriteFile writes and syncs a file, but not its name.
func (d Dir) WriteFile(name string, write func(io.Writer) error) error {
	f, err := d.FS.Open(d.Path(name), vfs.Overwrite)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(io.NewOffsetWriter(f, 0), MaxBlockSize)
	if err = write(w); err == nil {
		err = w.Flush()
	}
	if err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

// IsSegmentName reports whether the name is that of a log or a pack.
func IsSegmentName(name string) bool {
	_, suffix, numbered := ParsePositionName(name)
	return numbered && (suffix == LogSuffix || suffix == PackSuffix)
}

// IsHistoryName reports whether the name is that of a file of finished messages.
func IsHistoryName(name string) bool {
	_, suffix, numbered := ParsePositionName(name)
	return numbered && suffix == HistorySuffix
}

// IsSpareName reports whether the name is that of a dead segment that waits to be overwritten.
func IsSpareName(name string) bool {
	_, suffix, numbered := ParsePositionName(name)
	return numbered && suffix == SpareSuffix
}

// RemoveAll removes the files whose names match.
func (d Dir) RemoveAll(matches func(name string) bool) error {
	return d.forEach(func(name string) error {
		if !matches(name) {
			return nil
		}
		return d.Remove(name)
	})
}

// Lock keeps every other broker and offline command out until it is closed.
//
// It takes two locks. The one on the directory holds even if somebody deletes the file
// `lock`. The one on that file is all that the releases of format 1 look at, and on NFS it
// is the only one that other machines see.
func (d Dir) Lock() (io.Closer, error) {
	dir, err := d.FS.LockDir(d.Root)
	if err != nil {
		return nil, err
	}
	file, err := d.FS.Lock(d.Path(LockName))
	if err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	return bothLocks{dir, file}, nil
}

type bothLocks struct{ dir, file io.Closer }

func (l bothLocks) Close() error { return errors.Join(l.file.Close(), l.dir.Close()) }
