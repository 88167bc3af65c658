package queue

import "time"

// Size estimates a checkpoint's bytes, for the disk's reserve. It looks only at
// the queues that have changed since it was last called.
func (s *State) Size() int64 {
	for i, q := range s.unmeasured {
		s.size -= q.measured
		if q.measured, q.unmeasured, s.unmeasured[i] = 0, false, nil; s.byID[q.ID] == q {
			q.measured = q.checkpointSize()
		}
		s.size += q.measured
	}
	s.unmeasured = s.unmeasured[:0]
	return s.size + int64(s.scheduleText)
}

func (q *queue) checkpointSize() int64 {
	const forQueue, forPlain, forPacked, forTracked, forKey = 1024, 8, 12, 80, 48
	return int64(forQueue + q.packedSize()*forPlain + (q.packedSize()-q.packed[plainBacklog].size)*forPacked + q.trackedSize()*forTracked +
		(q.keys.size+q.groupTimes.size)*forKey + len(q.Overheard)*forKey + len(q.Shifts)*2*forKey + q.groups.size + q.headerText + q.taskText() + q.detailText)
}

// About how long the parts of applying a fact take. Bytes of log are no measure
// of that: a few of them can release a thousand messages, or copy them a thousand times.
const (
	factEffort    = 100 * time.Nanosecond
	arrivalEffort = 50 * time.Nanosecond
	heldEffort    = 250 * time.Nanosecond // to place a held message, and take it out again
	shelfEffort   = 1000 * time.Nanosecond
	tryEffort     = 300 * time.Nanosecond // on top of that, for each of its tries
	groupEffort   = 500 * time.Nanosecond
)

func (m *tracked) shelvingEffort() time.Duration {
	if m.detail == nil {
		return shelfEffort
	}
	return shelfEffort + time.Duration(len(m.tries))*tryEffort
}

// Effort is a running estimate of the time that applying facts has taken since
// the state was loaded, or [State.ResetEffort]. It tells when a checkpoint would shorten a restart.
func (s *State) Effort() time.Duration { return s.effort }

// ResetEffort goes with a checkpoint.
func (s *State) ResetEffort() { s.effort = 0 }
