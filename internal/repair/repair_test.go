package repair_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/repair"
	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

// spoil overwrites the first occurrence of text in a log file.
func spoil(disk *vfs.Mem, text, with string) {
	for _, name := range filesEnding(disk, ".log") {
		if p := disk.Contents(name); bytes.Contains(p, []byte(text)) {
			disk.Damage(name, bytes.Replace(p, []byte(text), []byte(with), 1))
			return
		}
	}
	panic("no log holds " + text)
}

// killedAfter returns a disk whose queue "orders" was sent these batches, and has no checkpoint.
func killedAfter(batches ...[]string) *vfs.Mem {
	disk := vfs.NewMem(1)
	r := must(start(disk))
	newHistory(1).create(r, queue.Queue, "orders")
	for _, batch := range batches {
		var messages []queue.Message
		for _, body := range batch {
			messages = append(messages, queue.Message{Body: []byte(body), Key: "key of " + strings.ToUpper(body)})
		}
		must(r.Send(queue.Queue, "orders", messages...))
	}
	ok(r.Abandon())
	return disk
}

func bodiesOf(r running, name string) string {
	var bodies []string
	for _, d := range must(r.Peek(queue.Queue, name, queue.AnyStatus, 0, 100)) {
		bodies = append(bodies, string(d.Body))
	}
	return strings.Join(bodies, " ")
}

func TestDamagedBodiesCostOnlyThemselves(t *testing.T) {
	disk := killedAfter([]string{"apple", "banana", "cherry", "damson"})
	spoil(disk, "banana", "XXXXXX")
	spoil(disk, "damson", "damsoN")
	report := must(repair.Repair(background, dir, on(disk)))
	if text := report.Text(5); report.FactsLost || !strings.Contains(text, "queue orders: 2 sound, 2 damaged") {
		t.Fatal(text)
	}
	r := must(start(disk))
	defer r.Close()
	if damaged := must(r.Info(queue.Queue, "orders")).Damaged; damaged != 2 {
		t.Errorf("%d are counted as damaged", damaged)
	}
	// The producer can send a lost message again, and no other.
	must(r.Send(queue.Queue, "orders",
		queue.Message{Body: []byte("apple"), Key: "key of APPLE"}, queue.Message{Body: []byte("banana"), Key: "key of BANANA"}))
	if got := bodiesOf(r, "orders"); got != "apple cherry banana" {
		t.Errorf("orders holds %q", got)
	}
}

func TestBodiesWithoutTheirFactsAreSheltered(t *testing.T) {
	disk := killedAfter([]string{"apple"}, []string{"banana", "cherry", "damson"}, []string{"elder"})
	log := filesEnding(disk, ".log")[0]
	p := disk.Contents(log)
	clear(p[bytes.Index(p, []byte("apple"))+30 : bytes.Index(p, []byte("banana"))+2])
	disk.Damage(log, p)

	text := must(repair.Repair(background, dir, on(disk))).Text(5)
	if !strings.Contains(text, "queue orders: 2 sound, 3 sent in a lost part of the log") {
		t.Error(text)
	}
	r := must(start(disk))
	defer r.Close()
	if got := bodiesOf(r, "orders") + " | " + bodiesOf(r, "recovered"); got != "apple elder | cherry damson" {
		t.Errorf("the queues hold %q", got)
	}
	if saved := string(disk.Contents(dir + "/aside-1.report.txt")); saved != text {
		t.Errorf("the saved report is %q", saved)
	}
}

func TestAFlippedBitOfACheckpointIsUndone(t *testing.T) {
	sound := killedAfter([]string{"apple"})
	r := must(start(sound))
	ok(r.Checkpoint(background))
	ok(r.Close())
	const name = dir + "/checkpoint"
	for bit := 0; bit < 8*len(sound.Contents(name)); bit += 7 { // every byte, at each of its bits in turn
		disk, p := sound.Clone(1), sound.Contents(name)
		p[bit/8] ^= 1 << (bit % 8)
		disk.Damage(name, p)
		if report := must(repair.Check(background, dir, on(disk))); len(report.Damage) != 1 || !strings.Contains(report.Damage[0].Reason, "undo") {
			t.Fatalf("bit %d: %s", bit, report.Text(5))
		}
	}
}

