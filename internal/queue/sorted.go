package queue

import "slices"

// A pair orders by a, then b.
type pair struct{ a, b uint64 }

func (p pair) less(o pair) bool { return p.a < o.a || p.a == o.a && p.b < o.b }

// sorted is an ordered map: a two-level tree whose leaves are copied on write,
// so that a clone costs a sixty-fourth of a copy. It serves as every index,
// timer heap and waiting line of a queue. The zero value is empty.
type sorted[V any] struct {
	leaves []leaf[V] // only a sole leaf is ever empty
	room   []leaf[V] // leaves is a part of it, so that it can grow at either end
	size   int
	recent int // the leaf that was last written, which is likely to be the next; only a guess
}

type leaf[V any] struct {
	floor  pair // no key of this leaf is lower, and none of the previous is as high
	items  []item[V]
	shared bool // with a clone
}

type item[V any] struct {
	value V
	key   pair
}

const leafSize = 64

// locate returns where key is or would be. There must be a leaf.
func (s *sorted[V]) locate(key pair) (l, i int, found bool) {
	high := len(s.leaves)
	if r := s.recent; r < high && !key.less(s.leaves[r].floor) && (r+1 == high || key.less(s.leaves[r+1].floor)) {
		l, high = r, r+1
	}
	for high-l > 1 {
		if mid := (l + high) / 2; key.less(s.leaves[mid].floor) {
			high = mid
		} else {
			l = mid
		}
	}
	items := s.leaves[l].items
	for high := len(items); i < high; {
		if mid := (i + high) / 2; items[mid].key.less(key) {
			i = mid + 1
		} else {
			high = mid
		}
	}
	return l, i, i < len(items) && items[i].key == key
}

func (s *sorted[V]) writable(l int) *leaf[V] {
	s.recent = l
	f := &s.leaves[l]
	if f.shared {
		f.items, f.shared = slices.Clone(f.items), false
	}
	return f
}

func (s *sorted[V]) get(key pair) (value V, found bool) {
	if s.size > 0 {
		if l, i, found := s.locate(key); found {
			return s.leaves[l].items[i].value, true
		}
	}
	return value, false
}

func (s *sorted[V]) put(key pair, value V) {
	if len(s.leaves) == 0 {
		s.room = make([]leaf[V], 1)
		s.leaves = s.room
	}
	l, i, found := s.locate(key)
	f := s.writable(l)
	if found {
		f.items[i].value = value
		return
	}
	s.size++
	if len(f.items) >= leafSize {
		// Keys mostly arrive in order: leave a full leaf behind then. Only the last
		// leaf may do so, or falling keys would each get a leaf of their own.
		cut, floor := len(f.items), key
		if i < cut || l < len(s.leaves)-1 {
			cut /= 2
			floor = f.items[cut].key
		}
		right := leaf[V]{floor: floor, items: append(make([]item[V], 0, leafSize), f.items[cut:]...)}
		f.items = slices.Delete(f.items, cut, len(f.items))
		s.insertLeaf(l+1, right)
		if !key.less(floor) {
			l, i = l+1, i-cut
		}
		f = &s.leaves[l]
	}
	f.items = append(f.items, item[V]{})
	copy(f.items[i+1:], f.items[i:])
	f.items[i] = item[V]{value, key}
}

func (s *sorted[V]) take(key pair) (value V, found bool) {
	if s.size == 0 {
		return value, false
	}
	l, i, found := s.locate(key)
	if !found {
		return value, false
	}
	f := s.writable(l)
	value = f.items[i].value
	f.items = slices.Delete(f.items, i, i+1)
	s.size--
	switch {
	case len(s.leaves) == 1:
		if len(s.room) > leafSize {
			s.makeRoom()
		}
	case len(f.items) == 0:
		s.removeLeaf(l)
	case i > 0 && len(f.items) <= cap(f.items)/8:
		f.items = slices.Clone(f.items) // stragglers must not each pin a whole leaf
	}
	return value, true
}

// insertLeaf and removeLeaf move the shorter side. The busy end of an index is
// often its front, with a million delayed messages behind it.
func (s *sorted[V]) insertLeaf(l int, f leaf[V]) {
	n := len(s.leaves)
	if cap(s.leaves) == n || cap(s.leaves) == len(s.room) {
		s.makeRoom()
	}
	if start := len(s.room) - cap(s.leaves); l < n/2 {
		s.leaves = s.room[start-1 : start+n]
		copy(s.leaves, s.leaves[1:l+1])
		s.leaves[l] = f
	} else {
		s.leaves = slices.Insert(s.leaves, l, f)
	}
}

func (s *sorted[V]) removeLeaf(l int) {
	if l >= len(s.leaves)/2 {
		s.leaves = slices.Delete(s.leaves, l, l+1)
		return
	}
	copy(s.leaves[1:], s.leaves[:l])
	s.leaves[0], s.leaves = leaf[V]{}, s.leaves[1:]
}

func (s *sorted[V]) makeRoom() {
	n := len(s.leaves)
	margin := n/4 + 2
	s.room = make([]leaf[V], n+2*margin)
	s.leaves = append(s.room[margin:margin], s.leaves...)
}

// ceiling returns the first item at or after key.
func (s *sorted[V]) ceiling(key pair) (first item[V], found bool) {
	if s.size == 0 {
		return first, false
	}
	l, i, _ := s.locate(key)
	if i == len(s.leaves[l].items) {
		if l, i = l+1, 0; l == len(s.leaves) {
			return first, false
		}
	}
	return s.leaves[l].items[i], true
}

func (s *sorted[V]) first() (first item[V], found bool) {
	if s.size == 0 {
		return first, false
	}
	return s.leaves[0].items[0], true
}

// A cursor walks a sorted map, which must not change meanwhile.
type cursor[V any] struct {
	items  []item[V]
	leaves []leaf[V]
}

func (s *sorted[V]) from(key pair) cursor[V] {
	if s.size == 0 {
		return cursor[V]{}
	}
	l, i, _ := s.locate(key)
	return cursor[V]{s.leaves[l].items[i:], s.leaves[l+1:]}
}

// next returns nil at the end.
func (c *cursor[V]) next() *item[V] {
	if len(c.items) == 0 {
		if len(c.leaves) == 0 {
			return nil
		}
		c.items, c.leaves = c.leaves[0].items, c.leaves[1:]
	}
	it := &c.items[0]
	c.items = c.items[1:]
	return it
}

// all is an iterator over every item.
func (s *sorted[V]) all(yield func(*item[V]) bool) {
	c := s.from(pair{})
	for it := c.next(); it != nil; it = c.next() {
		if !yield(it) {
			return
		}
	}
}

// clone returns a copy that another goroutine may read while s changes.
func (s *sorted[V]) clone() sorted[V] {
	if s.size == 0 {
		return sorted[V]{}
	}
	for i := range s.leaves {
		s.leaves[i].shared = true
	}
	return sorted[V]{leaves: slices.Clone(s.leaves), size: s.size}
}
