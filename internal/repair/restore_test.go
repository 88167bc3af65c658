package repair_test

import (
	"archive/tar"
	"bytes"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/backup"
	"github.com/vowq/vowq/internal/repair"
	"github.com/vowq/vowq/internal/vfs"
)

func backupOf(r running) []byte {
	archive := must(backup.Begin(r.store))
	defer archive.Close()
	var tarFile bytes.Buffer
	ok(archive.Stream(&tarFile))
	return tarFile.Bytes()
}

func TestABackupIsOneMoment(t *testing.T) {
	for seed := range uint64(4) {
		synctest.Test(t, func(t *testing.T) {
			disk, h := live(t, seed)
			r := must(start(disk))
			h.run(r, 20)
			h.remember(r)
			archive := must(backup.Begin(r.store))
			h.run(r, 100)
			ok(r.Checkpoint(background)) // which would reclaim much of what is pinned
			var tarFile bytes.Buffer
			ok(archive.Stream(&tarFile))
			ok(archive.Close())
			if int64(tarFile.Len()) != archive.Size() {
				t.Errorf("%d bytes were announced, and %d written", archive.Size(), tarFile.Len())
			}
			ok(r.Close())

			for range 2 { // the second must not reuse what the first handed out
				time.Sleep(time.Second)
				target := vfs.NewMem(seed)
				must(backup.Restore(background, dir, bytes.NewReader(tarFile.Bytes()), on(target)))
				target.Cut()
				r = must(start(target))
				if got := r.contents(); !sameContents(got, h.held) {
					t.Fatalf("seed %d: %d messages are restored, not %d", seed, len(got), len(h.held))
				}
				h.expectNoReuse(t, r)
				h.run(r, 40)
				ok(r.Close())
			}
		})
	}
}

func TestABackupOfANewBroker(t *testing.T) {
	r := must(start(vfs.NewMem(1)))
	defer r.Close()
	target := vfs.NewMem(1)
	must(backup.Restore(background, dir, bytes.NewReader(backupOf(r)), on(target)))
	restored := must(start(target))
	defer restored.Close()
	newHistory(1).expectNoReuse(t, restored)
}

func TestADamagedBackupIsRefusedOrHarmless(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk, h := live(t, 0)
		r := must(start(disk))
		sound := backupOf(r)
		ok(r.Close())
		refusals := 0
		for try := range 300 {
			target, damage := vfs.NewMem(1), damages[try%3]
			at := h.random.IntN(len(sound))
			if _, err := backup.Restore(background, dir, bytes.NewReader(damage.do(bytes.Clone(sound), at, h.random)), on(target)); err == nil {
				if !h.isHarmless(t, target, damage.name) {
					t.Fatalf("%s at %d went unnoticed", damage.name, at)
				}
			} else if refusals++; len(target.Files()) > 0 {
				t.Fatalf("%v: it left %v", err, target.Files())
			}
		}
		if refusals == 0 {
			t.Error("nothing was refused")
		}
	})
}

func TestAnInterruptedRestoreStartsWholeOrNotAtAll(t *testing.T) {
	r := must(start(killedAfter([]string{"apple", "banana"})))
	tarFile := backupOf(r)
	ok(r.Close())
	for call := 1; ; call++ {
		target := vfs.NewMem(uint64(call))
		target.FaultAt(call, vfs.Cut)
		if _, err := backup.Restore(background, dir, bytes.NewReader(tarFile), on(target)); err == nil {
			return
		}
		target.SetHook(nil)
		unpacked := len(filesEnding(target, ".log")) > 0
		if r, err := start(target); err == nil {
			if unpacked && bodiesOf(r, "orders") != "apple banana" {
				t.Fatalf("after a cut at call %d, orders holds %q", call, bodiesOf(r, "orders"))
			}
			ok(r.Close())
		}
	}
}

func TestAnUnpackedBackupNeedsARepair(t *testing.T) {
	r := must(start(killedAfter([]string{"apple", "banana"})))
	defer r.Close()
	target := vfs.NewMem(1)
	files := target.Process()
	ok(files.MkdirAll(dir))
	archive := tar.NewReader(bytes.NewReader(backupOf(r)))
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		f := must(files.Open(dir+"/"+header.Name, vfs.Overwrite))
		must(io.Copy(io.NewOffsetWriter(f, 0), archive))
		ok(f.Close())
	}
	if _, err := start(target); err == nil {
		t.Fatal("a broker starts on it, and would reuse ids")
	}
	must(repair.Repair(background, dir, on(target)))
	repaired := must(start(target))
	defer repaired.Close()
	if got := bodiesOf(repaired, "orders"); got != "apple banana" {
		t.Errorf("orders holds %q", got)
	}
}
