package queue

import "slices"

var factCreate = globalFact(2, 1, (*State).applyCreate)

// Create makes a queue or topic, and reports true. If the name is taken it
// changes nothing and reports false.
func (d *Decider) Create(kind Kind, name string, settings Settings) (bool, error) {
	if err := CheckName(kind, name); err != nil {
		return false, err
	}
	if err := settings.Check(kind.Scope()); err != nil || d.state.byName[kind][name] != nil {
		return false, asInvalid(err)
	}
	if len(d.state.names[kind]) >= MaxQueues {
		return false, refuse(ErrLimit, "there are %d %ss, which is the limit", MaxQueues, kind)
	}
	encoded, err := d.encodeSettings(name, &settings, "")
	if err != nil {
		return false, err
	}
	w := d.beginGlobal(factCreate)
	w.number(d.state.NextID)
	w.number(uint64(kind))
	w.text(name)
	w.signed(d.Wall)
	w.bytes(encoded)
	d.apply()
	d.report("create", d.state.byName[kind][name], 0, "changed", changedSettings(new(DefaultSettings()), &settings))
	d.events = append(d.events, Event{What: Created, Kind: kind, Name: name})
	return true, nil
}

func (s *State) applyCreate(r *reader) {
	h := header{ID: r.number(), Kind: Kind(r.known("kind of queue", uint64(kinds-1))), Name: r.text(), Created: r.signed(), NextSeq: 1}
	h.Modified = h.Created
	if r.json(&h.Settings); r.err != nil {
		return
	}
	if q := s.insert(r, h); q != nil {
		s.adoptOrphans(q)
	}
}

// A nameTaken is the queue or topic whose name another fact gives out again.
type nameTaken struct{ *queue }

func (q nameTaken) Error() string { return q.Kind.String() + " " + q.Name + " is there twice" }

// insert returns nil if it has failed the reader.
func (s *State) insert(r *reader, h header) *queue {
	switch {
	case h.Kind >= kinds || s.byID[h.ID] != nil:
		r.fail("%s %q (number %d) is there twice", h.Kind, h.Name, h.ID)
		return nil
	case s.byName[h.Kind][h.Name] != nil:
		r.failWith(nameTaken{s.byName[h.Kind][h.Name]})
		return nil
	}
	q := &queue{stored: stored{header: h}, state: s, headerText: settingsTextSize(&h.Settings)}
	s.byID[h.ID], s.byName[h.Kind][h.Name] = q, q
	s.roster.add(q)
	s.names[h.Kind] = s.withName(s.names[h.Kind], h.Name)
	s.addSource(q)
	q.Orphans = nil
	for _, sub := range h.Orphans {
		s.addOrphan(q, sub)
	}
	s.NextID = max(s.NextID, h.ID+1)
	s.touch(q)
	return q
}

var factDrop = queueFact(4, 1, (*State).applyDrop)

// Drop deletes a queue or topic with its messages, and with those of its
// subscriptions that do not outlive it. A topic takes the queues that it owns along.
func (d *Decider) Drop(kind Kind, name string) error {
	q, err := d.state.lookup(kind, name)
	if err == nil {
		err = d.checkOrphansCanBeKept(q)
	}
	if err != nil {
		return err
	}
	for _, q := range append([]*queue{q}, d.state.owned(q)...) {
		d.report("delete", q, q.size())
		d.begin(factDrop, q)
		d.apply()
		d.events = append(d.events, Event{What: Dropped, Kind: q.Kind, Name: q.Name})
	}
	return nil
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

func (s *State) applyDrop(_ *reader, q *queue) {
	s.Discarded += uint64(q.size())
	s.empty(q)
	s.endSubscriptions(q)
	q.keys = keyTable{}
	q.Redrives, q.Shifts, q.timesExpire = nil, nil, set[Time, uint64]{} // nothing is due any more
	s.roster.remove(q)
	delete(s.byID, q.ID)
	delete(s.byName[q.Kind], q.Name)
	s.names[q.Kind] = withoutName(s.names[q.Kind], q.Name)
	s.removeSource(q)
}
