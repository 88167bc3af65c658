package queue

// Format 1 kept only a hash of each group. The names are in the messages'
// records, which the rules cannot read, so the broker looks them up once.

// UnnamedGroups is an iterator over one message of each group that has no name.
func (s *Snapshot) UnnamedGroups(yield func(Holding) bool) {
	for _, q := range s.queues {
		unnamed := map[uint64]bool{}
		for g := range q.groups.all().values {
			if g.name == "" {
				unnamed[g.number] = true
			}
		}
		more := true
		for status := Status(0); status < statuses && more && len(unnamed) > 0; status++ {
			q.walk(status, 0, func(m *tracked) bool {
				if unnamed[m.group] {
					delete(unnamed, m.group)
					more = yield(s.holding(q, &m.entry))
				}
				return more && len(unnamed) > 0
			})
		}
		if !more {
			return
		}
	}
}

var factNameGroups = queueFact(23, 2, (*State).applyNameGroups)

// NameGroups gives groups their names. It ignores a name that no group has.
func (d *Decider) NameGroups(kind Kind, name string, groups []string) error {
	q, err := d.state.lookup(kind, name)
	if err == nil {
		err = d.needFormat(2, "naming groups")
	}
	if err != nil {
		return err
	}
	w := d.begin(factNameGroups, q)
	w.count(len(groups))
	for _, group := range groups {
		w.text(group)
	}
	d.apply()
	return nil
}

func (*State) applyNameGroups(r *reader, q *queue) {
	for range r.count() {
		q.adoptName(r.text())
	}
}

func (q *queue) adoptName(name string) {
	if g := q.byHash[groupHash(name)]; g != nil {
		q.nameGroup(g, name)
	}
}
