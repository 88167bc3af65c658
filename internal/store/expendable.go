package store

import (
	"errors"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

// Expendable is the files that hold the history of finished messages. The store does not
// read them. Snapshots and backups carry them, and when the disk is full they are given up,
// in the order of their names, before any of the reserve is. So they count as free space.
type Expendable struct {
	store *Store

	mu    sync.Mutex  // never held across I/O
	files []vfs.Entry // by name
}

// Expendable returns them. Write and Remove are for [Checkpoint.Before].
func (s *Store) Expendable() *Expendable { return &s.space.expendable }

// Dir returns the directory.
func (s *Store) Dir() layout.Dir { return s.dir }

// Salt returns that of the store's checksums.
func (s *Store) Salt() layout.Salt { return s.salt }

// Logger returns that of the options.
func (s *Store) Logger() *slog.Logger { return s.log }

// SegmentSize returns the size past which a segment rolls.
func (s *Store) SegmentSize() int64 { return s.limits.segment }

// List returns the files by name.
func (e *Expendable) List() []vfs.Entry {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.files)
}

// Write durably makes a new file. It takes nothing from the reserve.
func (e *Expendable) Write(name string, contents func(io.Writer) error) error {
	s, size := e.store, int64(0)
	err := s.writeDraft(name, func(w io.Writer) error { return contents(countingWriter{w, &size}) })
	if err == nil {
		err = s.publishDraft(name)
	}
	if err != nil {
		return err
	}
	if err := s.dir.Sync(); err != nil {
		return errors.Join(err, s.dir.Remove(name))
	}
	e.add(vfs.Entry{Name: name, Size: size})
	return nil
}

type countingWriter struct {
	io.Writer
	count *int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	*w.count += int64(len(p))
	return w.Writer.Write(p)
}

// Remove removes files. That is durable with the checkpoint.
func (e *Expendable) Remove(names ...string) error {
	for _, name := range names {
		if err := e.remove(name); err != nil {
			return err
		}
	}
	return nil
}

func (e *Expendable) add(file vfs.Entry) {
	e.mu.Lock()
	defer e.mu.Unlock()
	at, found := slices.BinarySearchFunc(e.files, file.Name, func(f vfs.Entry, name string) int { return strings.Compare(f.Name, name) })
	if found {
		e.files[at] = file
	} else {
		e.files = slices.Insert(e.files, at, file)
	}
}

func (e *Expendable) remove(name string) error {
	if err := e.store.dir.Remove(name); err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.files = slices.DeleteFunc(e.files, func(f vfs.Entry) bool { return f.Name == name })
	return nil
}

// dropOldest reports whether it has removed a file.
func (e *Expendable) dropOldest() bool {
	for _, file := range e.List() {
		if e.remove(file.Name) == nil {
			e.store.log.Warn("the oldest history was dropped, since the disk is full", "bytes", file.Size)
			return true
		}
	}
	return false
}

func (e *Expendable) bytes() (sum int64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, file := range e.files {
		sum += file.Size
	}
	return sum
}

// copyOrZeros writes exactly the file's size. Zeros stand in for what was given up
// meanwhile or cannot be read, so that this costs the copy only that history.
func (e *Expendable) copyOrZeros(w io.Writer, file vfs.Entry) error {
	buffer := make([]byte, e.store.limits.buffer())
	for at := int64(0); at < file.Size; at += int64(len(buffer)) {
		part := buffer[:min(file.Size-at, int64(len(buffer)))]
		n, _ := e.store.dir.ReadAt(file.Name, part, at)
		clear(part[n:])
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}
