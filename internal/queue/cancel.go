package queue

import (
	"fmt"
	"slices"
)

// Cancel removes a message in whatever state, and reports whether the queue or
// topic had it. A queue can hold several copies of one id, such as the dead
// letters of two subscribers; then sequence, which is otherwise optional, has
// to say which.
func (d *Decider) Cancel(kind Kind, name string, id ID, sequence uint64) (bool, error) {
	q, err := d.open(kind, name)
	if err != nil {
		return false, err
	}
	seqs := q.seqsAt(uint64(id) - d.state.store)
	if sequence != 0 {
		seqs = slices.DeleteFunc(seqs, func(seq uint64) bool { return seq != sequence })
	}
	if len(seqs) > 1 {
		slices.Sort(seqs)
		return false, refuse(ErrConflict, "%s %q holds %d copies of message %s: name one by its sequence, such as %s",
			kind, name, len(seqs), id, fmt.Sprint(seqs[0], " or ", seqs[1]))
	}
	d.remove(q, byCancel, seqs)
	return len(seqs) > 0, nil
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
