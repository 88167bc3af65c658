package queue

import (
	"cmp"
	"time"
)

// A queue delivers only the oldest message of each unique value, so two are
// never held together. A FIFO queue and a topic only carry the value along.

// IfPending says what a send does if its unique value already has messages.
type IfPending uint8

// The choices. The numbers are the format.
const (
	Keep    IfPending = iota // stores nothing if one of them was never delivered
	Replace                  // removes those that are not in flight
	Skip                     // stores nothing
	Join                     // stores it behind them, as an import does
	ifPendingChoices
)

// Effect is what a send did.
type Effect uint8

// The effects.
const (
	Stored Effect = iota
	Kept          // nothing was stored, and the answer names the message that is pending
	Replaced
)

func (e Effect) String() string { return [...]string{"stored", "kept", "replaced"}[e] }

type uniqueness struct {
	value     digest // of the group and the value
	ifPending IfPending
	maxWait   time.Duration
	since     Time // of the first send that is still pending
}

const uniquenessSize = 36

func (w *writer) uniqueness(u *uniqueness) {
	w.digest(u.value)
	w.number(uint64(u.ifPending))
	w.number(uint64(u.maxWait))
}

func (r *reader) uniqueness() uniqueness {
	return uniqueness{value: r.digest(), ifPending: IfPending(r.known("if_pending", uint64(ifPendingChoices-1))), maxWait: r.delay()}
}

func (m *tracked) hasUnique() bool { return m.detail != nil && m.unique.value != digest{} }

func (q *queue) enforcesUnique() bool { return q.Kind == Queue && !q.Settings.FIFO }

// messagesOf is an iterator over the seqs of a value's messages, oldest first.
func (q *queue) messagesOf(value digest) func(yield func(seq uint64) bool) {
	return func(yield func(uint64) bool) {
		c := q.uniques.from(value.high, 0)
		for high, seq, low := c.next(); low != nil && high == value.high; high, seq, low = c.next() {
			if *low == value.low && !yield(seq) {
				return
			}
		}
	}
}

func (q *queue) firstOf(value digest) uint64 {
	for seq := range q.messagesOf(value) {
		return seq
	}
	return 0
}

func (q *queue) newestOf(value digest) (newest uint64, count int) {
	for seq := range q.messagesOf(value) {
		newest, count = seq, count+1
	}
	return newest, count
}

func (q *queue) waitsBehindItsValue(m *tracked) bool {
	return m.hasUnique() && q.firstOf(m.unique.value) != m.seq
}

func (q *queue) trackUnique(m *tracked) {
	if !m.hasUnique() || !q.enforcesUnique() {
		return
	}
	if first, found := q.findTracked(q.firstOf(m.unique.value)); found && first.seq > m.seq {
		q.makeUndeliverable(&first)
	}
	q.uniques.put(m.unique.value.high, m.seq, m.unique.value.low)
}

func (q *queue) untrackUnique(m *tracked) {
	if !m.hasUnique() || !q.enforcesUnique() {
		return
	}
	q.uniques.take(m.unique.value.high, m.seq)
	if first, found := q.findTracked(q.firstOf(m.unique.value)); found && first.seq > m.seq {
		q.makeDeliverable(&first)
	}
}

// pendingWork is what a queue already holds of an arriving message's unique value.
type pendingWork struct {
	keptBy   uint64   // the seq of the message that makes the arrival needless, or zero
	replaces []uint64 // or the messages that it takes the place of
	since    Time     // the first send that those messages stand for, from which max_wait counts
}

// findPending looks no further than it has to: an import or a redrive can bring any
// number of messages of one value.
func (q *queue) findPending(u *uniqueness) pendingWork {
	found := pendingWork{since: Never}
	if u.ifPending == Join {
		return found
	}
	for seq := range q.messagesOf(u.value) {
		switch m, _ := q.findTracked(seq); {
		case u.ifPending != Replace && m.deliveries == 0:
			found.keptBy = seq
			return found
		case u.ifPending == Skip:
			found.keptBy = seq
		case u.ifPending == Replace && m.status != InFlight:
			found.replaces, found.since = append(found.replaces, seq), min(found.since, m.unique.since)
		}
	}
	return found
}

// arriveUnique applies one message's IfPending in each target. It marks the
// targets that need no copy, calls write, which writes the fact that stores the
// message, and then removes the messages that it replaces.
func (d *Decider) arriveUnique(u *uniqueness, targets []target, write func()) (effect Effect) {
	pending := make([]pendingWork, len(targets))
	for i := range targets {
		t := &targets[i]
		if pending[i] = t.queue.findPending(u); pending[i].keptBy != 0 {
			t.needless = true
			t.queue.tallies.KeptSends++
		}
	}
	write()
	for i, t := range targets {
		if t.needless || t.dropped || !t.queue.enforcesUnique() || len(pending[i].replaces) == 0 && u.maxWait == 0 {
			continue
		}
		d.remove(t.queue, byReplace, pending[i].replaces)
		m, _ := t.queue.findTracked(t.queue.NextSeq - 1)
		since := min(m.unique.since, pending[i].since)
		if u.maxWait > 0 {
			m.until = min(m.until, since.Add(u.maxWait))
		}
		if d.setTime(t.queue, m.seq, m.until, since); len(pending[i].replaces) > 0 {
			effect = Replaced
		}
	}
	return effect
}

// PendingUnique shows, without content, the newest message of a unique value, and
// says how many the value has.
func (d *Decider) PendingUnique(name, group, value string) (newest Delivery, count int, err error) {
	q, of, err := d.openUnique(name, group, value)
	if err != nil {
		return Delivery{}, 0, err
	}
	seq, count := q.newestOf(of)
	m, _ := q.findTracked(seq)
	return d.show(nil, q, &m)[0], count, nil
}

// RescheduleUnique is [Decider.Reschedule] for the newest message of a value.
func (d *Decider) RescheduleUnique(name, group, value string, when When) (Delivery, error) {
	q, of, err := d.openUnique(name, group, value)
	if err != nil {
		return Delivery{}, err
	}
	seq, _ := q.newestOf(of)
	return d.reschedule(q, seq, when)
}

// CancelUnique removes one step's messages of a value, held ones too. It returns their
// number, and whether any are left. The oldest goes in the last step, so that none of
// those that wait behind it is let through meanwhile.
func (d *Decider) CancelUnique(name, group, value string) (removed int, more bool, err error) {
	q, of, err := d.openUnique(name, group, value)
	if err != nil {
		return 0, false, err
	}
	var seqs []uint64
	for seq := range q.messagesOf(of) {
		if more = len(seqs) == maxStep; more {
			seqs = seqs[1:]
			break
		}
		seqs = append(seqs, seq)
	}
	d.remove(q, byCancel, seqs)
	return len(seqs), more, nil
}

// openUnique refuses a value that has no message.
func (d *Decider) openUnique(name, group, value string) (q *queue, of digest, err error) {
	q, err = d.open(Queue, name)
	if err = cmp.Or(err, (&Message{Group: group, Unique: value}).check()); err != nil {
		return nil, of, err
	}
	if of = digestOf(group, value); q.firstOf(of) == 0 {
		err = refuse(ErrNotFound, "queue %q has nothing pending for the unique value %q in group %q", name, value, group)
	}
	return q, of, err
}
