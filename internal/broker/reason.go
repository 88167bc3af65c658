package broker

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/queue"
)

// maxReasons ends a page, so that errors that are all unlike do not fill the memory.
const maxReasons = 1000

// A ReasonCount is the messages whose last errors have one [filter.Reason].
type ReasonCount struct {
	Reason  string
	Count   int
	Example string    // the error of the newest
	Newest  time.Time // arrival
}

// CountReasons counts one page of the messages that match, from the Sequence
// from on, by the reason of their last error. The most common comes first.
func (b *Broker) CountReasons(ctx context.Context, name string, search *filter.Search, from uint64) ([]ReasonCount, Page, error) {
	s, err := b.beginSearch(queue.Queue, name, search)
	if err != nil {
		return nil, Page{}, err
	}
	var counts []ReasonCount
	places := map[string]int{}
	s.From = from
	err = s.page(ctx, func(d *queue.Delivery) bool {
		reason := filter.Reason(d.LastError)
		place, known := places[reason]
		if !known {
			place, places[reason], counts = len(counts), len(counts), append(counts, ReasonCount{})
		}
		counts[place] = ReasonCount{reason, counts[place].Count + 1, d.LastError, d.ArrivedAt}
		return len(counts) < maxReasons
	})
	slices.SortStableFunc(counts, func(a, b ReasonCount) int { return cmp.Compare(b.Count, a.Count) })
	return counts, s.Page, cmp.Or(err, b.awaitNewest())
}
