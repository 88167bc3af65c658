package queue

import (
	"math"
	"slices"
)

// A laneSet holds the seqs of every lane, in order. Neighbours in a lane share
// an item, which makes about four bytes for each.
type laneSet struct {
	items index[lane, uint64, offsets] // by lane and a base that is above every seq of the item before
	size  int
}

// offsets are an item's seqs, as one more than their distance from its base.
// They rise, and the unused ones at the end are zero.
type offsets [8]uint16

func (o *offsets) used() []uint16 {
	if n := slices.Index(o[:], 0); n >= 0 {
		return o[:n]
	}
	return o[:]
}

// itemFor returns the item that has seq, or would take it, and seq's offset there.
func (s *laneSet) itemFor(l lane, seq uint64) (base uint64, item offsets, offset uint16) {
	if at, base, found := s.items.floor(l, seq); found != nil && at == l && seq-base < math.MaxUint16 {
		return base, *found, uint16(seq-base) + 1
	}
	return seq, offsets{}, 1
}

func (s *laneSet) add(l lane, seq uint64) {
	base, item, offset := s.itemFor(l, seq)
	used := item.used()
	i, there := slices.BinarySearch(used, offset)
	if there {
		return
	}
	if s.size++; len(used) == len(item) { // the highest starts an item of its own
		s.items.put(l, base+uint64(max(offset, item[len(item)-1]))-1, offsets{1})
	}
	if i < len(item) {
		copy(item[i+1:], item[i:])
		item[i] = offset
		s.items.put(l, base, item)
	}
}

func (s *laneSet) take(l lane, seq uint64) {
	if s.size == 0 {
		return
	}
	base, item, offset := s.itemFor(l, seq)
	i := slices.Index(item[:], offset)
	if i < 0 {
		return
	}
	copy(item[i:], item[i+1:])
	if s.size, item[len(item)-1] = s.size-1, 0; item[0] == 0 {
		s.items.take(l, base)
	} else {
		s.items.put(l, base, item)
	}
}

// ceiling returns the first seq at or after the given one, in that lane or a later one.
func (s *laneSet) ceiling(l lane, seq uint64) (_ lane, _ uint64, found bool) {
	if seq > 0 {
		base, item, offset := s.itemFor(l, seq)
		if i, _ := slices.BinarySearch(item.used(), offset); i < len(item.used()) {
			return l, base + uint64(item[i]) - 1, true
		}
		seq++ // an item with that base has just been looked at
	}
	l, base, item := s.items.ceiling(l, seq)
	if item == nil {
		return 0, 0, false
	}
	return l, base + uint64(item[0]) - 1, true
}
