package queue

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortedFollowsAMapAndLeavesClonesAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var s, clone sorted[int]
	plain, cloned := map[uint64]int{}, map[uint64]int{}
	same := func(s *sorted[int], want map[uint64]int) {
		t.Helper()
		var keys []uint64
		for it := range s.all {
			if keys = append(keys, it.key.b); it.value != want[it.key.b] {
				t.Fatalf("%d holds %d, want %d", it.key.b, it.value, want[it.key.b])
			}
		}
		wantKeys := slices.Sorted(maps.Keys(want))
		if !slices.Equal(keys, wantKeys) || s.size != len(want) {
			t.Fatalf("size %d and keys %v, want %v", s.size, keys, wantKeys)
		}
		probe := random.Uint64N(2000)
		i, _ := slices.BinarySearch(wantKeys, probe)
		if it, found := s.ceiling(pair{b: probe}); found != (i < len(keys)) || found && it.key.b != keys[i] {
			t.Fatalf("the ceiling of %d is %v, %v", probe, it, found)
		}
	}
	for i := range 200_000 {
		key := random.Uint64N(2000)
		if i/40_000%2 == 1 {
			key = uint64(i % 2000)
		}
		if growing := i/10_000%2 == 0; growing && random.IntN(10) > 0 {
			s.put(pair{b: key}, i)
			plain[key] = i
		} else {
			want, there := plain[key]
			if got, found := s.take(pair{b: key}); got != want || found != there {
				t.Fatalf("took %d, %v at %d; want %d, %v", got, found, key, want, there)
			}
			delete(plain, key)
		}
		if i%331 == 0 {
			same(&s, plain)
			same(&clone, cloned)
			clone, cloned = s.clone(), maps.Clone(plain)
		}
	}
}
