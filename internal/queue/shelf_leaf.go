package queue

import (
	"encoding/binary"
	"slices"
)

// A leaf is a few dozen of a shelf's messages, in the order of their seq. Each is
//
//	| seq | length of the rest | born | until | position | everything else |
//
// where seq, born and position are differences from the leaf's base. So one can
// be skipped, read or cut out without decoding its neighbours. These bytes are
// in memory only, and no part of the format.
type leaf struct {
	packed  []byte
	count   int
	lastSeq uint64 // or higher
	base    struct {
		seq, position uint64
		born          Time
	}
}

// An itemHead is the fields of a packed message that a shelf searches by.
type itemHead struct {
	seq, position uint64
	times         [shelfTimes]Time
	moved         bool
	rest          []byte
}

func (m *tracked) head() itemHead {
	return itemHead{seq: m.seq, position: m.position, times: [shelfTimes]Time{m.until, m.born}, moved: m.moved()}
}

func (m *tracked) bounds() bounds { return new(m.head()).bounds() }

func (h *itemHead) bounds() bounds {
	if h.moved {
		return bounds{h.times, noBounds.lowest, noBounds.highest}
	}
	return bounds{h.times, h.position, h.position}
}

// nextVarint is for bytes that this package has packed, and so checks nothing.
func nextVarint(p []byte, at int) (v uint64, next int) {
	for shift := 0; ; shift += 7 {
		b := p[at]
		if at, v = at+1, v|uint64(b&0x7f)<<(shift&63); b < 0x80 {
			return v, at
		}
	}
}

// locate returns the bytes at which the first message from seq on starts and ends.
func (l *leaf) locate(seq uint64) (start, end int, found bool) {
	for start < len(l.packed) {
		step, at := nextVarint(l.packed, start)
		length, at := nextVarint(l.packed, at)
		end = at + int(length)
		if its := l.base.seq + uint64(unzigzag(step)); its >= seq {
			return start, end, its == seq
		}
		start = end
	}
	return start, start, false
}

func (l *leaf) headAt(start int, h *itemHead) (end int) {
	step, at := nextVarint(l.packed, start)
	length, at := nextVarint(l.packed, at)
	end = at + int(length)
	born, at := nextVarint(l.packed, at)
	until, at := nextVarint(l.packed, at)
	position, at := nextVarint(l.packed, at)
	h.seq, h.position, h.moved = l.base.seq+uint64(unzigzag(step)), l.base.position+uint64(unzigzag(position>>1)), position&1 != 0
	h.times[byBirth] = l.base.born + Time(unzigzag(born))*millisecond
	h.times[byUntil], h.rest = timeNear(h.times[byBirth], until), l.packed[at:end]
	return end
}

// heads is an iterator over the messages.
func (l *leaf) heads(yield func(itemHead) bool) {
	var h itemHead
	for at := 0; at < len(l.packed); {
		if at = l.headAt(at, &h); !yield(h) {
			return
		}
	}
}

func (l *leaf) measureLeaf() bounds {
	b := noBounds
	var h itemHead
	for at := 0; at < len(l.packed); {
		at = l.headAt(at, &h)
		b.include(new(h.bounds()))
	}
	return b
}

func (l *leaf) insert(m *tracked) {
	var room [192]byte
	h := m.head()
	h.rest = appendRest(room[:0], m)
	l.insertItem(&h)
}

