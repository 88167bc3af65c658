package queue

import "slices"

// A Snapshot is the state at one moment. It shares memory with the state, but
// may be used from another goroutine while that changes.
type Snapshot struct {
	totals    totals
	store     uint64
	queues    []stored
	schedules []*Schedule
}

// Snapshot costs a few words for each queue and each few dozen packed messages.
func (s *State) Snapshot() *Snapshot {
	snap := &Snapshot{totals: s.totals, store: s.store, queues: make([]stored, 0, len(s.byID)), schedules: slices.Clone(s.schedules)}
	for _, q := range s.byID {
		snap.queues = append(snap.queues, stored{q.header, q.clone(), q.keys.clone(), q.overrides.clone(), q.groupTimes.clone()})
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

func (s *Snapshot) holding(q *stored, e *entry) Holding {
	return Holding{q.Kind, q.Name, ID(s.store + e.position), e.position, e.size}
}

// Holdings is an iterator over every message of every queue and topic.
func (s *Snapshot) Holdings(yield func(Holding) bool) {
	s.each(func(q *stored, e *entry) bool { return yield(s.holding(q, e)) })
}

// Records is an iterator over the position and size of every live record. One
// that several queues hold comes several times.
func (s *Snapshot) Records(yield func(position uint64, size uint32) bool) {
	s.each(func(_ *stored, e *entry) bool { return yield(e.position, e.size) })
}

func (s *Snapshot) each(visit func(*stored, *entry) bool) {
	var c scan
	for i := range s.queues {
		q := &s.queues[i]
		for b := range q.packed {
			for c = q.packed[b].scan(); c.valid; c.advance() {
				if !visit(q, &c.entry) {
					return
				}
			}
		}
		for m := range q.messages.all().values {
			if !visit(q, &m.entry) {
				return
			}
		}
	}
}
