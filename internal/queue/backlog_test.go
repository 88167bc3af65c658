package queue

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func entriesOf(b *backlog) (list []entry) {
	for s := b.scan(); s.valid; s.advance() {
		list = append(list, s.entry)
	}
	return list
}

func TestBacklogFollowsAListAndLeavesClonesAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var b, clone backlog
	var list, cloned []entry
	var e entry
	for i := range 60_000 {
		if growing := i/6000%2 == 0; len(list) == 0 || growing == (random.IntN(10) > 0) {
			e = entry{
				seq: e.seq + 1 + random.Uint64N(3), position: e.position + uint64(e.size) + 1 + random.Uint64N(1<<random.IntN(30)),
				born: e.born + Time(random.IntN(500))*millisecond, size: random.Uint32N(1 << 20), wrapped: i%7 == 0,
			}
			b.push(e)
			list = append(list, e)
		} else {
			at := []int{0, len(list) - 1, random.IntN(len(list))}[random.IntN(3)]
			want := list[at]
			if s := b.fromPosition(want.position); s.entry != want {
				t.Fatalf("by position: %v, want %v", s.entry, want)
			}
			if got, found := b.take(want.seq); !found || got != want {
				t.Fatalf("took %v, %v; want %v", got, found, want)
			}
			if _, found := b.take(want.seq); found {
				t.Fatalf("took %d twice", want.seq)
			}
			list = slices.Delete(list, at, at+1)
		}
		if i%499 == 0 {
			if !slices.Equal(entriesOf(&b), list) || b.size != len(list) || !slices.Equal(entriesOf(&clone), cloned) {
				t.Fatalf("the backlog or its clone is wrong after step %d", i)
			}
			clone, cloned = b.clone(), slices.Clone(list)
		}
	}
}

func TestWaitingMessagesPackIntoAFewBytes(t *testing.T) {
	r := newRig(t)
	must(r.Create(Queue, "q", DefaultSettings()))
	const count = 50_000
	batch := slices.Repeat([]Message{{Body: make([]byte, 256)}}, 10)
	for range count / len(batch) {
		must(r.send(Queue, "q", batch...))
		r.Seal(nil, frameGap)
		r.Now += millisecond
	}
	q, held := r.state.byName[Queue]["q"], 0
	for _, c := range q.backlog.chunks {
		held += cap(c.packed)
	}
	if q.backlog.size != count || held > 5*count {
		t.Errorf("%d entries take %d bytes", q.backlog.size, held)
	}
}
