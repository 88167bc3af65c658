package store

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

func TestDeletingTheLockFileLetsNobodyIn(t *testing.T) {
	dir, o := t.TempDir(), Options{SegmentSize: tinySegment}
	first, err := Open(dir, o)
	must(t, err)
	must(t, os.Remove(filepath.Join(dir, layout.LockName)))
	_, err = Open(dir, o)
	wantError(t, err, "held by another broker")
	if _, _, err := LockDamaged(dir, o); !errors.Is(err, vfs.ErrLocked) {
		t.Errorf("a node that would replace the files: %v", err)
	}
	must(t, first.Close())
	second, err := Open(dir, o)
	must(t, err)
	must(t, second.Close())
}

// The releases of format 1 lock the file alone.
func TestAnOlderReleaseAndThisOneExcludeEachOther(t *testing.T) {
	dir, o := t.TempDir(), Options{SegmentSize: tinySegment}
	file := filepath.Join(dir, layout.LockName)
	older, err := vfs.OS().Lock(file)
	must(t, err)
	_, err = Open(dir, o)
	wantError(t, err, "held by another broker")
	must(t, older.Close())

	s, err := Open(dir, o) // so the refused start has let go of the directory
	must(t, err)
	if _, err := vfs.OS().Lock(file); !errors.Is(err, vfs.ErrLocked) {
		t.Errorf("an older release's lock: %v", err)
	}
	must(t, s.Close())
}
