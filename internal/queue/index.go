package queue

import "slices"

// An index is a map that is ordered by two numbers, a major and a minor one. It
// serves as every table, timer heap and waiting line of a queue. It is a B+ tree
// whose nodes are copied on write, so a clone costs nothing. The zero value is empty.
type index[Major, Minor integer, V any] struct {
	root       *node[Major, Minor, V] // the only node that may be empty
	size       int
	generation uint64 // nodes of an earlier one are shared with a clone
}

// A set is an index of keys alone.
type set[Major, Minor integer] = index[Major, Minor, struct{}]

type integer interface {
	~int64 | ~uint64 | ~uint32 | ~uint8
}

type indexKey[Major, Minor integer] struct {
	major Major
	minor Minor
}

func (k indexKey[Major, Minor]) less(o indexKey[Major, Minor]) bool {
	return k.major < o.major || k.major == o.major && k.minor < o.minor
}

// A node is a leaf, with items, or else has children.
type node[Major, Minor integer, V any] struct {
	items      []item[Major, Minor, V]
	children   []child[Major, Minor, V]
	generation uint64
}

type item[Major, Minor integer, V any] struct {
	value V // first, since Go pads an empty last field
	key   indexKey[Major, Minor]
}

type child[Major, Minor integer, V any] struct {
	floor indexKey[Major, Minor] // lower keys belong to the child before; unused in the first
	*node[Major, Minor, V]
}

const nodeSize = 64

func (n *node[Major, Minor, V]) childFor(key indexKey[Major, Minor]) int {
	low, high := 0, len(n.children)
	for high-low > 1 {
		if mid := (low + high) / 2; key.less(n.children[mid].floor) {
			high = mid
		} else {
			low = mid
		}
	}
	return low
}

// locate returns where key is, or would be, in a leaf.
func (n *node[Major, Minor, V]) locate(key indexKey[Major, Minor]) (i int, found bool) {
	for high := len(n.items); i < high; {
		if mid := (i + high) / 2; n.items[mid].key.less(key) {
			i = mid + 1
		} else {
			high = mid
		}
	}
	return i, i < len(n.items) && n.items[i].key == key
}

func (x *index[Major, Minor, V]) writable(n **node[Major, Minor, V]) *node[Major, Minor, V] {
	if old := *n; old.generation != x.generation {
		*n = &node[Major, Minor, V]{slices.Clone(old.items), slices.Clone(old.children), x.generation}
	}
	return *n
}

func (x *index[Major, Minor, V]) get(major Major, minor Minor) (value V, found bool) {
	if x.size == 0 {
		return value, false
	}
	key, n := indexKey[Major, Minor]{major, minor}, x.root
	for n.children != nil {
		n = n.children[n.childFor(key)].node
	}
	if i, found := n.locate(key); found {
		return n.items[i].value, true
	}
	return value, false
}

// add puts a key with the zero value, as a set does.
func (x *index[Major, Minor, V]) add(major Major, minor Minor) {
	var nothing V
	x.put(major, minor, nothing)
}

func (x *index[Major, Minor, V]) put(major Major, minor Minor, value V) {
	if x.root == nil {
		x.root = &node[Major, Minor, V]{generation: x.generation}
	}
	it := item[Major, Minor, V]{value, indexKey[Major, Minor]{major, minor}}
	if right := x.putUnder(x.writable(&x.root), &it); right.node != nil {
		x.root = &node[Major, Minor, V]{children: []child[Major, Minor, V]{{node: x.root}, right}, generation: x.generation}
	}
}

