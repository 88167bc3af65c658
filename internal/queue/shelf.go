package queue

import (
	"math"
	"slices"
)

// A shelf holds tracked messages that nobody holds, packed into some 25 bytes
// each. It is a B+ tree by seq whose nodes are copied on write. Each branch
// knows the earliest times and the range of positions beneath it, so the tree
// is also the index of timers, ages and ids. The zero value is empty.
type shelf struct {
	root       branch
	size       int
	lastSeq    uint64 // or higher; most look-ups are for a newer message
	generation uint64 // nodes of an earlier one are shared with a clone
}

type branch struct {
	floor uint64 // lower seqs belong to the branch before; unused in the first
	bounds
	*shelfNode
}

// A shelfNode has branches, or else is a leaf.
type shelfNode struct {
	branches []branch
	leaf
	generation uint64
}

const shelfNodeSize = 32

// The times by which a shelf finds messages.
const (
	byUntil = iota
	byBirth
	shelfTimes
)

// bounds describe some messages. The range of positions may be wider than it has to be.
type bounds struct {
	earliest        [shelfTimes]Time
	lowest, highest uint64
}

var noBounds = bounds{[shelfTimes]Time{Never, Never}, math.MaxUint64, 0}

func (b *bounds) include(o *bounds) {
	b.earliest = [shelfTimes]Time{min(b.earliest[byUntil], o.earliest[byUntil]), min(b.earliest[byBirth], o.earliest[byBirth])}
	b.lowest, b.highest = min(b.lowest, o.lowest), max(b.highest, o.highest)
}

func (b *branch) measure() {
	if b.branches == nil {
		b.bounds = b.measureLeaf()
		return
	}
	b.bounds = noBounds
	for i := range b.branches {
		b.include(&b.branches[i].bounds)
	}
}

func (n *shelfNode) width() int { return n.count + len(n.branches) }

func (n *shelfNode) branchFor(seq uint64) int {
	low, high := 0, len(n.branches)
	for high-low > 1 {
		if mid := (low + high) / 2; seq < n.branches[mid].floor {
			high = mid
		} else {
			low = mid
		}
	}
	return low
}

func (s *shelf) makeWritable(b *branch) {
	if b.generation != s.generation {
		b.shelfNode = &shelfNode{slices.Clone(b.branches), b.cloneLeaf(), s.generation}
	}
}

// get fills in m, except for its status.
func (s *shelf) get(seq uint64, m *tracked) bool {
	if s.size == 0 || seq > s.lastSeq {
		return false
	}
	n := s.root.shelfNode
	for n.branches != nil {
		n = n.branches[n.branchFor(seq)].shelfNode
	}
	if seq > n.lastSeq {
		return false
	}
	start, _, found := n.locate(seq)
	if found {
		n.unpackAt(start, m)
	}
	return found
}

// put takes a message that is not on the shelf yet.
func (s *shelf) put(m *tracked) {
	if s.size, s.lastSeq = s.size+1, max(s.lastSeq, m.seq); s.size == 1 {
		s.root = branch{bounds: noBounds, shelfNode: &shelfNode{generation: s.generation}}
	}
	if right := s.putUnder(&s.root, m, new(m.bounds())); right.shelfNode != nil {
		s.root = branch{shelfNode: &shelfNode{branches: []branch{s.root, right}, generation: s.generation}}
		s.root.measure()
	}
}

// putUnder returns b's new right sibling, if b had to split.
func (s *shelf) putUnder(b *branch, m *tracked, its *bounds) (right branch) {
	s.makeWritable(b)
	b.include(its)
	if b.branches == nil {
		b.insert(m)
	} else {
		i := b.branchFor(m.seq)
		if split := s.putUnder(&b.branches[i], m, its); split.shelfNode != nil {
			b.branches = slices.Insert(b.branches, i+1, split)
		}
	}
	if b.width() <= shelfNodeSize {
		return right
	}
	right.shelfNode = &shelfNode{generation: s.generation}
	switch half := shelfNodeSize / 2; {
	case b.branches != nil:
		right.floor, right.branches = b.branches[half].floor, slices.Clone(b.branches[half:])
		b.branches = slices.Clone(b.branches[:half])
	case m.seq == b.lastSeq: // seqs mostly rise, and cutting there leaves full leaves behind
		right.leaf = b.cut(shelfNodeSize)
		right.floor = b.lastSeq + 1
	default:
		right.leaf = b.cut(half)
		right.floor = b.lastSeq + 1
	}
	b.measure()
	right.measure()
	return right
}

