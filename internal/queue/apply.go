package queue

import (
	"fmt"
	"math"
	"time"
)

func (s *State) applyCreate(r *reader) {
	h := header{ID: r.number(), Kind: Kind(r.known("kind of queue", uint64(kinds-1))), Name: r.text(), Created: r.signed(), NextSeq: 1}
	h.Modified = h.Created
	if r.json(&h.Settings); r.err != nil {
		return
	}
	if s.salvaging && s.byName[h.Kind][h.Name] != nil { // the namesake's deletion is lost
		s.rename(s.byName[h.Kind][h.Name])
	}
	q, err := s.insert(h)
	if err != nil {
		r.fail("%v", err)
		return
	}
	s.adoptOrphans(q)
	s.touch(q)
}

// rename makes room for a namesake during a salvage.
func (s *State) rename(q *queue) {
	kept := q.stored
	s.drop(q)
	kept.Name, kept.Subscriptions = fmt.Sprintf("recovered-%d", kept.ID), nil
	if q, err := s.insert(kept.header); err == nil {
		for status := range statuses {
			kept.walk(status, 0, func(m message) bool { q.add(m); return true })
		}
		s.Discarded -= uint64(q.size())
	}
}

func (s *State) applyConfigure(r *reader, q *queue) {
	modified, settings := r.signed(), Settings{}
	if r.json(&settings); r.err == nil {
		settings.FIFO, settings.Ephemeral = q.Settings.FIFO, q.Settings.Ephemeral // the indexes depend on them
		s.removeSource(q)
		q.headerText += settings.textSize() - q.Settings.textSize()
		q.Modified, q.Settings = modified, settings
		s.addSource(q)
	}
}

func (s *State) applyPurge(r *reader, q *queue) {
	q.Counts.Purged += uint64(q.size())
	s.empty(q)
	if r.known("flags of a purge", 1) == 1 {
		q.keys, q.keyAges = sorted[keyUse]{}, sorted[uint64]{}
	}
}

// A target is a queue that a send or a move brings messages to.
type target struct {
	queue   *queue
	seq     uint64        // of the first message
	delay   time.Duration // of messages that bring none
	wrapped bool
	dropped bool // an ephemeral queue is full

	subscription uint64 // while deciding: its id in the topic
}

const (
	targetWrapped = 1 << iota
	targetDropped
)

func (w *writer) targets(list []target) {
	w.count(len(list))
	for _, t := range list {
		w.number(t.queue.ID)
		w.number(t.queue.NextSeq)
		w.number(uint64(t.delay))
		w.number(flag(t.wrapped, targetWrapped) | flag(t.dropped, targetDropped))
	}
}

func (s *State) readTargets(r *reader) []target {
	s.targets = s.targets[:0]
	for range r.count() {
		t := target{queue: s.subject(r, r.number()), seq: r.upTo(math.MaxInt64), delay: time.Duration(r.upTo(uint64(MaxDelay)))}
		flags := r.known("flags of a target", targetDropped<<1-1)
		t.wrapped, t.dropped = flags&targetWrapped != 0, flags&targetDropped != 0
		if r.err != nil {
			return nil
		}
		s.targets = append(s.targets, t)
	}
	return s.targets
}

// arrive gives a target its copy of m at time at. A message that has a time of
// its own keeps it in until; in a topic it keeps it for later.
func (s *State) arrive(r *reader, t *target, m message, at Time) {
	q := t.queue
	m.seq, m.wrapped, m.status, m.born = t.seq, m.wrapped || t.wrapped, Ready, at.roundedUp()
	t.seq++
	if !s.expect(r, m.seq >= q.NextSeq, q, m.seq) {
		return
	}
	q.NextSeq = m.seq + 1
	q.Counts.Arrived++
	q.Counts.ArrivedBytes += uint64(m.weight())
	if t.dropped {
		q.Counts.Dropped++
		return
	}
	if m.until == 0 && t.delay > 0 {
		m.until, m.queueDelayed = at.Add(t.delay), q.ordered()
	}
	if m.until <= at {
		m.until = 0
	} else if q.Kind == Queue {
		m.status, m.born = Delayed, m.until.roundedUp()
	}
	q.add(m)
}

// What a message in a send fact brings beside its record.
const (
	bringsDelay = 1 << iota
	bringsGroup
	bringsKey
	bringsAttempts
	bringsSkip
)

