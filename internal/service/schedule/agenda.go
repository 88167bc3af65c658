package schedule

import (
	"container/heap"
	"time"

	"github.com/vowq/vowq/internal/cron"
	"github.com/vowq/vowq/internal/queue"
)

// An entry is a schedule that is not paused.
type entry struct {
	schedule *queue.Schedule
	times    *cron.Times
	due      time.Time // when to look at it next
	index    int       // in the agenda
}

// An agenda is a heap of entries, with the one that is due first on top.
type agenda []*entry

func (a agenda) Len() int           { return len(a) }
func (a agenda) Less(i, j int) bool { return a[i].due.Before(a[j].due) }

func (a agenda) Swap(i, j int) {
	a[i], a[j] = a[j], a[i]
	a[i].index, a[j].index = i, j
}

func (a *agenda) Push(x any) {
	e, _ := x.(*entry)
	e.index, *a = len(*a), append(*a, e)
}

func (a *agenda) Pop() any {
	last := len(*a) - 1
	e := (*a)[last]
	(*a)[last], *a = nil, (*a)[:last]
	return e
}

func (a *agenda) move(e *entry, due time.Time) {
	e.due = due
	heap.Fix(a, e.index)
}
