package queue

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

// Load fills an empty state from what [Snapshot.Encode] wrote. After an error
// the state holds what came before it.
func (s *State) Load(encoded io.Reader) error {
	s.loading = true
	defer s.finishLoading()
	in := bufio.NewReader(encoded)
	var section bytes.Buffer
	var q *queue
	subscriptions := map[*queue][]subscription{} // a topic may precede its queues
	for {
		kind, err := readSection(in, &section)
		r := reader{rest: section.Bytes(), err: err}
		switch {
		case err != nil:
		case kind == sectionTotals:
			if r.json(&s.totals); s.totals.Format > Format {
				r.newer("unknown format %d", s.totals.Format)
			}
		case kind == sectionQueue:
			var h header
			if r.json(&h); r.err == nil {
				list := h.Subscriptions
				h.Subscriptions = nil
				q = s.insert(&r, h)
				subscriptions[q] = list
			}
		case kind == sectionSchedule:
			s.applyPutSchedule(&r)
		case kind == sectionEnd:
			return s.resubscribe(subscriptions)
		case kind > lastSection:
			r.newer("unknown section %d", kind)
		case q == nil:
			r.fail("section %d comes before any queue", kind)
		default:
			q.load(&r, kind)
		}
		if r.err != nil {
			delete(subscriptions, nil)
			_ = s.resubscribe(subscriptions) // a subscriber may lie past the error
			return r.err
		}
	}
}

func (s *State) finishLoading() {
	s.refreshChangedGroups()
	for _, q := range s.byID {
		q.keys.sort()
	}
	for _, names := range s.names {
		slices.Sort(names)
	}
	for _, names := range s.sources {
		slices.Sort(names)
	}
	s.loading, s.effort = false, 0
}

// readSection grows the buffer as bytes arrive, not on the word of the length.
func readSection(in *bufio.Reader, section *bytes.Buffer) (kind byte, err error) {
	section.Reset()
	var size uint64
	if kind, err = in.ReadByte(); err == nil {
		size, err = binary.ReadUvarint(in)
	}
	if err == nil {
		_, err = io.CopyN(section, in, int64(min(size, math.MaxInt64)))
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("%w: the state is cut short", ErrCorrupt)
	}
	return kind, err
}

func (s *State) resubscribe(subscriptions map[*queue][]subscription) (err error) {
	for topic, list := range subscriptions {
		for _, sub := range list {
			if q := s.byID[sub.Queue]; q != nil && q.Kind == Queue && topic.Kind == Topic {
				s.subscribe(topic, q, sub)
			} else {
				err = fmt.Errorf("%w: %s %q has a subscriber that does not exist", ErrCorrupt, topic.Kind, topic.Name)
			}
		}
	}
	return err
}

func (q *queue) load(r *reader, kind byte) {
	var e entry
	for len(r.rest) > 0 {
		switch kind {
		case sectionPlain, sectionLaned, sectionMoved:
			q.loadEntry(r, &e, slices.Index(backlogSections[:], kind))
		case sectionMessages:
			q.loadTracked(r)
		case sectionKeys:
			if key, use := r.keyUse(); r.err == nil {
				q.keys.add(key, use)
			}
		case sectionGroupNames:
			q.adoptName(r.text())
		case sectionOverrides:
			q.state.applyOverride(r, q)
		case sectionGroupTimes:
			q.state.applyGroupTimes(r, q)
		default:
			r.fail("there is no section of kind %d", kind)
		}
	}
}

// entry turns e into the entry after it.
func (r *reader) entry(e *entry) {
	step := r.differences(e)
	e.seq, e.wrapped = e.seq+step>>1, step&1 != 0
}

func (q *queue) checkEntry(r *reader, e *entry) bool {
	if e.seq == 0 || e.seq >= min(q.NextSeq, maxSeq) || e.size < recordOverhead || e.size > 2*MaxSendSize || e.born < 0 {
		r.fail("message %d of %s %q is impossible", e.seq, q.Kind, q.Name)
	}
	return r.err == nil
}

func (q *queue) loadEntry(r *reader, e *entry, into int) {
	var group groupLabel
	if r.entry(e); into != plainBacklog {
		group.hash, e.priority, e.redrives = r.fixed(), r.priority(), uint16(r.upTo(math.MaxUint16))
	}
	b := &q.packed[into]
	if !b.accepts(e) || into != movedBacklog && !b.continues(e) || into == plainBacklog && q.ordered() || q.trackedSize() > 0 {
		r.fail("message %d of %s %q is out of order", e.seq, q.Kind, q.Name)
	}
	if q.checkEntry(r, e) {
		e.group = q.groupNumber(group)
		q.pack(into, e)
	}
}

func (q *queue) loadTracked(r *reader) {
	m, group := r.tracked()
	if _, twice := q.findTracked(m.seq); twice {
		r.fail("message %d of %s %q is there twice", m.seq, q.Kind, q.Name)
	}
	if !q.checkEntry(r, &m.entry) {
		return
	}
	// Tickets are not kept. Drawing one as of the message's arrival puts it
	// back among its peers in the backlog.
	next := q.NextSeq
	q.NextSeq, m.group = m.seq, q.groupNumber(group)
	q.bytes += m.weight()
	q.trackUnique(&m)
	q.place(&m)
	q.NextSeq = next
}

func (r *reader) tracked() (m tracked, group groupLabel) {
	r.entry(&m.entry)
	state := r.known("state of a message", stateBits)
	if state&statusBits >= uint64(statuses) {
		r.newer("unknown state of a message %d", state)
		return m, group
	}
	m.status, m.queueDelayed = Status(state&statusBits), state&queueDelayedBit != 0
	m.rejected, m.returned = state&rejectedBit != 0, state&returnedBit != 0
	m.delivery, m.until, m.holdUntil, m.firstDelivered, group.hash = r.delivery(), r.time(), r.time(), r.time(), r.number()
	m.earlier, m.redrives = uint32(r.upTo(math.MaxUint32)), uint16(r.upTo(math.MaxUint16))
	details := detail{lastError: errorText{text: r.text()}, source: r.text(), skip: r.numbers()}
	if state&snoozedBit != 0 {
		m.snoozes = uint32(r.upTo(math.MaxUint32))
	}
	if state&priorityBit != 0 {
		m.priority = r.priority()
	}
	if state&uniqueBit != 0 {
		details.unique = r.uniqueness()
		details.unique.since = r.time()
	}
	if state&arrivedBit != 0 {
		m.arrived = m.born - Time(r.signed())*millisecond
	}
	if state&receiverBit != 0 {
		m.receiver = new(r.receiver())
	}
	if state&triesBit != 0 {
		details.tries = r.tries()
	}
	if state&errorBit != 0 {
		details.lastError = errorText{stored: r.extent()}
	}
	m.setDetails(details)
	return m, group
}
