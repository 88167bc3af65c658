package queue

import (
	"encoding/binary"
	"slices"
	"sort"
)

// An entry is all that is known of a message that simply waits its turn.
type entry struct {
	seq      uint64
	position uint64 // of its record in the log
	born     Time   // when it first is ready in this queue; whole milliseconds
	size     uint32 // of its record
	wrapped  bool   // see Subscription.Wrapped
}

// The backlog holds entries in the order of their seq, position and birth, all
// three, packed as differences: about four bytes for each. Bytes are never
// changed once written, so a clone shares them.
type backlog struct {
	chunks []chunk
	size   int
}

type chunk struct {
	before entry // what the first entry is a difference from
	last   entry
	packed []byte
}

const (
	chunkSize     = 4096
	maxPackedSize = 4 * binary.MaxVarintLen64
)

// A checkpoint codes every entry, and nearly all have four fields of one byte.
// Both functions take a short cut for those.
func (w *writer) entry(prev, e entry) {
	step := (e.seq-prev.seq)<<1 | flag(e.wrapped, 1)
	gap := zigzag(int64(e.position - prev.position - uint64(prev.size)))
	growth, later := zigzag(int64(e.size)-int64(prev.size)), zigzag(int64((e.born-prev.born)/millisecond))
	if step|gap|growth|later < 0x80 {
		*w = append(*w, byte(step), byte(gap), byte(growth), byte(later))
		return
	}
	for _, field := range [...]uint64{step, gap, growth, later} {
		w.number(field)
	}
}

func (r *reader) entry(prev entry) entry {
	r.advance(&prev)
	return prev
}

// advance turns e into the entry after it.
func (r *reader) advance(e *entry) {
	var step, gap, growth, later uint64
	if b := r.rest; len(b) >= 4 && b[0]|b[1]|b[2]|b[3] < 0x80 {
		step, gap, growth, later, r.rest = uint64(b[0]), uint64(b[1]), uint64(b[2]), uint64(b[3]), b[4:]
	} else {
		step, gap, growth, later = r.number(), r.number(), r.number(), r.number()
	}
	e.seq += step >> 1
	e.wrapped = step&1 != 0
	e.position += uint64(e.size) + uint64(unzigzag(gap))
	e.size += uint32(unzigzag(growth))
	e.born += Time(unzigzag(later)) * millisecond
}

// accepts reports whether e would keep the backlog in order.
func (b *backlog) accepts(e entry) bool {
	if b.size == 0 {
		return true
	}
	last := &b.chunks[len(b.chunks)-1].last
	return e.seq > last.seq && e.position > last.position && e.born >= last.born
}

func (b *backlog) push(e entry) {
	if n := len(b.chunks); n == 0 {
		b.chunks = append(b.chunks, chunk{}) // grows by append, so a short queue stays small
	} else if tail := &b.chunks[n-1]; len(tail.packed) > chunkSize-maxPackedSize {
		b.chunks = append(b.chunks, chunk{tail.last, tail.last, make([]byte, 0, chunkSize)})
	}
	tail := &b.chunks[len(b.chunks)-1]
	if len(tail.packed) == 0 && cap(tail.packed) < maxPackedSize {
		tail.packed = make([]byte, 0, chunkSize/16)
	}
	(*writer)(&tail.packed).entry(tail.last, e)
	tail.last = e
	b.size++
}

func (b *backlog) take(seq uint64) (entry, bool) {
	i := b.search(func(e *entry) bool { return e.seq >= seq })
	if b.size == 0 || i == len(b.chunks) {
		return entry{}, false
	}
	c := &b.chunks[i]
	r, prev := reader{rest: c.packed}, c.before
	start, e := 0, r.entry(prev)
	for e.seq < seq && len(r.rest) > 0 {
		start, prev = len(c.packed)-len(r.rest), e
		e = r.entry(prev)
	}
	switch {
	case e.seq != seq:
		return entry{}, false
	case start == 0:
		c.before, c.packed = e, r.rest
	case len(r.rest) == 0:
		c.last, c.packed = prev, c.packed[:start:start]
	default:
		w := append(make(writer, 0, len(c.packed)+maxPackedSize), c.packed[:start]...)
		w.entry(prev, r.entry(e))
		w = append(w, r.rest...)
		c.packed = w
	}
	b.size--
	switch {
	case len(c.packed) > 0 || len(b.chunks) == 1: // a sole chunk stays for its spare room
	case i == 0:
		*c = chunk{}
		b.chunks = b.chunks[1:]
	default:
		b.chunks = slices.Delete(b.chunks, i, i+1)
	}
	return e, true
}

// search returns the first chunk whose last entry has reached the goal.
func (b *backlog) search(reached func(*entry) bool) int {
	if len(b.chunks) == 0 || reached(&b.chunks[0].last) {
		return 0
	}
	return sort.Search(len(b.chunks), func(i int) bool { return reached(&b.chunks[i].last) })
}

// A scan walks a backlog, which must not change meanwhile.
type scan struct {
	entry  // the current one, if valid
	valid  bool
	rest   reader
	chunks []chunk
}

func (s *scan) advance() {
	for len(s.rest.rest) == 0 {
		if len(s.chunks) == 0 {
			s.valid = false
			return
		}
		s.entry, s.rest.rest, s.chunks = s.chunks[0].before, s.chunks[0].packed, s.chunks[1:]
	}
	s.rest.advance(&s.entry)
	s.valid = true
}

func (b *backlog) scan() scan {
	s := scan{chunks: b.chunks}
	s.advance()
	return s
}

func (b *backlog) fromSeq(seq uint64) scan {
	s := scan{chunks: b.chunks[b.search(func(e *entry) bool { return e.seq >= seq }):]}
	for s.advance(); s.valid && s.seq < seq; {
		s.advance()
	}
	return s
}

func (b *backlog) fromPosition(position uint64) scan {
	s := scan{chunks: b.chunks[b.search(func(e *entry) bool { return e.position >= position }):]}
	for s.advance(); s.valid && s.position < position; {
		s.advance()
	}
	return s
}

// clone returns a copy that another goroutine may read while b changes.
func (b *backlog) clone() backlog {
	if b.size == 0 {
		return backlog{}
	}
	return backlog{slices.Clone(b.chunks), b.size}
}
