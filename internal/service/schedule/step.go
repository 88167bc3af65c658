package schedule

import (
	"time"

	"github.com/vowq/vowq/internal/queue"
)

const (
	// maxCatchUp is how many missed occurrences catch_up "all" sends.
	maxCatchUp = 1000
	// maxLate is how late an occurrence may be without counting as missed, so
	// that catch_up "none" loses nothing to an election or a quick restart.
	maxLate = time.Minute

	minRetry, maxRetry = time.Second, time.Minute
)

// A step moves a schedule to a position. It either sends the occurrence there or
// skips those up to it.
type step struct {
	position time.Time // zero if nothing is due
	skipped  uint64
	send     bool
}

func (e *entry) nextStep(now time.Time) step {
	s := e.schedule
	if s.Position.Sub(now) > queue.MaxClockSetBack {
		return step{position: now}
	}
	if s.ResumedAt.After(s.Position) {
		return step{position: s.ResumedAt, skipped: e.times.Count(s.Position, s.ResumedAt)}
	}
	// One that was refused gives way to the next, whatever catch_up says.
	wanted := 1
	if s.CatchUp == queue.CatchUpAll && !s.RefusedByTarget() {
		wanted = maxCatchUp
	}
	switch due, latest := e.times.Between(s.Position, now, wanted+1); {
	case due == 0:
		return step{}
	case len(latest) > wanted:
		return step{position: latest[0], skipped: due - uint64(wanted)}
	case s.CatchUp == queue.CatchUpNone && !s.RefusedByTarget() && now.Sub(latest[0]) > maxLate:
		return step{position: latest[0], skipped: 1}
	default:
		return step{position: latest[0], send: true}
	}
}

// retryAt waits the longer, the longer an occurrence has been refused.
func (e *entry) retryAt(occurrence, now time.Time) time.Time {
	at := now.Add(min(max(now.Sub(occurrence)/4, minRetry), maxRetry))
	if next := e.times.Next(now); next.Before(at) {
		return next
	}
	return at
}
