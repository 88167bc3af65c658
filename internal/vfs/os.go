package vfs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
)

// Messages are private to the broker's user.
const (
	dirPermissions  = 0o700
	filePermissions = 0o600
)

// OS returns the real file system.
func OS() FS { return osFS{} }

type osFS struct{}

func (osFS) MkdirAll(dir string) error    { return mkdirAll(filepath.Clean(dir)) }
func (osFS) Rename(from, to string) error { return os.Rename(from, to) }
func (osFS) Remove(name string) error     { return os.Remove(name) }

func (osFS) Lock(name string) (io.Closer, error) {
	f, err := openFile(name, openFlags[Update])
	if err != nil {
		return nil, err
	}
	_ = f.Close() // nothing was written
	return tryLock(name, os.O_RDWR)
}

func (osFS) LockDir(dir string) (io.Closer, error) { return tryLock(dir, os.O_RDONLY) }

func tryLock(name string, flags int) (io.Closer, error) {
	lock := flock.New(name, flock.SetFlag(flags))
	held, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !held {
		return nil, ErrLocked
	}
	return lock, nil
}

func (osFS) List(dir string) ([]Entry, error) {
	found, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for _, entry := range found {
		info, err := entry.Info()
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if info.Mode().IsRegular() {
			entries = append(entries, Entry{Name: entry.Name(), Size: info.Size()})
		}
	}
	return entries, nil
}

var openFlags = [...]int{
	Read:      os.O_RDONLY,
	Update:    os.O_RDWR | os.O_CREATE,
	Overwrite: os.O_RDWR | os.O_CREATE | os.O_TRUNC,
	Create:    os.O_RDWR | os.O_CREATE | os.O_EXCL,
}

func (osFS) Open(name string, mode Mode) (File, error) {
	f, err := openFile(name, openFlags[mode])
	if err != nil {
		return nil, err
	}
	return osFile{f}, nil
}

func (osFS) SyncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

func (osFS) Space(dir string) (Space, error) {
	var stat unix.Statfs_t
	if err := systemCall("statfs", dir, func() error { return unix.Statfs(dir, &stat) }); err != nil {
		return Space{}, err
	}
	unit := spaceUnit(&stat)
	return Space{Free: int64(stat.Bavail) * unit, Total: int64(stat.Blocks) * unit}, nil
}

type osFile struct{ *os.File }

func (f osFile) Size() (int64, error) {
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (f osFile) Occupied() (int64, error) {
	const statBlockSize = 512 // on every file system
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	return statOf(info).Blocks * statBlockSize, nil
}

func statOf(info fs.FileInfo) *syscall.Stat_t { return info.Sys().(*syscall.Stat_t) }

func (f osFile) Allocate(size int64) error {
	have, err := f.Size()
	if err != nil || have >= size {
		return err
	}
	err = f.preallocate(have, size)
	if errors.Is(err, errors.ErrUnsupported) {
		return f.writeZeros(have, size)
	}
	return err
}

func (f osFile) writeZeros(from, to int64) error {
	zeros := make([]byte, min(to-from, 1<<20))
	for ; from < to; from += int64(len(zeros)) {
		if _, err := f.WriteAt(zeros[:min(to-from, int64(len(zeros)))], from); err != nil {
			return err
		}
	}
	return nil
}

// systemCall repeats an interrupted call, and words its error as package os would.
func systemCall(op, path string, call func() error) error {
	for {
		err := call()
		if err == nil {
			return nil
		}
		if !errors.Is(err, unix.EINTR) {
			return &fs.PathError{Op: op, Path: path, Err: err}
		}
	}
}
