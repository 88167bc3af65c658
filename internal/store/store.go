package store

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

// Options are the settings of a store. The zero value is the one for production.
type Options struct {
	// FS is the file system; nil means the real one.
	FS vfs.FS
	// SegmentSize is the size past which a segment rolls; 0 means 16 MiB, or less on a
	// disk under 512 MiB. The reserve, the caches and the checkpoint threshold scale
	// with it. It may differ from one start to the next.
	SegmentSize int64
	// KeepIncoming leaves the files of an interrupted snapshot, for [ReceiveRest].
	KeepIncoming bool
	// Logger hears of failures that harm nothing; nil discards.
	Logger *slog.Logger
}

// Store is an open data directory. Its methods are safe for concurrent use.
type Store struct {
	dir    layout.Dir
	limits limits
	log    *slog.Logger
	lock   io.Closer
	id     uint64
	salt   layout.Salt
	term   atomic.Uint64
	format atomic.Int64

	segments      segmentList
	space         *space
	synced        *syncedFile
	committed     committedFile
	fresh         *ring
	cache         *cache
	pins          atomic.Int32  // while there are any, nothing is reclaimed; raised under checkpointing
	invalidations atomic.Uint64 // counts what makes pinned files invalid: cuts of the tail, and Close

	writing sync.Mutex // held across writes to the log and meta; guards the next four
	meta    layout.Meta
	header  [FrameHeaderSize]byte
	writer  logWriter
	failure error

	checkpointing sync.Mutex                        // held across a checkpoint and its reclaiming; guards the next five
	reclaimFilter func([]*segmentUse) []*segmentUse // in a cluster, those that may be reclaimed
	garbage       []*segment                        // out of the list, but still on disk
	packUnsynced  bool                              // a pack's name may not be durable yet
	closed        bool
	wipe          wipe

	mu       sync.Mutex // never held across I/O; guards the rest
	tail     Mark
	progress progress
	// memberships are the checkpoint's, and those of the frames since.
	memberships []Frame
}

// Open locks and recovers the directory, or makes a new store in it. Damage is a
// *DamageError, and leaves the log, meta and the checkpoint as they were.
func Open(dir string, o Options) (*Store, error) {
	if o.SegmentSize < 0 || o.SegmentSize > maxSegmentSize {
		return nil, fmt.Errorf("segment size %d is not between 0 and %d", o.SegmentSize, maxSegmentSize)
	}
	s := &Store{
		dir:    layout.Dir{FS: cmp.Or(o.FS, vfs.OS()), Root: dir},
		limits: limits{segment: o.SegmentSize},
		log:    cmp.Or(o.Logger, slog.New(slog.DiscardHandler)),
	}
	err := s.open(o.KeepIncoming)
	if err == nil {
		return s, nil
	}
	_ = s.Close()
	switch {
	case errors.Is(err, vfs.ErrLocked):
		return nil, fmt.Errorf("data directory %s is held by another broker: %w", dir, vfs.ErrLocked)
	case layout.IsUnwritable(err):
		return nil, fmt.Errorf("data directory %s is not writable: %w", dir, err)
	}
	return nil, err
}

func (s *Store) open(keepIncoming bool) (err error) {
	if err := s.dir.FS.MkdirAll(s.dir.Root); err != nil {
		return fmt.Errorf("cannot make data directory %s: %w", s.dir.Root, err)
	}
	if s.lock, err = s.dir.Lock(); err != nil {
		return err
	}
	finishInstall := s.dir.FinishInstall
	if keepIncoming {
		finishInstall = s.dir.FinishBegunInstall
	}
	if err := finishInstall(); err != nil {
		return err
	}
	if s.limits.segment == 0 {
		disk, err := s.dir.FS.Space(s.dir.Root)
		if err != nil {
			return err
		}
		s.limits = defaultLimits(disk.Total)
	}
	s.space = &space{dir: s.dir, limits: s.limits}
	s.space.expendable.store = s
	s.cache = newCache(s.dir, s.limits.readAhead())
	if err := s.recover(); err != nil {
		return err
	}
	s.fresh = newRing(s.limits.ring(), s.tail.End)
	s.space.resize(max(s.progress.size, s.space.reservedFor()))
	return nil
}

// ID returns the store's random, permanent id. It is never 0.
func (s *Store) ID() uint64 { return s.id }

// Term returns the term in which frames are written.
func (s *Store) Term() uint64 { return s.term.Load() }

// Tail returns the last committed frame.
func (s *Store) Tail() Mark {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tail
}

// Usage describes the store, for metrics.
type Usage struct {
	// Bytes is the size of the directory, with the reserve, the spare segments and the history.
	Bytes int64
	// Free is what the file system had left at the last look, and Reserve what the store holds back.
	Free, Reserve int64
	// Segments counts the files that hold the log, rewritten ones too.
	Segments int
	// CheckpointSize is the size of the current checkpoint.
	CheckpointSize int64
	// Checkpoints counts those taken since Open, and Failures the checkpoints and
	// rounds of reclaiming that were abandoned.
	Checkpoints, Failures uint64
}

// Usage does no I/O.
func (s *Store) Usage() Usage {
	s.mu.Lock()
	p := s.progress
	s.mu.Unlock()
	segments := s.segments.all()
	u := Usage{
		Free: s.space.free.Load(), Reserve: s.space.reserved.Load(), Segments: len(segments),
		CheckpointSize: p.size, Checkpoints: p.taken, Failures: p.failures,
	}
	u.Bytes = layout.MetaSize + layout.SyncedSize + p.size + u.Reserve + s.space.spareBytes() + s.space.expendable.bytes()
	for _, g := range segments {
		u.Bytes += g.size.Load()
	}
	return u
}

// Close waits for a commit or checkpoint in progress, and unlocks the directory.
// Everything committed is durable whether or not it is called.
func (s *Store) Close() error {
	s.checkpointing.Lock()
	defer s.checkpointing.Unlock()
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.closed {
		return nil
	}
	s.closed, s.failure = true, errClosed
	s.invalidations.Add(1)
	err := errors.Join(s.writer.close(), s.committed.close(s.dir))
	if s.synced != nil {
		err = errors.Join(err, s.synced.close())
	}
	if s.space != nil {
		err = errors.Join(err, s.space.close())
	}
	if s.lock != nil {
		err = errors.Join(err, s.lock.Close())
	}
	return err
}
