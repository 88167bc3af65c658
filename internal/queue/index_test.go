package queue

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestIndexFollowsAMapAndLeavesClonesAlone(t *testing.T) {
	const keyCount, perMajor = 12_000, 500 // three levels
	random := rand.New(rand.NewPCG(1, 1))
	var x, clone index[uint64, uint64, int]
	plain, cloned := map[uint64]int{}, map[uint64]int{}
	same := func(x *index[uint64, uint64, int], want map[uint64]int) {
		t.Helper()
		var keys []uint64
		for major, minor := range x.all().keys {
			key := major*perMajor + minor
			keys = append(keys, key)
			if value, _ := x.get(major, minor); value != want[key] {
				t.Fatalf("%d holds %d, want %d", key, value, want[key])
			}
		}
		if wantKeys := slices.Sorted(maps.Keys(want)); !slices.Equal(keys, wantKeys) || x.size != len(want) {
			t.Fatalf("size %d and keys %v, want %v", x.size, keys, wantKeys)
		}
		probe := random.Uint64N(keyCount)
		i, _ := slices.BinarySearch(keys, probe)
		if major, minor, value := x.ceiling(probe/perMajor, probe%perMajor); (value != nil) != (i < len(keys)) || value != nil && major*perMajor+minor != keys[i] {
			t.Fatalf("the ceiling of %d is %d, %d", probe, major, minor)
		}
	}
	for i := range uint64(16 * keyCount) {
		const majors = keyCount / perMajor
		n := i % keyCount
		key := [...]uint64{random.Uint64N(keyCount), n, keyCount - 1 - n, n%majors*perMajor + n/majors}[i/(2*keyCount)%4]
		if growing := i/keyCount%2 == 0; growing && random.IntN(10) > 0 {
			x.put(key/perMajor, key%perMajor, int(i))
			plain[key] = int(i)
		} else {
			want, there := plain[key]
			if got, found := x.take(key/perMajor, key%perMajor); got != want || found != there {
				t.Fatalf("took %d, %v at %d; want %d, %v", got, found, key, want, there)
			}
			delete(plain, key)
		}
		if i%3001 == 0 {
			same(&x, plain)
			same(&clone, cloned)
			clone, cloned = x.clone(), maps.Clone(plain)
		}
	}
}

func roomIn[Major, Minor integer, V any](n *node[Major, Minor, V]) int {
	room := cap(n.items)
	for _, c := range n.children {
		room += roomIn(c.node)
	}
	return room
}

func TestIndexFillsItsLeavesWhateverTheOrderOfKeys(t *testing.T) {
	const count = 100_000
	for name, test := range map[string]struct {
		key  func(i uint64) (major, minor uint64)
		room float64
	}{
		"rising":               {func(i uint64) (uint64, uint64) { return i, 0 }, 1.01},
		"rising in each major": {func(i uint64) (uint64, uint64) { return i % 10, i }, 1.05},
		"falling after a leaf": {func(i uint64) (uint64, uint64) { return []uint64{i, 2*count - i}[min(1, i/nodeSize)], 0 }, 2.01},
	} {
		var x set[uint64, uint64]
		for i := range uint64(count) {
			x.add(test.key(i))
		}
		if room := roomIn(x.root); float64(room) > test.room*count {
			t.Errorf("%s: %d keys take room for %d", name, count, room)
		}
	}
}
