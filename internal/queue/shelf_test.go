package queue

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"
)

// anyTracked sets each field now and then, so that a field which a shelf forgets shows.
func anyTracked(random *rand.Rand, seq uint64) tracked {
	some := func(limit uint64) uint64 { return flag(random.IntN(3) == 0, 1+random.Uint64N(limit)) }
	when := func() Time { return Time(some(1 << 62)) }
	m := tracked{
		entry: entry{
			seq: seq, position: seq*100 + some(1000), born: Time(random.IntN(50)+1) * 1e12, group: some(1 << 40), size: random.Uint32(),
			redrives: uint16(some(3)), priority: priorityOf(random.Uint64N(ranks)), wrapped: some(1) == 1,
		},
		delivery: delivery{some(9), uint32(some(9))}, ticket: ticket{some(1 << 20), some(1 << 20)},
		until: []Time{1 + when(), Never}[random.IntN(8)/7], holdUntil: when(), firstDelivered: when(), arrived: Time(some(1<<30)) * millisecond,
		earlier: uint32(some(9)), snoozes: uint32(some(9)), queueDelayed: some(1) == 1, returned: some(1) == 1, rejected: some(1) == 1,
	}
	failure := func() errorText {
		return []errorText{{}, {text: "failed"}, {stored: Extent{some(1 << 50), 99}}}[random.IntN(3)]
	}
	if some(1) == 1 {
		m.receiver = &receiver{when(), "worker"}
		d := detail{lastError: failure(), source: "source"[:some(6)], skip: []uint64{1, 1 << 40}}
		for range some(3) {
			d.tries = append(d.tries, endedTry{receiver{when(), "w"}, when(), 3, 2, byTimeout, failure()})
		}
		if some(1) == 1 {
			d.unique = uniqueness{digest{1, 2}, Replace, time.Hour, when()}
		}
		m.setDetails(d)
	}
	return m
}

func TestAShelfAgreesWithAMap(t *testing.T) {
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 0))
		var s, clone shelf
		model, cloned := map[uint64]tracked{}, map[uint64]tracked{}
		for step := range 12_000 {
			seq, growing := 1+random.Uint64N(3000), step/4000 != 1
			if seed%2 == 0 && step < 3000 {
				seq = uint64(step + 1)
			}
			var got tracked
			if want, there := model[seq]; there && (!growing || random.IntN(4) == 0) {
				if delete(model, seq); !s.take(seq, &got) || !reflect.DeepEqual(got, want) {
					t.Fatalf("seed %d: took %+v, want %+v", seed, got, want)
				}
			} else if s.get(seq, &got) != there {
				t.Fatalf("seed %d: message %d is found or missed wrongly", seed, seq)
			} else if !there && growing {
				model[seq] = anyTracked(random, seq)
				s.put(new(model[seq]))
			}
			if step%1500 == 0 {
				checkShelf(t, &s, model, seq)
				checkShelf(t, &clone, cloned, 0)
				clone, cloned = s.clone(), maps.Clone(model)
			}
		}
	}
}

func checkShelf(t *testing.T, s *shelf, model map[uint64]tracked, from uint64) {
	t.Helper()
	all := slices.SortedFunc(maps.Values(model), func(a, b tracked) int { return cmp.Compare(a.seq, b.seq) })
	var m tracked
	left := slices.DeleteFunc(slices.Clone(all), func(m tracked) bool { return m.seq < from })
	if !s.each(from, &m, func() bool { same := reflect.DeepEqual(m, left[0]); left = left[1:]; return same }) || len(left) > 0 || s.size != len(all) {
		t.Fatalf("the walk differs at %+v", m)
	}
	for _, m := range all {
		if slices.Contains(s.seqsAt(m.position, nil), m.seq) == m.moved() {
			t.Fatalf("message %d is found or missed wrongly by its position", m.seq)
		}
	}
	for by := range shelfTimes {
		timeOf := func(m tracked) Time { return m.head().times[by] }
		slices.SortFunc(all, func(a, b tracked) int { return cmp.Or(cmp.Compare(timeOf(a), timeOf(b)), cmp.Compare(a.seq, b.seq)) })
		if len(all) > 0 && s.first(by) != timeOf(all[0]) {
			t.Fatalf("the first time is %d, want %d", s.first(by), timeOf(all[0]))
		}
		const limit = 25e12
		left = slices.DeleteFunc(slices.Clone(all), func(m tracked) bool { return timeOf(m) > limit })
		for at, seq := range s.due(by, limit) {
			if at != timeOf(left[0]) || seq != left[0].seq {
				t.Fatalf("message %d is due before %d", seq, left[0].seq)
			}
			left = left[1:]
		}
		if len(left) > 0 {
			t.Fatalf("%d are due, and missed", len(left))
		}
	}
}
