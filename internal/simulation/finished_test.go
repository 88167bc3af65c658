package simulation

import (
	"context"
	"fmt"
	"sort"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

// historyPeriod outlasts the steps of the wall clock.
const historyPeriod = 3650 * 24 * time.Hour

// exits describes each entry of each queue's history, as a full replay of the log tells them.
type exits struct {
	byQueue map[uint64][]string
	log     queue.RecordReader
}

func describeExit(f *queue.Finish) string {
	return fmt.Sprint(f.Entry, f.ID, f.Outcome, f.FinishedAt.UnixNano(), f.Attempts, len(f.Tries), f.Purged, f.LastError, f.WithBody)
}

func (e exits) Finished(f *queue.Finish) {
	if err := f.Unread.Read(e.log, &f.LastError, f.Tries); err != nil {
		violate("an error is not in the log: %v", err)
	}
	e.byQueue[f.Queue] = append(e.byQueue[f.Queue], describeExit(f))
}

func (exits) Erased(uint64, []uint64) {}

// recorded reads from the batches as they were committed, which nothing reclaims.
func (w *world) recorded(at queue.Extent) (queue.Message, error) {
	b := w.history[sort.Search(len(w.history), func(i int) bool { return w.history[i].mark.End > at.Position })]
	return queue.DecodeRecord(b.facts[len(b.facts)-int(b.mark.End-at.Position):][:at.Size], at.Position)
}

// auditFinished requires exactly one entry, with its body, for each exit in the log. The audit
// has shown that the log has every exit that was answered. Only damage or a full disk may cost entries.
// Without a replay it only counts them.
func (w *world) auditFinished(replays bool) error {
	queues, err := w.broker.List(queue.Queue, "", "", queue.MaxQueues)
	if err != nil || w.excuse != nil {
		return err
	}
	found, newest := map[uint64][]broker.HistoryEntry{}, map[uint64]uint64{}
	for _, info := range queues {
		for query, more := (broker.HistoryQuery{OldestFirst: true}), true; more; more = query.After != 0 {
			page, err := w.broker.SearchHistory(context.Background(), info.Name, query)
			if err != nil {
				return err
			}
			found[page.Queue], newest[page.Queue], query.After = append(found[page.Queue], page.Entries...), page.Newest, page.Next
		}
	}
	synctest.Wait()
	for number, entries := range found {
		if !w.squeezed && uint64(len(entries)) != newest[number] {
			violate("the history of queue %d has %d entries for %d exits", number, len(entries), newest[number])
		}
	}
	if !replays {
		return nil
	}
	want, replayed := map[uint64][]string{}, queue.NewState(w.store.ID())
	replayed.SetHistorian(exits{want, w.recorded})
	for _, b := range w.history {
		if err := replayed.Apply(b.facts, b.mark.End-uint64(len(b.facts))); err != nil {
			violate("a full replay fails: %v", err)
		}
	}
	for number, entries := range found {
		last := uint64(0)
		for _, e := range entries {
			if got := describeExit(&e.Finish); e.Entry <= last || got != want[number][e.Entry-1] {
				violate("after entry %d the history has %s, where the log says %s", last, got, want[number][e.Entry-1])
			}
			last = e.Entry
		}
	}
	return nil
}
