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
	// Outlives keeps the subscription when its queue is deleted, for the next
	// queue of that name.
	Outlives bool
	Notes    map[string]string // as in Settings

	Missing bool // in an Info: it has outlived its queue
}

// subscription is the stored form; its JSON names are part of the format.
type subscription struct {
	Queue    uint64            `json:"queue"`
	Wrapped  bool              `json:"wrapped,omitzero"`
	Notes    map[string]string `json:"notes,omitempty"`
	Outlives bool              `json:"outlives,omitzero"`
	// Name is set, and Queue is zero, while the queue is missing.
	Name string `json:"name,omitzero"`
	// FirstQueue is set once it has outlived a queue, and is that queue's id.
	FirstQueue uint64 `json:"first_queue,omitzero"`
	// Since is set if it was made during a fan-out, and is the first seq that it gets.
	Since uint64 `json:"since,omitzero"`
}

// id is how the messages that a topic keeps name the subscriptions to skip.
func (s *subscription) id() uint64 { return cmp.Or(s.FirstQueue, s.Queue) }

func (s *subscription) textSize() int {
	return len(`{"queue":1000000,"wrapped":true,"outlives":true},`) + len(s.Name) + pairsSize(s.Notes)
}

var factSubscribe = queueFact(6, 1, (*State).applySubscribe)

// Subscribe adds a subscription, or replaces the one that the queue has.
func (d *Decider) Subscribe(topic string, sub Subscription) error {
	t, err := d.state.lookup(Topic, topic)
	if err = cmp.Or(err, checkText("attribute", sub.Notes)); err != nil {
		return err
	}
	old, found := d.state.subscriptionTo(t, sub.Queue)
	if !found {
		q, err := d.state.lookup(Queue, sub.Queue)
		if err == nil {
			err = d.leaveToOwner(q, "so only that URL's confirmation subscribes it")
		}
		if err != nil {
			return err
		}
		if len(t.Subscriptions)+len(t.Orphans) >= MaxSubscriptions {
			return refuse(ErrLimit, "topic %q has %d subscriptions, which is the limit", topic, MaxSubscriptions)
		}
		// Such a topic keeps nothing for later subscribers, and their filters have not seen what it is handing out.
		if old.Queue = q.ID; t.Settings.DropUnheard && d.handOutDue(t) != Never && d.state.Format() >= 2 {
			old.Since = t.NextSeq
		}
	}
	next := old
	next.Wrapped, next.Notes, next.Outlives = sub.Wrapped, sub.Notes, old.Outlives || sub.Outlives && d.state.Format() >= 2
	encoded, err := encodeBounded("a subscription's attributes", next)
	if before, _ := encodeBounded("", old); err != nil || found && slices.Equal(before, encoded) {
		return err
	}
	if found {
		d.reportSubscription("set subscription", t, sub.Queue)
	} else {
		d.reportSubscription("subscribe", t, sub.Queue)
	}
	d.begin(factSubscribe, t).bytes(encoded)
	d.apply()
	return nil
}

var factUnsubscribe = queueFact(7, 1, func(s *State, r *reader, topic *queue) {
	if subscriber := s.subject(r, r.number()); r.err == nil {
		s.unsubscribe(topic, subscriber)
	}
})

var factForgetOrphan = queueFact(19, 2, func(s *State, r *reader, topic *queue) { s.removeOrphan(topic, r.text()) })

// Unsubscribe ends a subscription, and reports whether there was one. It deletes
// a queue that the topic owns.
func (d *Decider) Unsubscribe(topic, name string) (bool, error) {
	if t, q := d.state.byName[Topic][topic], d.state.byName[Queue][name]; t != nil && q != nil && q.ownedBy(t) {
		return true, d.Drop(Queue, name)
	}
	return d.Detach(topic, name)
}

