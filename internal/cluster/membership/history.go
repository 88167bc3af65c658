package membership

import (
	"slices"

	"github.com/vowq/vowq/internal/store"
)

// MaxLeaderships is how many elections a roster remembers.
const MaxLeaderships = 128

// A Leadership is one leader's term of office. The leader commits it before it answers a call.
type Leadership struct {
	ID   uint64 `json:"id"` // random, so it differs where a term was used twice
	Term uint64 `json:"term"`
	// After and Start are the index and the end of the frame before the term's first.
	After uint64 `json:"after"`
	Start uint64 `json:"start"`
}

// A LeaderHistory is the latest leaderships of a log, oldest first. It tells which frames the log has
// had, long after they are reclaimed.
type LeaderHistory []Leadership

// Last returns the latest leadership, or the zero value.
func (l LeaderHistory) Last() Leadership {
	if len(l) == 0 {
		return Leadership{}
	}
	return l[len(l)-1]
}

// With returns a history that ends in r, and has at most MaxLeaderships entries.
func (l LeaderHistory) With(r Leadership) LeaderHistory {
	return append(slices.Clone(l[max(0, len(l)+1-MaxLeaderships):]), r)
}

// Lacks reports whether the log cannot be shown to have had the frame c: it does not know the
// leadership in which c was committed, or that leadership ended before c. The last one has no end yet,
// so any frame of it passes.
func (l LeaderHistory) Lacks(c store.Committed) bool {
	i := slices.IndexFunc(l, func(r Leadership) bool { return r.ID == c.Leadership })
	if i < 0 || i == len(l)-1 {
		return i < 0 && c.Leadership != 0
	}
	next := l[i+1]
	return c.Term > next.Term || c.Term < next.Term && (c.Index > next.After || c.End > next.Start)
}
