package simulation

import (
	"errors"
	"flag"
	"runtime/debug"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/vfs"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the simulation's first seed")
	crashes   = flag.Int("crashes", 2000, "how many crashes the simulation plays")
	// The promises are audited after every start, whatever this says.
	replayEvery = flag.Int("replay-every", 1, "hold only one start in so many against a replay of the whole log")
)

var faults = map[string]vfs.Fault{"cut": vfs.Cut, "kill": vfs.Kill, "failure": vfs.Fail}

// A short run meets the fault at its first call to the disk, then at its
// second, and so on. A restart follows, some more calls, and a power cut.
func TestAFaultAtEveryWriteAndSync(t *testing.T) {
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			n := 0
			for struck := true; struck; {
				n++
				err := inWorld(t, *firstSeed, func(w *world) {
					w.arm(n, fault)
					w.start()
					w.work(60)
					struck = w.hasStruck()
					w.arm(0, vfs.None)
					w.end(fault == vfs.Cut)
					w.start()
					w.work(5)
					w.end(true)
					w.start()
				})
				if err != nil {
					t.Fatalf("a %s at call %d: %v\nrepeat: go test ./internal/simulation -run '%s' -seed %d", name, n, err, t.Name(), *firstSeed)
				}
			}
			if n < 100 {
				t.Errorf("the run made only %d calls", n)
			}
		})
	}
}

// life is a dozen runs of a broker, each ended in some bad or good way.
func life(w *world) {
	for range 12 {
		w.arm(1+w.random.IntN(pick(w, 15, 150, 400)), pick(w, vfs.Cut, vfs.Kill, vfs.Fail))
		w.start()
		if w.random.IntN(8) == 0 {
			w.fillDisk()
		}
		w.work(w.random.IntN(80))
		if w.random.IntN(5) == 0 {
			w.stop()
		} else {
			w.end(w.random.IntN(2) == 0)
		}
		w.pass(pick(w, 0, w.somePeriod()))
	}
	w.disk.SetCapacity(1 << 40)
	w.arm(0, vfs.None)
	w.start()
	w.drain()
	w.end(true)
	w.start()
}

// troubledStart kills a broker early on, and cuts the power while the next recovers.
func troubledStart(w *world) {
	w.start()
	w.work(30)
	for range 10 {
		w.arm(1+w.random.IntN(12), pick(w, vfs.Kill, vfs.Fail))
		if w.random.IntN(2) == 0 {
			w.checkpoint()
			w.pass(time.Millisecond)
		}
		w.work(10)
		w.end(false)
		w.arm(1+w.random.IntN(25), vfs.Cut)
		w.start()
		w.arm(0, vfs.None)
		w.end(true)
		w.start()
	}
}

// troubledNames aims at the moments when a file's name is not durable yet.
func troubledNames(w *world) {
	w.namesOnly = true
	w.start()
	for range 10 {
		w.arm(1+w.random.IntN(3), pick(w, vfs.Kill, vfs.Cut))
		w.work(40)
		w.end(w.fault == vfs.Cut)
		w.arm(1+w.random.IntN(3), vfs.Cut)
		w.start()
	}
}

// fillDisk leaves little room, or gives it back.
func (w *world) fillDisk() {
	if w.squeezed && w.random.IntN(2) == 0 {
		w.disk.SetCapacity(1 << 40)
		return
	}
	w.squeezed = true
	w.disk.SetCapacity(w.disk.Used() + 256<<10 + w.random.Int64N(1<<20))
}

func TestSimulation(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // the heap is small, and nearly all of it garbage
	seed, played := *firstSeed, 0
	for ; played < *crashes; seed++ {
		if err := inWorld(t, seed, func(w *world) { pick(w, life, life, life, troubledStart, troubledNames)(w); played += w.crashes }); err != nil {
			t.Fatalf("%v\nrepeat: go test ./internal/simulation -run TestSimulation -seed %d -crashes 1", err, seed)
		}
	}
	t.Logf("%d crashes in %d lives", played, seed-*firstSeed)
}

// A failed commit ends the broker for good, whatever the disk does next.
func TestAFailedSyncIsNotRetried(t *testing.T) {
	err := inWorld(t, 1, func(w *world) {
		w.segment = 1 << 20
		w.start()
		w.pass(time.Second)
		w.arm(2, vfs.Fail)
		for range 2 {
			if _, err := w.broker.Send(queue.Queue, "plain", queue.Message{}); !errors.Is(err, broker.ErrStopped) {
				violate("a send gives %v", err)
			}
		}
		if w.broker.Close() == nil {
			violate("Close hides the failure")
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}