func (s *State) applySend(r *reader, origin *queue, end uint64) {
	at, seq := r.time(), r.upTo(math.MaxInt64)
	targets := s.readTargets(r)
	kept := len(targets) == 1 && targets[0].queue == origin
	for range r.count() {
		var m message
		var key pair
		brings := r.known("flags of a message", bringsSkip<<1-1)
		if brings&bringsDelay != 0 {
			m.until = at.Add(time.Duration(r.upTo(uint64(MaxDelay))))
		}
		if brings&bringsGroup != 0 {
			m.group = r.fixed()
		}
		if brings&bringsKey != 0 {
			key = pair{r.fixed(), r.fixed()}
		}
		if brings&bringsAttempts != 0 {
			m.deliveries = uint32(r.upTo(math.MaxUint32))
		}
		if brings&bringsSkip != 0 {
			m.setDetails(detail{skip: r.numbers()})
		}
		m.size = uint32(len(r.bytes()))
		m.position = end - uint64(len(r.rest)) - uint64(m.size)
		if m.size < recordOverhead {
			r.fail("a record of %d bytes", m.size)
			return
		}
		for i := range targets {
			s.arrive(r, &targets[i], m, at)
		}
		if brings&bringsKey != 0 {
			origin.rememberKey(key, keyUse{m.position, seq, at})
		}
		if seq++; !kept { // it only passes through a topic
			origin.NextSeq = max(origin.NextSeq, seq)
			origin.Counts.Arrived++
			origin.Counts.ArrivedBytes += uint64(m.weight())
			origin.Counts.add(handOutCause(targets))
		}
	}
}

func handOutCause(targets []target) cause {
	if len(targets) == 0 {
		return byDropping
	}
	return byHandOut
}

func (s *State) applyDeliver(r *reader, q *queue) {
	term, at := r.number(), r.time()
	until, holdUntil := at+r.time(), at+r.time()
	q.PacedAt = at - r.time()
	for seq := range r.runs {
		m, found := q.lift(seq)
		if !s.expect(r, found, q, seq) {
			continue
		}
		m.status, m.until, m.holdUntil, m.delivery = InFlight, until, holdUntil, m.nextDelivery(term)
		if m.firstDelivered == 0 {
			m.firstDelivered = at
		}
		q.place(m)
		q.groupsTurn = !q.grouped(&m)
		q.Counts.Delivered++
	}
}

func (m *message) nextDelivery(term uint64) delivery {
	return delivery{term, min(m.deliveries, math.MaxUint32-1) + 1}
}

func (s *State) applyExtend(r *reader, q *queue) {
	seq, latest, until, holdUntil := r.number(), r.delivery(), r.time(), r.time()
	if m, found := q.lift(seq); s.expect(r, found, q, seq) {
		m.status, m.until, m.holdUntil, m.delivery = InFlight, until, holdUntil, latest
		q.place(m)
		q.Counts.Extended++
	}
}

func (s *State) applyReturn(r *reader, q *queue) {
	why, until, lastError := r.cause(), r.time(), r.text()
	for seq := range r.runs {
		m, found := q.lift(seq)
		if !s.expect(r, found, q, seq) {
			continue
		}
		if m.status, m.until, m.queueDelayed = Ready, until, false; until != 0 {
			m.status = Delayed
		}
		if why == byRelease || why == bySnooze {
			m.holdUntil = 0
		}
		if why == bySnooze {
			m.snoozes++
		}
		if lastError != "" {
			details := m.details()
			details.lastError = lastError
			m.setDetails(details)
		}
		q.place(m)
		q.Counts.add(why)
	}
}

func (s *State) applyRemove(r *reader, q *queue) {
	why := r.cause()
	for seq := range r.runs {
		if m, found := q.remove(seq); s.expect(r, found, q, seq) {
			s.released += int64(m.size)
			q.Counts.add(why)
		}
	}
}

func (s *State) applyMove(r *reader, q *queue) {
	why, at := r.cause(), r.time()
	targets := s.readTargets(r)
	var moved uint64
	for seq := range r.runs {
		old, found := q.remove(seq)
		if !s.expect(r, found, q, seq) {
			for i := range targets {
				targets[i].seq++
			}
			continue
		}
		m := message{entry: old.entry, group: old.group, redrives: old.redrives}
		switch why {
		case byDeadLetter:
			m.deliveries, m.snoozes, m.earlier, m.firstDelivered = old.deliveries, old.snoozes, old.attempts(), old.firstDelivered
			m.setDetails(detail{lastError: old.details().lastError, source: q.Name})
		case byRedrive:
			m.redrives++
		default:
			m = old.handedOut()
			s.released += int64(m.size) // the targets may all drop it
		}
		for i := range targets {
			s.arrive(r, &targets[i], m, at)
		}
		q.Counts.add(why)
		moved++
	}
	if why == byRedrive {
		q.noteRedriven(moved, at)
	}
}

// applyShiftDelays moves the time of every message that waits for the queue's delay.
func applyShiftDelays(r *reader, q *queue) {
	shift, earliest := Time(r.signed()), r.time()
	var seqs []uint64
	q.walk(Delayed, 0, func(m message) bool {
		if m.queueDelayed {
			seqs = append(seqs, m.seq)
		}
		return true
	})
	for _, seq := range seqs {
		m, _ := q.remove(seq)
		m.until = max(m.until+shift, earliest)
		m.born = m.until.roundedUp()
		q.add(m)
	}
}
