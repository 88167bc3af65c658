package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

func tinyOptions(disk *vfs.Mem) Options { return Options{FS: disk.Process(), SegmentSize: tinySegment} }

func openHistory(disk *vfs.Mem) (*History, error) {
	s, err := Open(testDir, tinyOptions(disk))
	if err != nil {
		return nil, err
	}
	return s.History()
}

func readAllFrames(h *History) ([]Frame, error) {
	first, last := h.First().Index+1, h.store.Tail().Index
	if first > last {
		return nil, nil
	}
	return h.Read(first, last, math.MaxUint64)
}

func isPrefix(part, whole []Frame) bool {
	return len(part) <= len(whole) && slices.EqualFunc(part, whole[:len(part)], func(a, b Frame) bool {
		return a.Mark == b.Mark && a.Membership == b.Membership && bytes.Equal(a.Payload, b.Payload)
	})
}

// A followerLife appends groups of frames, and has some replace the last few.
type followerLife struct {
	answered []Frame // what the log has to hold
	before   []Frame // during an append, it may end anywhere in these
	after    []Frame // or in these
}

func (l *followerLife) live(disk *vfs.Mem) error {
	h, err := openHistory(disk)
	if err != nil {
		return err
	}
	defer func() { _ = h.store.Close() }()
	random := rand.New(rand.NewPCG(1, 1))
	for term := uint64(2); term < 14; term++ {
		if err := h.SetVote(Vote{Node: 1, Term: term}); err != nil {
			return err
		}
		kept := max(len(l.answered)-random.IntN(2)*random.IntN(6), 0)
		l.before, l.answered = l.answered, l.answered[:kept]
		l.after = slices.Clone(l.answered)
		last := layout.Origin
		if kept > 0 {
			last = l.after[kept-1].Mark
		}
		for range 1 + random.IntN(5) {
			payload := bytes.Repeat([]byte{byte(term)}, random.IntN(4)*100) // equal sizes put new frames where old ones were
			last = last.Next(term, len(payload))
			l.after = append(l.after, Frame{last, len(payload) == 100, payload})
		}
		if err := h.Append(slices.Clone(l.after[kept:])); err != nil {
			return err
		}
		l.answered, l.before = l.after, nil
		if err := l.check(h); err != nil {
			return err
		}
		time.Sleep(time.Duration(term%2) * 2 * syncedDelay)
	}
	return nil
}

func (l *followerLife) check(h *History) error {
	frames, err := readAllFrames(h)
	if err != nil {
		return err
	}
	if !isPrefix(l.answered, frames) || !isPrefix(frames, l.before) && !isPrefix(frames, l.after) {
		return fmt.Errorf("the log has %d frames, which are not those that were appended", len(frames))
	}
	var membership []byte
	for _, f := range frames {
		read := make([]byte, len(f.Payload))
		if err := h.store.ReadAt(read, f.Position()); err != nil {
			return err
		}
		if f.Membership {
			membership = f.Payload
		}
		at, _ := h.Before(f.Index)
		if at.Term != f.Term || !bytes.Equal(read, f.Payload) || !bytes.Equal(h.store.Membership(f.Index).Payload, membership) {
			return fmt.Errorf("frame %d has the wrong term, bytes or membership", f.Index)
		}
	}
	return nil
}

// A subject does something to a disk, and returns what must hold after any crash in it.
type subject func(disk *vfs.Mem) (check func(*vfs.Mem) error, err error)

// crashEverywhere returns the first broken promise. The syncs at the site skipped do nothing.
func crashEverywhere(start *vfs.Mem, do subject, skipped string, sites map[string]bool) error {
	for at, struck := 1, true; struck; at++ {
		for i, fault := range []vfs.Fault{vfs.Cut, vfs.Cut, vfs.Kill, vfs.Fail} {
			disk, changes := start.Clone(uint64(4*at+i)), 0
			disk.SetHook(func(op vfs.Op) vfs.Fault {
				site := syncSite(op)
				if sites[site] = true; op.Changes() {
					if changes++; changes == at {
						return fault
					}
				}
				if site != "" && site == skipped {
					return vfs.Skip
				}
				return vfs.None
			})
			check, err := do(disk)
			if struck = changes >= at; fault == vfs.Cut {
				disk.Cut()
			} else { // a restart that the power cuts short
				disk.Kill()
				changes, fault = at-1-(at*7+i)%12, vfs.Cut
				if s, err := Open(testDir, tinyOptions(disk)); err == nil {
					disk.Cut()
					_ = s.Close()
				}
			}
			disk.SetHook(nil)
			if err := errors.Join(unlessInjected(err), check(disk)); err != nil {
				return fmt.Errorf("at change %d: %w", at, err)
			}
		}
	}
	return nil
}

func appendAndCut(disk *vfs.Mem) (func(*vfs.Mem) error, error) {
	var l followerLife
	return func(disk *vfs.Mem) error {
		h, err := openHistory(disk)
		if err != nil {
			return err
		}
		return errors.Join(l.check(h), h.store.Close())
	}, l.live(disk)
}

// crashAndSkipSyncs wants every promise kept, and one broken without each of those syncs.
func crashAndSkipSyncs(t *testing.T, start *vfs.Mem, do subject, needed ...string) {
	sites := map[string]bool{}
	must(t, crashEverywhere(start, do, "", sites))
	for _, site := range needed {
		if !sites[site] {
			t.Fatalf("there is no %s among %q", site, slices.Sorted(maps.Keys(sites)))
		}
		if crashEverywhere(start, do, site, sites) == nil {
			t.Errorf("nothing is lost without the %s", site)
		}
	}
}

