package queue

import (
	"fmt"
	"strings"
	"time"
)

// A message that is out of attempts, or rejected, is exhausted, and moves to the dead-letter
// queue. While that is missing or full it stays, delayed until Never, and its
// queue looks again every recheckExhausted.
const recheckExhausted = time.Second

// formatOnePark stands in for Never while a member of format 1 may lead, since
// that one would never look again.
const formatOnePark = time.Minute

func (q *queue) exhausts(m *tracked) bool {
	s := &q.Settings
	return s.DeadLetter != "" && (m.rejected || s.MaxAttempts > 0 && m.attemptsHere() >= s.MaxAttempts)
}

func (m *tracked) parked() bool { return m.until == Never }

// deadLetter moves as many of the messages as the dead-letter queue takes, and
// parks the rest. It returns how many it moved.
func (d *Decider) deadLetter(q *queue, messages []tracked) int {
	to, _ := d.recipient(q.Settings.DeadLetter) // without one they are parked
	var moving, parking []uint64
	var bytes int64
	for i := range messages {
		m := &messages[i]
		if bytes += m.weight(); to != nil && to.fits(load{i + 1, bytes}) {
			moving = append(moving, m.seq)
		} else if !m.parked() {
			parking = append(parking, m.seq)
		}
	}
	if len(moving) > 0 {
		d.move(q, byDeadLetter, moving, target{queue: to})
	}
	until := Never
	if d.state.Format() < 2 {
		until = d.Now.Add(formatOnePark)
	}
	d.giveBack(q, byDelayEnding, until, errorText{}, parking...)
	return len(moving)
}

func (q *queue) exhaustedDue() Time {
	if q.parked.size == 0 {
		return Never
	}
	return q.recheckAt
}

// unpark moves parked messages on, or makes them ready if the queue now allows
// more attempts.
func (d *Decider) unpark(q *queue) {
	exhausted, revived := d.picks[:0], d.seqs[:0]
	for seq := range q.parked.all().keys {
		if len(exhausted)+len(revived) == maxStep {
			break
		}
		if m, _ := q.findTracked(seq); q.exhausts(&m) {
			exhausted = append(exhausted, m)
		} else {
			revived = append(revived, m.seq)
		}
	}
	d.picks, d.seqs = exhausted, revived
	d.giveBack(q, byDelayEnding, 0, errorText{}, revived...)
	if d.deadLetter(q, exhausted)+len(revived) == 0 {
		q.recheckAt = d.Now.Add(recheckExhausted)
	}
}

// checkDeadLetter says whether the queue name may start to use to as its
// dead-letter queue.
func (d *Decider) checkDeadLetter(name, to string) error {
	queues := d.state.byName[Queue]
	switch {
	case to == name:
		return refuse(ErrInvalid, "queue %q cannot be its own dead-letter queue", name)
	case queues[to] == nil:
		return refuse(ErrInvalid, "dead-letter queue %.300q does not exist", to)
	case queues[to].Settings.Ephemeral:
		return refuse(ErrInvalid, "queue %q is ephemeral, so it would not keep dead letters", to)
	}
	// The count ends the walk round a loop that an earlier release allowed.
	for q, left := queues[to], len(queues); q != nil && left > 0; q, left = queues[q.Settings.DeadLetter], left-1 {
		if q.Settings.DeadLetter == name {
			return refuse(ErrInvalid, "dead letters would go round in a loop: those of %q come back to %q", q.Name, name)
		}
	}
	return d.checkConfirmed(queues[to])
}

// CheckNoSources refuses if the queue is another's dead-letter queue.
func (d *Decider) CheckNoSources(name string) error {
	const named = 10
	sources := d.state.sources[name]
	if len(sources) == 0 || d.state.byName[Queue][name] == nil {
		return nil
	}
	list := strings.Join(sources[:min(len(sources), named)], ", ")
	if len(sources) > named {
		list += fmt.Sprintf(" and %d more", len(sources)-named)
	}
	return refuse(ErrConflict, "queue %q is the dead-letter queue of %s: first change dead_letter there, or delete them", name, list)
}
