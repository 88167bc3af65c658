package broker_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/backup"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/repair"
	"github.com/vowq/vowq/internal/vfs"
)

// withHistory adds the queue "h", which remembers bodies for a day.
func withHistory(t *testing.T, test func(*testing.T, *rig)) {
	withRig(t, func(t *testing.T, r *rig) {
		must(0, errors.Join(r.store.RaiseFormat(2), r.RaiseFormat(2)))
		r.create("h", func(s *queue.Settings) { s.History, s.HistoryBodies = 24*time.Hour, true })
		test(t, r)
	})
}

func secret(n int) string { return fmt.Sprintf("<secret %06d>", n) }

// finish sends and deletes the numbered messages.
func (r *rig) finish(first, end int) (ids []queue.ID) {
	for n := first; n < end; n++ {
		m := queue.Message{Body: []byte(secret(n) + strings.Repeat(".", 200)), Key: fmt.Sprint("key", n), Unique: fmt.Sprint("unique", n%50)}
		ids = append(ids, must(r.Send(queue.Queue, "h", m))[0].ID)
		must(0, r.Settle("h", []queue.Settlement{{Receipt: r.receive("h", 1, 0)[0].Receipt, Action: queue.Delete}}))
	}
	return ids
}

func (r *rig) search(q broker.HistoryQuery) (found []broker.HistoryEntry) {
	for more := true; more; more = q.After != 0 {
		page := must(r.SearchHistory(context.Background(), "h", q))
		found, q.After = append(found, page.Entries...), page.Next
	}
	return found
}

// remembers requires that the history is the messages from first to before end.
func (r *rig) remembers(first, end int) {
	r.t.Helper()
	found := r.search(broker.HistoryQuery{OldestFirst: true})
	if len(found) != end-first {
		r.t.Fatalf("the history has %d entries, not %d", len(found), end-first)
	}
	for i, e := range found {
		if n := first + i; !bytes.HasPrefix(e.Body, []byte(secret(n))) || e.Key != fmt.Sprint("key", n) || e.Outcome != "deleted" || len(e.Tries) != 1 {
			r.t.Fatalf("entry %d is %+v", n, e)
		}
	}
}

func (r *rig) checkpoint() { must(0, r.Checkpoint(context.Background())) }

func (r *rig) historyFiles() []string {
	return slices.DeleteFunc(r.disk.Files(), func(name string) bool { return !strings.HasSuffix(name, ".history") })
}

func (r *rig) filesWith(text string) []string {
	return slices.DeleteFunc(r.disk.Files(), func(name string) bool { return !bytes.Contains(r.disk.Contents(name), []byte(text)) })
}

func TestTheHistoryIsFoundInMemoryInFilesAndAfterAPowerCut(t *testing.T) {
	withHistory(t, func(t *testing.T, r *rig) {
		var ids []queue.ID
		began := time.Now()
		for n := 0; n < 1000; n += 20 {
			r.checkpoint()
			time.Sleep(time.Second)
			ids = append(ids, r.finish(n, n+20)...)
		}
		if n := len(r.historyFiles()); n < 2 || n > 12 {
			t.Errorf("50 saves leave %d files", n)
		}
		for range 2 {
			r.remembers(0, 1000)
			for _, n := range []int{0, 499, 999} {
				for _, q := range []broker.HistoryQuery{{IDs: []queue.ID{ids[n], 7}}, {Key: fmt.Sprint("key", n)}} {
					if found := r.search(q); len(found) != 1 || found[0].ID != ids[n] {
						t.Fatalf("%+v finds %+v", q, found)
					}
				}
			}
			if found := r.search(broker.HistoryQuery{Unique: "unique49", Limit: 3}); len(found) != 20 || found[0].ID != ids[999] || found[19].ID != ids[49] {
				t.Fatalf("a unique value finds %d entries", len(found))
			}
			if found := r.search(broker.HistoryQuery{Since: began.Add(2 * time.Second), Until: began.Add(3 * time.Second)}); len(found) != 40 || found[0].ID != ids[59] {
				t.Fatalf("two seconds find %d entries", len(found))
			}
			r.restart()
		}
	})
}

