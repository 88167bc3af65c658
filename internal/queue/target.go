package queue

import "time"

// A target is a queue that a send or a move brings messages to.
type target struct {
	queue    *queue
	seq      uint64        // of the first message
	delay    time.Duration // of messages that bring none
	wrapped  bool
	dropped  bool // an ephemeral queue is full
	needless bool // it keeps the message that it has of the unique value

	subscription uint64 // while deciding: its id in the topic
}

const (
	targetWrapped = 1 << iota
	targetDropped
	targetNeedless // format 2
	targetFlags    = 1<<iota - 1
)

func (w *writer) targets(list []target) {
	w.count(len(list))
	for i := range list {
		t := &list[i]
		w.number(t.queue.ID)
		w.number(t.queue.NextSeq)
		w.number(uint64(t.delay))
		w.number(flag(t.wrapped, targetWrapped) | flag(t.dropped, targetDropped) | flag(t.needless, targetNeedless))
	}
}

func (s *State) readTargets(r *reader) []target {
	s.targets = s.targets[:0]
	for range r.count() {
		t := target{queue: s.subject(r, r.number()), seq: r.upTo(maxSeq), delay: r.delay()}
		flags := r.known("flags of a target", targetFlags)
		t.wrapped, t.dropped, t.needless = flags&targetWrapped != 0, flags&targetDropped != 0, flags&targetNeedless != 0
		if r.err != nil {
			return nil
		}
		s.targets = append(s.targets, t)
	}
	return s.targets
}

func (t *target) dropIfFull() {
	t.dropped = t.queue.Settings.Ephemeral && !t.queue.fits(load{count: 1})
}

// arrive gives the target its copy of original at time at. If the message has a
// delay of its own, original.until is its end, which a topic keeps for later.
func (t *target) arrive(r *reader, original *tracked, group groupLabel, at Time) {
	if t.needless {
		return
	}
	q, m := t.queue, *original
	m.seq, m.wrapped, m.status, m.born = t.seq, m.wrapped || t.wrapped, Ready, at.roundedUp()
	t.seq++
	if !r.expect(m.seq >= q.NextSeq, q, m.seq) {
		return
	}
	q.NextSeq = m.seq + 1
	q.state.effort += arrivalEffort
	q.Counts.Arrived++
	q.Counts.ArrivedBytes += uint64(m.weight())
	if t.dropped {
		q.Counts.Dropped++
		return
	}
	if m.until == 0 && t.delay > 0 {
		m.until, m.queueDelayed = at.Add(t.delay), q.ordered()
	}
	if q.Kind == Queue && m.until > at {
		m.status = Delayed
		q.state.setBirth(&m, m.until)
	} else if q.Kind == Queue {
		m.until = 0
	}
	m.group = q.groupNumber(group)
	q.add(&m)
}
