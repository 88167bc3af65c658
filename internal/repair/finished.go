package repair

import (
	"errors"
	"io"
	"log/slog"

	finished "github.com/vowq/vowq/internal/history"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

// openHistory finds the files of finished messages. With no FileSize, none are merged.
func (s *salvage) openHistory() {
	r := s.files
	s.history = finished.Open(finished.Home{
		Dir: r.dir, Salt: r.meta.Salt, Files: historyFiles{r.dir}, ReadRecord: r.readRecord, Logger: slog.New(slog.DiscardHandler),
	})
}

// Finished takes an entry from the log, unless lost facts have upset the entries' numbers.
func (s *salvage) Finished(f *queue.Finish) {
	if !s.report.FactsLost {
		s.history.Finished(f)
	}
}

// Erased takes an erasure from the log.
func (s *salvage) Erased(number uint64, entries []uint64) { s.history.Erased(number, entries) }

// saveHistory does what precedes a broker's checkpoint, since the rebuilt store has no log to replay.
func (s *salvage) saveHistory(snapshot *queue.Snapshot) error {
	if err := s.history.Mend(); err != nil {
		return err
	}
	save := s.history.Capture(snapshot.Histories, s.state.Clock().Now)
	if save.Erases() {
		if err := (historyFiles{s.files.dir}).Write(layout.WipingName, contents(nil)); err != nil {
			return err
		}
	}
	return save.Run(false)
}

func (r *scanner) readRecord(p []byte, position uint64) error {
	if g := r.segmentOf(position); g != nil {
		if place, listed := g.locate(layout.Span{Start: position, End: position + uint64(len(p))}); listed {
			if _, err := r.dir.ReadAt(g.name, p, place.Offset); err == nil {
				return nil
			}
		}
	}
	return finished.ErrGone
}

// historyFiles are those of a directory that no store has open.
type historyFiles struct{ dir layout.Dir }

func (h historyFiles) List() []vfs.Entry {
	found, _ := h.dir.List() // the scanner reports a directory that cannot be listed
	return found.Histories
}

func (h historyFiles) Write(name string, contents func(io.Writer) error) error {
	draft := name + layout.TemporarySuffix
	if err := h.dir.WriteFile(draft, contents); err != nil {
		return errors.Join(err, h.dir.Remove(draft))
	}
	return h.dir.RenameDurably(draft, name)
}

func (h historyFiles) Remove(names ...string) error {
	for _, name := range names {
		if err := errors.Join(h.dir.Remove(name), h.dir.Sync()); err != nil {
			return err
		}
	}
	return nil
}