func TestQueuesBeyondADamagedBlockKeepTheirNames(t *testing.T) {
	disk := vfs.NewMem(1)
	r := must(start(disk))
	const queues = 100
	for i := range queues {
		newHistory(1).create(r, queue.Queue, fmt.Sprint("q", i))
		must(r.Send(queue.Queue, fmt.Sprint("q", i), queue.Message{Body: fmt.Append(nil, "for q", i)}))
	}
	ok(r.Checkpoint(background)) // which reclaims the facts that name them
	ok(r.Close())
	p := disk.Contents(dir + "/checkpoint")
	disk.Damage(dir+"/checkpoint", bytes.Replace(p, []byte(`"q30"`), make([]byte, 5), 1))

	report := must(repair.Repair(background, dir, on(disk)))
	r = must(start(disk))
	defer r.Close()
	kept, sheltered := r.contents(), 0
	for at := range kept {
		if strings.HasPrefix(at.name, "recovered") {
			sheltered++
		} else if at.body != "for "+at.name {
			t.Errorf("%s holds %q", at.name, at.body)
		}
	}
	if !report.CheckpointLost || len(kept) != queues || sheltered == 0 || sheltered > queues/5 {
		t.Errorf("%d messages are kept, %d of them not in their queue:\n%s", len(kept), sheltered, report.Text(5))
	}
}

func TestTheLossOfEveryFileButTheSegments(t *testing.T) {
	for seed := range uint64(4) {
		synctest.Test(t, func(t *testing.T) {
			disk, h := live(t, seed)
			for _, name := range []string{"meta", "checkpoint", "synced", "lock"} {
				disk.Damage(dir+"/"+name, nil)
			}
			ok(must(disk.Process().Lock(dir + "/lock")).Close())
			survivors := h.survivors(disk)
			report := must(repair.Repair(background, dir, on(disk)))
			report.FactsLost = true // the ids are new, since they hold the store's
			h.expectRepaired(t, disk, fmt.Sprint("seed ", seed), report, survivors)
		})
	}
}

func TestATornTailIsNoDamage(t *testing.T) {
	for seed := range uint64(100) {
		disk := vfs.NewMem(seed)
		r := must(start(disk))
		newHistory(1).create(r, queue.Queue, "orders")
		disk.FaultAt(1+int(seed%20), vfs.Cut)
		for err := error(nil); err == nil; {
			_, err = r.Send(queue.Queue, "orders", queue.Message{Body: bytes.Repeat([]byte("x"), 1500)})
		}
		_ = r.Abandon() // its disk has crashed
		disk.SetHook(nil)
		if report := must(repair.Check(background, dir, on(disk))); !report.Sound() {
			t.Fatalf("seed %d: %s", seed, report.Text(5))
		}
	}
}

// At each call of a repair that changes the disk, the machine fails. A broker then
// either refuses to start or holds what it would have anyway, and another repair ends
// where an undisturbed one does.
func TestAnInterruptedRepair(t *testing.T) {
	for seed, victim := range []string{".pack", ".log", "/meta", "/checkpoint"} {
		synctest.Test(t, func(t *testing.T) {
			damaged, h := live(t, uint64(seed%2))
			file := filesEnding(damaged, victim)[0]
			p := damaged.Contents(file)
			if damaged.Damage(file, p[:len(p)/2]); victim == "/meta" {
				damaged.Damage(file, nil)
			}
			undisturbed := damaged.Clone(1)
			var changes []int
			undisturbed.SetHook(func(op vfs.Op) vfs.Fault {
				if op.Changes() {
					changes = append(changes, op.N)
				}
				return vfs.None
			})
			first := undisturbed.Calls()
			report := must(repair.Repair(background, dir, on(undisturbed)))
			undisturbed.SetHook(nil)
			r := must(start(undisturbed))
			want := r.contents()
			ok(r.Close())

			for i, call := range changes {
				for _, fault := range []vfs.Fault{vfs.Cut, vfs.Kill, vfs.Fail} {
					what, disk := fmt.Sprintf("%s, fault %v at call %d", victim, fault, call-first), damaged.Clone(uint64(i))
					disk.FaultAt(call-first, fault)
					if _, err := repair.Repair(background, dir, on(disk)); err == nil {
						t.Fatalf("%s: the repair claims success", what)
					}
					disk.FaultAt(1+h.random.IntN(len(changes)), vfs.Cut)
					_, _ = repair.Repair(background, dir, on(disk)) // may be interrupted too
					disk.SetHook(nil)
					if r, err := start(disk.Clone(1)); err == nil {
						if got := r.contents(); !sameContents(got, want) {
							t.Fatalf("%s: a broker starts with %d messages, not %d", what, len(got), len(want))
						}
						ok(r.Abandon())
					}
					must(repair.Repair(background, dir, on(disk)))
					disk.Cut()
					expectOriginals(t, what, imageOf(damaged), imageOf(disk), report)
					r := must(start(disk))
					if got := r.contents(); !sameContents(got, want) {
						t.Fatalf("%s: %d messages are kept, not %d", what, len(got), len(want))
					}
					ok(r.Abandon())
				}
			}
		})
	}
}

func TestASecondRepairReusesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk, h := live(t, 0)
		for range 2 {
			time.Sleep(time.Second)
			disk.Damage(dir+"/checkpoint", nil)
			logs := filesEnding(disk, ".log")
			disk.Damage(logs[len(logs)-1], nil)
			must(repair.Repair(background, dir, on(disk)))
			r := must(start(disk))
			h.expectNoReuse(t, r)
			ok(r.Drop(queue.Queue, "new"))
			h.declare(r)
			h.run(r, 40)
			ok(r.Close())
		}
		if disk.Contents(dir+"/aside-1.meta") == nil || disk.Contents(dir+"/aside-2.meta") == nil {
			t.Errorf("the directory holds %v", disk.Files())
		}
	})
}

func TestRepairOnAFullDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk, h := live(t, 0)
		file := filesEnding(disk, ".pack")[0]
		disk.Damage(file, disk.Contents(file)[:100])
		disk.SetCapacity(disk.Used())
		survivors := h.survivors(disk)
		report := must(repair.Repair(background, dir, on(disk)))
		disk.SetCapacity(1 << 30)
		h.expectRepaired(t, disk, file, report, survivors)
	})
}

func TestRefusalsChangeNothing(t *testing.T) {
	disk := killedAfter([]string{"apple"})
	refused := func(dir, want string) {
		t.Helper()
		before := imageOf(disk)
		_, checking := repair.Check(background, dir, on(disk))
		_, repairing := repair.Repair(background, dir, on(disk))
		if err := errors.Join(checking, repairing); err == nil || strings.Count(err.Error(), want) != 2 || !maps.Equal(before, imageOf(disk)) {
			t.Errorf("want two refusals with %q and no change, got: %v", want, err)
		}
	}
	ok(disk.Process().MkdirAll("/empty"))
	refused("/empty", "not a vowq data directory")
	refused("/nowhere", "does not exist")

	lock := must(disk.Process().Lock(dir + "/lock"))
	refused(dir, "stop its broker first")
	ok(lock.Close())

	lock = must(layout.Dir{FS: disk.Process(), Root: dir}.Lock())
	ok(disk.Process().Remove(dir + "/lock"))
	refused(dir, "stop its broker first")
	ok(lock.Close())

	disk.Damage(dir+"/meta", killedAfter().Contents(dir+"/meta"))
	refused(dir, "belong to different stores")
}

// FuzzRepair overwrites part of one file with anything at all.
func FuzzRepair(f *testing.F) {
	f.Add(uint8(0), uint16(0), []byte("\xf7vq\x01\xff\xff\xff\x7f"))
	f.Add(uint8(1), uint16(50), []byte{0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x01})
	sound := killedAfter([]string{"apple", "banana"}, []string{"cherry"})
	f.Fuzz(func(t *testing.T, file uint8, at uint16, garbage []byte) {
		disk, names := sound.Clone(1), append(filesEnding(sound, ".log"), dir+"/checkpoint", dir+"/meta")
		name := names[int(file)%len(names)]
		p := disk.Contents(name)
		copy(p[int(at)%len(p):], garbage)
		disk.Damage(name, p)
		must(repair.Repair(background, dir, on(disk)))
		r := must(start(disk))
		defer r.Close()
		for at := range r.contents() {
			if at.body != "apple" && at.body != "banana" && at.body != "cherry" {
				t.Errorf("%s holds %q", at.name, at.body)
			}
		}
	})
}