// putUnder returns n's new right sibling, if n had to split.
func (x *index[Major, Minor, V]) putUnder(n *node[Major, Minor, V], it *item[Major, Minor, V]) (right child[Major, Minor, V]) {
	if n.children == nil {
		return x.putInLeaf(n, it)
	}
	i := n.childFor(it.key)
	if split := x.putUnder(x.writable(&n.children[i].node), it); split.node != nil {
		n.children = slices.Insert(n.children, i+1, split)
	}
	if cut := nodeSize / 2; len(n.children) >= nodeSize {
		right.floor = n.children[cut].floor
		right.node = &node[Major, Minor, V]{children: slices.Clone(n.children[cut:]), generation: x.generation}
		n.children = slices.Delete(n.children, cut, len(n.children))
	}
	return right
}

func (x *index[Major, Minor, V]) putInLeaf(n *node[Major, Minor, V], it *item[Major, Minor, V]) (right child[Major, Minor, V]) {
	i, found := n.locate(it.key)
	if found {
		n.items[i].value = it.value
		return right
	}
	x.size++
	if len(n.items) == nodeSize {
		var cut int
		cut, right.floor = n.splitPoint(i, it.key)
		right.node = &node[Major, Minor, V]{items: withRoom(n.items[cut:], nodeSize), generation: x.generation}
		if n.items = slices.Delete(n.items, cut, nodeSize); !it.key.less(right.floor) {
			n, i = right.node, i-cut
		}
	} else if len(n.items) == cap(n.items) {
		n.items = withRoom(n.items, min(nodeSize, max(1, 4*len(n.items))))
	}
	n.items = n.items[:len(n.items)+1]
	copy(n.items[i+1:], n.items[i:])
	n.items[i] = *it
	return right
}

func withRoom[T any](list []T, room int) []T { return append(make([]T, 0, room), list...) }

// splitPoint says where to cut a full leaf that has to take key at i. Keys mostly
// rise, in the whole index or within each major. Cutting where they grow leaves
// full leaves behind, instead of half-empty ones.
func (n *node[Major, Minor, V]) splitPoint(i int, key indexKey[Major, Minor]) (cut int, floor indexKey[Major, Minor]) {
	const half = nodeSize / 2
	switch last := n.items[nodeSize-1].key; {
	case i == nodeSize && last.minor+1 > last.minor:
		// The lowest possible floor, or falling keys would each get a leaf of their own.
		return i, indexKey[Major, Minor]{last.major, last.minor + 1}
	case i < nodeSize && i >= half && n.items[i-half].key.major == key.major && n.items[i].key.major != key.major:
		return i, n.items[i].key
	}
	return half, n.items[half].key
}

func (x *index[Major, Minor, V]) take(major Major, minor Minor) (value V, found bool) {
	found = x.takeInto(major, minor, &value)
	return value, found
}

// takeInto spares a large value a copy.
func (x *index[Major, Minor, V]) takeInto(major Major, minor Minor, value *V) (found bool) {
	if x.size == 0 {
		return false
	}
	found = x.takeUnder(x.writable(&x.root), indexKey[Major, Minor]{major, minor}, value)
	for len(x.root.children) == 1 {
		x.root = x.root.children[0].node
	}
	return found
}

func (x *index[Major, Minor, V]) takeUnder(n *node[Major, Minor, V], key indexKey[Major, Minor], value *V) bool {
	if n.children != nil {
		i := n.childFor(key)
		below := x.writable(&n.children[i].node)
		found := x.takeUnder(below, key, value)
		if len(below.items)+len(below.children) == 0 {
			n.children = slices.Delete(n.children, i, i+1)
		}
		return found
	}
	i, found := n.locate(key)
	if found {
		*value = n.items[i].value
		if i == 0 && len(n.items) > nodeSize/8 { // most leave from the front, where nothing has to move
			n.items[0], n.items = item[Major, Minor, V]{}, n.items[1:]
		} else {
			n.items = slices.Delete(n.items, i, i+1)
		}
		if x.size--; i > 0 && n != x.root && len(n.items) <= cap(n.items)/8 {
			n.items = slices.Clone(n.items) // stragglers must not each pin a whole leaf
		}
	}
	return found
}

