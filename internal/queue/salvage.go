package queue

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// The methods here are for a repair, which writes their result as a checkpoint.
// A live broker calls none of them.

// Salvage is Apply for a log with gaps. It passes over facts about messages
// that it does not know, and makes up a queue named "recovered-N" for the
// messages of a queue whose creation is lost.
func (s *State) Salvage(batch []byte, at uint64) error {
	for end := at + uint64(len(batch)); len(batch) > 0; {
		r := s.applyFact(batch, end)
		if r.err == nil {
			batch = r.rest
		} else if id, missing := errors.AsType[missingQueue](r.err); missing {
			s.insertRecovered(header{ID: uint64(id), Settings: recoveredSettings(), NextSeq: 1})
		} else if namesake, taken := errors.AsType[nameTaken](r.err); taken { // its deletion is lost
			s.rename(namesake.queue)
		} else {
			return fmt.Errorf("fact at position %d: %w", end-uint64(len(batch)), r.err)
		}
	}
	return nil
}

func recoveredSettings() Settings {
	settings := DefaultSettings()
	settings.MaxMessageSize = MaxMessageSize
	return settings
}

// insertRecovered takes a header whose id is free, and gives it a free name.
func (s *State) insertRecovered(h header) *queue {
	h.Name, h.Subscriptions = s.freeName(h.Kind, cmp.Or(h.Name, fmt.Sprintf("recovered-%d", h.ID))), nil
	return s.insert(new(reader), h)
}

// rename makes room for a namesake.
func (s *State) rename(q *queue) {
	kept := q.stored
	s.applyDrop(nil, q)
	kept.Name = ""
	s.insertRecovered(kept.header).absorbMessages(&kept.contents)
	s.Discarded -= uint64(kept.size())
}

func (q *queue) absorbMessages(from *contents) {
	from.eachMessage(func(m *tracked) {
		if _, found := q.find(m.seq); !found {
			m.group, m.ticket = q.groupNumber(from.labelOf(m.group)), ticket{}
			q.add(m)
		}
	})
	q.state.refreshChangedGroups()
}

// A Summary describes one queue or topic.
type Summary struct {
	Kind     Kind
	Name     string
	Number   uint64
	Messages int
	// Unseen is how many sequence numbers went to no message that is known.
	Unseen uint64
	// Placeholder means that its creation is lost, and its name and settings with it.
	Placeholder bool
}

// Summaries lists the queues and then the topics, by name.
func (s *State) Summaries() (list []Summary) {
	for kind := range kinds {
		for _, name := range s.names[kind] {
			q := s.byName[kind][name]
			list = append(list, Summary{kind, name, q.ID, q.size(), q.NextSeq - 1 - q.Counts.Arrived, q.isPlaceholder()})
		}
	}
	return list
}

func (q *queue) isPlaceholder() bool { return q.Created == 0 }

// Reassemble fills an empty state from the pieces of a damaged snapshot, and what
// they lack from a state that was salvaged from the log up to the same moment.
func (s *State) Reassemble(pieces [][]byte, from *State) {
	encoded, partial := splice(pieces)
	_ = s.Load(bytes.NewReader(encoded)) // it keeps what it can
	if s.totals.Clock.Now < from.totals.Clock.Now {
		s.totals.Clock = from.totals.Clock
	}
	s.NextID, s.totals.Format = max(s.NextID, from.NextID), max(s.totals.Format, from.totals.Format)
	s.SigningKey = cmp.Or(s.SigningKey, from.SigningKey)
	for _, schedule := range from.schedules {
		if _, found := s.scheduleIndex(schedule.Name); !found {
			s.setSchedule(schedule)
		}
	}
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
		q = s.insertRecovered(from.header)
	}
	q.NextSeq = max(q.NextSeq, from.NextSeq)
	for o := range from.overrides.all().values {
		q.setOverride(*o)
	}
	q.absorbMessages(&from.contents)
	for key, use := range from.keys.all {
		q.keys.put(key, use)
	}
	q.keys.sort()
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
// A message that has lost only an error's text stays.
func (s *State) SetAsideAll(positions map[uint64]bool) (lost []Holding) {
	if len(positions) == 0 {
		return nil
	}
	for _, q := range s.byID {
		var seqs, withLostErrors []uint64
		q.eachMessage(func(m *tracked) {
			if m.forgetErrors(positions) {
				withLostErrors = append(withLostErrors, m.seq)
			}
			if positions[m.position] {
				seqs = append(seqs, m.seq)
				lost = append(lost, Holding{q.Kind, q.Name, s.idAt(m.position), m.position, m.size})
			}
		})
		for _, seq := range withLostErrors {
			m, _ := q.lift(seq)
			m.forgetErrors(positions)
			q.place(&m)
		}
		for _, seq := range seqs {
			q.remove(seq)
			q.Counts.add(byDamage)
		}
		keys := q.keys.clone()
		for key, use := range keys.all {
			if positions[use.position] {
				q.keys.forget(key)
			}
		}
	}
	s.refreshChangedGroups()
	slices.SortFunc(lost, func(a, b Holding) int { return cmp.Compare(a.Position, b.Position) })
	return lost
}

// SkipNumbers moves the next queue number and every next sequence number past those
// that lost facts may have used. An old receipt could otherwise name a new message.
// It also drops the placeholder queues that hold no message.
func (s *State) SkipNumbers(next func(known uint64) uint64) {
	s.NextID = next(s.NextID)
	for _, q := range s.byID {
		if q.Settings.History > 0 {
			q.Finishes = next(q.Finishes)
		}
		if q.NextSeq = next(q.NextSeq); q.isPlaceholder() && q.size() == 0 {
			s.applyDrop(nil, q)
		}
	}
}

// AdoptStrays puts strays, in order, into a new queue, and returns its name.
func (s *State) AdoptStrays(strays []Stray, wall time.Time) string {
	q := s.insertRecovered(header{ID: s.NextID, Name: "recovered", Settings: recoveredSettings(), NextSeq: 1, Created: wall.UnixNano(), Modified: wall.UnixNano()})
	now, to := s.Clock().Resume(wall), target{queue: q, seq: q.NextSeq}
	for _, stray := range strays {
		var group groupLabel
		if stray.Group != "" {
			group = groupLabel{groupHash(stray.Group), stray.Group}
		}
		to.arrive(new(reader), &tracked{entry: entry{position: stray.Position, size: stray.Size}}, group, now)
	}
	s.refreshChangedGroups()
	return q.Name
}

// A Stray is a sound record that no surviving fact puts in a queue.
type Stray struct {
	Position uint64
	Size     uint32
	Group    string
}

// MayStartRecord is a quick guess, which spares a search most checksums. It is
// right for every message sent between 2000 and 2116.
func MayStartRecord(p []byte) bool {
	const earliest, latest = 0x0d, 0x3f // the top byte of Unix nanoseconds
	if len(p) < recordOverhead {
		return false
	}
	era, parts := p[recordOverhead-2], p[recordOverhead-1]
	return earliest <= era && era <= latest && parts <= allParts
}

// ClaimedChecksum returns the plain CRC-32C that the rest of a record must have, going by its
// first four bytes and its position. A search finds the record's end with it.
func ClaimedChecksum(record []byte, position uint64) uint32 { return salted(record, position) }