// Detach is Unsubscribe, but leaves every queue in place.
func (d *Decider) Detach(topic, name string) (bool, error) {
	t, err := d.state.lookup(Topic, topic)
	if err != nil {
		return false, err
	}
	sub, found := d.state.subscriptionTo(t, name)
	switch {
	case !found:
		_, err = d.state.lookup(Queue, name)
		return false, err
	case sub.Name != "":
		d.begin(factForgetOrphan, t).text(name)
	default:
		d.begin(factUnsubscribe, t).number(sub.Queue)
	}
	d.apply()
	d.reportSubscription("unsubscribe", t, name)
	return true, nil
}

// Subscribed reports whether a topic has a subscription for the queue of that
// name, even one that has outlived the queue.
func (d *Decider) Subscribed(topic, name string) (found bool) {
	if t := d.state.byName[Topic][topic]; t != nil {
		_, found = d.state.subscriptionTo(t, name)
	}
	return found
}

// Subscription returns a queue's subscription to a topic, if it has one. Its
// Notes are shared and must not be changed.
func (d *Decider) Subscription(topic, name string) (_ Subscription, found bool) {
	t := d.state.byName[Topic][topic]
	if t == nil {
		return Subscription{}, false
	}
	sub, found := d.state.subscriptionTo(t, name)
	return Subscription{name, sub.Wrapped, sub.Outlives, sub.Notes, sub.Name != ""}, found
}

// A SubscriptionsVersion changes whenever one of a topic's subscriptions is added,
// replaced or ended, or the topic is made anew. It is never the zero value. Only
// versions from the same Decider can be compared.
type SubscriptionsVersion struct{ topic, changes uint64 }

// SubscriptionsVersion is a cheap way to learn that a topic's subscriptions are
// as they were.
func (d *Decider) SubscriptionsVersion(topic string) (SubscriptionsVersion, error) {
	t, err := d.state.lookup(Topic, topic)
	if err != nil {
		return SubscriptionsVersion{}, err
	}
	return SubscriptionsVersion{t.ID, t.subscriptionChanges + 1}, nil
}

// subscriptionTo finds a topic's subscription by the name of its queue.
func (s *State) subscriptionTo(topic *queue, name string) (subscription, bool) {
	if q := s.byName[Queue][name]; q != nil {
		if i, found := topic.subscriptionOf(q.ID); found {
			return topic.Subscriptions[i], true
		}
	} else if i, found := topic.orphanOf(name); found {
		return topic.Orphans[i], true
	}
	return subscription{}, false
}

func (q *queue) subscriptionOf(id uint64) (int, bool) {
	return slices.BinarySearchFunc(q.Subscriptions, id, func(s subscription, id uint64) int { return cmp.Compare(s.Queue, id) })
}

func (s *State) applySubscribe(r *reader, topic *queue) {
	var sub subscription
	if r.json(&sub); r.err != nil || !r.expect(topic.Kind == Topic, topic, 0) {
		return
	}
	if sub.Name != "" {
		s.addOrphan(topic, sub)
	} else if q := s.subject(r, sub.Queue); r.err == nil && r.expect(q.Kind == Queue, topic, 0) {
		s.subscribe(topic, q, sub)
	}
}

func (s *State) subscribe(topic, q *queue, sub subscription) {
	s.unsubscribe(topic, q)
	i, _ := topic.subscriptionOf(q.ID)
	topic.Subscriptions = slices.Insert(topic.Subscriptions, i, sub)
	topic.headerText += sub.textSize()
	topic.subscriptionChanges++
	if !q.Settings.Ephemeral {
		topic.lastingSubscribers++
	}
	q.topics = append(q.topics, topic)
	s.touch(topic)
}

func (s *State) unsubscribe(topic, q *queue) {
	if i, found := topic.subscriptionOf(q.ID); found {
		topic.headerText -= topic.Subscriptions[i].textSize()
		topic.subscriptionChanges++
		topic.Subscriptions = slices.Delete(topic.Subscriptions, i, i+1)
		if !q.Settings.Ephemeral {
			topic.lastingSubscribers--
		}
		q.leave(topic)
		s.touch(topic)
	}
}

func (q *queue) leave(topic *queue) {
	q.topics = slices.DeleteFunc(q.topics, func(t *queue) bool { return t == topic })
}
