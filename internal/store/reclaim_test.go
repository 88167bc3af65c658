package store

import (
	"context"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

func TestDiskUseFollowsTheLiveBytes(t *testing.T) {
	const segment, size = 16 << 10, 256
	disk := vfs.NewMem(1)
	b := mustStartOn(t, disk, segment)
	for round := range 40 {
		kept := len(b.ledger)
		for range 10 {
			must(t, b.send(50, size))
		}
		var batch []byte
		for i, position := range b.ledger.positions()[kept:] {
			if i%100 != 0 {
				batch = deleteFact(batch, position)
			}
		}
		must(t, errors.Join(b.commit(batch), b.checkpoint()))
		u := b.Usage()
		if limit := 2*int64(size*len(b.ledger)) + 2*u.CheckpointSize + 16*segment; disk.Used() > limit || u.Bytes != disk.Used() {
			t.Fatalf("round %d: %d bytes are used, Usage says %d, and the limit is %d", round, disk.Used(), u.Bytes, limit)
		}
	}
	if segments := b.Usage().Segments; segments > 20 {
		t.Errorf("the survivors of over 200 segments lie in %d files", segments)
	}
	must(t, b.ledger.readAll(b.Store))

	first := b.ledger.positions()[0]
	must(t, errors.Join(b.keepOneIn(0), b.send(1, segment), b.commit(nil), b.keepOneIn(0), b.checkpoint()))
	if err := b.ReadAt(make([]byte, size), first); !errors.Is(err, ErrReclaimed) || b.Usage().Segments != 1 {
		t.Errorf("a dead body gives %v, and %d segments are left", err, b.Usage().Segments)
	}
}

func TestSharedBodiesCountOnce(t *testing.T) {
	b := mustStartOn(t, vfs.NewMem(1), 4096)
	must(t, errors.Join(b.send(90, 50), b.keepOneIn(10)))
	c := b.ledger.checkpoint(b.Tail())
	once := c.Live
	c.Live = func(yield func(uint64, uint32) bool) {
		for range 100 {
			once(yield)
		}
	}
	must(t, b.Checkpoint(t.Context(), c))
	if pack := b.segments.all()[0]; pack.runs != 9 || pack.length() != layout.PackHeaderSize+9*(layout.PackEntrySize+50) {
		t.Errorf("%s has %d runs in %d bytes", pack.name, pack.runs, pack.length())
	}
	must(t, b.ledger.readAll(b.Store))
}

func TestAnUntouchedBacklogIsWalkedOnce(t *testing.T) {
	b := mustStartOn(t, vfs.NewMem(1), 4096)
	for range 10 {
		must(t, b.send(20, 256))
	}
	must(t, b.checkpoint())
	c, walks := b.ledger.checkpoint(b.Tail()), 0
	live := c.Live
	c.Live = func(yield func(uint64, uint32) bool) {
		walks++
		live(yield)
	}
	if must(t, b.Checkpoint(t.Context(), c)); walks != 1 {
		t.Errorf("%d walks", walks)
	}
}

func TestABacklogThatOnlyGrowsGetsCheckpointsToo(t *testing.T) {
	const segment = 4096
	b := mustStartOn(t, vfs.NewMem(1), segment)
	if must(t, b.send(17, segment)); !b.CheckpointDue(Activity{}) {
		t.Error("none is due")
	}
}

func TestWhenACheckpointIsDue(t *testing.T) {
	const segment = 4096
	b := mustStartOn(t, vfs.NewMem(1), segment)
	due := func(when string, a Activity, want bool) {
		t.Helper()
		if b.CheckpointDue(a) != want {
			t.Errorf("%s: due is %t", when, !want)
		}
	}
	must(t, b.send(3, segment))
	due("little log", Activity{Released: segment - 1, Age: time.Hour}, false)
	due("a segment just released", Activity{Released: segment}, false)
	due("a segment released", Activity{Released: segment, Age: 4 * time.Second}, true)
	must(t, errors.Join(b.send(2, segment), b.keepOneIn(0)))
	due("much log", Activity{Released: segment}, true)
	due("much log, all of it a backlog", Activity{}, false)

	c := b.ledger.checkpoint(b.Tail())
	c.State = func(io.Writer) error { return io.ErrClosedPipe }
	wantError(t, b.Checkpoint(t.Context(), c), "abandoned")
	due("just failed", Activity{}, false)
	due("failed", Activity{Age: retryDelay}, true)

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	must(t, b.Checkpoint(cancelled, b.ledger.checkpoint(b.Tail())))
	due("reclaiming was skipped", Activity{Age: reclaimDelay}, true)

	pinned, err := b.Pin()
	must(t, err)
	must(t, b.checkpoint())
	if segments := b.Usage().Segments; segments != 3 {
		t.Errorf("%d of 3 segments are left under a pin", segments)
	}
	due("pinned", Activity{Age: reclaimDelay}, false)
	must(t, pinned.Close())
	due("unpinned", Activity{Age: reclaimDelay}, true)
	must(t, b.checkpoint())
	due("all reclaimed", Activity{Age: time.Hour}, false)
}

func TestReadsAndCommitsRaceReclaiming(t *testing.T) {
	b := mustStartOn(t, vfs.NewMem(1), tinySegment)
	var latest, older atomic.Pointer[ledger]
	latest.Store(&ledger{})
	older.Store(latest.Load())
	ctx, stop := context.WithCancel(t.Context())
	var others sync.WaitGroup
	defer others.Wait()
	defer stop()
	for range 2 {
		others.Go(func() {
			for ctx.Err() == nil {
				seen := *older.Load()
				for position := range seen {
					err := seen.read(b.Store, position)
					if _, live := (*latest.Load())[position]; err != nil && (live || !errors.Is(err, ErrReclaimed)) {
						t.Error(err)
						return
					}
				}
			}
		})
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 150 {
		c := b.ledger.checkpoint(b.Tail())
		bodies := maps.Clone(b.ledger)
		older.Store(latest.Swap(&bodies))
		done := make(chan error, 1)
		go func() { done <- b.Checkpoint(ctx, c) }()
		for range 8 {
			must(t, b.commit(b.ledger.randomBatch(random)))
		}
		must(t, <-done)
	}
	must(t, b.ledger.readAll(b.Store))
}
