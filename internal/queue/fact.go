package queue

import "fmt"

// A batch is facts end to end. Each starts with its kind and, but for the
// clock and the format, the id of the queue or topic that it is about. docs/facts.md gives
// the fields. The numbers here are the format: add, never change.
type factKind uint64

const (
	factClock       factKind = 1
	factCreate      factKind = 2
	factConfigure   factKind = 3
	factDrop        factKind = 4
	factPurge       factKind = 5
	factSubscribe   factKind = 6
	factUnsubscribe factKind = 7
	factSend        factKind = 8
	factDeliver     factKind = 9
	factExtend      factKind = 10
	factReturn      factKind = 11
	factRemove      factKind = 12
	factMove        factKind = 13
	factForgetKeys  factKind = 14
	factRedrive     factKind = 15
	factShiftDelays factKind = 16

	// Format 2.
	factFormat        factKind = 17
	factShow          factKind = 18
	factForgetOrphan  factKind = 19
	factUndeliverable factKind = 20

	factKinds = iota + 1
)

// A cause is why messages return, leave or move.
type cause uint64

const (
	byDelayEnding cause = iota
	byRelease
	byTimeout
	byDelete
	byCancel
	byRetention
	byDamage
	byDropping
	byDeadLetter
	byRedrive
	byHandOut
	bySnooze // format 2
	causes
)

// Apply adds a batch's facts to the state; at is the position of batch[0] in
// the log. It takes no decisions. After an error the state is of no use.
func (s *State) Apply(batch []byte, at uint64) error {
	r := reader{rest: batch}
	for end := at + uint64(len(batch)); len(r.rest) > 0; {
		position := end - uint64(len(r.rest))
		if s.applyFact(&r, end); r.err != nil {
			return fmt.Errorf("fact at position %d: %w", position, r.err)
		}
	}
	return nil
}

// Salvage is Apply for a log with gaps. It passes over facts about messages
// that it does not know, and makes up a queue named "recovered-N" for the
// messages of a queue whose creation is lost.
func (s *State) Salvage(batch []byte, at uint64) error {
	s.salvaging = true
	defer func() { s.salvaging = false }()
	return s.Apply(batch, at)
}

// applyFact reads one fact. The reader's bytes stop at position end.
func (s *State) applyFact(r *reader, end uint64) {
	kind := factKind(r.number())
	switch kind {
	case factClock:
		s.totals.Clock = Moment{r.time(), r.signed()}
		return
	case factCreate:
		s.applyCreate(r)
		return
	case factFormat:
		s.applyFormat(r)
		return
	}
	if kind >= factKinds {
		r.newer("unknown kind of fact %d", kind)
	}
	q := s.subject(r, r.number())
	if r.err != nil {
		return
	}
	switch kind {
	case factConfigure:
		s.applyConfigure(r, q)
	case factDrop:
		s.drop(q)
	case factPurge:
		s.applyPurge(r, q)
	case factSubscribe:
		s.applySubscribe(r, q)
	case factUnsubscribe:
		if subscriber := s.subject(r, r.number()); r.err == nil {
			s.unsubscribe(q, subscriber)
		}
	case factSend:
		s.applySend(r, q, end)
	case factDeliver:
		s.applyDeliver(r, q)
	case factExtend:
		s.applyExtend(r, q)
	case factReturn:
		s.applyReturn(r, q)
	case factRemove:
		s.applyRemove(r, q)
	case factMove:
		s.applyMove(r, q)
	case factForgetKeys:
		q.forgetOldestKeys(r.number())
	case factRedrive:
		applyRedrive(r, q)
	case factShiftDelays:
		applyShiftDelays(r, q)
	case factShow:
		s.applyShow(r, q)
	case factForgetOrphan:
		s.removeOrphan(q, r.text())
	case factUndeliverable:
		q.Counts.Undeliverable += r.number()
	default:
		r.fail("there is no fact of kind %d", kind)
	}
}

// subject returns the queue that a fact names, or fails the reader.
func (s *State) subject(r *reader, id uint64) *queue {
	q := s.byID[id]
	if q == nil && s.salvaging && r.err == nil {
		settings := DefaultSettings()
		settings.MaxMessageSize = MaxMessageSize
		q, _ = s.insert(header{ID: id, Name: fmt.Sprintf("recovered-%d", id), Settings: settings, NextSeq: 1})
	}
	if q == nil {
		r.fail("queue number %d does not exist", id)
		return nil
	}
	s.touch(q)
	return q
}

// expect fails the reader unless the state is as a fact takes it to be.
func (s *State) expect(r *reader, holds bool, q *queue, seq uint64) bool {
	if !holds && !s.salvaging {
		r.fail("message %d of %s %q is not as expected", seq, q.Kind, q.Name)
	}
	return holds
}