// take is get, and removes the message.
func (s *shelf) take(seq uint64, m *tracked) bool {
	if !s.get(seq, m) {
		return false
	}
	if s.size--; s.size == 0 {
		s.root = branch{}
		return true
	}
	s.takeUnder(&s.root, m)
	for len(s.root.branches) == 1 {
		s.root = s.root.branches[0]
	}
	return true
}

func (s *shelf) takeUnder(b *branch, m *tracked) {
	if s.makeWritable(b); b.branches == nil {
		b.delete(m.seq)
	} else {
		i := b.branchFor(m.seq)
		s.takeUnder(&b.branches[i], m)
		s.tidy(b.shelfNode, i)
	}
	if m.until != 0 && m.until == b.earliest[byUntil] || m.born == b.earliest[byBirth] {
		b.measure()
	}
}

// tidy drops n's branch i if it is empty. It joins a thin leaf with the one
// before, since stragglers must not each pay for a leaf.
func (s *shelf) tidy(n *shelfNode, i int) {
	if b := &n.branches[i]; b.width() > 0 {
		if b.branches != nil || i == 0 || b.count+n.branches[i-1].count > shelfNodeSize*3/4 {
			return
		}
		before := &n.branches[i-1]
		s.makeWritable(before)
		before.join(&b.leaf)
		before.include(&b.bounds)
	}
	n.branches = slices.Delete(n.branches, i, i+1)
}

// each visits the messages from seq on, in m, until visit returns false.
func (s *shelf) each(seq uint64, m *tracked, visit func() bool) bool {
	return s.size == 0 || s.root.eachUnder(seq, m, visit)
}

func (n *shelfNode) eachUnder(seq uint64, m *tracked, visit func() bool) bool {
	for i := n.branchFor(seq); i < len(n.branches); i++ {
		if !n.branches[i].eachUnder(seq, m, visit) {
			return false
		}
	}
	for at, _, _ := n.locate(seq); at < len(n.packed); {
		if at = n.unpackAt(at, m); !visit() {
			return false
		}
	}
	return true
}

// first returns the earliest time of one kind. Only delayed messages have an until.
func (s *shelf) first(by int) Time {
	if s.size == 0 {
		return Never
	}
	return s.root.earliest[by]
}

// due is an iterator over the times of one kind up to limit, with their seqs, the earliest first.
func (s *shelf) due(by int, limit Time) func(yield func(Time, uint64) bool) {
	return func(yield func(Time, uint64) bool) {
		if s.first(by) > limit {
			return
		}
		// By time and the lowest possible seq: nodes that are yet to be opened, and messages as nil.
		var next index[Time, uint64, *shelfNode]
		next.put(s.first(by), 0, s.root.shelfNode)
		for next.size > 0 {
			at, seq, _ := next.first()
			n, _ := next.take(at, seq)
			if n == nil {
				if !yield(at, seq) {
					return
				}
				continue
			}
			for i := range n.branches {
				if b := &n.branches[i]; b.earliest[by] <= limit {
					next.put(b.earliest[by], max(seq, flag(i > 0, b.floor)), b.shelfNode)
				}
			}
			for h := range n.heads {
				if h.times[by] <= limit {
					next.put(h.times[by], h.seq, nil)
				}
			}
		}
	}
}

// seqsAt appends the messages whose record is at position, except for moved
// ones. Those are out of order, and would widen every range.
func (s *shelf) seqsAt(position uint64, seqs []uint64) []uint64 {
	if s.size == 0 {
		return seqs
	}
	return s.root.seqsUnder(position, seqs)
}

func (b *branch) seqsUnder(position uint64, seqs []uint64) []uint64 {
	if position < b.lowest || position > b.highest {
		return seqs
	}
	for i := range b.branches {
		seqs = b.branches[i].seqsUnder(position, seqs)
	}
	for h := range b.heads {
		if h.position == position && !h.moved {
			seqs = append(seqs, h.seq)
		}
	}
	return seqs
}

// clone returns a copy that another goroutine may read while s changes.
func (s *shelf) clone() shelf {
	s.generation++
	return shelf{root: s.root, size: s.size, lastSeq: s.lastSeq}
}
