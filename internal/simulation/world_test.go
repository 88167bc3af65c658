package simulation

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store"
	"github.com/vowq/vowq/internal/vfs"
)

const dataDir = "/srv/data"

// A world is one machine with its broker, its callers and its model.
type world struct {
	model
	random  *rand.Rand
	disk    *vfs.Mem
	segment int64

	store      *store.Store
	broker     *broker.Broker
	background sync.WaitGroup
	history    []batch // every batch of the log, reclaimed or not

	log        bytes.Buffer
	excuse     func(found map[copyKey]queue.Delivery) // runs before an audit
	sent       int
	crashes    int
	starts     uint64 // counted from the seed, so that lives differ in which of them are replayed
	squeezed   bool
	wallOffset atomic.Int64
	readFailed atomic.Bool

	faults    sync.Mutex
	fuse      int // calls that may change the disk, until the fault
	fault     vfs.Fault
	struck    bool
	namesOnly bool              // the fuse counts only syncs of a directory
	skip      func(vfs.Op) bool // takes a sync out
}

type batch struct {
	mark  store.Mark
	facts []byte
}

// recorder is the store, but remembers what it was asked to commit.
type recorder struct {
	*store.Store
	history *[]batch
}

func (r recorder) Commit(to store.Mark, facts []byte) error {
	*r.history = append(*r.history, batch{to, bytes.Clone(facts)})
	return r.Store.Commit(to, facts)
}

// inWorld plays a story under a fake clock, and returns the promise that broke.
func inWorld(t *testing.T, seed uint64, story func(*world)) (broken error) {
	synctest.Test(t, func(*testing.T) {
		w := &world{model: newModel(), random: rand.New(rand.NewPCG(seed, 0)), disk: vfs.NewMem(seed), starts: seed}
		w.segment = pick[int64](w, 300, 1000, 4000)
		w.disk.SetHook(w.fate)
		defer func() {
			switch cause := recover().(type) {
			case nil:
			case violation:
				broken = errors.New(string(cause))
			default:
				panic(cause)
			}
			w.disk.Kill()
			w.bury()
		}()
		story(w)
	})
	return broken
}

// arm lets the nth call from now that could change the disk meet a fault.
// A failure can also strike a read.
func (w *world) arm(n int, fault vfs.Fault) {
	w.faults.Lock()
	defer w.faults.Unlock()
	w.fuse, w.fault, w.struck = n, fault, false
}

func (w *world) hasStruck() bool {
	w.faults.Lock()
	defer w.faults.Unlock()
	return w.struck
}

func (w *world) fate(op vfs.Op) vfs.Fault {
	w.faults.Lock()
	defer w.faults.Unlock()
	if op.Kind == vfs.OpSyncDir || !w.namesOnly && (op.Changes() || w.fault == vfs.Fail && op.Kind == vfs.OpRead) {
		if w.fuse--; w.fuse == 0 {
			w.struck = true
			w.readFailed.Store(op.Kind == vfs.OpRead)
			return w.fault
		}
	}
	if w.skip != nil && w.skip(op) {
		return vfs.Skip
	}
	return vfs.None
}

func (w *world) wall() time.Time { return time.Now().Add(time.Duration(w.wallOffset.Load())) }

// stepWall moves the wall clock by a year. No fault strikes until the broker
// has had time to notice, since a restart trusts that clock.
func (w *world) stepWall() {
	synctest.Wait()
	if w.hasStruck() || w.broker.Err() != nil {
		return
	}
	fuse := w.fuse
	w.arm(0, w.fault)
	w.wallOffset.Add(int64(pick(w, -1, 1)) * int64(365*24*time.Hour))
	w.pass(time.Second)
	w.arm(fuse, w.fault)
}

func (w *world) pass(period time.Duration) {
	time.Sleep(period)
	synctest.Wait()
}

// bury waits for what is left of a broker whose process has ended.
func (w *world) bury() {
	if w.broker != nil {
		_ = w.broker.Abandon() // it has no log of its own to close
	}
	w.background.Wait()
	if w.store != nil {
		_ = w.store.Close() // its disk is gone
	}
	w.broker, w.store = nil, nil
}

// end stops the broker's process, with a power cut or without.
func (w *world) end(cut bool) {
	if cut {
		w.disk.Cut()
	} else {
		w.disk.Kill()
	}
	w.crashes++
	w.bury()
}

// stop is SIGTERM.
func (w *world) stop() {
	if w.broker.Close() == nil {
		clear(w.forgettable)
	}
	w.background.Wait()
	_ = w.store.Close() // a fault may strike here too
	w.store = nil
	w.end(w.random.IntN(2) == 0)
}

// start tries until the broker is up and audited. Only a fault excuses a failure.
func (w *world) start() {
	for {
		struck := w.hasStruck()
		err := w.open()
		if err == nil {
			return
		}
		if struck || !w.hasStruck() {
			violate("the broker does not start: %v", err)
		}
		w.end(w.fault == vfs.Cut)
	}
}

