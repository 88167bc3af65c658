package store

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

// usedDisk holds a closed store with packs, spares, and several segments on each side of its checkpoint.
func usedDisk(t testing.TB) (*vfs.Mem, *broker) {
	disk, random := vfs.NewMem(1), rand.New(rand.NewPCG(1, 1))
	b := mustStartOn(t, disk, tinySegment)
	for step := range 90 {
		must(t, b.commit(b.ledger.randomBatch(random)))
		if step == 60 {
			must(t, b.send(2, 500))
		}
		if step == 40 || step == 70 {
			must(t, b.checkpoint())
		}
	}
	must(t, b.Close())
	return disk, b
}

// harms yields ways to damage a file; nil contents remove it.
func harms(sound []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		more := yield("removed", nil)
		for at := 0; at < min(len(sound), 2*tinySegment) && more; at += 5 {
			flipped, zeroed := slices.Clone(sound), slices.Clone(sound)
			flipped[at] ^= 1 << (at % 8)
			more = yield(fmt.Sprint("bit flipped at ", at), flipped)
			if at%4 == 0 && more {
				clear(zeroed[at:min(at+256, len(zeroed))])
				more = yield(fmt.Sprint("zeroed from ", at), zeroed) && yield(fmt.Sprint("cut to ", at), sound[:at])
			}
		}
	}
}

func TestDamageIsHarmlessOrNamed(t *testing.T) {
	t.Parallel()
	sound, want := usedDisk(t)
	named := map[string]bool{}
	for _, file := range sound.Files() {
		for harm, contents := range harms(sound.Contents(file)) {
			disk := sound.Clone(1)
			disk.Damage(file, contents)
			before := contentsOf(disk)
			b, err := startTiny(disk)
			if err == nil {
				if b.Tail() != want.Tail() || !maps.Equal(b.ledger, want.ledger) {
					t.Fatalf("%s %s: silently lost frames", file, harm)
				}
				err = errors.Join(b.ledger.readAll(b.Store), b.Close())
			} else if !maps.EqualFunc(before, contentsOf(disk), bytes.Equal) {
				t.Fatalf("%s %s: a refused directory was changed", file, harm)
			}
			if err == nil {
				continue
			}
			if !layout.IsDamage(err) || !strings.Contains(err.Error(), filepath.Base(file)) {
				t.Fatalf("%s %s: %v", file, harm, err)
			}
			named[strings.TrimLeft(filepath.Ext(file), ".")] = true
		}
	}
	if kinds := slices.Sorted(maps.Keys(named)); !slices.Equal(kinds, []string{"", "log", "pack"}) {
		t.Errorf("damage was reported in files ending in %q", kinds)
	}
}

func TestOnlyTheLastFrameCanBeTorn(t *testing.T) {
	sound := vfs.NewMem(1)
	b := mustStartOn(t, sound, 4096)
	var marks []Mark
	for range 5 {
		must(t, b.send(1, 100))
		marks = append(marks, b.Tail())
	}
	must(t, b.Close())
	sound.Damage(filepath.Join(testDir, layout.SyncedName), nil)
	for i, mark := range marks {
		disk := sound.Clone(1)
		file, offset := b.Locate(mark.End - 1)
		contents := disk.Contents(file)
		clear(contents[offset-130 : offset]) // reaches into the header
		disk.Damage(file, contents)
		again, err := startTiny(disk)
		if i < len(marks)-1 {
			wantError(t, err, fmt.Sprintf("frame %d had been synced", mark.Index))
			continue
		}
		must(t, err)
		if again.Tail() != marks[i-1] {
			t.Errorf("the tail is %+v, want %+v", again.Tail(), marks[i-1])
		}
		must(t, errors.Join(again.send(1, 10), again.Close()))
	}
}

func TestABadTableEntryCostsOnlyItsOwnBody(t *testing.T) {
	sound := vfs.NewMem(1)
	b := mustStartOn(t, sound, 4096)
	must(t, errors.Join(b.send(90, 50), b.keepOneIn(10), b.checkpoint(), b.Close()))
	positions := b.ledger.positions()
	file, _ := b.Locate(positions[0])
	for bad := range positions {
		disk := sound.Clone(1)
		contents := disk.Contents(file)
		contents[layout.PackHeaderSize+bad*layout.PackEntrySize]++
		disk.Damage(file, contents)
		again := mustStartOn(t, disk, 4096)
		for i, position := range positions {
			if err := again.ledger.read(again.Store, position); i == bad && !layout.IsDamage(err) || i != bad && err != nil {
				t.Errorf("entry %d is bad, and body %d gives %v", bad, i, err)
			}
		}
	}
}

func TestAFileLostWhileRunningDoesNotStopReclaiming(t *testing.T) {
	disk := vfs.NewMem(1)
	b := mustStartOn(t, disk, 4096)
	must(t, errors.Join(b.send(90, 50), b.send(90, 50), b.keepOneIn(100)))
	must(t, b.send(90, 50))
	first := b.ledger.positions()[0]
	file, _ := b.Locate(first)
	disk.Damage(file, nil)
	wantError(t, b.ledger.read(b.Store, first), file)
	must(t, b.checkpoint())
	if failures := b.Usage().Failures; failures != 1 {
		t.Errorf("%d failures were counted", failures)
	}
	if file, _ := b.Locate(b.ledger.positions()[1]); filepath.Ext(file) != layout.PackSuffix {
		t.Errorf("its neighbour %s was not rewritten", file)
	}
}