func TestAppendsAndCutsSurviveACrashAtEveryCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		crashAndSkipSyncs(t, vfs.NewMem(1), appendAndCut, "sync in lower", "syncdir in Sync in dropNewest")
	})
}

func TestAGroupOfFramesTakesOneSync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk, syncs := vfs.NewMem(1), 0
		h, err := openHistory(disk)
		must(t, err)
		defer func() { _ = h.store.Close() }()
		must(t, h.Append([]Frame{{Mark: Mark{Index: 2, Term: 1}}}))
		disk.SetHook(func(op vfs.Op) vfs.Fault {
			if op.Kind == vfs.OpSync {
				syncs++
			}
			return vfs.None
		})
		must(t, h.Append([]Frame{{Mark: Mark{Index: 3, Term: 1}}, {Mark: Mark{Index: 4, Term: 1}}, {Mark: Mark{Index: 5, Term: 1}}}))
		if syncs != 1 {
			t.Fatalf("three frames took %d syncs", syncs)
		}
		wantError(t, h.Append([]Frame{{Mark: Mark{Index: 7, Term: 1}}}), "cannot follow")
		wantError(t, h.Append([]Frame{{Mark: Mark{Index: 6, Term: 2}}}), "cannot follow")
		wantError(t, h.Append([]Frame{{Mark: Mark{Index: 1, Term: 1}}}), "part of the checkpoint")
	})
}

// exported returns a snapshot of a store with packs and logs, and what it holds.
func exported(t testing.TB) ([]byte, ledger) {
	b := mustStartOn(t, vfs.NewMem(1), tinySegment)
	for range 8 {
		must(t, b.send(4, 50))
	}
	must(t, errors.Join(b.keepOneIn(5), b.checkpoint()))
	for range 5 {
		must(t, b.send(4, 50))
	}
	must(t, b.checkpoint())
	want := maps.Clone(b.ledger)
	must(t, b.send(1, 50)) // no part of it
	h, err := b.History()
	must(t, err)
	var stream bytes.Buffer
	must(t, h.Export(&stream))
	return stream.Bytes(), want
}

func TestASnapshotIsInstalledWhollyOrNotAtAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stream, theirs := exported(t)
		start := vfs.NewMem(2)
		own := mustStartOn(t, start, tinySegment)
		for range 20 {
			must(t, own.send(3, 70))
		}
		must(t, errors.Join(own.keepOneIn(9), own.checkpoint(), own.send(1, 5), own.Close()))
		vote := Vote{Node: 7, Term: 9, For: 8}

		install := func(disk *vfs.Mem) (func(*vfs.Mem) error, error) {
			snapshot, err := Receive(testDir, tinyOptions(disk), bytes.NewReader(stream))
			if err == nil {
				err = snapshot.Install(vote, Format)
			}
			installed := err == nil
			if installed {
				var s *Store
				if s, err = Open(testDir, tinyOptions(disk)); err == nil {
					_ = s.Close()
				}
			}
			return func(disk *vfs.Mem) error {
				b, err := startTiny(disk)
				if err != nil {
					return err
				}
				defer func() { _ = b.Close() }()
				want := own.ledger
				if installed || b.ID() != own.ID() {
					if want = theirs; b.meta.Node != vote.Node || b.meta.Term != vote.Term || b.meta.Vote != vote.For {
						return fmt.Errorf("the vote is %+v", b.meta)
					}
				}
				if !reflect.DeepEqual(b.ledger, want) || slices.ContainsFunc(disk.Files(), func(name string) bool {
					return strings.HasSuffix(name, layout.IncomingSuffix)
				}) {
					return fmt.Errorf("it holds %d bodies, in %v", len(b.ledger), disk.Files())
				}
				return b.ledger.readAll(b.Store)
			}, err
		}
		crashAndSkipSyncs(t, start, install, "sync in writeIncoming", "syncdir in Sync in RenameDurably")
	})
}

func TestASnapshotNeedsRoom(t *testing.T) {
	stream, _ := exported(t)
	disk := vfs.NewMem(1)
	must(t, disk.Process().MkdirAll(testDir))
	disk.SetCapacity(int64(len(stream) / 2))
	_, err := Receive(testDir, tinyOptions(disk), bytes.NewReader(stream))
	wantError(t, err, "free")
}

func TestACopyFailsOnceItsStoreIsClosed(t *testing.T) {
	b := mustStartOn(t, vfs.NewMem(1), tinySegment)
	must(t, b.send(1, 50))
	p, err := b.Pin()
	must(t, errors.Join(err, b.Close()))
	wantError(t, p.Copy(new(bytes.Buffer), p.Files[1]), "closed") // the next one may recycle the file
}

// Whatever arrives, it is cut short, is refused without a trace, or makes a store that opens.
func FuzzSnapshot(f *testing.F) {
	stream, _ := exported(f)
	f.Add(stream)
	f.Add(stream[:len(stream)-1])
	f.Add(slices.Concat(stream[:8], []byte{2}, stream[9:]))
	f.Fuzz(func(t *testing.T, input []byte) {
		disk := vfs.NewMem(1)
		must(t, disk.Process().MkdirAll(testDir))
		snapshot, err := Receive(testDir, tinyOptions(disk), bytes.NewReader(input))
		if err != nil {
			cutShort := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
			if files := disk.Files(); len(files) > 0 && !cutShort || layout.IsDamage(err) {
				t.Fatalf("%v, leaving %v", err, files)
			}
			return
		}
		must(t, snapshot.Install(Vote{Node: 1}, Format))
		mustStartOn(t, disk, tinySegment)
	})
}
