// Package vfs is the one way to the file system. OS is the real one; Mem is one in
// memory that crashes and fails on demand.
//
// Nothing is durable until it is synced: a file's bytes and size by File.Sync, its
// name by FS.SyncDir.
package vfs

import (
	"errors"
	"io"
	"syscall"
)

// ErrLocked means that another process, or another caller in this one, holds the lock.
var ErrLocked = errors.New("locked")

// FS is a file system. It is safe for concurrent use.
type FS interface {
	// MkdirAll makes dir and its missing parents. It syncs none of them.
	MkdirAll(dir string) error
	// Lock takes an exclusive lock on the named file, creating it if need be, or fails
	// at once with ErrLocked. The lock ends with Close or with the process.
	Lock(name string) (io.Closer, error)
	// LockDir is Lock for a directory, which has to exist. It changes nothing on the disk.
	LockDir(dir string) (io.Closer, error)
	// List returns the regular files in dir, sorted by name.
	List(dir string) ([]Entry, error)
	Open(name string, mode Mode) (File, error)
	// OpenAppender opens an existing file for durable writes from offset on.
	OpenAppender(name string, offset int64) (Appender, error)
	// Rename atomically moves a file within its directory, replacing any file at to.
	Rename(from, to string) error
	Remove(name string) error
	// SyncDir makes every creation, rename and removal in dir durable.
	SyncDir(dir string) error
	// Space describes the file system that holds dir.
	Space(dir string) (Space, error)
}

// Mode says how a file is opened.
type Mode int

const (
	// Read opens an existing file for reading.
	Read Mode = iota
	// Update opens a file for reading and writing, and creates it if it is missing.
	Update
	// Overwrite is Update, but empties the file first.
	Overwrite
	// Create is Update, but fails with fs.ErrExist if the name is taken.
	Create
)

// Entry is a file in a directory.
type Entry struct {
	Name string
	Size int64
}

// Space is the size of a file system, in bytes.
type Space struct{ Free, Total int64 }

// File is an open file.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Size() (int64, error)
	// Occupied is how much of the disk the file's blocks take. On ZFS it trails a
	// change by some seconds.
	Occupied() (int64, error)
	// Allocate grows the file to at least size bytes, which read as zeros. They occupy
	// the disk, unless the file system cannot set blocks aside, as ZFS cannot. After a
	// failure the file may have grown part of the way.
	Allocate(size int64) error
	Truncate(size int64) error
	// Sync makes the file's bytes and size durable. After a failure the unsynced bytes
	// may be lost for good, though reads still show them and a later Sync succeeds.
	Sync() error
}

// Appender writes a log in the fastest durable way that the file system has. It
// serves one caller at a time, and must not be used again after a failure, unless
// IsFull holds for it: then the disk refused the bytes, and the call can be repeated.
type Appender interface {
	// Append writes head and body after the previous append, and returns once they
	// are durable. It also clears at least the next zeros bytes, and may clear on to
	// the end of a block; the next append overwrites those.
	Append(head, body []byte, zeros int) error
	// Allocate is File.Allocate.
	Allocate(size int64) error
	io.Closer
}

// IsFull reports whether err means that the disk, or the user's quota, is full.
func IsFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