// first returns the lowest key and its value, which is nil if there is none.
func (x *index[Major, Minor, V]) first() (major Major, minor Minor, value *V) {
	if x.size == 0 {
		return major, minor, nil
	}
	n := x.root
	for n.children != nil {
		n = n.children[0].node
	}
	it := &n.items[0]
	return it.key.major, it.key.minor, &it.value
}

// ceiling is first among the keys at or after the given one.
func (x *index[Major, Minor, V]) ceiling(major Major, minor Minor) (Major, Minor, *V) {
	c := x.from(major, minor)
	return c.next()
}

// floor returns the highest key at or before the given one, and its value, which is nil if there is none.
func (x *index[Major, Minor, V]) floor(major Major, minor Minor) (_ Major, _ Minor, value *V) {
	if x.size == 0 {
		return 0, 0, nil
	}
	key, n := indexKey[Major, Minor]{major, minor}, x.root
	var before *node[Major, Minor, V] // the nearest subtree that lies wholly before key
	for n.children != nil {
		i := n.childFor(key)
		if i > 0 {
			before = n.children[i-1].node
		}
		n = n.children[i].node
	}
	i, found := n.locate(key)
	switch {
	case found:
		i++
	case i == 0 && before == nil:
		return 0, 0, nil
	case i == 0:
		for n = before; n.children != nil; {
			n = n.children[len(n.children)-1].node
		}
		i = len(n.items)
	}
	it := &n.items[i-1]
	return it.key.major, it.key.minor, &it.value
}

// A cursor walks an index, which must not change meanwhile.
type cursor[Major, Minor integer, V any] struct {
	items []item[Major, Minor, V]
	root  *node[Major, Minor, V] // nil once items is the last leaf
	floor indexKey[Major, Minor] // of the next leaf
}

func (x *index[Major, Minor, V]) from(major Major, minor Minor) (c cursor[Major, Minor, V]) {
	if x.size > 0 {
		c.root, c.floor = x.root, indexKey[Major, Minor]{major, minor}
	}
	return c
}

// next returns a nil value at the end.
func (c *cursor[Major, Minor, V]) next() (major Major, minor Minor, value *V) {
	for len(c.items) == 0 {
		if c.root == nil {
			return major, minor, nil
		}
		c.enterNextLeaf()
	}
	it := &c.items[0]
	c.items = c.items[1:]
	return it.key.major, it.key.minor, &it.value
}

func (c *cursor[Major, Minor, V]) enterNextLeaf() {
	n, key, more := c.root, c.floor, false
	for n.children != nil {
		i := n.childFor(key)
		if i+1 < len(n.children) {
			c.floor, more = n.children[i+1].floor, true
		}
		n = n.children[i].node
	}
	i, _ := n.locate(key)
	if c.items = n.items[i:]; !more {
		c.root = nil
	}
}

// keys is an iterator over the keys that are left.
func (c cursor[Major, Minor, V]) keys(yield func(Major, Minor) bool) {
	for major, minor, value := c.next(); value != nil && yield(major, minor); {
		major, minor, value = c.next()
	}
}

// values is an iterator over the values that are left, which must not be changed.
func (c cursor[Major, Minor, V]) values(yield func(*V) bool) {
	for _, _, value := c.next(); value != nil && yield(value); {
		_, _, value = c.next()
	}
}

// all returns a cursor at the start. No index has negative keys.
func (x *index[Major, Minor, V]) all() cursor[Major, Minor, V] { return x.from(0, 0) }

// clone returns a copy that another goroutine may read while x changes.
func (x *index[Major, Minor, V]) clone() index[Major, Minor, V] {
	x.generation++
	return index[Major, Minor, V]{root: x.root, size: x.size}
}

// earliest returns the first time in an index of times.
func earliest[V any](timers *index[Time, uint64, V]) Time {
	if at, _, found := timers.first(); found != nil {
		return at
	}
	return Never
}
