package store

import (
	"errors"
	"sync"

	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

// The committed file is laid out as
//
//	cluster 8 | leadership 8 | index 8 | term 8 | end 8 | checksum 4
const committedSize = 44

// Committed is the last frame that a cluster's node knows to be committed. The log proves the commit
// of every frame but its last, and the last one's messages may have been answered too. The zero value
// means that nothing is known.
type Committed struct {
	// Cluster and Leadership are the ids of the cluster and of the leader's term in which the frame was
	// committed.
	Cluster, Leadership uint64
	Mark
}

// committedFile is written at once, which is enough to outlast a kill, and synced later.
type committedFile struct {
	mu       sync.Mutex // not held across a sync
	file     vfs.File   // nil before the first write
	written  Committed
	unsynced bool
	named    bool // its name is durable
}

// ReadCommitted returns what was last recorded in a directory that the caller holds, or the
// zero value. It needs no other file to be sound.
func ReadCommitted(dir string, o Options) (c Committed, err error) {
	record := make([]byte, committedSize)
	if _, err := directoryOf(dir, o).ReadAt(layout.CommittedName, record, 0); err != nil && !layout.IsDamage(err) {
		return c, err
	}
	if layout.NoSalt.Sealed(0, record) {
		layout.DecodeUint64s(record, &c.Cluster, &c.Leadership, &c.Index, &c.Term, &c.End)
	}
	return c, nil
}

// RecordCommitted records c for [ReadCommitted], without a sync.
func (h *History) RecordCommitted(c Committed) error {
	s, f := h.store, &h.store.committed
	f.mu.Lock()
	defer f.mu.Unlock()
	if c == f.written {
		return nil
	}
	if f.file == nil {
		var err error
		if f.file, err = s.openSmall(layout.CommittedName, committedSize); err != nil {
			return err
		}
	}
	_, err := f.file.WriteAt(layout.NoSalt.Seal(0, layout.AppendUint64s(nil, c.Cluster, c.Leadership, c.Index, c.Term, c.End)), 0)
	if err == nil {
		f.written, f.unsynced = c, true
	}
	return err
}

// SyncCommitted makes the last RecordCommitted durable. It has one caller at a time.
func (h *History) SyncCommitted() error { return h.store.committed.sync(h.store.dir) }

func (f *committedFile) sync(d layout.Dir) error {
	f.mu.Lock()
	file, unsynced := f.file, f.unsynced
	f.unsynced = false
	f.mu.Unlock()
	if !unsynced {
		return nil
	}
	err := file.Sync()
	if err == nil && !f.named {
		err = d.Sync()
		f.named = err == nil
	}
	return err
}

func (f *committedFile) close(d layout.Dir) error {
	if f.file == nil {
		return nil
	}
	return errors.Join(f.sync(d), f.file.Close())
}
