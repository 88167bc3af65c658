package queue

import "slices"

// heard reports whether a topic has a subscriber that it may give its messages
// away to. An ephemeral one is only passing by and gets copies, unless the topic
// makes no promise to keep anything.
func (q *queue) heard() bool {
	return q.lastingSubscribers > 0 || len(q.Subscriptions) > 0 && (q.Settings.DropUnheard || q.Settings.Ephemeral)
}

// keeps reports whether what is sent to q stays in it. A topic that is still
// handing out keeps new messages too, so that they do not overtake.
func (d *Decider) keeps(q *queue) bool {
	switch {
	case q.Kind == Queue || q.Settings.Paused:
		return true
	case q.heard(), len(q.Subscriptions) > 0 && d.state.Format() < 2: // format 1 has no way to show copies
		return q.size() > 0
	}
	return !q.Settings.DropUnheard
}

func (d *Decider) subscribers(targets []target, topic *queue) []target {
	for i := range topic.Subscriptions {
		sub := &topic.Subscriptions[i]
		q := d.state.byID[sub.Queue]
		targets = append(targets, target{queue: q, delay: q.Settings.Delay, wrapped: sub.Wrapped, subscription: sub.id()})
	}
	return targets
}

// skipList turns the names of a topic's subscribers into sorted ids.
func (d *Decider) skipList(topic *queue, names []string) (ids []uint64) {
	for _, name := range names {
		if sub, found := d.state.subscriptionTo(topic, name); found {
			ids = append(ids, sub.id())
		}
	}
	slices.Sort(ids)
	return ids
}

func skips(skipList []uint64, subscription uint64) bool {
	_, found := slices.BinarySearch(skipList, subscription)
	return found
}

func without(targets []target, skipList []uint64) []target {
	return slices.DeleteFunc(slices.Clone(targets), func(t target) bool { return skips(skipList, t.subscription) })
}

func (d *Decider) handOutDue(q *queue) Time {
	if q.Kind == Topic && q.size() > 0 && len(q.Subscriptions) > 0 && !q.Settings.Paused &&
		(q.heard() || q.Shown < q.NextSeq && d.state.Format() >= 2) {
		return 0
	}
	return Never
}

// handOut takes the next step with what a topic has kept: it moves the oldest
// messages to the subscribers, or if all are passing by, shows them copies.
func (d *Decider) handOut(topic *queue) {
	targets := d.subscribers(d.targets[:0], topic)
	for i := range targets {
		targets[i].dropped = targets[i].queue.Settings.Ephemeral && !targets[i].queue.fits(load{count: 1})
	}
	d.targets = targets
	if !topic.heard() {
		seqs, skip := d.nextKept(topic, topic.Shown)
		d.showCopies(topic, seqs, without(targets, skip))
		d.dropOverheard(topic)
		return
	}
	seqs, skip := d.nextKept(topic, 0)
	if targets = without(targets, skip); seqs[0] < topic.Shown {
		targets = slices.DeleteFunc(targets, func(t target) bool { return t.queue.Settings.Ephemeral })
	}
	move := func() { d.move(topic, byHandOut, seqs, targets...) }
	if first, _ := topic.findTracked(seqs[0]); first.hasUnique() {
		d.arriveUnique(&first.unique, targets, move)
	} else {
		move()
	}
	d.countUndeliverable(topic, len(seqs)*topic.orphansWanting(skip))
}

// nextKept returns one step's messages from seq on that go to the same
// subscribers. One with a unique value goes alone.
func (d *Decider) nextKept(topic *queue, seq uint64) (seqs, skip []uint64) {
	seqs, limit := d.seqs[:0], max(1, maxStep/len(topic.Subscriptions))
	topic.walk(Ready, seq, func(m *tracked) bool {
		if len(seqs) == 0 {
			skip = m.details().skip
		} else if m.hasUnique() || !slices.Equal(skip, m.details().skip) || seqs[0] < topic.Shown && m.seq >= topic.Shown {
			return false
		}
		seqs = append(seqs, m.seq)
		return len(seqs) < limit && !m.hasUnique()
	})
	d.seqs = seqs
	return seqs, skip
}

var factShow = queueFact(18, 2, (*State).applyShow)

func (d *Decider) showCopies(topic *queue, seqs []uint64, targets []target) {
	shown := topic.NextSeq
	if len(seqs) > 0 {
		shown = seqs[len(seqs)-1] + 1
	}
	for _, t := range targets {
		t.queue.movedAt = d.End()
	}
	w := d.begin(factShow, topic)
	w.time(d.Now)
	w.number(shown)
	w.targets(targets)
	d.apply()
}

func (s *State) applyShow(r *reader, topic *queue) {
	at, shown, targets := r.time(), r.number(), s.readTargets(r)
	if r.err != nil || !r.expect(!slices.ContainsFunc(targets, func(t target) bool { return t.queue == topic }), topic, shown) {
		return
	}
	topic.walk(Ready, topic.Shown, func(kept *tracked) bool {
		for i := 0; i < len(targets) && kept.seq < shown; i++ {
			targets[i].arrive(r, new(kept.afterMove(byHandOut, topic.Name, at)), topic.labelOf(kept.group), at)
		}
		return kept.seq < shown
	})
	topic.Shown = shown
}
