package broker

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"time"

	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/queue"
)

// An Endpoint is a queue that a topic owns, with its subscription. See [queue.OwnerNote].
type Endpoint struct {
	Topic queue.Settings // only to be read

	Exists       bool
	Settings     queue.Settings      // its maps are not nil
	Subscription *queue.Subscription // nil while it gets nothing from the topic; to be replaced, not changed

	Notice *queue.Message // is sent to the queue with the change
}

// ChangeEndpoint stores all that edit makes of an Endpoint, in one batch. Ending
// the subscription empties the queue. edit runs as for [Broker.Configure].
func (b *Broker) ChangeEndpoint(topic, name string, edit func(*Endpoint) error) error {
	commit, err := b.SubmitEndpoint(topic, name, edit)
	return cmp.Or(commit.Wait(), err)
}

// SubmitEndpoint is ChangeEndpoint without the wait, like [Broker.SubmitConfigure].
func (b *Broker) SubmitEndpoint(topic, name string, edit func(*Endpoint) error) (commit Commit, err error) {
	b.configuring <- struct{}{}
	defer func() { <-b.configuring }()
	for range maxConfigureTries {
		b.mu.Lock()
		before, refusal := readEndpoint(b.decider, topic, name)
		b.mu.Unlock()
		next, notice := before, new(queue.Prepared)
		if next.Settings = before.Settings.Editable(); refusal == nil {
			refusal = edit(&next)
		}
		if next.Notice != nil && refusal == nil {
			refusal = notice.Prepare([]queue.Message{*next.Notice}, b.wall(time.Now()))
		}
		room := someRoom
		if !next.Exists {
			room = anyRoom
		}
		// A refusal is submitted too: what it rests on may not be committed yet.
		commit, err = b.submit(room, func(d *queue.Decider) error {
			if now, _ := readEndpoint(d, topic, name); !reflect.DeepEqual(now, before) {
				return errSettingsMoved
			}
			if refusal != nil {
				return refusal
			}
			return d.AsOwner(func() error {
				if err := storeEndpoint(d, topic, name, &before, &next); err != nil || next.Notice == nil {
					return err
				}
				_, err := d.Send(queue.Queue, name, notice, nil)
				b.serveAtSeal()
				return err
			})
		})
		if !errors.Is(err, errSettingsMoved) {
			break
		}
	}
	return commit, err
}

func readEndpoint(d *queue.Decider, topic, name string) (e Endpoint, err error) {
	if e.Topic, err = d.Settings(queue.Topic, topic); err != nil {
		return e, err
	}
	e.Settings, err = d.Settings(queue.Queue, name)
	if e.Exists = err == nil; e.Exists && e.Settings.Notes[queue.OwnerNote] != topic {
		return e, fmt.Errorf("%w: the subscription needs the name of queue %q, which is in use", queue.ErrConflict, name)
	}
	if sub, found := d.Subscription(topic, name); found && e.Exists {
		e.Subscription = &sub
	}
	return e, nil
}

func storeEndpoint(d *queue.Decider, topic, name string, before, next *Endpoint) (err error) {
	if !next.Exists {
		if before.Exists {
			return d.Drop(queue.Queue, name)
		}
		return nil
	}
	next.Settings.Notes[queue.OwnerNote] = topic
	if err := checkEndpoint(d, topic, name, before, next); err != nil {
		return err
	}
	if before.Exists {
		err = d.Configure(queue.Queue, name, replaceWith(next.Settings))
	} else {
		_, err = d.Create(queue.Queue, name, next.Settings)
	}
	switch {
	case err != nil:
	case next.Subscription != nil:
		err = d.Subscribe(topic, queue.Subscription{Queue: name, Wrapped: next.Subscription.Wrapped, Notes: maps.Clone(next.Subscription.Notes)})
	case before.Subscription != nil:
		if _, err = d.Detach(topic, name); err == nil {
			_, err = d.Purge(queue.Queue, name, false)
		}
	}
	return err
}

// checkEndpoint makes the checks that would otherwise refuse a change halfway.
func checkEndpoint(d *queue.Decider, topic, name string, before, next *Endpoint) error {
	filtered := func(e *Endpoint) bool { return e.Subscription != nil && isFiltered(*e.Subscription) }
	if !filtered(before) && filtered(next) && len(filterRules(d, topic)) >= filter.MaxPolicies {
		return ErrTooManyFilters
	}
	if !before.Exists {
		if err := d.CheckRoomToOwn(topic, name); err != nil {
			return err
		}
	}
	if next.Settings.DeadLetter == before.Settings.DeadLetter {
		return nil
	}
	return checkRules(d, &next.Settings, []SettingsRule{SameKindDeadLetter})
}
