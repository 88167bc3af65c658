package store

import (
	"errors"
	"flag"
	"maps"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/vfs"
)

var smallDisk = flag.String("small-disk", "", "an empty directory on a small real file system, to fill as well as the one in memory")

// tick is what the broker does a few times a second.
func (b *broker) tick(released int) error {
	if !b.CheckpointDue(Activity{Released: int64(released), StateSize: int64(16 * len(b.ledger)), Age: time.Minute}) {
		return nil
	}
	return b.checkpoint()
}

// fill sends until it is refused, and returns the bytes of all live bodies.
func (b *broker) fill(t *testing.T) int64 {
	t.Helper()
	size := int(b.limits.segment / 64)
	for b.Tail().Next(b.Term(), 4*(size+5)).End <= b.Room(ForSends) {
		must(t, errors.Join(b.send(4, size), b.tick(0)))
	}
	return int64(size * len(b.ledger))
}

// drain deletes the bodies that doomed picks, one a commit.
func (b *broker) drain(t *testing.T, doomed func(i int) bool) {
	t.Helper()
	for i, position := range b.ledger.positions() {
		if !doomed(i) {
			continue
		}
		if b.Room(ForDeliveries) <= b.Tail().End {
			t.Fatalf("deliveries stopped at body %d", i)
		}
		must(t, errors.Join(b.ledger.read(b.Store, position), b.commit(deleteFact(nil, position))))
		if i%200 == 1 {
			must(t, b.tick(1))
		}
	}
	must(t, b.tick(1))
}

func fillAndDrain(t *testing.T, dir string, system vfs.FS) {
	disk, err := system.Space(dir)
	must(t, err)
	b := mustStart(t, dir, Options{FS: system})
	for _, doomed := range []func(int) bool{
		func(int) bool { return true },
		func(i int) bool { return i%10 != 0 }, // every segment has to be rewritten
		func(i int) bool { return i%5 < 2 },   // no segment is even half dead
	} {
		held := b.fill(t)
		t.Logf("%d%% of the disk holds bodies", 100*held/disk.Total)
		if held < disk.Total*2/3 {
			t.Fatalf("a disk of %d bytes holds only %d", disk.Total, held)
		}
		must(t, b.Close())
		b = mustStart(t, dir, Options{FS: system})
		must(t, b.RaiseTerm())
		b.drain(t, doomed)
	}
	if held := b.fill(t); held < disk.Total*2/3 || b.Usage().Failures > 0 {
		t.Errorf("at last it holds %d bytes, after %d failures", held, b.Usage().Failures)
	}
	must(t, b.ledger.readAll(b.Store))
}

func onEachKindOfDisk(t *testing.T, test func(*testing.T, *vfs.Mem)) {
	for name, sparse := range map[string]bool{"allocating": false, "sparse": true} {
		disk := vfs.NewMem(1)
		disk.SetSparse(sparse)
		t.Run(name, func(t *testing.T) { test(t, disk) })
	}
}

func TestAFullDiskEmptiesAndFillsAgain(t *testing.T) {
	t.Parallel()
	onEachKindOfDisk(t, func(t *testing.T, disk *vfs.Mem) {
		disk.SetCapacity(2 << 20)
		fillAndDrain(t, testDir, disk.Process())
	})
	if *smallDisk != "" {
		fillAndDrain(t, *smallDisk, vfs.OS())
	}
}

func TestTheReserveOutlastsAnotherProgram(t *testing.T) { onEachKindOfDisk(t, outlastAnotherProgram) }

func outlastAnotherProgram(t *testing.T, disk *vfs.Mem) {
	const segment = 16 << 10
	b := mustStartOn(t, disk, segment)
	for range 20 {
		must(t, b.send(20, 500))
	}
	must(t, b.tick(0))

	disk.SetCapacity(disk.Used())
	must(t, b.send(10, 500)) // decided before the store could know
	must(t, b.tick(0))
	if b.Room(ForSends) > b.Tail().End+uint64(2*b.limits.step()) {
		t.Errorf("a full disk has room for %d bytes of sends", b.Room(ForSends)-b.Tail().End)
	}
	for range 3 { // it takes whatever a restart frees
		disk.Kill()
		disk.SetCapacity(disk.Used())
		again := mustStartOn(t, disk, segment)
		if must(t, again.RaiseTerm()); !maps.Equal(again.ledger, b.ledger) {
			t.Fatal("the bodies differ after a restart")
		}
		b = again
	}
	disk.SetCapacity(disk.Used())
	b.drain(t, func(int) bool { return true })
	must(t, b.tick(segment))
	if b.Room(ForSends) < b.Tail().End+8*segment {
		t.Errorf("room up to %d, with the tail at %d", b.Room(ForSends), b.Tail().End)
	}
}