func TestTheHistoryKeepsToItsSettings(t *testing.T) {
	withHistory(t, func(t *testing.T, r *rig) {
		configure := func(change func(*queue.Settings)) {
			must(r.Configure(queue.Queue, "h", func(s *queue.Settings) error { change(s); return nil }))
		}
		r.finish(0, 600)
		r.checkpoint()
		whole := r.HistoryBytes(r.info("h").Number)
		configure(func(s *queue.Settings) { s.HistoryMaxBytes = whole / 10 })
		kept := len(r.search(broker.HistoryQuery{}))
		r.checkpoint()
		if left := r.HistoryBytes(r.info("h").Number); kept < 55 || kept > 60 || left > whole/3 {
			t.Fatalf("a tenth of the bytes keeps %d of 600 entries, and %d of %d bytes", kept, left, whole)
		}
		r.remembers(600-kept, 600)

		configure(func(s *queue.Settings) { s.History, s.HistoryBodies = time.Minute, false })
		time.Sleep(40 * time.Second)
		r.finish(600, 601)
		time.Sleep(21 * time.Second)
		r.checkpoint()
		if found := r.search(broker.HistoryQuery{}); len(found) != 1 || found[0].Key != "key600" || found[0].WithBody || found[0].Body != nil {
			t.Fatalf("after a minute the history is %+v", found)
		}
		time.Sleep(time.Hour + time.Second)
		if files := r.historyFiles(); len(files) > 0 {
			t.Fatalf("an idle broker keeps %v", files)
		}
	})
}

func TestErasedTextLeavesTheDisk(t *testing.T) {
	for name, interrupt := range map[string]func(*rig){
		"undisturbed":           func(*rig) {},
		"a cut at once":         (*rig).restart,
		"a cut before the wipe": func(r *rig) { must(0, r.Close()); r.restart() },
	} {
		t.Run(name, func(t *testing.T) {
			withHistory(t, func(t *testing.T, r *rig) {
				// Some of the segments stay, as they are mostly live; some become packs, and some spares.
				for n := range 900 {
					if r.finish(n, n+1); n < 100 {
						r.send("q", strings.Repeat("live", 500))
					}
					if n == 800 {
						r.checkpoint()
					}
				}
				erased := []uint64{1, 51, 401, 790, 900}
				must(0, r.EraseHistory(r.info("h").Number, erased))
				if n := len(r.search(broker.HistoryQuery{})); n != 895 {
					t.Fatalf("%d entries are left", n)
				}
				interrupt(r)
				time.Sleep(10 * time.Second)
				r.restart()
				for _, entry := range erased {
					if files := r.filesWith(secret(int(entry) - 1)); len(files) > 0 {
						t.Errorf("entry %d is still in %v", entry, files)
					}
				}
				if n := len(r.search(broker.HistoryQuery{})); n != 895 || len(r.filesWith(secret(1))) != 1 || len(r.receive("q", 1000, 0)) != 100 {
					t.Errorf("more than the erased entries has gone, or %d are left", n)
				}
				if slices.Contains(r.disk.Files(), "/data/wiping") {
					t.Error("the wipe has not ended")
				}
			})
		})
	}
}

func TestTheOldestHistoryGoesBeforeASendIsRefused(t *testing.T) {
	withHistory(t, func(t *testing.T, r *rig) {
		for n := 0; n < 2000; n += 250 {
			r.finish(n, n+250)
			r.checkpoint()
		}
		r.disk.SetCapacity(r.disk.Used() + 64<<10)
		time.Sleep(time.Second)
		shrunk := false
		for range 2000 {
			_, err := r.Send(queue.Queue, "q", queue.Message{Body: make([]byte, 4000)})
			if errors.Is(err, broker.ErrDiskFull) {
				if files := r.historyFiles(); len(files) > 0 || !shrunk {
					t.Fatalf("a send is refused beside %v, or the history went all at once", files)
				}
				return
			}
			must(0, err)
			time.Sleep(300 * time.Millisecond)
			if n := len(r.search(broker.HistoryQuery{})); n > 0 && n < 2000 {
				r.remembers(2000-n, 2000)
				shrunk = true
			}
		}
		t.Fatal("the disk never fills")
	})
}

