package store

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of the crash test")
	seedCount = flag.Uint64("seeds", 1, "how many seeds the crash test tries")
)

// history is a store's life on one disk, with all that it has promised. It runs in a
// synctest bubble, where the store's timer fires only when the history sleeps.
type history struct {
	disk   *vfs.Mem
	random *rand.Rand

	id, term uint64
	tail     Mark   // answered, or seen after a restart
	ledger   ledger // as of tail
	doubtful []byte // the batch of a failed commit, or nil
}

func newHistory(seed uint64) *history {
	return &history{disk: vfs.NewMem(seed), random: rand.New(rand.NewPCG(seed, 1)), tail: layout.Origin, ledger: ledger{}}
}

// fork goes on from a copy of the disk.
func (h history) fork(seed uint64) *history {
	h.disk, h.random, h.ledger = h.disk.Clone(seed), rand.New(rand.NewPCG(seed, 2)), maps.Clone(h.ledger)
	return &h
}

// unlessInjected hides the errors that a fault is meant to cause.
func unlessInjected(err error) error {
	if errors.Is(err, vfs.ErrCrashed) || errors.Is(err, syscall.EIO) {
		return nil
	}
	return err
}

// live starts a broker, checks it against the promises, and works for some steps or
// until a fault stops it. It returns only broken promises.
func (h *history) live(steps int) error {
	b, err := startTiny(h.disk)
	if err != nil {
		return unlessInjected(err)
	}
	defer func() { _ = b.Close() }()
	defer h.disk.Kill()
	if err := h.check(b); err != nil || steps == 0 {
		return unlessInjected(err)
	}
	if err := b.RaiseTerm(); err != nil {
		return unlessInjected(err)
	}
	h.term = b.Term()
	return unlessInjected(h.work(b, steps))
}

func (h *history) check(b *broker) error {
	if h.doubtful != nil && b.Tail() == h.tail.Next(h.term, len(h.doubtful)) {
		_ = h.ledger.apply(h.doubtful, h.tail.End+FrameHeaderSize)
		h.tail = b.Tail()
	}
	switch {
	case h.id != 0 && b.ID() != h.id:
		return errors.New("the store's id changed")
	case b.Term() < h.term:
		return fmt.Errorf("the term fell from %d to %d", h.term, b.Term())
	case b.Tail() != h.tail:
		return fmt.Errorf("the tail is %+v, want %+v", b.Tail(), h.tail)
	case !maps.Equal(b.ledger, h.ledger):
		return fmt.Errorf("the bodies are at %v, want %v", b.ledger.positions(), h.ledger.positions())
	}
	h.id, h.term, h.doubtful = b.ID(), b.Term(), nil
	return b.ledger.readAll(b.Store)
}

func (h *history) work(b *broker, steps int) error {
	var pending Checkpoint
	for step := range steps {
		batch := b.ledger.randomBatch(h.random)
		if err := b.commit(batch); err != nil {
			h.doubtful = append([]byte{}, batch...)
			if b.commit(nil) == nil {
				return errors.New("a commit succeeded after a failed one")
			}
			return err
		}
		h.tail, h.ledger = b.Tail(), maps.Clone(b.ledger)
		switch step % 8 {
		case 1:
			time.Sleep(2 * syncedDelay)
		case 5:
			pending = b.ledger.checkpoint(b.Tail())
		case 7: // the log has moved on since the state was taken
			b.CheckpointDue(Activity{StateSize: int64(16 * len(b.ledger))})
			if err := unlessInjected(b.Checkpoint(context.Background(), pending)); err != nil {
				return err
			}
			if err := b.ledger.readAll(b.Store); err != nil {
				return err
			}
		}
	}
	return nil
}

// trial is one story of faults. The first strikes call number at.
type trial struct {
	seed  uint64
	at    int
	fault vfs.Fault
	skip  func(vfs.Op) bool // says which syncs are taken out
}

const stepsInTrial = 48

func (tr trial) arm(disk *vfs.Mem, at int, fault vfs.Fault) {
	at += disk.Calls()
	disk.SetHook(func(op vfs.Op) vfs.Fault {
		switch {
		case op.N == at:
			return fault
		case tr.skip != nil && tr.skip(op):
			return vfs.Skip
		}
		return vfs.None
	})
}

func (tr trial) run() error {
	h := newHistory(tr.seed)
	tr.arm(h.disk, tr.at, tr.fault)
	if err := h.live(stepsInTrial); err != nil {
		return err
	}
	seed := tr.seed<<20 + uint64(tr.at)<<2

	// The power goes before any restart.
	cold := h.fork(seed)
	cold.disk.Cut()
	if err := cold.live(0); err != nil {
		return fmt.Errorf("after a cut: %w", err)
	}

	// A restart sees the page cache; whatever it shows has to survive the cut that follows.
	warm := h.fork(seed + 1)
	tr.arm(warm.disk, 0, vfs.None)
	if err := warm.live(0); err != nil {
		return fmt.Errorf("after a restart: %w", err)
	}
	warm.disk.Cut()
	if err := warm.live(0); err != nil {
		return fmt.Errorf("after a restart and a cut: %w", err)
	}

	// The cut comes during recovery, or during the work after it.
	busy := h.fork(seed + 2)
	tr.arm(busy.disk, 1+busy.random.IntN(120), vfs.Cut)
	if err := busy.live(8); err != nil {
		return fmt.Errorf("while working after a restart: %w", err)
	}
	busy.disk.Cut()
	tr.arm(busy.disk, 0, vfs.None)
	if err := busy.live(0); err != nil {
		return fmt.Errorf("after a restart, work and a cut: %w", err)
	}
	return nil
}

