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
	settings := q.Settings.editable()
	if err := change(&settings); err != nil {
		return err
	}
	if settings.FIFO != q.Settings.FIFO {
		return refuse(ErrInvalid, "whether a %s is FIFO is fixed when it is created", kind)
	}
	encoded, err := d.encodeSettings(kind, name, &settings, q.Settings.DeadLetter)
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
	return nil
}

func (d *Decider) encodeSettings(kind Kind, name string, s *Settings, oldDeadLetter string) ([]byte, error) {
	err := s.Check()
	switch {
	case err != nil:
		return nil, err
	case kind == Topic && (s.DeadLetter != "" || s.Rate != 0 || s.MaxInFlight != 0 || s.Backoff != 0 || s.Delay != 0):
		return nil, refuse(ErrInvalid, "a topic has no delay, rate, max in flight, backoff or dead-letter queue: set them on its queues")
	case s.DeadLetter == name:
		return nil, refuse(ErrInvalid, "queue %q cannot be its own dead-letter queue", name)
	case s.DeadLetter != "" && s.DeadLetter != oldDeadLetter && d.state.byName[Queue][s.DeadLetter] == nil:
		return nil, refuse(ErrInvalid, "dead-letter queue %.300q does not exist", s.DeadLetter)
	}
	return encodeBounded("settings, tags and attributes", s)
}

// Drop deletes a queue or topic with its messages and subscriptions.
func (d *Decider) Drop(kind Kind, name string) error {
	q, err := d.state.lookup(kind, name)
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
