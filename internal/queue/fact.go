package queue

import (
	"cmp"
	"fmt"
)

// A batch is facts end to end. Each starts with the number of its kind and, if
// it is about a queue or topic, that one's id. docs/facts.md gives the fields.
//
// Each kind is declared in the file that writes and applies it. Its number and
// its fields are the format: add, never change.
type factKind struct {
	number uint64
	format int // the first that has it
	apply  func(*State, *reader, *queue)
	global bool // it is about no queue that exists
}

var factKinds [64]*factKind

// queueFact declares a kind of fact that is about a queue or topic.
func queueFact(number uint64, format int, apply func(*State, *reader, *queue)) *factKind {
	if factKinds[number] != nil {
		panic(fmt.Sprintf("queue: fact %d is declared twice", number))
	}
	factKinds[number] = &factKind{number: number, format: format, apply: apply}
	return factKinds[number]
}

func globalFact(number uint64, format int, apply func(*State, *reader)) *factKind {
	kind := queueFact(number, format, func(s *State, r *reader, _ *queue) { apply(s, r) })
	kind.global = true
	return kind
}

// Apply adds a batch's facts to the state; at is the position of batch[0] in
// the log. It takes no decisions. After an error the state is of no use.
func (s *State) Apply(batch []byte, at uint64) error {
	for end := at + uint64(len(batch)); len(batch) > 0; {
		r := s.applyFact(batch, end)
		if r.err != nil || r.mismatch != nil {
			return fmt.Errorf("fact at position %d: %w", end-uint64(len(batch)), cmp.Or(r.err, r.mismatch))
		}
		batch = r.rest
	}
	return nil
}

// applyFact applies the first of the facts, whose bytes stop at position end.
func (s *State) applyFact(facts []byte, end uint64) *reader {
	r := &s.reader
	*r = reader{rest: facts, end: end}
	number := r.number()
	s.effort += factEffort
	switch {
	case number == 0:
		r.fail("there is no fact of kind 0")
	case number >= uint64(len(factKinds)) || factKinds[number] == nil:
		r.newer("unknown kind of fact %d", number)
	case factKinds[number].global:
		factKinds[number].apply(s, r, nil)
	default:
		if q := s.subject(r, r.number()); r.err == nil {
			factKinds[number].apply(s, r, q)
		}
	}
	s.refreshChangedGroups()
	return r
}

// A missingQueue is the id in a fact about a queue that does not exist. Facts
// name their queues before they change anything.
type missingQueue uint64

func (id missingQueue) Error() string {
	return fmt.Sprintf("queue number %d does not exist", uint64(id))
}

// subject returns the queue that a fact names, or fails the reader.
func (s *State) subject(r *reader, id uint64) *queue {
	q := s.byID[id]
	if q == nil {
		r.failWith(missingQueue(id))
		return nil
	}
	s.touch(q)
	return q
}

// expect notes a mismatch unless the state is as a fact takes it to be. The
// fact then passes over that message.
func (r *reader) expect(holds bool, q *queue, seq uint64) bool {
	if !holds && r.mismatch == nil {
		r.mismatch = fmt.Errorf("%w: message %d of %s %q is not as expected", ErrCorrupt, seq, q.Kind, q.Name)
	}
	return holds
}