func TestAHistoryThatCannotBeWrittenCostsNoCheckpoint(t *testing.T) {
	withHistory(t, func(t *testing.T, r *rig) {
		r.disk.SetHook(func(op vfs.Op) vfs.Fault {
			if strings.Contains(op.Path, ".history") {
				return vfs.Fail
			}
			return vfs.None
		})
		r.finish(0, 1000)
		time.Sleep(10 * time.Second)
		if usage := r.store.Usage(); usage.Checkpoints == 0 || usage.Failures == 0 || usage.Segments > 2 {
			t.Fatalf("the store is %+v", usage)
		}
	})
}

func TestAnErasureSurvivesWhileTheHistorysFilesCannotBeChanged(t *testing.T) {
	withHistory(t, func(_ *testing.T, r *rig) {
		r.finish(0, 100)
		r.checkpoint()
		r.disk.SetHook(func(op vfs.Op) vfs.Fault {
			if strings.Contains(op.Path, ".history") && op.Changes() {
				return vfs.Fail
			}
			return vfs.None
		})
		must(0, r.EraseHistory(r.info("h").Number, []uint64{1}))
		time.Sleep(5 * time.Minute)
		r.cut()
		r.disk.SetHook(func(vfs.Op) vfs.Fault { return vfs.None })
		r.start()
		r.remembers(1, 100)
	})
}

func TestABackupCarriesTheHistory(t *testing.T) {
	withHistory(t, func(t *testing.T, r *rig) {
		r.finish(0, 100)
		r.checkpoint()
		r.finish(100, 120)
		must(0, r.EraseHistory(r.info("h").Number, []uint64{1, 120}))
		archive, file := must(backup.Begin(r.store)), new(bytes.Buffer)
		must(0, errors.Join(archive.Stream(file), archive.Close()))
		r.cut()
		r.disk = vfs.NewMem(2)
		must(backup.Restore(t.Context(), "/data", file, repair.Options{FS: r.disk.Process()}))
		r.start()
		r.remembers(1, 119)
		time.Sleep(time.Hour) // for the key to be forgotten
		r.finish(119, 130)
		r.checkpoint()
		r.remembers(1, 130)
		if files := r.filesWith(secret(0)); len(files) > 0 {
			t.Errorf("erased text is in %v", files)
		}
	})
}

func TestDamageCostsOnlyThatHistory(t *testing.T) {
	for name, c := range map[string]struct {
		at          func(size int) int
		least, most int
	}{
		"a block":       {func(int) int { return 10 }, 150, 299},
		"the index":     {func(size int) int { return size - 1000 }, 300, 300},
		"the directory": {func(size int) int { return size - 20 }, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			withHistory(t, func(t *testing.T, r *rig) {
				r.send("q", "kept")
				r.finish(0, 300)
				r.checkpoint()
				r.cut()
				file := r.historyFiles()[0]
				contents := r.disk.Contents(file)
				contents[c.at(len(contents))]++
				r.disk.Damage(file, contents)
				for _, repaired := range []bool{false, true} {
					options := repair.Options{FS: r.disk.Process()}
					if repaired {
						must(repair.Repair(t.Context(), "/data", options))
					}
					if report := must(repair.Check(t.Context(), "/data", options)); report.Sound() != repaired || !report.QueuesSound() {
						t.Fatalf("repaired is %v, and the report is %+v", repaired, report)
					}
					r.start()
					n := len(r.search(broker.HistoryQuery{}))
					if n < c.least || n > c.most || r.info("q").Ready != 1 || len(r.search(broker.HistoryQuery{Unique: "unique49"})) != (n+49)/50 {
						t.Fatalf("%d entries are left, or a look-up misses some, or a message is lost", n)
					}
					r.remembers(300-n, 300)
					r.cut()
				}
			})
		})
	}
}

func TestASearchShowsNothingUncommitted(t *testing.T) {
	withHistory(t, func(t *testing.T, r *rig) {
		id := must(r.Send(queue.Queue, "h", queue.Message{}))[0].ID
		awaited := begin(func() { must(0, r.AwaitFinish(t.Context(), "h", id, 0)) })
		r.stall()
		begin(func() { must(r.Cancel(queue.Queue, "h", id, 0)) })
		searched := begin(func() { r.search(broker.HistoryQuery{}) })
		if searched() || awaited() {
			t.Fatal("an answer comes before the commit")
		}
		if r.unstall(); !searched() || !awaited() {
			t.Fatal("no answer comes after the commit")
		}
	})
}

