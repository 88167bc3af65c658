// Package repair reads a data directory that no broker holds. It finds damage,
// repairs it, and restores backups.
package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/vowq/vowq/internal/store"
	"github.com/vowq/vowq/internal/vfs"
)

// Options are all optional.
type Options struct {
	// FS is the file system; nil means the real one.
	FS vfs.FS
	// Progress hears how many bytes have been read. The total may grow.
	Progress func(done, total int64)
	// Alone has a repair turn a cluster's node, damaged or not, into a lone broker.
	Alone bool
}

func (o Options) files() vfs.FS { return cmp.Or(o.FS, vfs.OS()) }

// ErrClustered is why a repair leaves a cluster's node untouched.
var ErrClustered = errors.New("the directory belongs to a cluster's node")

// Check reads everything in dir and changes nothing. Its report says what a repair
// would do. Damage is no error.
func Check(ctx context.Context, dir string, o Options) (_ *Report, err error) {
	remains, err := store.LockRemains(o.files(), dir)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, remains.Close()) }()
	if remains.RebuildPending() {
		return nil, fmt.Errorf("a repair of %s was interrupted; `vowq repair` finishes it", dir)
	}
	s, err := examine(ctx, remains, o)
	if err != nil {
		return nil, err
	}
	return s.report, nil
}

// Repair makes dir sound with all that can be kept, and sets the files that it replaces
// aside. It leaves a sound directory as it is. If it is interrupted, run it again.
func Repair(ctx context.Context, dir string, o Options) (_ *Report, err error) {
	remains, err := store.LockRemains(o.files(), dir)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, remains.Close()) }()
	earlier, err := remains.FinishRebuild()
	if err != nil {
		return nil, err
	}
	s, err := examine(ctx, remains, o)
	if err != nil {
		return nil, err
	}
	switch s.report.Finished = earlier; {
	case remains.Unpacked(), remains.Clustered && o.Alone:
	case s.report.Sound():
		return s.report, nil
	case remains.Clustered:
		return nil, ErrClustered
	}
	s.report.Aside = remains.AsidePrefix()
	return s.report, s.rebuild(ctx)
}

// Restore makes dir, which must be empty or missing, the directory of a lone broker
// with what a backup holds. A damaged backup is an error that comes with a report.
func Restore(ctx context.Context, dir string, backup io.Reader, o Options) (_ *Report, err error) {
	remains, err := store.Unpack(o.files(), dir, backup)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, remains.DiscardUnpacked())
		}
		err = errors.Join(err, remains.Close())
	}()
	s, err := examine(ctx, remains, o)
	if err != nil {
		return nil, err
	}
	if !s.report.Sound() {
		return s.report, errors.New("the backup is damaged; to keep what it still holds, unpack it with tar and run `vowq repair` there")
	}
	originals := remains.AsidePrefix()
	if err := s.rebuild(ctx); err != nil {
		return nil, err
	}
	return s.report, remains.DiscardOriginals(originals)
}

func (s *salvage) rebuild(ctx context.Context) error {
	snapshot := s.state.Snapshot()
	return s.remains.Rebuild(ctx, store.Rebuilt{
		State: snapshot.Encode, Live: snapshot.Records, Format: s.state.Format(), Report: s.report.Text(allIDs),
		NextPosition: leapTo(time.Now().UnixNano()), NextTerm: leapTo(time.Now().UnixMicro()),
	})
}

// minLeap is the fallback for a clock that is far behind.
const minLeap = 1 << 40

// leapTo returns what moves a counter past every value that it may have reached in
// files that are lost, or after a backup was taken. Nothing on disk can tell, so the
// clock does: over its life a broker uses less than a byte of log for each nanosecond,
// and less than a term, a queue number or a sequence number for each microsecond.
func leapTo(clock int64) func(known uint64) uint64 {
	floor := uint64(max(clock, minLeap))
	return func(known uint64) uint64 {
		if floor > known {
			return floor
		}
		return known + minLeap
	}
}
