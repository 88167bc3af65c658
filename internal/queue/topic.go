package queue

import (
	"cmp"
	"slices"
)

// A Subscription makes a topic copy its messages to a queue.
type Subscription struct {
	Queue string
	// Wrapped marks the copies, so that a front can show them in an envelope
	// although the body is stored once.
	Wrapped bool
	Notes   map[string]string // as in Settings
}

// subscription is the stored form; its JSON names are part of the format.
type subscription struct {
	Queue   uint64            `json:"queue"`
	Wrapped bool              `json:"wrapped,omitzero"`
	Notes   map[string]string `json:"notes,omitempty"`
}

func (s *subscription) textSize() int {
	return len(`{"queue":1000000,"wrapped":true},`) + pairsSize(s.Notes)
}

// Subscribe adds a subscription, or replaces the one that the queue has.
func (d *Decider) Subscribe(topic string, sub Subscription) error {
	t, q, err := d.ends(topic, sub.Queue)
	if err != nil {
		return err
	}
	if err := checkText("attribute", sub.Notes); err != nil {
		return err
	}
	encoded, err := encodeBounded("a subscription's attributes", subscription{q.ID, sub.Wrapped, sub.Notes})
	if err != nil {
		return err
	}
	if i, found := t.subscriptionOf(q.ID); found {
		if old, _ := encodeBounded("", t.Subscriptions[i]); slices.Equal(old, encoded) {
			return nil
		}
	} else if len(t.Subscriptions) >= MaxSubscriptions {
		return refuse(ErrLimit, "topic %q has %d subscriptions, which is the limit", topic, MaxSubscriptions)
	}
	d.begin(factSubscribe, t).bytes(encoded)
	d.apply()
	return nil
}

// Unsubscribe ends a subscription, and reports whether there was one.
func (d *Decider) Unsubscribe(topic, name string) (bool, error) {
	t, q, err := d.ends(topic, name)
	if err != nil {
		return false, err
	}
	_, found := t.subscriptionOf(q.ID)
	if found {
		d.begin(factUnsubscribe, t).number(q.ID)
		d.apply()
	}
	return found, nil
}

func (d *Decider) ends(topic, name string) (t, q *queue, err error) {
	if t, err = d.state.lookup(Topic, topic); err == nil {
		q, err = d.state.lookup(Queue, name)
	}
	return t, q, err
}

func (q *queue) subscriptionOf(id uint64) (int, bool) {
	return slices.BinarySearchFunc(q.Subscriptions, id, func(s subscription, id uint64) int { return cmp.Compare(s.Queue, id) })
}

func (s *State) applySubscribe(r *reader, topic *queue) {
	var sub subscription
	r.json(&sub)
	if q := s.subject(r, sub.Queue); r.err == nil && s.expect(r, topic.Kind == Topic && q.Kind == Queue, topic, 0) {
		s.subscribe(topic, q, sub)
	}
}

func (s *State) subscribe(topic, q *queue, sub subscription) {
	s.unsubscribe(topic, q)
	i, _ := topic.subscriptionOf(q.ID)
	topic.Subscriptions = slices.Insert(slices.Clip(topic.Subscriptions), i, sub)
	topic.headerText += sub.textSize()
	q.topics = append(q.topics, topic)
}

func (s *State) unsubscribe(topic, q *queue) {
	if i, found := topic.subscriptionOf(q.ID); found {
		topic.headerText -= topic.Subscriptions[i].textSize()
		topic.Subscriptions = slices.Concat(topic.Subscriptions[:i], topic.Subscriptions[i+1:])
		q.leave(topic)
		s.touch(topic)
	}
}

func (q *queue) leave(topic *queue) {
	q.topics = slices.DeleteFunc(q.topics, func(t *queue) bool { return t == topic })
}

// keeps reports whether what is sent to q stays in it. A topic that is still
// handing out keeps new messages too, so that they do not overtake.
func (q *queue) keeps() bool {
	switch {
	case q.Kind == Queue || q.Settings.Paused:
		return true
	case len(q.Subscriptions) == 0:
		return !q.Settings.DropUnheard
	}
	return q.size() > 0
}

func (d *Decider) subscribers(targets []target, topic *queue) []target {
	for _, sub := range topic.Subscriptions {
		q := d.state.byID[sub.Queue]
		targets = append(targets, target{queue: q, delay: q.Settings.Delay, wrapped: sub.Wrapped})
	}
	return targets
}

func (q *queue) handOutDue() Time {
	if q.Kind == Topic && q.size() > 0 && len(q.Subscriptions) > 0 && !q.Settings.Paused {
		return 0
	}
	return Never
}

// handOut moves the oldest messages that a topic kept to its subscribers.
func (d *Decider) handOut(topic *queue) {
	targets := d.subscribers(d.targets[:0], topic)
	for i := range targets {
		targets[i].dropped = targets[i].queue.Settings.Ephemeral && !targets[i].queue.fits(1, 0)
	}
	var skip []uint64
	seqs, limit := d.seqs[:0], max(1, maxStep/len(targets))
	topic.walk(Ready, 0, func(m message) bool {
		if len(seqs) == 0 {
			skip = m.details().skip
		} else if !slices.Equal(skip, m.details().skip) {
			return false
		}
		seqs = append(seqs, m.seq)
		return len(seqs) < limit
	})
	d.seqs, d.targets = seqs, targets
	d.move(topic, byHandOut, d.Now, seqs, without(targets, skip)...)
}
