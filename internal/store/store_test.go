package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "\n") {
		t.Fatalf("got %v, want one line with %q", err, text)
	}
}

func TestARealDirectoryKeepsEverything(t *testing.T) {
	dir, o := filepath.Join(t.TempDir(), "new", "data"), Options{SegmentSize: 64 << 10}
	b := mustStart(t, dir, o)
	for _, size := range []int{1, 100, 4096, 9000, 3 << 20, 300} {
		for range 3 {
			must(t, b.send(1+20_000/(size+100), size))
		}
		must(t, b.keepOneIn(3))
		must(t, b.checkpoint())
		must(t, b.send(1, size))
		must(t, b.Close())

		again := mustStart(t, dir, o)
		if again.Tail() != b.Tail() || again.ID() != b.ID() || !maps.Equal(again.ledger, b.ledger) {
			t.Fatalf("bodies of %d bytes: the store differs after a restart", size)
		}
		must(t, again.ledger.readAll(again.Store))
		b = again
	}
	_, err := Open(dir, o)
	wantError(t, err, "held by another broker")
}

func TestANewStoreHasNothingToReplay(t *testing.T) {
	s, err := Open(testDir, Options{FS: vfs.NewMem(1).Process()})
	must(t, err)
	called := errors.New("called")
	must(t, s.Replay(func(io.Reader) error { return called }, func([]byte, uint64) error { return called }))
	if s.ID() == 0 || s.Term() != 1 || s.Tail() != (Mark{Index: 1, Term: 1, End: FrameHeaderSize}) {
		t.Errorf("id %d, term %d, tail %+v", s.ID(), s.Term(), s.Tail())
	}
	if room := s.Room(ForSends); room < 2*MaxBatchSize {
		t.Errorf("a roomy disk has room up to %d", room)
	}
	must(t, s.Close())
	wantError(t, s.Commit(s.Tail().Next(1, 0), nil), "closed")
}

type readOnlyFS struct{ vfs.FS }

func (readOnlyFS) Lock(string) (io.Closer, error) { return nil, fs.ErrPermission }

func TestOpenNamesTheCause(t *testing.T) {
	_, err := Open(testDir, Options{FS: readOnlyFS{vfs.NewMem(1).Process()}})
	wantError(t, err, testDir+" is not writable")

	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	_, err = Open(file, Options{})
	wantError(t, err, "not a directory")

	disk := vfs.NewMem(1)
	must(t, mustStartOn(t, disk, tinySegment).Close())
	newer := layout.NoSalt.Seal(0, append(binary.LittleEndian.AppendUint32([]byte(layout.MetaMagic), Format+1), "fields of the future"...))
	disk.Damage(filepath.Join(testDir, layout.MetaName), newer)
	before := contentsOf(disk)
	_, err = startTiny(disk)
	wantError(t, err, "written by a newer release")
	if !maps.EqualFunc(before, contentsOf(disk), bytes.Equal) {
		t.Error("a directory of a newer version was changed")
	}
}

func contentsOf(disk *vfs.Mem) map[string][]byte {
	contents := map[string][]byte{}
	for _, name := range disk.Files() {
		contents[name] = disk.Contents(name)
	}
	return contents
}

func TestMisplacedCallsAreRefused(t *testing.T) {
	b := mustStartOn(t, vfs.NewMem(1), tinySegment)
	wantError(t, b.Commit(b.Tail().Next(b.Term()+1, 1), []byte{0}), "the next frame is")
	must(t, b.send(1, 10))
	wantError(t, b.ReadAt(make([]byte, 2), b.Tail().End-1), "past the end")
	wantError(t, b.Checkpoint(t.Context(), b.ledger.checkpoint(b.Tail().Next(1, 0))), "is not between")
}

func TestACommitIsOneWriteAndOneSyncAndThenSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := vfs.NewMem(1)
		b := mustStartOn(t, disk, 1<<20)
		must(t, b.send(1, 256))
		changes := map[vfs.OpKind]int{}
		disk.SetHook(func(op vfs.Op) vfs.Fault {
			if op.Changes() {
				changes[op.Kind]++
			}
			return vfs.None
		})
		for range 100 {
			must(t, b.send(1, 256))
		}
		if want := (map[vfs.OpKind]int{vfs.OpWrite: 100, vfs.OpSync: 100}); !maps.Equal(changes, want) {
			t.Errorf("100 commits made %v", changes)
		}
		disk.SetHook(nil)
		time.Sleep(time.Second)
		calls := disk.Calls()
		time.Sleep(time.Hour)
		if calls = disk.Calls() - calls; calls > 0 || b.CheckpointDue(Activity{Age: time.Hour}) {
			t.Errorf("an idle store made %d calls, or wants a checkpoint", calls)
		}
	})
}

func TestABacklogIsReadAhead(t *testing.T) {
	disk := vfs.NewMem(1)
	b := mustStartOn(t, disk, 1<<20)
	must(t, b.send(1000, 256))
	before := disk.Calls()
	must(t, b.ledger.readAll(b.Store))
	if calls := disk.Calls() - before; calls > 4 { // the synced file may be written meanwhile
		t.Errorf("fresh bodies took %d calls", calls)
	}
	must(t, b.Close())
	b = mustStartOn(t, disk, 1<<20)
	before = disk.Calls()
	must(t, b.ledger.readAll(b.Store))
	if calls := disk.Calls() - before; calls > 10 {
		t.Errorf("1,000 old bodies took %d calls", calls)
	}
}

func BenchmarkCommit(b *testing.B) {
	s := mustStart(b, b.TempDir(), Options{})
	batch := make([]byte, 300)
	b.ReportAllocs()
	for b.Loop() {
		if err := s.Commit(s.Tail().Next(s.Term(), len(batch)), batch); err != nil {
			b.Fatal(err)
		}
	}
}
