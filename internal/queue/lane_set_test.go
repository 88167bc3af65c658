package queue

import (
	"math/rand/v2"
	"testing"
)

func TestLaneSetFollowsAPlainSet(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var s laneSet
	var plain set[lane, uint64]
	for i := range 200_000 {
		l := lane(random.IntN(3))
		seq := 1 + random.Uint64N(2000)*[]uint64{1, 257, 13_107}[l] // the last two meet the limit of an offset
		if growing := i/20_000%2 == 0; growing == (random.IntN(10) > 0) {
			s.add(l, seq)
			plain.add(l, seq)
		} else {
			s.take(l, seq)
			plain.take(l, seq)
		}
		probe := []uint64{0, seq - 1, seq, seq + 1}[random.IntN(4)]
		gotLane, got, found := s.ceiling(l, probe)
		if wantLane, want, there := plain.ceiling(l, probe); found != (there != nil) || gotLane != wantLane || got != want || s.size != plain.size {
			t.Fatalf("step %d: the ceiling of %d, %d is %d, %d; want %d, %d", i, l, probe, gotLane, got, wantLane, want)
		}
	}
}

func TestInterleavedLanesShareTheirItems(t *testing.T) {
	const count = 200_000
	var s laneSet
	for seq := range uint64(count) {
		s.add(lane(seq%100), seq+1)
	}
	if room := roomIn(s.items.root); room > count/6 {
		t.Errorf("%d seqs take room for %d items", count, room)
	}
}