// callsOf returns every call of a life without faults.
func callsOf(t *testing.T, seed uint64, observe func(vfs.Op)) (calls []vfs.Op) {
	h := newHistory(seed)
	h.disk.SetHook(func(op vfs.Op) vfs.Fault {
		calls = append(calls, op)
		observe(op)
		return vfs.None
	})
	must(t, h.live(stepsInTrial))
	first := slices.Clone(calls)
	must(t, h.live(0))
	return first
}

func TestAFaultAtEveryCallLosesNothing(t *testing.T) {
	for name, fault := range map[string]vfs.Fault{"cut": vfs.Cut, "kill": vfs.Kill, "error": vfs.Fail} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
					for _, op := range callsOf(t, seed, func(vfs.Op) {}) {
						if fault != vfs.Fail && !op.Changes() {
							continue
						}
						if err := (trial{seed: seed, at: op.N, fault: fault}).run(); err != nil {
							t.Fatalf("%s at %+v: %v\nrepeat: go test ./internal/store -run %s -seed %d", name, op, err, t.Name(), seed)
						}
					}
				}
			})
		})
	}
}

func TestTheCrashTestReachesEveryKindOfFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		seen := map[string]bool{}
		callsOf(t, 1, func(op vfs.Op) { seen[string(op.Kind)+" "+filepath.Ext(op.Path)] = true })
		for _, want := range []string{"rename .spare", "rename .log", "rename .pack", "read .pack"} {
			if !seen[want] {
				t.Errorf("no call is %q", want)
			}
		}
	})
}

// syncSite names the sync that is being made by its callers, up to the first that is not plumbing.
func syncSite(op vfs.Op) string {
	if op.Kind != vfs.OpSync && op.Kind != vfs.OpSyncDir {
		return ""
	}
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers)])
	site := string(op.Kind)
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		if !strings.Contains(frame.Function, "/internal/store") || strings.HasSuffix(frame.File, "_test.go") {
			continue
		}
		site += " in " + frame.Function[strings.LastIndex(frame.Function, ".")+1:]
		if file := filepath.Base(frame.File); file != "draft.go" && file != "directory.go" {
			break
		}
	}
	return site
}

// lastFrameIsVouchedFor checks that damage to the last frame is noticed after a quiet moment and a cut.
func lastFrameIsVouchedFor(tr trial) error {
	disk := vfs.NewMem(tr.seed)
	tr.arm(disk, 0, vfs.None)
	b, err := startTiny(disk)
	if err != nil {
		return err
	}
	defer func() { _ = b.Close() }()
	if err := b.send(1, 10); err != nil {
		return err
	}
	time.Sleep(2 * syncedDelay)
	disk.Cut()
	disk.Damage(filepath.Join(testDir, layout.PositionName(layout.Origin.End, layout.LogSuffix)), []byte{})
	if _, err := startTiny(disk); !layout.IsDamage(err) {
		return errors.New("the loss of the last frame went unnoticed")
	}
	return nil
}

func TestTheLastFrameIsVouchedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for seed := range uint64(20) {
			must(t, lastFrameIsVouchedFor(trial{seed: seed}))
		}
	})
}

// The syncs are found by watching, so a new one joins this test by itself.
func TestEverySyncIsNeeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sites := map[string]bool{}
		calls := callsOf(t, 1, func(op vfs.Op) { sites[syncSite(op)] = true })
		delete(sites, "")
		if len(sites) < 12 {
			t.Fatalf("found only these syncs: %v", sites)
		}
		for _, site := range slices.Sorted(maps.Keys(sites)) {
			err := firstBrokenPromise(calls, func(op vfs.Op) bool { return syncSite(op) == site })
			if err == nil {
				t.Errorf("nothing is lost without the %s", site)
			}
			t.Logf("without the %s: %v", site, err)
		}
	})
}

func firstBrokenPromise(calls []vfs.Op, skip func(vfs.Op) bool) error {
	for seed := range uint64(10) {
		if err := lastFrameIsVouchedFor(trial{seed: seed, skip: func(op vfs.Op) bool {
			return filepath.Base(op.Path) == layout.SyncedName && skip(op)
		}}); err != nil {
			return err
		}
	}
	for _, op := range slices.Backward(calls) {
		if !op.Changes() {
			continue
		}
		if err := (trial{seed: 1, at: op.N, fault: vfs.Kill, skip: skip}).run(); err != nil {
			return err
		}
	}
	return nil
}
