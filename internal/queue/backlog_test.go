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
	for _, scattered := range []bool{false, true} {
		random := rand.New(rand.NewPCG(1, 1))
		var b, clone backlog
		var list, cloned []entry
		var e entry
		for i := range 36_000 {
			if growing := i/6000%2 == 0; len(list) == 0 || growing == (random.IntN(10) > 0) {
				e = entry{
					seq: e.seq + 1 + random.Uint64N(3), position: e.position + uint64(e.size) + 1 + random.Uint64N(1<<random.IntN(30)),
					born: e.born + Time(random.IntN(500))*millisecond, size: random.Uint32N(1 << 20), wrapped: i%7 == 0,
				}
				if i%3 > 0 {
					e.group, e.priority, e.redrives = random.Uint64N(1000), int8(random.IntN(ranks)+MinPriority), uint16(random.IntN(3))
				}
				if scattered {
					e.position = random.Uint64N(1 << 40)
				}
				b.push(&e, smallChunkSize/4)
				list = append(list, e)
			} else {
				at := []int{0, len(list) - 1, len(list) / 2, random.IntN(len(list))}[random.IntN(4)]
				want := list[at]
				if i%5 == 0 && !slices.Equal(b.seqsAt(want.position, nil), []uint64{want.seq}) {
					t.Fatalf("%v is not found by its position", want)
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
	b, held := &r.state.byName[Queue]["q"].packed[plainBacklog], 0
	for _, c := range b.chunks {
		held += cap(c.packed)
	}
	if b.size != count || held > 5*count {
		t.Errorf("%d entries take %d bytes", b.size, held)
	}
}

func TestGroupedPrioritisedAndRedrivenMessagesArePacked(t *testing.T) {
	r := newRig(t)
	must(r.Create(Queue, "q", DefaultSettings()))
	must(r.Create(Queue, "dead", DefaultSettings()))
	must(r.send(Queue, "dead", Message{}, Message{Group: "g"}))
	must(r.send(Queue, "q", Message{}, Message{Group: "g"}, Message{Priority: 1}))
	must(r.StartRedrive("dead", "q", 0))
	r.catchUp()
	if q := r.state.byName[Queue]["q"]; q.packedSize() != 5 {
		t.Errorf("%d of 5 are packed", q.packedSize())
	}
	r.verify()
}