func TestAWaitEndsWithItsMessage(t *testing.T) {
	for how, end := range map[string]func(r *rig, name string, id queue.ID){
		"cancel": func(r *rig, name string, id queue.ID) { must(r.Cancel(queue.Queue, name, id, 0)) },
		"purge":  func(r *rig, name string, _ queue.ID) { must(r.Purge(queue.Queue, name, false)) },
		"drop":   func(r *rig, name string, _ queue.ID) { must(0, r.Drop(queue.Queue, name)) },
	} {
		withHistory(t, func(t *testing.T, r *rig) {
			for _, name := range []string{"q", "h"} {
				id := must(r.Send(queue.Queue, name, queue.Message{}))[0].ID
				var err error
				ended := begin(func() { err = r.AwaitFinish(t.Context(), name, id, 0) })
				brief, cancel := context.WithTimeout(t.Context(), time.Second)
				if err := r.AwaitFinish(brief, name, id, 0); !errors.Is(err, context.DeadlineExceeded) || ended() {
					t.Fatalf("a wait in %s ends early, with %v", name, err)
				}
				cancel()
				end(r, name, id)
				if synctest.Wait(); !ended() || errors.Is(err, queue.ErrNotFound) != (how == "drop") {
					t.Fatalf("after a %s in %s, the wait goes on or gives %v", how, name, err)
				}
			}
		})
	}
}

func TestANewDeclaredQueueHasAHistory(t *testing.T) {
	withHistory(t, func(t *testing.T, r *rig) {
		asIs := func(*queue.Settings) error { return nil }
		for range 2 {
			must(0, r.Declare([]broker.Declaration{{Name: "new", Change: asIs}, {Name: "q", Change: asIs}, {Kind: queue.Topic, Name: "t", Change: asIs}}))
		}
		if fresh, old := r.info("new").Settings.History, r.info("q").Settings.History; fresh != 24*time.Hour || old != 0 {
			t.Fatalf("a new queue has %v, and one that existed has %v", fresh, old)
		}
	})
}

func TestAStepOfTheWallClockExpiresNoHistoryAndKeepsNoneLonger(t *testing.T) {
	for _, step := range []time.Duration{1000 * time.Hour, -1000 * time.Hour} {
		withHistory(t, func(t *testing.T, r *rig) {
			var offset atomic.Int64
			r.options.Wall = func() time.Time { return time.Now().Add(time.Duration(offset.Load())) }
			r.restart()
			r.finish(0, 10)
			r.checkpoint()
			r.finish(10, 20)
			offset.Store(int64(step))
			time.Sleep(time.Second)
			r.finish(20, 30)
			r.checkpoint()
			r.remembers(0, 30)
			offset.Store(0)
			time.Sleep(23 * time.Hour)
			r.restart()
			r.remembers(0, 30)
			time.Sleep(3 * time.Hour)
			if r.remembers(0, 0); len(r.historyFiles()) > 0 {
				t.Errorf("after a step of %v, %v outlive their day", step, r.historyFiles())
			}
		})
	}
}

func TestAnErasureTakesWhatTheSettingsHide(t *testing.T) {
	for name, hide := range map[string]func(*queue.Settings){
		"expired":      func(s *queue.Settings) { s.History = time.Second },
		"over the cap": func(s *queue.Settings) { s.HistoryMaxBytes = 10_000 },
		"turned off":   func(s *queue.Settings) { s.History = 0 },
	} {
		withHistory(t, func(t *testing.T, r *rig) {
			configure := func(change func(*queue.Settings)) {
				must(r.Configure(queue.Queue, "h", func(s *queue.Settings) error { change(s); return nil }))
			}
			r.finish(0, 100)
			r.checkpoint()
			time.Sleep(time.Minute)
			configure(hide)
			n := must(r.EraseMatching(t.Context(), "h", &filter.Search{Key: "key0"}, false))
			configure(func(s *queue.Settings) { s.History, s.HistoryMaxBytes = time.Hour, 1<<30 })
			time.Sleep(10 * time.Second)
			if files := r.filesWith(secret(0)); n != 0 || len(files) > 0 || len(r.search(broker.HistoryQuery{Key: "key0"})) > 0 {
				t.Errorf("%s: %d were counted, and the entry is back, or in %v", name, n, files)
			}
		})
	}
}
