package wire

import (
	"cmp"
	"slices"
)

// A Reason is the messages whose last errors differ only in their ids, addresses and numbers.
type Reason struct {
	Reason   string `json:"reason"`
	Count    int    `json:"count"`
	Example  string `json:"example,omitzero"` // the error of the newest
	NewestAt Time   `json:"newest_at"`        // when that one arrived
}

// Reasons counts one page of a queue's messages. A later page may have the same reasons again.
type Reasons struct {
	Reasons []Reason `json:"reasons"`
	Next    string   `json:"next,omitzero"` // the next page's "after"
}

// SumReasons reads every page and adds them up, the most common reason first.
func SumReasons(read func(after string) (Reasons, error)) ([]Reason, error) {
	sums, places := []Reason{}, map[string]int{}
	for after, more := "", true; more; more = after != "" {
		page, err := read(after)
		if err != nil {
			return nil, err
		}
		for _, one := range page.Reasons {
			if place, known := places[one.Reason]; known {
				one.Count += sums[place].Count
				sums[place] = one // a later page has the newer example
			} else {
				places[one.Reason], sums = len(sums), append(sums, one)
			}
		}
		after = page.Next
	}
	slices.SortStableFunc(sums, func(a, b Reason) int { return cmp.Compare(b.Count, a.Count) })
	return sums, nil
}
