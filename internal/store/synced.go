package store

import (
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

// syncedFile records the last frame that is known to be durable. Each frame's header proves that the
// one before it was synced; this file proves it of the last, and is apart from the log so that one
// damaged block cannot hit both. It only tells damage from a torn tail, so losing it loses no message.
type syncedFile struct {
	salt layout.Salt
	log  *slog.Logger

	writing sync.Mutex // guards the next two
	file    vfs.File
	written Mark

	mu     sync.Mutex // guards the rest
	latest Mark
	timer  *time.Timer
	armed  bool
}

// openSynced opens the file, which says that recorded is durable.
func (s *Store) openSynced(recorded Mark) error {
	file, err := s.openSmall(layout.SyncedName, layout.SyncedSize)
	if err == nil {
		s.synced = &syncedFile{salt: s.salt, log: s.log, file: file, written: recorded, latest: recorded}
	}
	return err
}

// openSmall opens a file that is overwritten in place, and that a full disk must not keep out.
func (s *Store) openSmall(name string, size int64) (opened vfs.File, err error) {
	err = s.space.claim(size, true, func() error {
		file, err := s.dir.FS.Open(s.dir.Path(name), vfs.Update)
		if err != nil {
			return err
		}
		if err := file.Allocate(size); err != nil {
			return errors.Join(err, file.Close())
		}
		opened = file
		return nil
	})
	return opened, err
}

// recordSoon has m, which is durable, recorded shortly.
func (f *syncedFile) recordSoon(m Mark) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.latest = m
	switch {
	case f.armed:
	case f.timer == nil:
		f.timer = time.AfterFunc(syncedDelay, f.flush)
	default:
		f.timer.Reset(syncedDelay)
	}
	f.armed = true
}

func (f *syncedFile) flush() {
	// A flush that waited here for a slow one would only add to the disk's troubles.
	if !f.writing.TryLock() {
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.armed {
			f.timer.Reset(syncedDelay)
		}
		return
	}
	defer f.writing.Unlock()
	f.write(f.disarm())
}

// disarm stops the timer, and returns the mark that it was to record.
func (f *syncedFile) disarm() Mark {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.armed {
		f.timer.Stop()
	}
	f.armed = false
	return f.latest
}

func (f *syncedFile) write(m Mark) {
	if f.file == nil || m == f.written {
		return
	}
	f.written = m
	_, err := f.file.WriteAt(layout.EncodeSynced(f.salt, m), 0)
	if err == nil {
		err = f.file.Sync()
	}
	if err != nil {
		f.log.Warn("could not record the last synced frame", "error", err)
	}
}

func (f *syncedFile) close() error {
	latest := f.disarm()
	f.writing.Lock()
	defer f.writing.Unlock()
	f.write(latest)
	file := f.file
	f.file = nil
	return file.Close()
}
