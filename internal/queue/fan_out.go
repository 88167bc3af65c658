package queue

import "slices"

// A send to a topic makes a copy of each message for each subscriber. If that is
// more than one step of work, the topic keeps the messages and hands them out in
// steps, so that no other queue waits for it. A round takes the oldest messages
// to one subscriber after another, and its last step takes them out of the topic.

// Work is counted in copies of a plain message.
const (
	workPerTarget = 8
	workPerOther  = 8 // a copy with a group, a delay or the like
)

func (d *Decider) workPerStep() int { return workPerOther * d.StepSize }

// A round says that the topic's messages before seq End have reached the
// subscribers up to the queue with the id Through. It is over once they have left.
type round struct {
	End     uint64 `json:"end"`
	Through uint64 `json:"through"`
}

// workFor returns what it takes to bring so many messages to t.
func (t *target) workFor(count int, plain bool) int {
	if plain && t.delay == 0 && !t.queue.ordered() {
		return workPerTarget + count
	}
	return workPerTarget + count*workPerOther
}

// isLargeFanOut reports whether bringing count of p's messages to the targets is more than one step.
func (d *Decider) isLargeFanOut(p *Prepared, count int, targets []target) bool {
	if len(targets) < 2 || count == 0 {
		return false
	}
	work := 0
	if p.fields&sendsSkip != 0 { // each message goes by itself, and often to few of many
		for i := range p.items {
			work += max(0, len(targets)-len(p.items[i].skip)) * (workPerTarget + workPerOther)
		}
		return work > d.workPerStep()
	}
	for i := 0; i < len(targets) && work <= d.workPerStep(); i++ {
		work += targets[i].workFor(count, p.fields&^sendsKey == 0)
	}
	return work > d.workPerStep()
}

// HandOut takes a step with the messages that a topic keeps, and reports whether
// another would bring the one with that Sequence closer to its subscribers.
func (d *Decider) HandOut(name string, sequence uint64) (more bool) {
	topic, err := d.open(Topic, name) // takes the step
	if err != nil || !topic.heard() || d.handOutDue(topic) == Never {
		return false
	}
	topic.walk(Ready, 0, func(m *tracked) bool { more = m.seq <= sequence; return false })
	return more
}

// handOutSome takes one step of a round.
func (d *Decider) handOutSome(topic *queue) {
	first := 0
	limit, end := d.StepSize, topic.Round.End
	if d.state.Format() < 2 { // it has no rounds
		limit = max(1, limit/len(topic.Subscriptions))
	}
	if under := d.nextKept(topic, 0, end, 1); len(under.seqs) > 0 {
		first, _ = topic.subscriptionOf(topic.Round.Through + 1)
	} else {
		end = topic.nextNewcomer()
	}
	kept := d.nextKept(topic, 0, end, limit)
	targets, last := d.nextSubscribers(topic, first, &kept)
	write := func() {
		d.copyKept(topic, kept.seqs[len(kept.seqs)-1]+1, targets)
	}
	if last {
		write = func() { d.move(topic, byHandOut, kept.seqs, targets...) }
	}
	if kept.unique != nil {
		d.arriveUnique(kept.unique, targets, write)
	} else {
		write()
	}
	if last {
		d.countUndeliverable(topic, len(kept.seqs)*topic.orphansWanting(kept.skip))
	}
}

// nextNewcomer returns the first seq that has a subscriber which the topic's oldest message has not.
func (q *queue) nextNewcomer() uint64 {
	oldest, next := uint64(0), uint64(maxSeq)
	q.walk(Ready, 0, func(m *tracked) bool { oldest = m.seq; return false })
	for i := range q.Subscriptions {
		if since := q.Subscriptions[i].Since; since > oldest {
			next = min(next, since)
		}
	}
	return next
}

// nextSubscribers returns those, from the first on, that one step brings messages
// to, and whether they are the last.
func (d *Decider) nextSubscribers(topic *queue, first int, kept *keptMessages) (_ []target, last bool) {
	d.targets = d.targets[:0]
	work := 0
	for i := first; i < len(topic.Subscriptions); i++ {
		sub := &topic.Subscriptions[i]
		if kept.seqs[0] < sub.Since || skips(kept.skip, sub.id()) {
			continue
		}
		t := d.subscriber(sub)
		if t.queue.Settings.Ephemeral && kept.seqs[0] < topic.Shown {
			continue
		}
		if work += t.workFor(len(kept.seqs), kept.plain); work > d.workPerStep() && len(d.targets) > 0 && d.state.Format() >= 2 {
			return d.targets, false
		}
		t.dropIfFull()
		d.targets = append(d.targets, t)
	}
	return d.targets, true
}

var factCopyKept = queueFact(42, 2, (*State).applyCopyKept)

func (d *Decider) copyKept(topic *queue, end uint64, targets []target) {
	d.writeCopies(factCopyKept, topic, end, targets)
}

// writeCopies writes a fact that copies a topic's messages before seq end to the targets.
func (d *Decider) writeCopies(kind *factKind, topic *queue, end uint64, targets []target) {
	for _, t := range targets {
		t.queue.movedAt = d.End()
	}
	w := d.begin(kind, topic)
	w.time(d.Now)
	w.number(end)
	w.targets(targets)
	d.apply()
}

func (s *State) applyCopyKept(r *reader, topic *queue) {
	at, end, targets := r.time(), r.number(), s.readTargets(r)
	if r.err == nil && r.expect(len(targets) > 0, topic, end) && topic.giveCopies(r, span{0, end}, targets, at) {
		topic.Round = round{end, targets[len(targets)-1].queue.ID}
	}
}

// giveCopies brings some of the messages that a topic keeps to the targets, and leaves them in it.
func (q *queue) giveCopies(r *reader, seqs span, targets []target, at Time) (given bool) {
	if !r.expect(!slices.ContainsFunc(targets, func(t target) bool { return t.queue == q }), q, seqs.End) {
		return false
	}
	q.walk(Ready, seqs.First, func(kept *tracked) bool {
		if kept.seq >= seqs.End {
			return false
		}
		m, group := kept.afterMove(byHandOut, q.Name, at), q.labelOf(kept.group)
		for i := range targets {
			targets[i].arrive(r, &m, group, at)
		}
		return true
	})
	return true
}