func (w *world) open() (err error) {
	if w.store, err = store.Open(dataDir, store.Options{FS: w.disk.Process(), SegmentSize: w.segment}); err != nil {
		return err
	}
	state, err := broker.Recover(w.store)
	if err == nil {
		err = w.store.RaiseTerm()
	}
	if err == nil {
		err = w.store.RaiseFormat(queue.Format)
	}
	if err != nil {
		return err
	}
	for n := len(w.history); n > 0 && w.history[n-1].mark.Index > w.store.Tail().Index; n-- {
		w.history = w.history[:n-1]
	}
	w.starts++
	replays := w.starts%uint64(*replayEvery) == 0
	if replays {
		w.compareWithFullReplay(state)
	}
	w.broker = broker.New(state, recorder{w.store, &w.history}, broker.Options{
		Wall: w.wall, Logger: slog.New(slog.NewTextHandler(&w.log, nil)), StepSize: int(w.starts % 3), // zero is the usual
	})
	synctest.Wait()
	if err := w.broker.RaiseFormat(queue.Format); err != nil {
		return err
	}
	if err := w.declare(); err != nil {
		return err
	}
	found, err := w.inventory()
	if err != nil {
		return err
	}
	info, err := w.broker.Info(queue.Queue, "plain")
	if err != nil {
		return err
	}
	if w.excuse != nil {
		w.excuse(found)
	}
	w.audit(found)
	if tag := info.Settings.Tags["n"]; tag != w.tags[0] && tag != w.tags[1] {
		violate("a tag is %q, not %q", tag, w.tags)
	}
	w.tags[0] = info.Settings.Tags["n"]
	if err := w.auditFinished(replays); err != nil {
		return err
	}
	return w.auditGroups()
}

func (w *world) compareWithFullReplay(recovered *queue.State) {
	replayed := queue.NewState(w.store.ID())
	for _, b := range w.history {
		if err := replayed.Apply(b.facts, b.mark.End-uint64(len(b.facts))); err != nil {
			violate("a full replay fails: %v", err)
		}
	}
	var want, got bytes.Buffer
	if err := errors.Join(replayed.Snapshot().Encode(&want), recovered.Snapshot().Encode(&got)); err != nil || !bytes.Equal(got.Bytes(), want.Bytes()) {
		violate("the checkpoint and the log after it differ from a full replay (%v)", err)
	}
	// Equal bytes say nothing of a field that the encoding leaves out.
	loaded := queue.NewState(w.store.ID())
	if err := loaded.Load(&got); err != nil || !reflect.DeepEqual(asShown(loaded), asShown(replayed)) {
		violate("a checkpoint shows other queues or messages than a full replay (%v)", err)
	}
}

// asShown is what lists and peeks tell of a state, which they may change by running its timers.
func asShown(state *queue.State) (shown []any) {
	d := queue.NewDecider(state, 0, 0)
	for _, kind := range []queue.Kind{queue.Queue, queue.Topic} {
		for _, info := range d.List(kind, "", "", queue.MaxQueues) {
			messages, err := d.Peek(kind, info.Name, queue.AnyStatus, 0, queue.MaxReceiveCount)
			shown = append(shown, info, messages, err)
			if kind == queue.Queue {
				groups, _, err := d.Groups(info.Name, "", queue.MaxGroupPage)
				shown = append(shown, groups, err)
			}
		}
	}
	return shown
}

// inventory reads every message, with its body.
func (w *world) inventory() (map[copyKey]queue.Delivery, error) {
	found := map[copyKey]queue.Delivery{}
	take := func(kind queue.Kind, name, home string) error {
		for _, status := range []queue.Status{queue.Ready, queue.InFlight, queue.Delayed} {
			for after := uint64(0); ; {
				page, err := w.broker.Peek(kind, name, status, after, 50)
				if err != nil {
					return fmt.Errorf("peeking at %s: %w", name, err)
				}
				if len(page) == 0 {
					break
				}
				for _, d := range page {
					k := copyKey{home, string(d.Body)}
					if _, twice := found[k]; twice {
						violate("%.20q is in %s twice", d.Body, home)
					}
					if d.LastError == queue.LostError && w.excuse == nil && !w.readFailed.Load() {
						violate("%.20q in %s has lost its error", d.Body, home)
					}
					found[k], after = d, d.Sequence
				}
			}
		}
		return nil
	}
	err := take(queue.Topic, "keeper", "kept")
	for _, name := range []string{"plain", "fifo", "left", "right", "brief", "worn", "dead", "kept", "jobs", "rejects", "ranked"} {
		err = errors.Join(err, take(queue.Queue, name, homes[name]))
	}
	return found, err
}

// work makes calls until the broker ends.
func (w *world) work(steps int) {
	for ; steps > 0 && w.broker.Err() == nil && (w.fault == vfs.Fail || !w.hasStruck()); steps-- {
		w.step()
		if w.random.IntN(4) > 0 {
			synctest.Wait()
		}
	}
}

// drain shows that everything still promised is delivered and can be deleted.
func (w *world) drain() {
	w.arm(0, vfs.None)
	_, err := w.broker.Configure(queue.Topic, "keeper", func(s *queue.Settings) error { s.Paused = false; return nil })
	w.answered(err, change{})
	for range 3 {
		w.pass(10 * time.Second)
		for _, name := range []string{"plain", "fifo", "left", "right", "worn", "dead", "kept", "ranked"} {
			w.deleteReady(name)
		}
	}
	w.drainJobs()
	for k := range w.promises {
		if k.home != "brief" {
			violate("%.20q is never delivered from %s", k.body, k.home)
		}
	}
}

func (w *world) deleteReady(name string) {
	var list []queue.Settlement
	var c change
	for _, d := range w.receiveFrom(name, queue.Want{Max: queue.MaxReceiveCount, Visibility: time.Minute}, 0) {
		list, c.removes = append(list, queue.Settlement{Receipt: d.Receipt}), append(c.removes, copyKey{homes[name], string(d.Body)})
	}
	w.answered(w.broker.Settle(name, list), c)
}
