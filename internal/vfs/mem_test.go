package vfs

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"syscall"
	"testing"
)

var before, after = bytes.Repeat([]byte("b"), 4*sectorSize), bytes.Repeat([]byte("a"), 4*sectorSize)

// overwritten returns a disk whose file /f durably holds before, and after in its page cache.
func overwritten(t *testing.T, seed uint64) (*Mem, File) {
	disk := NewMem(seed)
	system := disk.Process()
	f := must(system.Open("/f", Update))
	must(f.WriteAt(before, 0))
	check(t, f.Sync(), system.SyncDir("/"))
	must(f.WriteAt(after, 0))
	return disk, f
}

func wantOutcomes(t *testing.T, outcome func(seed uint64) string, want ...string) {
	t.Helper()
	seen := map[string]bool{}
	for seed := range uint64(200) {
		got := outcome(seed)
		if seen[got] = true; outcome(seed) != got {
			t.Fatalf("seed %d has two outcomes", seed)
		}
	}
	if got := slices.Sorted(maps.Keys(seen)); !slices.Equal(got, want) {
		t.Errorf("the outcomes are %q, want %q", got, want)
	}
}

func afterCut(disk *Mem) string {
	disk.Cut()
	switch got := disk.Contents("/f"); {
	case bytes.Equal(got, before):
		return "lost"
	case bytes.Equal(got, after):
		return "kept"
	}
	return "torn"
}

func TestACutKeepsOnlyWhatWasSynced(t *testing.T) {
	for fault, want := range map[Fault][]string{
		None: {"kept"},
		Skip: {"kept", "lost", "torn"},
		Kill: {"kept", "lost", "torn"},
	} {
		wantOutcomes(t, func(seed uint64) string {
			disk, f := overwritten(t, seed)
			disk.FaultAt(1, fault)
			if err := f.Sync(); errors.Is(err, ErrCrashed) != (fault == Kill) || !bytes.Equal(disk.Contents("/f"), after) {
				t.Fatalf("fault %d gave %v, or emptied the page cache", fault, err)
			}
			return afterCut(disk.Clone(seed))
		}, want...)
	}
}

func TestASecondSyncDoesNotMendAFailedOne(t *testing.T) {
	wantOutcomes(t, func(seed uint64) string {
		disk, f := overwritten(t, seed)
		disk.FaultAt(1, Fail)
		if !errors.Is(f.Sync(), syscall.EIO) || f.Sync() != nil || !bytes.Equal(disk.Contents("/f"), after) {
			t.Fatal("want one failure, and reads that hide it")
		}
		return afterCut(disk)
	}, "kept", "lost", "torn")
}

func TestUnsyncedNamesSurviveInAnyOrder(t *testing.T) {
	wantOutcomes(t, func(seed uint64) string {
		disk, _ := overwritten(t, seed)
		system := disk.Process()
		check(t, must(system.Open("/new", Update)).Sync(), system.Rename("/f", "/g"))
		disk.Cut()
		return fmt.Sprint(disk.Files())
	}, "[/f /new]", "[/f]", "[/g /new]", "[/g]")
}

func TestACrashEndsTheProcessAndItsLocks(t *testing.T) {
	disk, f := overwritten(t, 1)
	must(disk.Process().Lock("/lock"))
	disk.Kill()
	if err := f.Truncate(0); !errors.Is(err, ErrCrashed) {
		t.Errorf("a dead process got %v", err)
	}
	check(t, must(disk.Process().Lock("/lock")).Close())
}

func TestAFullDiskRefusesOnlyGrowth(t *testing.T) {
	disk, f := overwritten(t, 1)
	disk.SetCapacity(disk.Used())
	must(f.WriteAt(before, 0))
	if _, err := f.WriteAt(before, 1); !IsFull(err) || !IsFull(f.Allocate(disk.Used()+1)) {
		t.Errorf("growth gave %v", err)
	}
}
