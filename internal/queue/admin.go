package queue

import (
	"bytes"
	"slices"
)

// Create makes a queue or topic, and reports true. If the name is taken it
// changes nothing and reports false.
func (d *Decider) Create(kind Kind, name string, settings Settings) (bool, error) {
	if err := CheckName(kind, name); err != nil {
		return false, err
	}
	if d.state.byName[kind][name] != nil {
		return false, settings.Check()
	}
	if len(d.state.names[kind]) >= MaxQueues {
		return false, refuse(ErrLimit, "there are %d %ss, which is the limit", MaxQueues, kind)
	}
	encoded, err := d.encodeSettings(kind, name, &settings, "")
	if err != nil {
		return false, err
	}
	w := d.begin(factCreate, &queue{stored: stored{header: header{ID: d.state.NextID}}})
	w.number(uint64(kind))
	w.text(name)
	w.signed(d.Wall)
	w.bytes(encoded)
	d.apply()
	d.events = append(d.events, Event{Created, kind, name})
	return true, nil
}

// Configure lets change edit a copy of the settings, whose maps are not nil,
// and stores the result. An error from change is returned as it is.
func (d *Decider) Configure(kind Kind, name string, change func(*Settings) error) error {
	q, err := d.open(kind, name)
	if err != nil {
		return err
	}
	settings, encoded, err := d.changedSettings(q, change)
	if err != nil {
		return err
	}
	if old, _ := encodeBounded("", q.Settings); bytes.Equal(old, encoded) {
		return nil
	}
	if shift := settings.Delay - q.Settings.Delay; shift != 0 && q.ordered() {
		// Otherwise later messages would wait behind the old delay.
		w := d.begin(factShiftDelays, q)
		w.signed(int64(shift))
		w.time(d.Now)
		d.apply()
	}
	w := d.begin(factConfigure, q)
	w.signed(d.Wall)
	w.bytes(encoded)
	d.apply()
	q.recheckAt = 0
	return nil
}

// PreviewConfigure checks a change as Configure does, but makes none. It returns
// a count of the messages that the change would remove now, which is slow for a
// long queue and needs no lock.
func (d *Decider) PreviewConfigure(kind Kind, name string, change func(*Settings) error) (count func() int, err error) {
	q, err := d.open(kind, name)
	if err != nil {
		return nil, err
	}
	settings, _, err := d.changedSettings(q, change)
	if err != nil || settings.Retention == 0 {
		return func() int { return 0 }, err
	}
	held, bornBy := stored{backlog: q.backlog.clone(), messages: q.messages.clone()}, d.Now.Add(-settings.Retention)
	return func() (n int) {
		held.eachMessage(func(m message) {
			if m.born <= bornBy {
				n++
			}
		})
		return n
	}, nil
}

func (d *Decider) changedSettings(q *queue, change func(*Settings) error) (settings Settings, encoded []byte, err error) {
	settings = q.Settings.Editable()
	if err := change(&settings); err != nil {
		return settings, nil, err
	}
	if settings.FIFO != q.Settings.FIFO || settings.Ephemeral != q.Settings.Ephemeral {
		return settings, nil, refuse(ErrInvalid, "whether a %s is FIFO or ephemeral is fixed when it is created", q.Kind)
	}
	encoded, err = d.encodeSettings(q.Kind, q.Name, &settings, q.Settings.DeadLetter)
	return settings, encoded, err
}

func (d *Decider) encodeSettings(kind Kind, name string, s *Settings, oldDeadLetter string) ([]byte, error) {
	err := s.Check()
	switch {
	case err != nil:
		return nil, err
	case kind == Topic && (s.DeadLetter != "" || s.Rate != 0 || s.MaxInFlight != 0 || s.Backoff != 0 || s.Delay != 0):
		return nil, refuse(ErrInvalid, "a topic has no delay, rate, max in flight, backoff or dead-letter queue: set them on its queues")
	case s.DeadLetter != "" && s.DeadLetter != oldDeadLetter:
		if err := d.checkDeadLetter(name, s.DeadLetter); err != nil {
			return nil, err
		}
	}
	return encodeBounded("settings, tags and attributes", s)
}

// Drop deletes a queue or topic with its messages, and with those of its
// subscriptions that do not outlive it.
func (d *Decider) Drop(kind Kind, name string) error {
	q, err := d.state.lookup(kind, name)
	if err == nil {
		err = d.checkOrphansCanBeKept(q)
	}
	if err == nil {
		d.begin(factDrop, q)
		d.apply()
		d.events = append(d.events, Event{Dropped, kind, name})
	}
	return err
}

// DropEphemeral deletes what is not meant to outlive its connections.
func (d *Decider) DropEphemeral() {
	for kind := range kinds {
		for _, name := range slices.Clone(d.state.names[kind]) {
			if d.state.byName[kind][name].Settings.Ephemeral {
				_ = d.Drop(kind, name) // it exists
			}
		}
	}
}

// Purge removes every message, in whatever state, and returns their number.
func (d *Decider) Purge(kind Kind, name string, forgetKeys bool) (int, error) {
	q, err := d.state.lookup(kind, name)
	if err != nil {
		return 0, err
	}
	size := q.size()
	d.begin(factPurge, q).number(flag(forgetKeys, 1))
	d.apply()
	d.events = append(d.events, Event{Purged, kind, name})
	return size, nil
}
