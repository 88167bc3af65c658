package queue

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
)

// Load fills an empty state from what [Snapshot.Encode] wrote. After an error
// the state holds what came before it.
func (s *State) Load(encoded io.Reader) error {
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
				q, r.err = s.insert(h)
				subscriptions[q] = list
			}
		case kind == sectionEnd:
			return s.resubscribe(subscriptions)
		case kind > sectionEnd:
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
		case sectionBacklog:
			if e = r.entry(e); q.checkEntry(r, e) {
				q.loadEntry(r, e)
			}
		case sectionMessages:
			if m := r.message(); q.checkEntry(r, m.entry) {
				q.loadMessage(r, m)
			}
		case sectionKeys:
			if key, use := (pair{r.fixed(), r.fixed()}), (keyUse{r.number(), r.number(), r.time()}); r.err == nil {
				q.rememberKey(key, use)
			}
		default:
			r.fail("there is no section of kind %d", kind)
		}
	}
}

func (q *queue) checkEntry(r *reader, e entry) bool {
	if e.seq >= q.NextSeq || e.size < recordOverhead || e.size > 2*MaxSendSize || e.born < 0 {
		r.fail("message %d of %s %q is impossible", e.seq, q.Kind, q.Name)
	}
	return r.err == nil
}

func (q *queue) loadEntry(r *reader, e entry) {
	if !q.backlog.accepts(e) || q.messages.size > 0 || q.ordered() {
		r.fail("message %d of %s %q is out of order", e.seq, q.Kind, q.Name)
		return
	}
	q.bytes += e.weight()
	q.backlog.push(e)
}

func (q *queue) loadMessage(r *reader, m message) {
	if _, twice := q.findTracked(m.seq); twice {
		r.fail("message %d of %s %q is there twice", m.seq, q.Kind, q.Name)
		return
	}
	// Tickets are not kept. Drawing one as of the message's arrival puts it
	// back among its peers in the backlog.
	next := q.NextSeq
	q.NextSeq = m.seq
	q.bytes += m.weight()
	q.track(&m)
	q.place(m)
	q.NextSeq = next
}

func (r *reader) message() message {
	e, state := r.entry(entry{}), r.known("state of a message", snoozedBit<<1-1)
	if state&statusBits >= uint64(statuses) {
		r.newer("unknown state of a message %d", state)
	}
	m := message{
		entry: e, status: Status(state & statusBits), queueDelayed: state&queueDelayedBit != 0, delivery: r.delivery(),
		until: r.time(), holdUntil: r.time(), firstDelivered: r.time(), group: r.number(),
		earlier: uint32(r.upTo(math.MaxUint32)), redrives: uint16(r.upTo(math.MaxUint16)),
	}
	m.setDetails(detail{r.text(), r.text(), r.numbers()})
	if state&snoozedBit != 0 {
		m.snoozes = uint32(r.upTo(math.MaxUint32))
	}
	return m
}
