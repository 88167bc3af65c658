// Package repair reads a data directory that no broker holds. It finds damage, and makes the
// directory sound again with all that can be kept.
//
// A scanner reads the files without trusting them (scan*.go). A salvage adds up what it finds
// to a state of the queues (salvage.go, strays.go). A rebuild writes that state as a new
// checkpoint (rebuild.go).
package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/store/layout"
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

// ErrClustered is why a repair leaves a cluster's node untouched.
var ErrClustered = errors.New("the directory belongs to a cluster's node")

// Check reads everything in dir and changes nothing. Its report says what a repair
// would do. Damage is no error.
func Check(ctx context.Context, dir string, o Options) (_ *Report, err error) {
	files, err := lockAndList(layout.Dir{FS: cmp.Or(o.FS, vfs.OS()), Root: dir}, o.Progress)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, files.unlock()) }()
	if files.rebuildPending() {
		return nil, fmt.Errorf("a repair of %s was interrupted; `vowq repair` finishes it", dir)
	}
	s, err := examine(ctx, files)
	if err != nil {
		return nil, err
	}
	return s.report, nil
}

// Repair makes dir sound with all that can be kept, and sets the files that it replaces
// aside. It leaves a sound directory as it is. If it is interrupted, run it again.
func Repair(ctx context.Context, dir string, o Options) (_ *Report, err error) {
	files, err := lockAndList(layout.Dir{FS: cmp.Or(o.FS, vfs.OS()), Root: dir}, o.Progress)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, files.unlock()) }()
	earlier, err := files.finishRebuild()
	if err != nil {
		return nil, err
	}
	s, err := examine(ctx, files)
	if err != nil {
		return nil, err
	}
	switch s.report.Finished = earlier; {
	case files.isUnpackedBackup(), files.clustered && o.Alone:
	case s.report.Sound():
		return s.report, nil
	case s.report.QueuesSound():
		return s.report, s.history.Mend()
	case files.clustered:
		return nil, ErrClustered
	}
	s.report.Aside = files.asidePrefix()
	return s.report, s.rebuild(ctx)
}

// RebuildIfSound turns the unpacked backup in d, which the caller has locked, into a lone
// broker's directory. If the report shows damage to the queues, nothing was changed.
func RebuildIfSound(ctx context.Context, d layout.Dir, progress func(done, total int64)) (*Report, error) {
	files := &scanner{dir: d, progress: progress}
	s, err := examine(ctx, files)
	if err != nil {
		return nil, err
	}
	if !s.report.QueuesSound() {
		return s.report, nil
	}
	originals := files.asidePrefix()
	if err := s.rebuild(ctx); err != nil {
		return nil, err
	}
	return s.report, d.RemoveAll(func(name string) bool { return strings.HasPrefix(name, originals) })
}

func (s *salvage) rebuild(ctx context.Context) error {
	snapshot := s.state.Snapshot()
	if err := s.saveHistory(snapshot); err != nil {
		return err
	}
	return s.files.rebuild(ctx, newContents{
		state: snapshot.Encode, live: snapshot.Records, format: s.state.Format(), report: s.report.Text(allIDs),
		nextPosition: leapTo(time.Now().UnixNano()), nextTerm: leapTo(time.Now().UnixMicro()),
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
