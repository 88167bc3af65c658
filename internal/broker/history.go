package broker

import (
	"context"
	"errors"

	"github.com/vowq/vowq/internal/history"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store"
)

// These are the types of package history, for callers that know only the broker.
type (
	// A HistoryEntry is a message that has left, or a purge.
	HistoryEntry = history.Entry
	// A HistoryQuery narrows a search, and says where it goes on.
	HistoryQuery = history.Query
	// A HistoryPage is the outcome of one step of a search.
	HistoryPage = history.Page
)

// SearchHistory takes one bounded step through a queue's history, outside the
// lock. Repeat it with After set to the page's Next until that is zero.
func (b *Broker) SearchHistory(ctx context.Context, name string, query HistoryQuery) (HistoryPage, error) {
	for ctx.Err() == nil {
		view, err := ask(b, anyRoom, func(d *queue.Decider) (*history.View, error) {
			h, err := d.History(name)
			return b.history.View(h, d.Now), err
		})
		if err != nil {
			return HistoryPage{}, err
		}
		if page, err := view.Search(query); !errors.Is(err, history.ErrMoved) {
			return page, err
		}
	}
	return HistoryPage{}, ctx.Err()
}

// EraseHistory has entries forgotten on every node, and their text taken off the disk.
// number is [history.Page.Queue], and entries are numbers that a search has found.
func (b *Broker) EraseHistory(number uint64, entries []uint64) error {
	for len(entries) > 0 {
		n := min(len(entries), queue.MaxReceiveCount)
		if err := b.call(anyRoom, func(d *queue.Decider) error { return d.EraseHistory(number, entries[:n]) }); err != nil {
			return err
		}
		entries = entries[n:]
	}
	return nil
}

// HistoryBytes returns about how much the history of the queue with that [queue.Info.Number] takes.
func (b *Broker) HistoryBytes(number uint64) int64 { return b.history.Bytes(number) }

// NativeSettings are those of a new queue or topic that the native API or the config file makes.
func (b *Broker) NativeSettings(kind queue.Kind) queue.Settings {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.decider.NativeSettings(kind)
}

// keepHistory gives a state the history that lies in a store.
func keepHistory(state *queue.State, s *store.Store) *history.Keeper {
	keeper := history.Open(history.Home{
		Dir: s.Dir(), Salt: s.Salt(), Files: s.Expendable(), FileSize: max(2*s.SegmentSize(), 64<<10), Logger: s.Logger(),
		ReadRecord: func(p []byte, position uint64) error {
			err := s.ReadAt(p, position)
			if err != nil && isLost(err) {
				return history.ErrGone
			}
			return err
		},
	})
	state.SetHistorian(keeper)
	return keeper
}

// capture returns a state and its history as a checkpoint.
func capture(state *queue.State, keeper *history.Keeper, at store.Mark) store.Checkpoint {
	snapshot := state.Snapshot()
	state.ResetEffort()
	save := keeper.Capture(snapshot.Histories, state.Clock().Now)
	return store.Checkpoint{At: at, State: snapshot.Encode, Live: snapshot.Records, Before: save.Run, Wipe: save.Erases()}
}
