package queue

import (
	"cmp"
	"time"

	"github.com/vowq/vowq/internal/settings"
)

// What has left a queue is no part of the state, or every checkpoint would
// rewrite it. The state only numbers the entries of each queue's history, and
// tells a Historian of them as it applies their facts. A replay of the log tells
// it the same again, on any node.

// A Historian keeps the histories. Its methods run while a fact is applied, so
// they must be quick. They may keep strings, but not pointers or slices.
type Historian interface {
	Finished(*Finish)
	// Erased tells of entries that have to be forgotten for good.
	Erased(queue uint64, entries []uint64)
}

// A Finish is one entry of a queue's history: a message that has left, or a purge.
type Finish struct {
	Queue      uint64 // see Info.Number
	Entry      uint64 // rises from 1 within the queue
	Outcome    string // such as "deleted" or "dead_lettered"
	FinishedAt time.Time
	Clock      Time // the same moment on the broker's clock, by which the entry expires
	Purged     int  // how many, if it is a purge; then the rest is zero

	ID       ID
	Position uint64 // of its record, which stays readable until the next checkpoint
	Size     uint32
	WithBody bool // the queue remembers bodies and attributes

	Priority  int
	Attempts  uint32
	ArrivedAt time.Time
	Tries     []Try
	LastError string
	Unread    ErrorRecords // the errors above that lie in the log, for as long as the record does
	Source    string
	Result    string
}

// A History says what a queue's history may still hold.
type History struct {
	Queue      uint64
	From, Next uint64 // the entries from From on and before Next
	Keep       time.Duration
	MaxBytes   int64
}

func (h *header) history() History {
	return History{h.ID, h.HistoryFrom + 1, h.Finishes + 1, h.Settings.History, cmp.Or(h.Settings.HistoryMaxBytes, settings.DefaultHistoryBytes)}
}

// History describes one queue's history.
func (d *Decider) History(name string) (History, error) {
	q, err := d.open(Queue, name)
	if err != nil {
		return History{}, err
	}
	return q.history(), nil
}

// Histories is an iterator over those that are kept. Entries of any other queue are dead.
func (s *Snapshot) Histories(yield func(History) bool) {
	for _, q := range s.queues {
		if q.Settings.History > 0 && !yield(q.history()) {
			return
		}
	}
}

// SetHistorian has h told of all that is applied from now on.
func (s *State) SetHistorian(h Historian) { s.historian = h }

// Historian returns what SetHistorian was given.
func (s *State) Historian() Historian { return s.historian }

// nextFinish numbers an entry. It returns nil if nobody wants to hear of it.
func (s *State) nextFinish(q *queue, outcome string) *Finish {
	if q.Settings.History == 0 {
		return nil
	}
	if q.Finishes++; s.historian == nil {
		return nil
	}
	s.finish = Finish{
		Queue: q.ID, Entry: q.Finishes, Outcome: outcome,
		FinishedAt: time.Unix(0, s.totals.Clock.Wall), Clock: s.totals.Clock.Now, Tries: s.finish.Tries[:0],
	}
	return &s.finish
}

// finished tells of a message that has left. text is a delete's result or a reject's error.
func (s *State) finished(q *queue, m *tracked, why cause, text string) {
	f := s.nextFinish(q, why.String())
	if f == nil {
		return
	}
	now, details := s.totals.Clock, m.details()
	f.ID, f.Position, f.Size, f.WithBody = s.idAt(m.position), m.position, m.size, q.Settings.HistoryBodies
	f.Priority, f.Attempts, f.ArrivedAt = int(m.priority), m.attempts(), now.onWall(m.arrivedAt())
	f.LastError, f.Unread.Last, f.Source = details.lastError.text, details.lastError.stored, details.source
	last := Try{Ending: f.Outcome}
	if why == byReject {
		f.LastError, f.Unread.Last, last.Error = text, Extent{}, text
	} else {
		f.Result = text
	}
	if m.receiver != nil && (m.status == InFlight || (why == byDelete || why == byReject) && !m.givenBack()) {
		f.Tries = now.showTries(f.Tries, &f.Unread, m, &last)
	} else {
		f.Tries = now.showTries(f.Tries, &f.Unread, m, nil)
	}
	s.historian.Finished(f)
}

var factRemoveWithText = queueFact(32, 2, func(s *State, r *reader, q *queue) {
	why, seq, text := r.cause(), r.number(), r.text()
	s.removeOne(r, q, seq, why, text)
})

// removeWithText is remove for a message whose history takes a text.
func (d *Decider) removeWithText(q *queue, why cause, seq uint64, text string) {
	if text == "" || q.Settings.History == 0 {
		d.remove(q, why, []uint64{seq})
		return
	}
	w := d.begin(factRemoveWithText, q)
	w.number(uint64(why))
	w.number(seq)
	w.text(text)
	d.apply()
}

var factErase = queueFact(33, 2, func(s *State, r *reader, q *queue) {
	var entries []uint64
	for entry := range r.ranges {
		entries = append(entries, entry)
	}
	if s.historian != nil && r.err == nil {
		s.historian.Erased(q.ID, entries)
	}
})

// EraseHistory has entries forgotten on every node. number is [History.Queue], so
// that a queue that was made anew meanwhile loses nothing.
func (d *Decider) EraseHistory(number uint64, entries []uint64) error {
	if len(entries) > MaxReceiveCount {
		return refuse(ErrInvalid, "one call erases at most %d entries", MaxReceiveCount)
	}
	if q := d.state.byID[number]; q != nil && q.Finishes > 0 && len(entries) > 0 {
		d.begin(factErase, q).ranges(entries)
		d.apply()
	}
	return nil
}

// NativeSettings are those of a new queue or topic that is made through the
// native API or the config file: DefaultSettings, and for a queue a history.
func (d *Decider) NativeSettings(kind Kind) Settings {
	s := DefaultSettings()
	if kind == Queue && d.state.Format() >= 2 {
		s.History, s.HistoryMaxBytes = settings.DefaultHistory, settings.DefaultHistoryBytes
	}
	return s
}
