package queue

import (
	"bytes"
	"time"
)

var factConfigure = queueFact(3, 1, (*State).applyConfigure)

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
		if err := d.startShift(q, Time(shift)); err != nil {
			return err
		}
	}
	restart := settings.PushURL != q.Settings.PushURL || q.Settings.Paused && !settings.Paused
	d.reportSettings(q, &settings)
	w := d.begin(factConfigure, q)
	w.signed(d.Wall)
	w.bytes(encoded)
	d.apply()
	if q.recheckAt = 0; restart {
		d.resetEndpoint(q, 0)
	}
	return nil
}

func (s *State) applyConfigure(r *reader, q *queue) {
	modified, settings := r.signed(), Settings{}
	if r.json(&settings); r.err != nil {
		return
	}
	settings.CopyFixed(&q.Settings) // the indexes depend on them
	if settings.GroupRate != q.Settings.GroupRate || settings.GroupMaxInFlight != q.Settings.GroupMaxInFlight {
		q.sweepFrom = 1
	}
	if q.groupEndpoints > 0 && (settings.PushURL == "") != (q.Settings.PushURL == "") {
		q.sweepFrom = 1
	}
	if settings.History == 0 {
		q.HistoryFrom = q.Finishes
	}
	s.removeSource(q)
	q.headerText += settingsTextSize(&settings) - settingsTextSize(&q.Settings)
	q.Modified, q.Settings = modified, settings
	s.addSource(q)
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
	return d.counterOfExpired(q, settings.Retention), nil
}

func (d *Decider) counterOfExpired(q *queue, retention time.Duration) func() int {
	held, bornBy := q.clone(), d.Now.Add(-retention)
	return func() (n int) {
		held.eachMessage(func(m *tracked) {
			if m.born <= bornBy {
				n++
			}
		})
		return n
	}
}

func (d *Decider) changedSettings(q *queue, change func(*Settings) error) (settings Settings, encoded []byte, err error) {
	settings = q.Settings.Editable()
	if err := change(&settings); err != nil {
		return settings, nil, err
	}
	if err := settings.CheckChange(q.Kind.Scope(), &q.Settings); err != nil {
		return settings, nil, asInvalid(err)
	}
	if settings.PushURL != q.Settings.PushURL {
		if err := d.leaveToOwner(q, "so its push_url is fixed; subscribe the other URL instead"); err != nil {
			return settings, nil, blame("push_url", err)
		}
	}
	encoded, err = d.encodeSettings(q.Name, &settings, q.Settings.DeadLetter)
	return settings, encoded, err
}

// encodeSettings takes settings that have passed the table's checks, and makes
// those that depend on the state.
func (d *Decider) encodeSettings(name string, s *Settings, oldDeadLetter string) (encoded []byte, err error) {
	if s.DeadLetter != "" && s.DeadLetter != oldDeadLetter {
		err = blame("dead_letter", d.checkDeadLetter(name, s.DeadLetter))
	}
	if newer := s.NewerThan(d.state.Format()); err == nil && newer != nil {
		err = blame(newer.Name, d.needFormat(newer.Format, newer.Name))
	}
	if err == nil && s.DeadLetter != "" && s.MaxAttempts == 0 {
		err = d.needFormat(2, "a dead-letter queue without max attempts")
	}
	if err != nil {
		return nil, err
	}
	return encodeBounded("settings, tags and attributes", s)
}
