package queue

import "slices"

var factRemove = queueFact(12, 1, (*State).applyRemove)

func (d *Decider) remove(q *queue, why cause, seqs []uint64) {
	if len(seqs) > 0 {
		w := d.begin(factRemove, q)
		w.number(uint64(why))
		w.ranges(seqs)
		d.apply()
	}
}

func (s *State) applyRemove(r *reader, q *queue) {
	why := r.cause()
	for seq := range r.ranges {
		s.removeOne(r, q, seq, why, "")
	}
}

func (s *State) removeOne(r *reader, q *queue, seq uint64, why cause, text string) {
	if m, found := q.remove(seq); r.expect(found, q, seq) {
		s.released += int64(m.size) + m.storedErrorBytes()
		q.Counts.add(why)
		s.finished(q, &m, why, text)
	}
}

// Cancel removes a message in whatever state, and reports whether the queue or
// topic had it. A queue can hold several copies of one id, such as the dead
// letters of two subscribers; then sequence, which is otherwise optional, has
// to say which.
func (d *Decider) Cancel(kind Kind, name string, id ID, sequence uint64) (bool, error) {
	q, seq, err := d.openCopy(kind, name, id, sequence)
	if seq != 0 {
		d.report("cancel", q, 1, "id", id.String())
		d.remove(q, byCancel, []uint64{seq})
	}
	return seq != 0, err
}

// openCopy returns the seq of the one copy that a caller means, or zero.
func (d *Decider) openCopy(kind Kind, name string, id ID, sequence uint64) (*queue, uint64, error) {
	q, err := d.open(kind, name)
	if err != nil {
		return nil, 0, err
	}
	seqs := q.seqsAt(uint64(id) - d.state.store)
	if sequence != 0 {
		seqs = slices.DeleteFunc(seqs, func(seq uint64) bool { return seq != sequence })
	}
	switch len(seqs) {
	case 0:
		return q, 0, nil
	case 1:
		return q, seqs[0], nil
	}
	slices.Sort(seqs)
	return q, 0, refuse(ErrConflict, "%s %q holds %d copies of message %s: name one by its sequence, such as %d or %d",
		kind, name, len(seqs), id, seqs[0], seqs[1])
}

// SetAside removes every copy of a message whose record is damaged.
func (d *Decider) SetAside(kind Kind, name string, id ID) (bool, error) {
	q, err := d.open(kind, name)
	if err != nil {
		return false, err
	}
	seqs := q.seqsAt(uint64(id) - d.state.store)
	d.remove(q, byDamage, seqs)
	return len(seqs) > 0, nil
}

var factPurge = queueFact(5, 1, (*State).applyPurge)

// Purge removes every message, in whatever state, and returns their number.
func (d *Decider) Purge(kind Kind, name string, forgetKeys bool) (int, error) {
	q, err := d.state.lookup(kind, name)
	if err != nil {
		return 0, err
	}
	size := q.size()
	d.report("purge", q, size)
	d.begin(factPurge, q).number(flag(forgetKeys, 1))
	d.apply()
	d.events = append(d.events, Event{What: Purged, Kind: kind, Name: name, Before: q.NextSeq})
	return size, nil
}

func (s *State) applyPurge(r *reader, q *queue) {
	q.Counts.Purged += uint64(q.size())
	s.finishedPurge(q, q.size())
	s.empty(q)
	if r.known("flags of a purge", 1) == 1 {
		q.keys = keyTable{}
	}
}

func (s *State) finishedPurge(q *queue, count int) {
	if f := s.nextFinish(q, "purged"); f != nil {
		f.Purged = count
		s.historian.Finished(f)
	}
}

func (s *State) empty(q *queue) {
	s.released += q.bytes + q.errorBytes + int64(q.size())*recordOverhead
	q.contents, q.indexes = contents{}, indexes{}
}

func (q *queue) retentionDue() Time {
	if q.Settings.Retention == 0 || q.size() == 0 {
		return Never
	}
	return q.oldest().Add(q.Settings.Retention)
}

func (d *Decider) expire(q *queue) {
	seqs, bornBy := d.seqs[:0], d.Now.Add(-q.Settings.Retention)
	for born, seq := range q.ages.all().keys {
		if born > bornBy || len(seqs) == maxStep {
			break
		}
		seqs = append(seqs, seq)
	}
	for i := range q.shelves {
		for _, seq := range q.shelves[i].due(byBirth, bornBy) {
			if len(seqs) == maxStep {
				break
			}
			seqs = append(seqs, seq)
		}
	}
	for i := range q.packed {
		for s := q.packed[i].scan(); s.valid && s.born <= bornBy && len(seqs) < maxStep; s.advance() {
			seqs = append(seqs, s.seq)
		}
	}
	d.seqs = seqs
	d.remove(q, byRetention, seqs)
}
