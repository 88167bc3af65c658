package queue

import (
	"math"
	"slices"
)

var factSend = queueFact(8, 1, (*State).applySend)

// The fields that a message in a send fact may have beside its record, in their order.
const (
	sendsDelay = 1 << iota
	sendsGroup
	sendsKey
	sendsAttempts
	sendsSkip
	sendsPriority // format 2
	sendsUnique   // format 2
	sendFields    = 1<<iota - 1
)

// store writes the send fact for the count items that are no repeats.
func (d *Decider) store(q *queue, records []byte, items []preparedItem, sent []Sent, count int, targets []target) {
	seq, unused := q.NextSeq, flag(q.Settings.KeyWindow == 0, sendsKey)|flag(q.Kind != Topic || !isOnly(q, targets), sendsSkip)
	w := d.begin(factSend, q)
	w.time(d.Now)
	w.number(seq)
	w.targets(targets)
	w.count(count)
	*w = slices.Grow(*w, items[len(items)-1].end-items[0].start+4*count) // at once, or a large send is copied many times
	for i := range items {
		it := &items[i]
		if sent[i].Repeat {
			continue
		}
		d.writeFields(q, it, it.fields&^unused&^flag(d.followsKey(it), sendsKey))
		w.bytes(records[it.start:it.end])
		sent[i], seq = Sent{ID: d.state.idAt(d.saltLast(it.end - it.start)), Sequence: seq}, seq+1
	}
	d.apply()
}

func isOnly(q *queue, targets []target) bool { return len(targets) == 1 && targets[0].queue == q }

// followsKey is false in format 1, where the repeat could reach a leader that
// looks for every key.
func (d *Decider) followsKey(it *preparedItem) bool { return it.followsKey && d.state.Format() >= 2 }

// sentAfter works out the answer that a follower got when its request was first
// stored: its record lies just behind that of the item before it.
func (d *Decider) sentAfter(q *queue, before *Sent, previous, it *preparedItem) Sent {
	end := len(d.facts)
	d.writeFields(q, it, it.fields&^sendsKey)
	d.facts.count(it.end - it.start)
	distance := previous.end - previous.start + len(d.facts) - end
	d.facts = d.facts[:end]
	return Sent{ID: before.ID + ID(distance), Sequence: before.Sequence + 1, Repeat: true}
}

func (d *Decider) writeFields(q *queue, it *preparedItem, fields uint64) {
	w := &d.facts
	w.number(fields)
	if fields&sendsDelay != 0 {
		w.number(uint64(it.delay))
	}
	if fields&sendsGroup != 0 {
		w.fixed(it.group.hash)
	}
	if fields&sendsKey != 0 {
		w.digest(it.key)
	}
	if fields&sendsAttempts != 0 {
		w.number(uint64(it.attempts))
	}
	if fields&sendsSkip != 0 {
		w.numbers(d.skipList(q, it.skip))
	}
	if fields&sendsPriority != 0 {
		w.priority(it.priority)
	}
	if fields&sendsUnique != 0 {
		w.uniqueness(it.unique)
	}
}

func (r *reader) fields(m *tracked, at Time) (group groupLabel, key digest) {
	var details detail
	fields := r.known("fields of a message", sendFields)
	if fields&sendsDelay != 0 {
		m.until = at.Add(r.delay())
	}
	if fields&sendsGroup != 0 {
		group.hash = r.fixed()
	}
	if fields&sendsKey != 0 {
		key = r.digest()
	}
	if fields&sendsAttempts != 0 {
		m.deliveries = uint32(r.upTo(math.MaxUint32))
	}
	if fields&sendsSkip != 0 {
		details.skip = r.numbers()
	}
	if fields&sendsPriority != 0 {
		m.priority = r.priority()
	}
	if fields&sendsUnique != 0 {
		details.unique = r.uniqueness()
		details.unique.since = at
	}
	if fields&(sendsSkip|sendsUnique) != 0 {
		m.setDetails(details)
	}
	return group, key
}

func (s *State) applySend(r *reader, origin *queue) {
	at, seq := r.time(), r.upTo(math.MaxInt64)
	targets := s.readTargets(r)
	kept := isOnly(origin, targets)
	for range r.count() {
		var m tracked
		group, key := r.fields(&m, at)
		record := r.bytes()
		if m.size, m.position = uint32(len(record)), r.position()-uint64(len(record)); m.size < recordOverhead {
			r.fail("a record of %d bytes", m.size)
			return
		}
		for i := range targets {
			if group.hash != 0 && group.name == "" && targets[i].queue.byHash[group.hash] == nil {
				group.name = groupInRecord(record, group.hash)
			}
			targets[i].arrive(r, &m, group, at)
		}
		if key != (digest{}) {
			origin.keys.put(key, keyUse{m.position, seq, at})
		}
		if seq++; !kept {
			origin.passThrough(&m, seq, len(targets) > 0)
		}
	}
}

// passThrough counts a message that a topic did not keep.
func (q *queue) passThrough(m *tracked, nextSeq uint64, heard bool) {
	q.NextSeq = max(q.NextSeq, nextSeq)
	q.Counts.Arrived++
	q.Counts.ArrivedBytes += uint64(m.weight())
	if heard {
		q.Counts.add(byHandOut)
	} else {
		q.Counts.add(byDropping)
	}
}
