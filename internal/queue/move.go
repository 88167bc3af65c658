package queue

var factMove = queueFact(13, 1, (*State).applyMove)

// move takes messages out of q and brings them to the targets.
func (d *Decider) move(q *queue, why cause, seqs []uint64, targets ...target) {
	for _, t := range targets {
		t.queue.movedAt = d.End()
	}
	w := d.begin(factMove, q)
	w.number(uint64(why))
	w.time(d.Now)
	w.targets(targets)
	w.ranges(seqs)
	d.apply()
}

func (s *State) applyMove(r *reader, q *queue) {
	why, at := r.cause(), r.time()
	targets := s.readTargets(r)
	var moved uint64
	for seq := range r.ranges {
		old, found := q.remove(seq)
		if !r.expect(found, q, seq) {
			for i := range targets {
				targets[i].seq++
			}
			continue
		}
		if why == byHandOut {
			s.released += int64(old.size) // the targets may all drop it
		}
		m, group := old.afterMove(why, q.Name, at), q.labelOf(old.group)
		for i := range targets {
			targets[i].arrive(r, &m, group, at)
		}
		q.Counts.add(why)
		s.finished(q, &old, why, "")
		moved++
	}
	if why == byRedrive {
		q.noteRedriven(moved, at)
	}
}

// afterMove returns what a message takes along from the queue or topic named from.
func (m *tracked) afterMove(why cause, from string, at Time) tracked {
	moved, details := tracked{entry: m.entry}, detail{}
	if m.hasUnique() {
		details.unique = m.unique
		details.unique.since = at
	}
	switch why {
	case byDeadLetter:
		moved.deliveries, moved.snoozes, moved.earlier, moved.firstDelivered = m.deliveries, m.snoozes, m.attempts(), m.firstDelivered
		details.lastError, details.source, details.tries = m.details().lastError, from, m.details().tries
	case byRedrive:
		moved.redrives++
	default:
		moved.deliveries, moved.until = m.deliveries, m.until
	}
	moved.setDetails(details)
	return moved
}
