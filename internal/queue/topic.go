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
		targets = append(targets, d.subscriber(&topic.Subscriptions[i]))
	}
	return targets
}

func (d *Decider) subscriber(sub *subscription) target {
	q := d.state.byID[sub.Queue]
	return target{queue: q, delay: q.Settings.Delay, wrapped: sub.Wrapped, subscription: sub.id()}
}

// skipList turns the names of a topic's subscribers into sorted ids. It is
// quickest for names in the order of the subscriptions, as a filter gives them.
func (d *Decider) skipList(topic *queue, names []string) []uint64 {
	ids, next := make([]uint64, 0, len(names)), 0
	for _, name := range names {
		subs := topic.Subscriptions
		if next < len(subs) && d.state.byID[subs[next].Queue].Name == name {
			ids, next = append(ids, subs[next].id()), next+1
		} else if sub, found := d.state.subscriptionTo(topic, name); found {
			ids = append(ids, sub.id())
			next, _ = topic.subscriptionOf(sub.Queue + 1)
		}
	}
	slices.Sort(ids)
	return ids
}

func skips(skipList []uint64, subscription uint64) bool {
	_, found := slices.BinarySearch(skipList, subscription)
	return found
}

// without returns a copy of the targets that are not in the list.
func without(targets []target, skipList []uint64) []target {
	left, next := make([]target, 0, max(0, len(targets)-len(skipList))), 0
	for _, t := range targets {
		if next < len(skipList) && skipList[next] == t.subscription { // both are mostly in one order
			next++
		} else if !skips(skipList, t.subscription) {
			left = append(left, t)
		}
	}
	return left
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
	if topic.heard() {
		d.handOutSome(topic)
		return
	}
	d.targets = d.subscribers(d.targets[:0], topic)
	for i := range d.targets {
		d.targets[i].dropIfFull()
	}
	kept := d.nextKept(topic, topic.Shown, maxSeq, max(1, d.StepSize/len(topic.Subscriptions)))
	d.showCopies(topic, kept.seqs, without(d.targets, kept.skip))
	d.dropOverheard(topic)
}

// keptMessages are some that go to the same subscribers. One with a unique value goes alone.
type keptMessages struct {
	seqs, skip []uint64
	unique     *uniqueness
	plain      bool
}

// nextKept returns up to limit messages from seq on and before end.
func (d *Decider) nextKept(topic *queue, seq, end uint64, limit int) keptMessages {
	kept := keptMessages{seqs: d.seqs[:0], plain: true}
	topic.walk(Ready, seq, func(m *tracked) bool {
		switch {
		case m.seq >= end:
			return false
		case len(kept.seqs) == 0:
			if kept.skip = m.details().skip; m.hasUnique() {
				kept.unique = &m.unique
			}
		case m.hasUnique() || !slices.Equal(kept.skip, m.details().skip) || kept.seqs[0] < topic.Shown && m.seq >= topic.Shown:
			return false
		}
		kept.seqs, kept.plain = append(kept.seqs, m.seq), kept.plain && m.plain() && m.until == 0 && m.deliveries == 0 && !m.hasUnique()
		return len(kept.seqs) < limit && !m.hasUnique()
	})
	d.seqs = kept.seqs
	return kept
}

var factShow = queueFact(18, 2, (*State).applyShow)

func (d *Decider) showCopies(topic *queue, seqs []uint64, targets []target) {
	shown := topic.NextSeq
	if len(seqs) > 0 {
		shown = seqs[len(seqs)-1] + 1
	}
	d.writeCopies(factShow, topic, shown, targets)
}

func (s *State) applyShow(r *reader, topic *queue) {
	at, shown, targets := r.time(), r.number(), s.readTargets(r)
	if r.err == nil && topic.giveCopies(r, span{topic.Shown, shown}, targets, at) {
		topic.Shown = shown
	}
}
