package queue

import "slices"

// A Snapshot is the state at one moment. It shares memory with the state, but
// may be used from another goroutine while that changes.
type Snapshot struct {
	totals    totals
	store     uint64
	queues    []*stored
	schedules []*Schedule
}

// Snapshot costs a few hundred bytes for each queue that [State.PrepareSnapshot]
// has not seen as it is, and a few words for each few dozen of its packed messages.
func (s *State) Snapshot() *Snapshot {
	snap := &Snapshot{totals: s.totals, store: s.store, queues: make([]*stored, 0, len(s.byID)), schedules: slices.Clone(s.schedules)}
	for _, q := range s.byID {
		snap.queues, q.frozen = append(snap.queues, q.freeze()), nil
	}
	return snap
}

// PrepareSnapshot does one step of the next Snapshot's work ahead of it. Start
// from zero, and go on from what it returns until that is zero again.
func (s *State) PrepareSnapshot(from int) (next int) {
	queues, topics := s.names[Queue], s.names[Topic]
	for work := 0; from < len(queues)+len(topics); from++ {
		var q *queue
		switch {
		case work >= maxStep:
			return from
		case from < len(queues):
			q = s.byName[Queue][queues[from]]
		default:
			q = s.byName[Topic][topics[from-len(queues)]]
		}
		q.frozen = q.freeze()
		work += 1 + len(q.Subscriptions)/16 + q.packedSize()/1024
	}
	return 0
}

func (q *queue) freeze() *stored {
	if q.frozen != nil {
		return q.frozen
	}
	frozen := &stored{q.header, q.clone(), q.keys.clone(), q.overrides.clone(), q.groupTimes.clone()}
	frozen.Subscriptions, frozen.Orphans = slices.Clone(q.Subscriptions), slices.Clone(q.Orphans)
	return frozen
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
	s.each(func(q *stored, e *entry) bool { return yield(s.holding(q, e)) }, func(Extent) bool { return true })
}

// Records is an iterator over the position and size of every live record: those
// of messages, and of their errors. One that is needed several times comes several times.
func (s *Snapshot) Records(yield func(position uint64, size uint32) bool) {
	s.each(func(_ *stored, e *entry) bool { return yield(e.position, e.size) }, func(e Extent) bool { return yield(e.Position, e.Size) })
}

func (s *Snapshot) each(visit func(*stored, *entry) bool, visitError func(Extent) bool) {
	var c scan
	for _, q := range s.queues {
		for b := range q.packed {
			for c = q.packed[b].scan(); c.valid; c.advance() {
				if !visit(q, &c.entry) {
					return
				}
			}
		}
		more := q.trackedSize() == 0 || q.eachTracked(func(m *tracked) bool {
			for e := range m.storedErrors {
				if !visitError(e) {
					return false
				}
			}
			return visit(q, &m.entry)
		})
		if !more {
			return
		}
	}
}
