package queue

import (
	"cmp"
	"slices"
)

// An orphan is a subscription that has outlived its queue. Its topic counts the
// copies that it misses, until a queue of that name is created.

func (q *queue) orphanOf(name string) (int, bool) {
	return slices.BinarySearchFunc(q.Orphans, name, func(s subscription, name string) int { return cmp.Compare(s.Name, name) })
}

func (s *State) addOrphan(topic *queue, sub subscription) {
	s.removeOrphan(topic, sub.Name)
	i, _ := topic.orphanOf(sub.Name)
	topic.Orphans = slices.Insert(topic.Orphans, i, sub)
	topic.headerText += sub.textSize()
	topic.subscriptionChanges++
	s.orphans[sub.Name] = append(s.orphans[sub.Name], topic)
	s.touch(topic)
}

func (s *State) removeOrphan(topic *queue, name string) (sub subscription) {
	if i, found := topic.orphanOf(name); found {
		sub = topic.Orphans[i]
		topic.headerText -= sub.textSize()
		topic.subscriptionChanges++
		topic.Orphans = slices.Delete(topic.Orphans, i, i+1)
		s.touch(topic)
	}
	if s.orphans[name] = slices.DeleteFunc(s.orphans[name], func(t *queue) bool { return t == topic }); len(s.orphans[name]) == 0 {
		delete(s.orphans, name)
	}
	return sub
}

// endSubscriptions follows the deletion of a queue or topic.
func (s *State) endSubscriptions(q *queue) {
	topics := q.topics
	q.topics = nil // or each would be searched for in it
	for _, topic := range topics {
		i, _ := topic.subscriptionOf(q.ID)
		sub := topic.Subscriptions[i]
		if s.unsubscribe(topic, q); sub.Outlives {
			sub.FirstQueue, sub.Queue, sub.Name = sub.id(), 0, q.Name
			s.addOrphan(topic, sub)
		}
	}
	for _, sub := range q.Subscriptions {
		s.byID[sub.Queue].leave(q)
	}
	for len(q.Orphans) > 0 {
		s.removeOrphan(q, q.Orphans[len(q.Orphans)-1].Name)
	}
	q.Subscriptions, q.lastingSubscribers = nil, 0
}

// adoptOrphans gives a new queue the subscriptions that wait for its name.
func (s *State) adoptOrphans(q *queue) {
	for q.Kind == Queue && len(s.orphans[q.Name]) > 0 {
		topic := s.orphans[q.Name][0]
		sub := s.removeOrphan(topic, q.Name)
		sub.Queue, sub.Name = q.ID, ""
		s.subscribe(topic, q, sub)
	}
}

var factUndeliverable = queueFact(20, 2, func(_ *State, r *reader, topic *queue) { topic.Counts.Undeliverable += r.number() })

// countUndeliverable counts the copies that a topic's orphans miss.
func (d *Decider) countUndeliverable(topic *queue, copies int) {
	if copies > 0 {
		d.begin(factUndeliverable, topic).count(copies)
		d.apply()
	}
}

// orphansWanting counts the orphans that a message does not skip.
func (q *queue) orphansWanting(skip []uint64) (n int) {
	if len(skip) == 0 {
		return len(q.Orphans)
	}
	for i := range q.Orphans {
		if !skips(skip, q.Orphans[i].id()) {
			n++
		}
	}
	return n
}

// Format 1 does not record which subscriptions SNS made. Only SNS wraps copies
// or adds notes, and its topics drop what is unheard.
func (s *State) looksLikeSNS(topic *queue, sub *subscription) bool {
	return (sub.Wrapped || len(sub.Notes) > 0 || topic.Settings.DropUnheard) && !s.byID[sub.Queue].Settings.Ephemeral
}

func (s *State) markOutlivingSubscriptions() {
	for _, topic := range s.byName[Topic] {
		s.touch(topic) // it may also have copies to show now
		for i := range topic.Subscriptions {
			sub := &topic.Subscriptions[i]
			sub.Outlives = sub.Outlives || s.looksLikeSNS(topic, sub)
		}
	}
}

// checkOrphansCanBeKept refuses to delete a queue while its subscriptions
// would be lost with it.
func (d *Decider) checkOrphansCanBeKept(q *queue) error {
	for _, topic := range q.topics {
		if i, _ := topic.subscriptionOf(q.ID); d.state.looksLikeSNS(topic, &topic.Subscriptions[i]) {
			return d.needFormat(2, "deleting a queue that has an SNS subscription")
		}
	}
	return nil
}
