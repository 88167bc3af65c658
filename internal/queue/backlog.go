package queue

import (
	"slices"
	"sort"
)

// An entry is all that is known of a message that simply waits to be delivered.
type entry struct {
	seq      uint64
	position uint64 // of its record in the log
	born     Time   // when it first is ready in this queue; whole milliseconds
	group    uint64 // its group's number in this queue, or zero
	size     uint32 // of its record
	redrives uint16
	priority int8
	wrapped  bool // see Subscription.Wrapped
}

// plain reports whether e has nothing that sets it apart from the next message.
func (e *entry) plain() bool { return e.group == 0 && e.priority == 0 && e.redrives == 0 }

// weight is what a message counts against a cap on bytes.
func (e *entry) weight() int64 { return int64(e.size) - recordOverhead }

// A backlog holds entries in the order of their seq and birth, packed as
// differences: about four bytes for a plain one. Bytes are never changed once
// written, so a clone shares them.
type backlog struct {
	chunks    []chunk // the first and last are not empty, unless there is just one
	size      int
	emptied   int  // chunks in the middle that have not been swept out yet
	scattered bool // the positions do not rise, as among redriven messages
}

type chunk struct {
	before entry // what the first entry is a difference from
	last   entry
	packed []byte

	lowest, highest uint64 // bounds of its positions
}

// Plain entries leave from the front, which costs nothing. Others leave from
// anywhere, which rewrites their chunk, so those are small.
const (
	plainChunkSize = 4096
	smallChunkSize = 512
	largeEntry     = 20 // few take more bytes
)

const (
	packedWrapped = 1 << iota
	packedExtras
	packedFlags = iota

	maxSeq = 1 << (63 - packedFlags)
)

func (w *writer) pack(prev, e *entry) {
	step := (e.seq-prev.seq)<<packedFlags | flag(e.wrapped, packedWrapped) | flag(!e.plain(), packedExtras)
	w.differences(step, prev, e)
	if !e.plain() {
		w.signed(int64(e.group - prev.group))
		w.number(uint64(e.redrives)<<rankBits | rankOf(e.priority))
	}
}

