package queue

import (
	"cmp"
	"slices"
)

// A search reads records, so the broker runs it outside its lock. The calls here
// hand it a queue's messages in steps, and act on what it has found.

// A Scope is the messages that a queue or topic had been given when a search began.
type Scope struct {
	Kind   Kind
	Name   string
	Number uint64 // see Info.Number
	Before uint64 // the Sequence of the first arrival after that
}

// Scope begins a search.
func (d *Decider) Scope(kind Kind, name string) (Scope, error) {
	q, err := d.open(kind, name)
	if err != nil {
		return Scope{}, err
	}
	return Scope{kind, name, q.ID, q.NextSeq}, nil
}

func (d *Decider) inScope(in Scope) (*queue, error) {
	if q := d.state.byID[in.Number]; q != nil {
		return q, nil
	}
	return nil, refuse(ErrNotFound, "%s %q was deleted", in.Kind, in.Name)
}

// Scan appends up to limit messages in one status, or in any, in the order of
// arrival from the Sequence from on. It appends fewer only at the end.
func (d *Decider) Scan(into []Delivery, in Scope, status Status, from uint64, limit int) ([]Delivery, error) {
	q, err := d.inScope(in)
	if err != nil {
		return nil, err
	}
	for _, m := range d.firstIn(q, status, from, limit) {
		if m.seq < in.Before {
			into = d.showWithTries(into, q, &m)
		}
	}
	return into, nil
}

func (d *Decider) firstIn(q *queue, status Status, from uint64, limit int) []tracked {
	d.picks = d.picks[:0]
	for each := range statuses {
		if end := len(d.picks) + limit; status == each || status == AnyStatus {
			q.walk(each, from, func(m *tracked) bool {
				d.picks = append(d.picks, *m)
				return len(d.picks) < end
			})
		}
	}
	slices.SortFunc(d.picks, func(a, b tracked) int { return cmp.Compare(a.seq, b.seq) })
	return d.picks[:min(limit, len(d.picks))]
}

// Copies appends every copy of the message with that id.
func (d *Decider) Copies(into []Delivery, in Scope, id ID) ([]Delivery, error) {
	q, err := d.inScope(in)
	if err != nil {
		return nil, err
	}
	for _, seq := range q.seqsAt(uint64(id) - d.state.store) {
		if m, _ := q.find(seq); seq < in.Before {
			into = d.showWithTries(into, q, &m)
		}
	}
	return into, nil
}

// CheckFilteredPurge refuses one that could not be written.
func (d *Decider) CheckFilteredPurge() error { return d.needFormat(2, "a purge with a filter") }

// PurgeSome is one step of a purge with a filter. Of the messages with these
// rising sequence numbers it removes those that still have the status, and
// returns their number.
func (d *Decider) PurgeSome(in Scope, status Status, seqs []uint64) (int, error) {
	q, err := d.inScope(in)
	if err = cmp.Or(err, d.CheckFilteredPurge()); err != nil {
		return 0, err
	}
	d.seqs = d.seqs[:0]
	for _, seq := range seqs {
		if m, found := q.find(seq); found && (status == AnyStatus || status == m.status) {
			d.seqs = append(d.seqs, seq)
		}
	}
	if len(d.seqs) > 0 {
		d.begin(factPurgeSome, q).ranges(d.seqs)
		d.apply()
	}
	return len(d.seqs), nil
}

var factPurgeSome = queueFact(34, 2, func(s *State, r *reader, q *queue) {
	for seq := range r.ranges {
		if m, found := q.remove(seq); r.expect(found, q, seq) {
			s.released += int64(m.size) + m.storedErrorBytes()
			q.Counts.Purged++
			q.Purging++
		}
	}
})

// EndPurge makes the one entry in the history for the steps that removed count messages.
func (d *Decider) EndPurge(in Scope, count int) {
	if q := d.state.byID[in.Number]; q != nil && count > 0 {
		d.report("purge", q, count, "filtered", "true")
		d.begin(factEndPurge, q).count(count)
		d.apply()
	}
}

// EndInterruptedPurges is EndPurge for those that an earlier term began.
func (d *Decider) EndInterruptedPurges() {
	var open []*queue
	for _, q := range d.state.byID {
		if q.Purging > 0 {
			open = append(open, q)
		}
	}
	slices.SortFunc(open, func(a, b *queue) int { return cmp.Compare(a.ID, b.ID) })
	for _, q := range open {
		d.EndPurge(Scope{Number: q.ID}, int(q.Purging))
	}
}

var factEndPurge = queueFact(35, 2, func(s *State, r *reader, q *queue) {
	count := min(r.number(), q.Purging)
	q.Purging -= count
	s.finishedPurge(q, int(count))
})
