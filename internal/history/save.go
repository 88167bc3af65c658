package history

import (
	"cmp"
	"errors"
	"io"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/vfs"
)

const (
	// maxFailures is how many checkpoints in a row wait for a save that fails. The
	// next goes on without it, since the log has to be reclaimed.
	maxFailures = 3
	// minMerge is how many files it takes for a merge.
	minMerge = 4
)

var errNothingLeft = errors.New("no row is left")

// A Save puts the history as of one checkpoint into files.
type Save struct {
	keeper    *Keeper
	histories iter.Seq[queue.History]
	now       queue.Time
	unsaved   []*section
	erasures  []erasure

	kept                 map[uint64]bounds
	lastTry, beingCopied bool
}

// bounds say which of a queue's rows are kept. Those of an unknown queue keep none.
type bounds struct {
	known bool
	floor uint64
	since queue.Time
}

func (b bounds) keep(number uint64, clock queue.Time) bool {
	return b.known && number >= b.floor && clock >= b.since
}

// Capture is quick. Call it together with the state's snapshot, whose histories it takes.
func (k *Keeper) Capture(histories iter.Seq[queue.History], now queue.Time) *Save {
	k.mu.Lock()
	defer k.mu.Unlock()
	s := &Save{keeper: k, histories: histories, now: now, erasures: k.erasures}
	for number, u := range k.unsaved {
		u.closeBlock()
		s.unsaved = append(s.unsaved, &section{queue: number, blocks: u.closed})
	}
	return s
}

// Erases reports whether it erases entries, whose text then has to leave the log too.
func (s *Save) Erases() bool { return len(s.erasures) > 0 }

// Run writes the unsaved entries, takes the erased ones out of the files, and tidies
// those. What was captured must be committed, and only one save may run at a time.
//
// An error asks for the checkpoint to be tried again. A full disk is none, and
// neither is a failure that persists: those cost history. The exception is a file
// with erased entries that cannot even be removed. Only the log then remembers the
// erasure, so no checkpoint may replace it.
//
// While the files are being copied, only an erasure replaces any.
func (s *Save) Run(beingCopied bool) error {
	k := s.keeper
	s.lastTry, s.beingCopied = k.failures >= maxFailures, beingCopied
	err := s.run()
	if err != nil && (!s.lastTry || s.Erases()) {
		k.failures++
		return err
	}
	k.mu.Lock()
	dropped := k.dropped
	k.dropped, k.savedAt = 0, time.Now()
	if n := len(s.erasures); n > 0 && err == nil {
		k.erasures = slices.DeleteFunc(slices.Clone(k.erasures), func(e erasure) bool { return e.serial <= s.erasures[n-1].serial })
	}
	k.mu.Unlock()
	if dropped > 0 {
		k.home.Logger.Warn("a part of the history was dropped, since no checkpoint came to save it", "blocks", dropped)
	}
	if err != nil {
		k.home.Logger.Warn("cannot save the history", "error", err)
	} else {
		k.failures = 0
	}
	return nil
}

func (s *Save) run() error {
	k := s.keeper
	if err := k.refresh(); err != nil && !s.lastTry {
		return err
	}
	removal := k.home.Files.Remove(k.unloaded...)
	if removal != nil && !s.lastTry {
		return removal
	}
	if len(k.files)+len(s.unsaved) == 0 {
		return removal
	}
	s.findBounds()
	if err := s.writeUnsaved(); err != nil {
		return err
	}
	return cmp.Or(s.tidy(), removal)
}

func (s *Save) findBounds() {
	newest := map[uint64][]*section{}
	for _, u := range s.unsaved {
		newest[u.queue] = []*section{memorySection(u.queue, u.blocks)}
	}
	s.kept = map[uint64]bounds{}
	for h := range s.histories {
		floor := s.keeper.floor(h, slices.Concat(s.keeper.filed[h.Queue], newest[h.Queue]))
		s.kept[h.Queue] = bounds{true, floor, s.now.Add(-h.Keep)}
	}
}

// givesUp reports whether a failed write is to cost history, and logs that.
func (s *Save) givesUp(err error) bool {
	if !s.lastTry && !vfs.IsFull(err) {
		return false
	}
	s.keeper.home.Logger.Warn("a part of the history is dropped, since it cannot be written", "error", err)
	return true
}

func (s *Save) writeUnsaved() error {
	k := s.keeper
	if len(s.unsaved) == 0 {
		return nil
	}
	serial := k.nextSerial
	k.nextSerial++
	f, err := s.write(firstID(serial), serial, s.unsaved)
	if err != nil && !s.givesUp(err) {
		return err
	}
	k.publish(slices.Concat(k.files, f))
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, u := range s.unsaved {
		k.forget(u.queue, u.last())
	}
	k.version++
	return nil
}

