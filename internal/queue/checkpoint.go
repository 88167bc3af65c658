package queue

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"io"
	"slices"
)

// An encoded snapshot is a series of sections, each a kind, a length and that
// many bytes. Those of a queue follow its header.
const (
	sectionTotals   = 1
	sectionQueue    = 2
	sectionPlain    = 3
	sectionMessages = 4
	sectionKeys     = 5
	sectionEnd      = 6

	// Format 2.
	sectionLaned      = 7
	sectionMoved      = 8
	sectionGroupNames = 9
	sectionOverrides  = 10
	sectionGroupTimes = 11
	sectionSchedule   = 12 // belongs to no queue

	lastSection = sectionSchedule
)

var backlogSections = [backlogs]byte{plainBacklog: sectionPlain, lanedBacklog: sectionLaned, movedBacklog: sectionMoved}

// sectionSize is the size past which a list goes on in another section.
const sectionSize = 64 << 10

// Encode writes the snapshot. Equal states give equal bytes.
func (s *Snapshot) Encode(out io.Writer) error {
	slices.SortFunc(s.queues, func(a, b *stored) int { return cmp.Compare(a.ID, b.ID) })
	e := sectionWriter{out: out}
	e.json(s.totals)
	e.write(sectionTotals)
	for _, schedule := range s.schedules {
		e.json(schedule)
		e.write(sectionSchedule)
	}
	for _, q := range s.queues {
		e.queue(q)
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

func (e *sectionWriter) json(v any) {
	encoded, err := json.Marshal(v)
	e.err = cmp.Or(e.err, err)
	e.w.bytes(encoded)
}

// writeIndex writes each item of an index with write, in sections of one kind.
func writeIndex[Major integer, V any](e *sectionWriter, kind byte, x *index[Major, uint64, V], write func(Major, uint64, *V)) {
	c := x.all()
	for major, minor, value := c.next(); value != nil; major, minor, value = c.next() {
		write(major, minor, value)
		e.writeOver(sectionSize, kind)
	}
	e.writeOver(0, kind)
}

func (e *sectionWriter) queue(q *stored) {
	e.json(&q.header)
	e.write(sectionQueue)
	for b, kind := range backlogSections {
		e.backlog(q, b, kind)
	}
	q.eachTracked(func(m *tracked) bool {
		e.w.tracked(m, q.labelOf(m.group).hash)
		e.writeOver(sectionSize, sectionMessages)
		return e.err == nil
	})
	e.writeOver(0, sectionMessages)
	for key, use := range q.keys.all {
		e.w.keyUse(key, use)
		e.writeOver(sectionSize, sectionKeys)
	}
	e.writeOver(0, sectionKeys)
	e.groupNames(q)
	writeIndex(e, sectionOverrides, &q.overrides, func(_, _ uint64, o **override) { e.json(*o) })
	writeIndex(e, sectionGroupTimes, &q.groupTimes, func(hash, _ uint64, times *groupTimes) { e.w.groupTimes(hash, *times) })
}

func (e *sectionWriter) backlog(q *stored, b int, kind byte) {
	var prev entry // each section starts from nothing
	c := q.packed[b].scan()
	for ; c.valid && e.err == nil; c.advance() {
		if e.w.entry(&prev, &c.entry); b != plainBacklog {
			e.w.fixed(q.labelOf(c.group).hash)
			e.w.priority(c.priority)
			e.w.number(uint64(c.redrives))
		}
		if prev = c.entry; len(e.w) > sectionSize {
			e.write(kind)
			prev = entry{}
		}
	}
	e.writeOver(0, kind)
}

// groupNames sorts them, since the groups' numbers are no part of the state.
func (e *sectionWriter) groupNames(q *stored) {
	names := make([]string, 0, q.groups.size)
	for g := range q.groups.all().values {
		if g.name != "" {
			names = append(names, g.name)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		e.w.text(name)
		e.writeOver(sectionSize, sectionGroupNames)
	}
	e.writeOver(0, sectionGroupNames)
}

func (w *writer) entry(prev, e *entry) {
	w.differences((e.seq-prev.seq)<<1|flag(e.wrapped, 1), prev, e)
}

// These flags share a number with a tracked message's status.
const (
	statusBits      = 3
	queueDelayedBit = 4

	// Format 2.
	snoozedBit  = 8
	priorityBit = 16
	uniqueBit   = 32
	rejectedBit = 64
	returnedBit = 128
	arrivedBit  = 256
	receiverBit = 512
	triesBit    = 1024
	errorBit    = 2048

	stateBits = errorBit<<1 - 1
)

func (w *writer) tracked(m *tracked, groupHash uint64) {
	details := cmp.Or(m.detail, &noDetail)
	w.entry(&entry{}, &m.entry)
	w.number(uint64(m.status) | flag(m.queueDelayed, queueDelayedBit) | flag(m.snoozes > 0, snoozedBit) |
		flag(m.priority != 0, priorityBit) | flag(m.hasUnique(), uniqueBit) | flag(m.rejected, rejectedBit) | flag(m.returned, returnedBit) |
		flag(m.arrived != 0, arrivedBit) | flag(m.receiver != nil, receiverBit) | flag(len(details.tries) > 0, triesBit) |
		flag(details.lastError.stored.Size > 0, errorBit))
	w.delivery(m.delivery)
	w.time(m.until)
	w.time(m.holdUntil)
	w.time(m.firstDelivered)
	w.number(groupHash)
	w.number(uint64(m.earlier))
	w.number(uint64(m.redrives))
	w.text(details.lastError.text)
	w.text(details.source)
	w.numbers(details.skip)
	if m.snoozes > 0 {
		w.number(uint64(m.snoozes))
	}
	if m.priority != 0 {
		w.priority(m.priority)
	}
	if m.hasUnique() {
		w.uniqueness(&m.unique)
		w.time(m.unique.since)
	}
	if m.arrived != 0 {
		w.signed(int64((m.born - m.arrived) / millisecond))
	}
	if m.receiver != nil {
		w.receiver(m.receiver)
	}
	if len(details.tries) > 0 {
		w.tries(details.tries)
	}
	if details.lastError.stored.Size > 0 {
		w.extent(details.lastError.stored)
	}
}