func (l *leaf) insertItem(h *itemHead) {
	if l.count == 0 {
		l.base.seq, l.base.position, l.base.born, l.lastSeq = h.seq, h.position, h.times[byBirth], 0
	}
	var room [5 * binary.MaxVarintLen64]byte
	fields := binary.AppendVarint(room[2*binary.MaxVarintLen64:][:0], int64((h.times[byBirth]-l.base.born)/millisecond))
	fields = binary.AppendUvarint(fields, nearTime(h.times[byBirth], h.times[byUntil]))
	fields = binary.AppendUvarint(fields, zigzag(int64(h.position-l.base.position))<<1|flag(h.moved, 1))
	prefix := binary.AppendUvarint(binary.AppendVarint(room[:0], int64(h.seq-l.base.seq)), uint64(len(fields)+len(h.rest)))

	at, old, size := len(l.packed), l.packed, len(prefix)+len(fields)+len(h.rest)
	if h.seq < l.lastSeq {
		at, _, _ = l.locate(h.seq)
	}
	if len(old)+size > cap(old) { // append would double it
		l.packed = append(make([]byte, 0, len(old)+size*min(l.count+1, shelfNodeSize/4)), old[:at]...)
	}
	l.packed = l.packed[:len(old)+size]
	copy(l.packed[at+size:], old[at:])
	_ = append(append(append(l.packed[:at], prefix...), fields...), h.rest...)
	l.count, l.lastSeq = l.count+1, max(l.lastSeq, h.seq)
}

func (l *leaf) delete(seq uint64) {
	start, end, _ := l.locate(seq)
	l.packed, l.count = append(l.packed[:start], l.packed[end:]...), l.count-1
	if l.count > 0 && len(l.packed) < cap(l.packed)/2 {
		l.packed = slices.Clone(l.packed)
	}
}

// cut keeps the first n messages, and returns the others.
func (l *leaf) cut(n int) (right leaf) {
	var h itemHead
	at := 0
	for range n {
		at = l.headAt(at, &h)
	}
	right.join(&leaf{packed: l.packed[at:], base: l.base})
	l.packed, l.count, l.lastSeq = slices.Clone(l.packed[:at]), n, h.seq
	return right
}

func (l *leaf) join(other *leaf) {
	for h := range other.heads {
		l.insertItem(&h)
	}
}

func (l *leaf) cloneLeaf() leaf {
	clone := *l
	clone.packed = slices.Clone(l.packed)
	return clone
}

// nearTime packs a time that is zero, or likely to be close to another.
func nearTime(near, t Time) uint64 { return flag(t != 0, zigzag(int64(t-near))+1) }

func timeNear(near Time, packed uint64) Time {
	if packed == 0 {
		return 0
	}
	return near + Time(unzigzag(packed-1))
}

// These say what the rest of a packed message has. The commonest fit into one byte.
const (
	restGroup = 1 << iota
	restArrived
	restDelivery
	restReturned
	restTicket
	restDetail
	restQueueDelayed
	restReceiver
	restRare
	restWrapped
	restRejected
)

func appendRest(w writer, m *tracked) writer {
	parts := flag(m.group != 0 || m.priority != 0, restGroup) | flag(m.arrived != 0, restArrived) |
		flag(m.delivery != delivery{} || m.holdUntil|m.firstDelivered != 0, restDelivery) | flag(m.returned, restReturned) |
		flag(m.ticket != ticket{}, restTicket) | flag(m.detail != nil, restDetail) | flag(m.queueDelayed, restQueueDelayed) |
		flag(m.receiver != nil, restReceiver) | flag(m.redrives != 0 || m.earlier|m.snoozes != 0, restRare) |
		flag(m.wrapped, restWrapped) | flag(m.rejected, restRejected)
	w = appendNumbers(w, parts, uint64(m.size))
	if parts&restGroup != 0 {
		w = appendNumbers(w, m.group<<rankBits|rankOf(m.priority))
	}
	if parts&restArrived != 0 {
		w = appendNumbers(w, zigzag(int64((m.born-m.arrived)/millisecond)))
	}
	if parts&restDelivery != 0 {
		w = appendNumbers(w, m.term, uint64(m.deliveries), nearTime(m.born, m.holdUntil), nearTime(m.born, m.firstDelivered))
	}
	if parts&restTicket != 0 {
		w = appendNumbers(w, m.ticket.nextSeq-m.seq, m.ticket.number)
	}
	if parts&restRare != 0 {
		w = appendNumbers(w, uint64(m.redrives), uint64(m.earlier), uint64(m.snoozes))
	}
	if parts&restReceiver != 0 {
		w = appendText(appendNumbers(w, nearTime(m.born, m.receiver.at)), m.receiver.name)
	}
	if parts&restDetail != 0 {
		w = appendDetail(w, m.detail, m.born)
	}
	return w
}

