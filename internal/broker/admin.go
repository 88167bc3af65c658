package broker

import "github.com/vowq/vowq/internal/queue"

// The methods here are those of [queue.Decider] with the same names, made durable.

// ask is call with a result.
func ask[T any](b *Broker, n need, decide func(*queue.Decider) (T, error)) (result T, err error) {
	err = b.call(n, func(d *queue.Decider) (err error) {
		result, err = decide(d)
		return err
	})
	return result, err
}

// Create makes a queue or topic, or describes the one that has the name. The
// rules apply only to a new one.
func (b *Broker) Create(kind queue.Kind, name string, settings queue.Settings, rules ...SettingsRule) (info queue.Info, created bool, err error) {
	info, err = ask(b, someRoom, func(d *queue.Decider) (_ queue.Info, err error) {
		if _, missing := d.Settings(kind, name); missing != nil {
			if err := checkRules(d, &settings, rules); err != nil {
				return queue.Info{}, err
			}
		}
		if created, err = d.Create(kind, name, settings); err != nil {
			return queue.Info{}, err
		}
		return b.describe(kind, name)
	})
	return info, created, err
}

// Drop deletes a queue or topic. Receivers that wait on it get ErrNotFound.
func (b *Broker) Drop(kind queue.Kind, name string) error {
	return b.call(anyRoom, func(d *queue.Decider) error { return d.Drop(kind, name) })
}

// DropUnlessDeadLetter is Drop, but refuses another queue's dead-letter queue.
func (b *Broker) DropUnlessDeadLetter(kind queue.Kind, name string) error {
	return b.call(anyRoom, func(d *queue.Decider) error {
		if err := d.CheckNoSources(name); kind == queue.Queue && err != nil {
			return err
		}
		return d.Drop(kind, name)
	})
}

// Purge removes every message, and returns their number.
func (b *Broker) Purge(kind queue.Kind, name string, forgetKeys bool) (int, error) {
	return ask(b, anyRoom, func(d *queue.Decider) (int, error) { return d.Purge(kind, name, forgetKeys) })
}

// Subscribe adds or replaces a topic's subscription.
func (b *Broker) Subscribe(topic string, sub queue.Subscription) error {
	return b.call(someRoom, func(d *queue.Decider) error { return d.Subscribe(topic, sub) })
}

// Unsubscribe ends a subscription, and reports whether there was one.
func (b *Broker) Unsubscribe(topic, name string) (bool, error) {
	return ask(b, anyRoom, func(d *queue.Decider) (bool, error) { return d.Unsubscribe(topic, name) })
}

// StartRedrive starts moving a queue's ready messages to another, or with an
// empty to, back to where each was dead-lettered from.
func (b *Broker) StartRedrive(name, to string, rate float64) (queue.Redrive, error) {
	return ask(b, someRoom, func(d *queue.Decider) (queue.Redrive, error) { return d.StartRedrive(name, to, rate) })
}

// CancelRedrive stops the redrive with that id, or with zero the latest.
func (b *Broker) CancelRedrive(name string, id uint64) (queue.Redrive, error) {
	return ask(b, anyRoom, func(d *queue.Decider) (queue.Redrive, error) { return d.CancelRedrive(name, id) })
}

// Info describes a queue or topic.
func (b *Broker) Info(kind queue.Kind, name string) (queue.Info, error) {
	return ask(b, anyRoom, func(*queue.Decider) (queue.Info, error) { return b.describe(kind, name) })
}

// Settings returns a queue's or topic's settings without waiting for a commit.
// It is for preparing a call, not for answering one.
func (b *Broker) Settings(kind queue.Kind, name string) (queue.Settings, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.decider.Settings(kind, name)
}

// RequireSettings is Settings for a call that is refused if the name does not exist. Only before it says so
// does it wait: a crash could still undo the deletion, or another leader may have created the name.
func (b *Broker) RequireSettings(kind queue.Kind, name string) (queue.Settings, error) {
	if settings, err := b.Settings(kind, name); err == nil {
		return settings, nil
	}
	return ask(b, anyRoom, func(d *queue.Decider) (queue.Settings, error) { return d.Settings(kind, name) })
}

// Each time that List takes the lock, it describes listStep queues, or fewer if
// they have listWork subscriptions among them.
const listStep, listWork = 256, 8192

// List describes, in the order of their names, up to limit queues or topics
// whose name starts with prefix and comes after after.
func (b *Broker) List(kind queue.Kind, prefix, after string, limit int) (list []queue.Info, err error) {
	var commit Commit
	for more := true; more && err == nil && len(list) < limit; {
		var page []queue.Info
		commit, err = b.submit(anyRoom, func(d *queue.Decider) error {
			for work := 0; work < listWork && len(page) < min(listStep, limit-len(list)); {
				next := d.List(kind, prefix, after, 1)
				if more = len(next) > 0; !more {
					break
				}
				info := &next[0]
				b.countReceivers(info)
				page, after, work = append(page, *info), info.Name, work+len(info.Subscriptions)+len(info.Owned)+len(info.Topics)
			}
			return nil
		})
		list = append(list, page...)
	}
	if err != nil {
		return nil, err
	}
	return list, commit.Wait()
}

// DeadLetterSources lists the queues whose dead-letter queue has that name.
func (b *Broker) DeadLetterSources(name string) ([]string, error) {
	return ask(b, anyRoom, func(d *queue.Decider) ([]string, error) { return d.DeadLetterSources(name), nil })
}

// Discarded counts the messages that were deleted with their queue or topic.
func (b *Broker) Discarded() uint64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.decider.Discarded()
}

func (b *Broker) describe(kind queue.Kind, name string) (queue.Info, error) {
	info, err := b.decider.Info(kind, name)
	b.countReceivers(&info)
	return info, err
}

func (b *Broker) countReceivers(info *queue.Info) {
	if l := b.waitLists[info.Name]; l != nil && info.Kind == queue.Queue {
		info.Receivers = l.waiters.Len()
	}
}
