package queue

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

// The methods here change a state without facts. They are for a repair, which
// writes the result as a checkpoint.

// A Census describes one queue or topic.
type Census struct {
	Kind     Kind
	Name     string
	Number   uint64
	Messages int
	// Unseen is how many sequence numbers went to no message that is known.
	Unseen uint64
	// MadeUp means that its creation is lost, and its name and settings with it.
	MadeUp bool
}

// Census lists the queues and then the topics, by name.
func (s *State) Census() (list []Census) {
	for kind := range kinds {
		for _, name := range s.names[kind] {
			q := s.byName[kind][name]
			list = append(list, Census{kind, name, q.ID, q.size(), q.NextSeq - 1 - q.Counts.Arrived, q.madeUp()})
		}
	}
	return list
}

func (q *queue) madeUp() bool { return q.Created == 0 }

func (q *stored) eachMessage(visit func(message)) {
	for status := range statuses {
		q.walk(status, 0, func(m message) bool { visit(m); return true })
	}
}

// Complete fills an empty state from the pieces of a damaged snapshot, and what
// they lack from a state that was salvaged from the log up to the same moment.
func (s *State) Complete(pieces [][]byte, from *State) {
	encoded, partial := splice(pieces)
	_ = s.Load(bytes.NewReader(encoded)) // it keeps what it can
	if s.totals.Clock.Now < from.totals.Clock.Now {
		s.totals.Clock = from.totals.Clock
	}
	s.NextID, s.totals.Format = max(s.NextID, from.NextID), max(s.totals.Format, from.totals.Format)
	absent := map[uint64]bool{}
	for _, id := range slices.Sorted(maps.Keys(from.byID)) {
		if absent[id] = s.byID[id] == nil; absent[id] || partial[id] {
			s.absorb(from.byID[id])
		}
	}
	for _, topic := range from.byID {
		for _, sub := range topic.Subscriptions {
			if absent[topic.ID] || absent[sub.Queue] {
				s.subscribe(s.byID[topic.ID], s.byID[sub.Queue], sub)
			}
		}
	}
}

// splice joins the whole sections of each piece, from its first queue on. It also
// returns the queues that a piece ends in the middle of.
func splice(pieces [][]byte) (encoded []byte, partial map[uint64]bool) {
	partial = map[uint64]bool{}
	for i, piece := range pieces {
		for ; i > 0 && len(piece) > 0; piece = piece[1:] {
			if _, found := queueAt(piece); found {
				break
			}
		}
		var current uint64
		for kind, rest := splitSection(piece); kind != 0; kind, rest = splitSection(piece) {
			if id, found := queueAt(piece); found || kind == sectionEnd {
				current = id
			}
			encoded, piece = append(encoded, piece[:len(piece)-len(rest)]...), rest
		}
		partial[current] = true
	}
	return encoded, partial
}

// splitSection returns a kind of zero unless p starts with a whole section.
func splitSection(p []byte) (kind uint64, rest []byte) {
	r := reader{rest: p}
	kind = r.number()
	if r.bytes(); r.err != nil {
		return 0, nil
	}
	return kind, r.rest
}

// queueAt reports whether p starts with a queue's header.
func queueAt(p []byte) (id uint64, found bool) {
	if p[0] != sectionQueue {
		return 0, false
	}
	outer := reader{rest: p[1:]}
	section := reader{rest: outer.bytes()}
	var h header
	section.json(&h)
	return h.ID, section.err == nil && len(section.rest) == 0 && h.ID != 0
}

func (s *State) absorb(from *queue) {
	q := s.byID[from.ID]
	if q == nil {
		h := from.header
		h.Name, h.Subscriptions = s.freeName(h.Kind, h.Name), nil
		q, _ = s.insert(h) // both its id and its name are free
	}
	q.NextSeq = max(q.NextSeq, from.NextSeq)
	from.eachMessage(func(m message) {
		if _, found := q.find(m.seq); !found {
			q.add(m)
		}
	})
	for it := range from.keys.all {
		q.rememberKey(it.key, it.value)
	}
}

func (s *State) freeName(kind Kind, wanted string) string {
	name := wanted
	for n := 2; s.byName[kind][name] != nil; n++ {
		name = fmt.Sprintf("%.*s_%d", MaxNameLength-8, wanted, n)
	}
	return name
}

// SetAsideAll counts as damaged every message whose record is at one of the
// positions, and returns them. It forgets their keys, so they can be sent again.
func (s *State) SetAsideAll(positions map[uint64]bool) (lost []Holding) {
	if len(positions) == 0 {
		return nil
	}
	for _, q := range s.byID {
		var seqs []uint64
		q.eachMessage(func(m message) {
			if positions[m.position] {
				seqs = append(seqs, m.seq)
				lost = append(lost, Holding{q.Kind, q.Name, s.idAt(m.position), m.position, m.size})
			}
		})
		for _, seq := range seqs {
			q.remove(seq)
			q.Counts.add(byDamage)
		}
		keys := q.keys.clone()
		for it := range keys.all {
			if positions[it.value.position] {
				q.keys.take(it.key)
				q.keyAges.take(pair{uint64(it.value.at), it.key.a})
			}
		}
	}
	slices.SortFunc(lost, func(a, b Holding) int { return cmp.Compare(a.Position, b.Position) })
	return lost
}

// Leap moves the next queue number and every next sequence number past those
// that lost facts may have used. An old receipt could otherwise name a new message.
// It also drops the made-up queues that nothing was saved of.
func (s *State) Leap(next func(known uint64) uint64) {
	s.NextID = next(s.NextID)
	for _, q := range s.byID {
		if q.NextSeq = next(q.NextSeq); q.madeUp() && q.size() == 0 {
			s.drop(q)
		}
	}
}

// Shelter puts strays, in order, into a new queue, and returns its name.
func (s *State) Shelter(strays []Stray, wall time.Time) string {
	settings := DefaultSettings()
	settings.MaxMessageSize = MaxMessageSize
	h := header{ID: s.NextID, Name: s.freeName(Queue, "recovered"), Settings: settings, NextSeq: 1}
	h.Created, h.Modified = wall.UnixNano(), wall.UnixNano()
	q, _ := s.insert(h) // both its id and its name are free
	now, to := s.Clock().Resume(wall), target{queue: q, seq: q.NextSeq}
	for _, stray := range strays {
		s.arrive(new(reader), &to, message{entry: entry{position: stray.Position, size: stray.Size}, group: stray.group}, now)
	}
	return q.Name
}
