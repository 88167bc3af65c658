package queue

// Format is the highest format that this release reads and writes. The format
// only grows: a higher one adds kinds of fact, flags, keys and sections, and
// the state's own format says whether they may be written yet.
const Format = 2

// Format returns the format that the state's log and checkpoints may use.
func (s *State) Format() int { return max(1, s.totals.Format) }

var factFormat = globalFact(17, 1, (*State).applyFormat) // the one new fact that ends format 1

// RaiseFormat allows what format n adds. The caller has to know that everyone
// who reads this log knows that format.
func (d *Decider) RaiseFormat(n int) {
	if n > d.state.Format() {
		d.beginGlobal(factFormat).count(n)
		d.apply()
	}
}

func (s *State) applyFormat(r *reader) {
	n := int(r.known("format", Format))
	if n >= 2 && s.Format() < 2 {
		s.markOutlivingSubscriptions()
	}
	s.totals.Format = max(s.totals.Format, n)
}

// needFormat refuses a call that would write something of format n too early.
func (d *Decider) needFormat(n int, what string) error {
	if d.state.Format() >= n {
		return nil
	}
	return refuse(ErrOldFormat, "%s needs format %d, and the data is still in format %d", what, n, d.state.Format())
}