// These append by value, unlike a writer's methods, so that a caller's buffer can stay on its stack.
func appendNumbers(p []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		p = binary.AppendUvarint(p, n)
	}
	return p
}

func appendText(p []byte, text string) []byte {
	return append(binary.AppendUvarint(p, uint64(len(text))), text...)
}

func appendDetail(p []byte, d *detail, born Time) []byte {
	p = appendText(appendError(p, d.lastError), d.source)
	p = appendNumbers(appendNumbers(p, uint64(len(d.skip))), d.skip...)
	p = appendNumbers(p, uint64(len(d.tries)))
	for i := range d.tries {
		t := &d.tries[i]
		p = appendNumbers(p, nearTime(born, t.at), nearTime(t.at, t.endedAt), uint64(t.delivery), uint64(t.attempt), uint64(t.ending))
		p = appendError(appendText(p, t.name), t.error)
	}
	if u := &d.unique; u.value != (digest{}) {
		p = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(p, u.value.high), u.value.low)
		p = appendNumbers(p, uint64(u.ifPending), uint64(u.maxWait), nearTime(born, u.since))
	}
	return p
}

// unpackAt fills in m, except for its status, and returns where the next message starts.
func (l *leaf) unpackAt(start int, m *tracked) (end int) {
	var h itemHead
	end = l.headAt(start, &h)
	r := reader{rest: h.rest}
	parts := r.number()
	*m = tracked{
		entry: entry{seq: h.seq, position: h.position, born: h.times[byBirth], size: uint32(r.number()), wrapped: parts&restWrapped != 0},
		until: h.times[byUntil], status: m.status,
		returned: parts&restReturned != 0, queueDelayed: parts&restQueueDelayed != 0, rejected: parts&restRejected != 0,
	}
	if parts&restGroup != 0 {
		both := lane(r.number())
		m.group, m.priority = both.group(), priorityOf(both.rank())
	}
	if parts&restArrived != 0 {
		m.arrived = m.born - Time(r.signed())*millisecond
	}
	if parts&restDelivery != 0 {
		m.delivery, m.holdUntil, m.firstDelivered = r.delivery(), timeNear(m.born, r.number()), timeNear(m.born, r.number())
	}
	if parts&restTicket != 0 {
		m.ticket = ticket{m.seq + r.number(), r.number()}
	}
	if parts&restRare != 0 {
		m.redrives, m.earlier, m.snoozes = uint16(r.number()), uint32(r.number()), uint32(r.number())
	}
	if parts&restReceiver != 0 {
		m.receiver = &receiver{timeNear(m.born, r.number()), r.text()}
	}
	if parts&restDetail != 0 {
		m.detail = r.unpackDetail(m.born)
	}
	return end
}

func (r *reader) unpackDetail(born Time) *detail {
	d := &detail{lastError: r.errorText(), source: r.text(), skip: r.numbers()}
	if n := r.number(); n > 0 {
		d.tries = make([]endedTry, n)
	}
	for i := range d.tries {
		t := &d.tries[i]
		t.at = timeNear(born, r.number())
		t.endedAt, t.delivery, t.attempt, t.ending = timeNear(t.at, r.number()), uint32(r.number()), uint32(r.number()), cause(r.number())
		t.name, t.error = r.text(), r.errorText()
	}
	if len(r.rest) > 0 {
		d.unique = r.uniqueness()
		d.unique.since = timeNear(born, r.number())
	}
	return d
}
