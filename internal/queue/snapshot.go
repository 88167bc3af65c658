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

// A roster has every queue and topic in a row, so that a snapshot finds those that
// have changed without a look at the others.
type roster struct {
	queues []*queue
	frozen []*stored // each one's part of the next Snapshot, or nil if that is not prepared
}

func (r *roster) add(q *queue) {
	q.slot, r.queues, r.frozen = len(r.queues), append(r.queues, q), append(r.frozen, nil)
}

// remove gives q's slot to the last queue.
func (r *roster) remove(q *queue) {
	last := len(r.queues) - 1
	r.queues[q.slot], r.frozen[q.slot] = r.queues[last], r.frozen[last]
	r.queues[q.slot].slot, q.slot = q.slot, noSlot
	r.queues, r.frozen = slices.Delete(r.queues, last, last+1), slices.Delete(r.frozen, last, last+1)
}

const noSlot = -1 // of a queue that has been deleted

func (r *roster) thaw(q *queue) {
	if q.slot != noSlot {
		r.frozen[q.slot] = nil
	}
}

// Snapshot costs a word for each queue that [State.PrepareSnapshot] has seen as it is. Any
// other costs about a kilobyte, and a few words for each few dozen of its packed messages.
func (s *State) Snapshot() *Snapshot {
	queues := s.roster.frozen
	s.roster.frozen = make([]*stored, len(queues))
	for slot, frozen := range queues {
		if frozen == nil {
			queues[slot] = s.roster.queues[slot].freeze()
		}
	}
	return &Snapshot{totals: s.totals, store: s.store, queues: queues, schedules: slices.Clone(s.schedules)}
}

// PrepareSnapshot does one step of the next Snapshot's work ahead of it. Start
// from zero, and go on from what it returns until that is zero again.
func (s *State) PrepareSnapshot(from int) (next int) {
	const workPerQueue = 4 // while the collector runs, whoever allocates has to help it
	for work := 0; from < len(s.roster.queues); from++ {
		if work >= maxStep {
			return from
		}
		if q := s.roster.queues[from]; s.roster.frozen[from] == nil {
			s.roster.frozen[from] = q.freeze()
			work += workPerQueue + len(q.Subscriptions)/16 + q.packedSize()/1024
		}
	}
	return 0
}

func (q *queue) freeze() *stored {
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