// differences and its reader take a short cut for four fields of one byte,
// which nearly every entry has.
func (w *writer) differences(step uint64, prev, e *entry) {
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

func (r *reader) differences(e *entry) (step uint64) {
	var gap, growth, later uint64
	if b := r.rest; len(b) >= 4 && b[0]|b[1]|b[2]|b[3] < 0x80 {
		step, gap, growth, later, r.rest = uint64(b[0]), uint64(b[1]), uint64(b[2]), uint64(b[3]), b[4:]
	} else {
		step, gap, growth, later = r.number(), r.number(), r.number(), r.number()
	}
	e.position += uint64(e.size) + uint64(unzigzag(gap))
	e.size += uint32(unzigzag(growth))
	e.born += Time(unzigzag(later)) * millisecond
	return step
}

// unpack turns e into the entry after it.
func (r *reader) unpack(e *entry) {
	step := r.differences(e)
	e.seq, e.wrapped = e.seq+step>>packedFlags, step&packedWrapped != 0
	if step&packedExtras == 0 {
		e.group, e.redrives, e.priority = 0, 0, 0
		return
	}
	e.group += uint64(r.signed())
	extras := r.number()
	e.redrives, e.priority = uint16(extras>>rankBits), priorityOf(extras%(1<<rankBits))
}

func (b *backlog) last() *entry { return &b.chunks[len(b.chunks)-1].last }

// accepts reports whether e would keep the backlog in order.
func (b *backlog) accepts(e *entry) bool {
	return b.size == 0 || e.seq > b.last().seq && e.born >= b.last().born
}

// continues reports whether the positions would stay in order too.
func (b *backlog) continues(e *entry) bool {
	return b.accepts(e) && (b.size == 0 || e.position > b.last().position)
}

func (b *backlog) push(e *entry, chunkSize int) {
	b.scattered = b.size > 0 && (b.scattered || e.position <= b.last().position)
	if len(b.chunks) == 0 {
		b.chunks = append(b.chunks, chunk{})
	}
	tail := &b.chunks[len(b.chunks)-1]
	if len(tail.packed)+largeEntry > chunkSize {
		b.chunks = append(b.chunks, chunk{before: tail.last, last: tail.last, packed: make([]byte, 0, chunkSize)})
		tail = &b.chunks[len(b.chunks)-1]
	}
	if len(tail.packed) == 0 {
		if e.seq <= tail.last.seq { // an empty backlog takes any entry, but a difference in seq cannot be negative
			tail.before, tail.last = entry{}, entry{}
		}
		tail.lowest, tail.highest = e.position, e.position
		if cap(tail.packed) < largeEntry { // it grows by append, so a short queue stays small
			tail.packed = make([]byte, 0, smallChunkSize/2)
		}
	}
	(*writer)(&tail.packed).pack(&tail.last, e)
	tail.last = *e
	tail.lowest, tail.highest = min(tail.lowest, e.position), max(tail.highest, e.position)
	b.size++
}

func (b *backlog) take(seq uint64) (entry, bool) {
	if b.size == 0 || seq > b.last().seq {
		return entry{}, false
	}
	i := b.chunkOf(seq)
	c := &b.chunks[i]
	r, prev, e, start := reader{rest: c.packed}, c.before, c.before, 0
	for more := len(r.rest) > 0; more; more = e.seq < seq && len(r.rest) > 0 {
		start, prev = len(c.packed)-len(r.rest), e
		r.unpack(&e)
	}
	switch {
	case e.seq != seq || len(c.packed) == 0:
		return entry{}, false
	case start == 0:
		c.before, c.packed = e, r.rest
	case len(r.rest) == 0:
		c.last, c.packed = prev, c.packed[:start:start]
	default:
		next, w := e, append(make(writer, 0, len(c.packed)), c.packed[:start]...)
		r.unpack(&next)
		w.pack(&prev, &next)
		w = append(w, r.rest...)
		c.packed = w
	}
	if b.size--; len(c.packed) == 0 {
		b.sweep()
	}
	return e, true
}

// sweep follows the emptying of a chunk. A sole one stays for its spare room.
func (b *backlog) sweep() {
	empty := func(c chunk) bool { return len(c.packed) == 0 }
	for b.emptied++; len(b.chunks) > 1 && empty(b.chunks[0]); b.emptied-- {
		b.chunks[0], b.chunks = chunk{}, b.chunks[1:]
	}
	for n := len(b.chunks); n > 1 && empty(b.chunks[n-1]); n, b.emptied = n-1, b.emptied-1 {
		b.chunks[n-1], b.chunks = chunk{}, b.chunks[:n-1]
	}
	if len(b.chunks) == 1 {
		b.emptied = 0
	} else if b.emptied > len(b.chunks)/4 {
		b.chunks, b.emptied = slices.DeleteFunc(b.chunks, empty), 0
	}
}

// chunkOf returns the first chunk that reaches seq.
func (b *backlog) chunkOf(seq uint64) int {
	if len(b.chunks) == 0 || b.chunks[0].last.seq >= seq {
		return 0
	}
	return sort.Search(len(b.chunks), func(i int) bool { return b.chunks[i].last.seq >= seq })
}

// A scan walks a backlog, which must not change meanwhile.
type scan struct {
	entry  // the current one, if valid
	valid  bool
	rest   []byte
	chunks []chunk
}

func (s *scan) advance() {
	for len(s.rest) == 0 {
		if len(s.chunks) == 0 {
			s.valid = false
			return
		}
		s.entry, s.rest, s.chunks = s.chunks[0].before, s.chunks[0].packed, s.chunks[1:]
	}
	r := reader{rest: s.rest}
	r.unpack(&s.entry)
	s.rest, s.valid = r.rest, true
}

func (b *backlog) scan() scan {
	s := scan{chunks: b.chunks}
	s.advance()
	return s
}

func (b *backlog) fromSeq(seq uint64) scan {
	s := scan{chunks: b.chunks[b.chunkOf(seq):]}
	for s.advance(); s.valid && s.seq < seq; {
		s.advance()
	}
	return s
}

// seqsAt appends the entries whose record is at position.
func (b *backlog) seqsAt(position uint64, seqs []uint64) []uint64 {
	chunks := b.chunks
	if !b.scattered {
		i := sort.Search(len(chunks), func(i int) bool { return chunks[i].last.position >= position })
		chunks = chunks[i:min(i+1, len(chunks))]
	}
	for i := range chunks {
		if position < chunks[i].lowest || position > chunks[i].highest {
			continue
		}
		s := scan{chunks: chunks[i : i+1]}
		for s.advance(); s.valid; s.advance() {
			if s.position == position {
				seqs = append(seqs, s.seq)
			}
		}
	}
	return seqs
}

// clone returns a copy that another goroutine may read while b changes.
func (b *backlog) clone() backlog {
	if b.size == 0 {
		return backlog{}
	}
	return backlog{slices.Clone(b.chunks), b.size, b.emptied, b.scattered}
}
