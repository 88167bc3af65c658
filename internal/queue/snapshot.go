package queue

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"io"
	"slices"
)

// A Snapshot is the state at one moment. It shares memory with the state, but
// may be used from another goroutine while that changes.
type Snapshot struct {
	totals totals
	store  uint64
	queues []stored
}

// Snapshot costs a few words for each queue and each few dozen messages.
func (s *State) Snapshot() *Snapshot {
	snap := &Snapshot{totals: s.totals, store: s.store, queues: make([]stored, 0, len(s.byID))}
	for _, q := range s.byID {
		snap.queues = append(snap.queues, stored{q.header, q.backlog.clone(), q.messages.clone(), q.keys.clone()})
	}
	return snap
}

// A Holding is one queue's or topic's copy of a message.
type Holding struct {
	Kind     Kind
	Name     string
	ID       ID
	Position uint64
	Size     uint32
}

// Holdings is an iterator over every message of every queue and topic.
func (s *Snapshot) Holdings(yield func(Holding) bool) {
	s.each(func(q *stored, position uint64, size uint32) bool {
		return yield(Holding{q.Kind, q.Name, ID(s.store + position), position, size})
	})
}

func (s *Snapshot) each(visit func(q *stored, position uint64, size uint32) bool) {
	for i := range s.queues {
		q := &s.queues[i]
		c := q.backlog.scan()
		for ; c.valid; c.advance() {
			if !visit(q, c.position, c.size) {
				return
			}
		}
		for it := range q.messages.all {
			if !visit(q, it.value.position, it.value.size) {
				return
			}
		}
	}
}

// Records is an iterator over the position and size of every live record. One
// that several queues hold comes several times.
func (s *Snapshot) Records(yield func(position uint64, size uint32) bool) {
	s.each(func(_ *stored, position uint64, size uint32) bool { return yield(position, size) })
}

// An encoded snapshot is a series of sections, each a kind, a length and that
// many bytes. Those of a queue follow its header.
const (
	sectionTotals   = 1
	sectionQueue    = 2
	sectionBacklog  = 3
	sectionMessages = 4
	sectionKeys     = 5
	sectionEnd      = 6
)

// sectionSize is the size past which a list goes on in another section.
const sectionSize = 64 << 10

// Encode writes the snapshot. Equal states give equal bytes.
func (s *Snapshot) Encode(out io.Writer) error {
	slices.SortFunc(s.queues, func(a, b stored) int { return cmp.Compare(a.ID, b.ID) })
	e := sectionWriter{out: out}
	e.json(sectionTotals, s.totals)
	for i := range s.queues {
		e.queue(&s.queues[i])
	}
	e.write(sectionEnd)
	return e.err
}

type sectionWriter struct {
	out io.Writer
	w   writer
	err error
}

func (e *sectionWriter) write(kind byte) {
	if e.err == nil {
		_, e.err = e.out.Write(binary.AppendUvarint([]byte{kind}, uint64(len(e.w))))
	}
	if e.err == nil {
		_, e.err = e.out.Write(e.w)
	}
	e.w = e.w[:0]
}

// writeOver ends a section that is longer than size.
func (e *sectionWriter) writeOver(size int, kind byte) {
	if len(e.w) > size {
		e.write(kind)
	}
}

func (e *sectionWriter) json(kind byte, v any) {
	encoded, err := json.Marshal(v)
	e.err = cmp.Or(e.err, err)
	e.w.bytes(encoded)
	e.write(kind)
}

func (e *sectionWriter) queue(q *stored) {
	e.json(sectionQueue, &q.header)

	var prev entry // each section starts from nothing
	c := q.backlog.scan()
	for ; c.valid && e.err == nil; c.advance() {
		e.w.entry(prev, c.entry)
		if prev = c.entry; len(e.w) > sectionSize {
			e.write(sectionBacklog)
			prev = entry{}
		}
	}
	e.writeOver(0, sectionBacklog)

	for it := range q.messages.all {
		e.w.message(&it.value)
		e.writeOver(sectionSize, sectionMessages)
	}
	e.writeOver(0, sectionMessages)

	for it := range q.keys.all {
		e.w.fixed(it.key.a)
		e.w.fixed(it.key.b)
		e.w.number(it.value.position)
		e.w.number(it.value.seq)
		e.w.time(it.value.at)
		e.writeOver(sectionSize, sectionKeys)
	}
	e.writeOver(0, sectionKeys)
}

// These flags share a number with the status.
const (
	statusBits      = 3
	queueDelayedBit = 4
	snoozedBit      = 8 // format 2
)

func (w *writer) message(m *message) {
	w.entry(entry{}, m.entry)
	w.number(uint64(m.status) | flag(m.queueDelayed, queueDelayedBit) | flag(m.snoozes > 0, snoozedBit))
	w.delivery(m.delivery)
	w.time(m.until)
	w.time(m.holdUntil)
	w.time(m.firstDelivered)
	w.number(m.group)
	w.number(uint64(m.earlier))
	w.number(uint64(m.redrives))
	details := m.details()
	w.text(details.lastError)
	w.text(details.source)
	w.numbers(details.skip)
	if m.snoozes > 0 {
		w.number(uint64(m.snoozes))
	}
}
