package queue

import (
	"cmp"
	"math/rand/v2"
	"strings"
	"time"
)

// The last errors of attempts that ended without one of their own.
const (
	timeoutError  = "timed out"
	rejectedError = "rejected"
	silentError   = "released without an error"
)

const (
	defaultBackoff    = time.Second
	defaultMaxBackoff = time.Hour
)

// attempts counts the deliveries that were not given back by a snooze.
func (m *tracked) attempts() uint32 { return m.deliveries - min(m.snoozes, m.deliveries) }

// attemptsHere leaves out the attempts that a dead letter came with.
func (m *tracked) attemptsHere() int { return int(m.attempts()) - int(m.earlier) }

// givenBack reports whether the latest delivery is over for good, as after a release.
func (m *tracked) givenBack() bool { return m.returned || m.holdUntil == 0 }

// endDelivery makes givenBack true. A checkpoint of format 1 has no flag for
// that, and gives up the hold limit instead.
func (s *State) endDelivery(m *tracked) {
	if m.returned = s.Format() >= 2; !m.returned {
		m.holdUntil = 0
	}
}

// release ends m's delivery as s asks. A receipt that has done so before only
// sets the time again, so a call that is sent twice counts once.
func (d *Decider) release(q *queue, m *tracked, s *Settlement) {
	why, pause := byRelease, s.Duration
	if s.Snooze {
		why = bySnooze
	} else {
		pause = max(pause, q.backoff(m, s.DefaultBackoff))
	}
	if m.givenBack() {
		why = byDelayEnding
	}
	lastError := d.keepError(s.errorText())
	if lastError.empty() && why == byRelease && !m.details().lastError.empty() {
		lastError = q.ownError(m, silentError)
	}
	var until Time
	if pause > 0 {
		until = d.Now.Add(pause)
	}
	if s.PauseGroup > 0 {
		d.pauseGroup(q, m, s.PauseGroup)
	}
	d.giveBack(q, why, until, lastError, m.seq)
	if q.exhausts(m) {
		if now, _ := q.find(m.seq); q.exhausts(&now) { // not after a snooze
			d.deadLetter(q, []tracked{now})
		}
	}
}

// reject ends a message that can never succeed.
func (d *Decider) reject(q *queue, m *tracked, s *Settlement) {
	if q.Settings.DeadLetter == "" {
		d.removeWithText(q, byReject, m.seq, s.errorText())
		return
	}
	d.giveBack(q, byRejectMark, 0, d.keepError(cmp.Or(s.errorText(), rejectedError)), m.seq)
	marked, _ := q.findTracked(m.seq)
	d.deadLetter(q, []tracked{marked})
}

func (s *Settlement) errorText() string {
	return strings.ToValidUTF8(s.Error[:min(len(s.Error), MaxErrorLength)], "")
}

// ownError is the last error to record for an attempt that brought none. A dead
// letter at the end of its way keeps the error that killed it instead, since
// people look at dead letters by receiving them.
func (q *queue) ownError(m *tracked, text string) errorText {
	if m.details().source != "" && q.Settings.DeadLetter == "" {
		return errorText{}
	}
	return errorText{text: text}
}

// backoff is the pause after m's latest attempt. Its jitter follows from the
// message, so a run can be repeated.
func (q *queue) backoff(m *tracked, orDefault bool) time.Duration {
	pause := q.Settings.Backoff
	if pause == 0 && orDefault {
		pause = defaultBackoff
	}
	if pause == 0 || q.exhausts(m) {
		return 0
	}
	limit := cmp.Or(q.Settings.MaxBackoff, max(pause, defaultMaxBackoff))
	for n := m.attemptsHere(); n > 1 && pause < limit; n-- {
		pause *= 2
	}
	pause = min(pause, limit)
	var jitter rand.PCG
	jitter.Seed(m.position, uint64(m.deliveries))
	return pause - time.Duration(jitter.Uint64()%uint64(pause/2+1))
}
