package queue

// Rehearsal returns a Decider for trying changes out. It has the snapshot's queues,
// topics, subscriptions, overrides and schedules, no messages, and this release's format.
func (s *Snapshot) Rehearsal() *Decider {
	state := NewState(s.store)
	state.totals.Clock, state.totals.Format = s.totals.Clock, Format
	for i := range s.queues {
		q := s.queues[i]
		outline := header{ID: q.ID, Kind: q.Kind, Name: q.Name, Settings: q.Settings, NextSeq: 1, Orphans: q.Orphans}
		copied := state.insert(new(reader), outline)
		for o := range q.overrides.all().values { // the index itself shares its nodes with the real state
			copied.setOverride(*o)
		}
	}
	for i := range s.queues {
		for _, sub := range s.queues[i].Subscriptions {
			state.subscribe(state.byID[s.queues[i].ID], state.byID[sub.Queue], sub)
		}
	}
	for _, schedule := range s.schedules {
		state.setSchedule(schedule)
	}
	return NewDecider(state, 1, 0)
}