// write copies the kept rows of sections, which are oldest first for each queue, to a new
// file. It returns that file, or none if no row is kept.
func (s *Save) write(id fileID, through uint64, sections []*section) ([]*file, error) {
	k, f := s.keeper, &file{id: id, through: through}
	byQueue := map[uint64][]*section{}
	for _, from := range sections {
		if s.liveWeight(from) > 0 {
			byQueue[from.queue] = append(byQueue[from.queue], from)
		}
	}
	if len(byQueue) == 0 {
		return nil, nil
	}
	err := k.home.Files.Write(id.name(), func(to io.Writer) error {
		c := copier{Save: s, to: fileWriter{to: to, salt: k.salt, file: f}, records: recordReader{read: k.home.ReadRecord}}
		for _, number := range slices.Sorted(maps.Keys(byQueue)) {
			for _, from := range byQueue[number] {
				if err := c.copySection(from); err != nil {
					return err
				}
			}
			c.to.endSection(number)
		}
		if len(f.sections) == 0 {
			return errNothingLeft
		}
		return c.to.finish()
	})
	switch {
	case errors.Is(err, errNothingLeft):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return []*file{f}, nil
}

type copier struct {
	*Save
	to      fileWriter
	records recordReader
	rows    []row
}

func (c *copier) copySection(from *section) (err error) {
	kept := c.kept[from.queue]
	if from.file == nil {
		kept.floor = max(kept.floor, lastOf(c.keeper.filed[from.queue])+1)
	}
	for i := 0; i < len(from.blocks) && c.to.err == nil; i++ {
		b := &from.blocks[i]
		if !kept.keep(b.last, b.clock) {
			continue
		}
		if c.rows, err = c.keeper.rows(c.rows, from, b); err != nil && !c.keeper.isLoss(err) && !c.lastTry {
			return err
		}
		erased := erasedIn(c.erasures, from.queue, b.first, b.last)
		for i := range c.rows {
			r := &c.rows[i]
			if !kept.keep(r.number, r.clock()) || has(erased, r.number) {
				continue
			}
			if err := c.records.fill(r); err != nil && !errors.Is(err, ErrGone) && !c.lastTry {
				return err
			}
			c.to.add(r)
		}
	}
	return c.to.err
}

// liveWeight is that of the blocks that may have a row to keep.
func (s *Save) liveWeight(of *section) (weight int64) {
	kept := s.kept[of.queue]
	for i := range of.blocks {
		if b := &of.blocks[i]; kept.keep(b.last, b.clock) {
			weight += b.weight
		}
	}
	return weight
}

// usage describes a file, or several neighbours.
type usage struct {
	live, weight int64
	erased       bool
}

func (s *Save) usageOf(f *file) (u usage) {
	for _, of := range f.sections {
		u.live, u.weight = u.live+s.liveWeight(of), u.weight+of.weight
		u.erased = u.erased || len(erasedIn(s.erasures, of.queue, of.blocks[0].first, of.last())) > 0
	}
	return u
}

// tidy removes dead files, rewrites those that are mostly dead or hold an erased
// entry, and merges small neighbours. A file joins newer ones that are half its
// size together, so a row is copied only a few times.
func (s *Save) tidy() error {
	k := s.keeper
	for end := len(k.files); end > 0; {
		start := end - 1
		newest := s.usageOf(k.files[start])
		all := newest
		for ; start > 0 && newest.live > 0; start-- {
			older := s.usageOf(k.files[start-1])
			if older.live == 0 || older.live > 2*all.live || older.live+all.live > k.home.FileSize {
				break
			}
			all.live, all.erased = all.live+older.live, all.erased || older.erased
		}
		if end-start < minMerge || s.beingCopied {
			start, all = end-1, newest
		}
		if all.erased || !s.beingCopied && (end-start >= minMerge || all.live <= all.weight/2) {
			if err := s.rewrite(start, end, all.erased); err != nil {
				return err
			}
		}
		end = start
	}
	return nil
}

// rewrite replaces neighbouring files by one, or by none. With mustGo, they go even if it cannot be written.
func (s *Save) rewrite(start, end int, mustGo bool) error {
	k := s.keeper
	var sections []*section
	var names []string
	for _, f := range k.files[start:end] {
		sections, names = append(sections, f.sections...), append(names, f.id.name())
	}
	f, err := s.write(k.files[start].id+1, k.files[end-1].through, sections)
	switch {
	case err == nil:
	case !mustGo: // the files are as good as before
		k.home.Logger.Warn("cannot tidy the history's files", "error", err)
		return nil
	case !s.givesUp(err):
		return err
	}
	k.publish(slices.Concat(k.files[:start], f, k.files[end:]))
	return k.home.Files.Remove(names...)
}
