package queue

import (
	"cmp"
	"slices"
	"time"
)

// A PushVerdict is how a request ended.
type PushVerdict uint8

// The verdicts.
const (
	PushUntried   PushVerdict = iota // snooze: it was not made, or the broker broke it off
	PushDone                         // delete
	PushFailed                       // release
	PushTimedOut                     // release; the endpoint is taken to hang
	PushUnreached                    // release, or snooze once the endpoint is being probed
	PushRejected                     // reject
	PushBusy                         // snooze, and pause for Wait
	PushGone                         // snooze, and pause until someone resumes
)

// A PushResult ends a request.
type PushResult struct {
	Request *PushRequest
	Verdict PushVerdict
	// Error is why it failed, for all who may see the queue. The message's last
	// error goes on with Detail, which is the endpoint's own text.
	Error, Detail string
	// Wait is the pause of PushBusy. With a release it is the least delay, in place of the default backoff.
	Wait time.Duration
	// GiveUp turns a release into a reject. Unlike PushRejected, it is still the endpoint's failure.
	GiveUp bool
}

// minPushPause keeps an endpoint that is always busy from being asked without rest, since that costs no attempts.
const minPushPause = time.Second

func (d *Decider) endPushes(q *queue, ended []PushResult, diskFull bool) {
	list := d.pushEndings[:0]
	for i := range ended {
		result := &ended[i]
		r := result.Request
		if r.pusher != q.pusher { // of a deleted queue that had this name
			continue
		}
		q.pusher.freeSlot(r)
		s := result.settlement()
		if diskFull {
			s.Error = result.Error
		}
		switch current := r.URL == q.urlOf(r.endpoint); {
		case result.Verdict == PushUntried:
		case !current: // what the old URL says of itself no longer matters
			s.PauseGroup = 0
		case q.pusher.learn(result, d.Now):
			s.Action, s.Snooze, s.Duration = Release, true, 0
		case result.GiveUp && q.Settings.DeadLetter == "":
			r.endpoint.discarded++
		case result.Verdict == PushBusy:
			q.holdSharedIfBusy(r, d.Now.Add(s.PauseGroup))
		case !diskFull && result.Verdict == PushGone && !d.pauseGone(q, result):
			s.PauseGroup = MaxGroupPause
		}
		q.endpointChanged(r.endpoint, d.Now)
		q.tallies.countPush(result.Verdict)
		list = append(list, s)
	}
	d.settleAll(q, list)
	d.pushEndings = list
}

func (q *queue) urlOf(e *endpoint) string {
	if e.hash == 0 {
		return q.Settings.PushURL
	}
	return q.overrideOf(e.hash).PushURL
}

func (t *Tallies) countPush(verdict PushVerdict) {
	if verdict != PushUntried {
		t.PushRequests++
	}
	if verdict != PushUntried && verdict != PushDone {
		t.PushFailures++
	}
}

func (r *PushResult) settlement() Settlement {
	s := Settlement{Action: Release, Receipt: r.Request.Receipt, Error: r.Error}
	if r.Detail != "" {
		s.Error += ": " + r.Detail
	}
	switch r.Verdict {
	case PushDone:
		s.Action = Delete
	case PushRejected:
		s.Action = Reject
	case PushBusy:
		s.Snooze, s.PauseGroup = true, min(max(r.Wait, minPushPause), MaxGroupPause)
	case PushUntried, PushGone:
		s.Snooze = true
	default:
		s.Duration, s.DefaultBackoff = min(max(r.Wait, 0), MaxDelay), r.Wait <= 0
		if r.GiveUp {
			s.Action = Reject
		}
	}
	return s
}

// learn notes what a result says about its endpoint, and reports whether the
// message gets its attempt back because another one is to probe.
func (p *pusher) learn(result *PushResult, now Time) (spared bool) {
	r, e, verdict := result.Request, result.Request.endpoint, result.Verdict
	took, wasProbing := now.Sub(r.began), e.probing()
	e.slow = took >= p.lateAfter()
	if verdict != PushDone && verdict != PushRejected {
		p.fail(e, result.Error, now)
	} else if !e.gone {
		p.endFailure(e)
	}
	if verdict != PushBusy && verdict != PushGone {
		e.refusers = [inARow]uint64{}
	}
	if verdict == PushUnreached {
		if e.unreached++; e.probing() && (r.probe || !wasProbing) {
			e.probePause = min(cmp.Or(2*e.probePause, minProbePause), maxProbePause)
			p.closeUntil(e, now.Add(e.probePause))
		}
		return wasProbing && !r.probe
	}
	if e.unreached, e.probePause = 0, 0; wasProbing {
		p.closeUntil(e, 0)
	}
	if e.timedOut++; verdict != PushTimedOut {
		e.timedOut = 0
		p.noteAnswer(took)
	}
	return false
}

// refusesAll reports whether the queue's URL, which has just turned r away, does
// so whatever the group. Until then one tenant's refusal stops only that tenant.
func (r *PushRequest) refusesAll() bool {
	if r.endpoint.hash != 0 {
		return false
	}
	refusers := r.endpoint.refusers[:]
	if free := slices.Index(refusers, 0); free >= 0 && !slices.Contains(refusers, r.group) {
		refusers[free] = r.group
	}
	return r.group == 0 || !slices.Contains(refusers, 0)
}

func (q *queue) holdSharedIfBusy(r *PushRequest, until Time) {
	if r.refusesAll() {
		q.pusher.closeUntil(r.endpoint, max(r.endpoint.closedUntil, until))
	}
}

// pauseGone pauses the message's group, or else the queue. It reports false if
// that is refused, as when the queue has no room for another override.
func (d *Decider) pauseGone(q *queue, result *PushResult) bool {
	r, hash := result.Request, result.Request.group
	var err error
	if r.refusesAll() {
		hash, err = 0, d.Configure(Queue, q.Name, func(s *Settings) error { s.Paused = true; return nil })
	} else {
		err = d.ChangeGroup(q.Name, r.Group, GroupChange{Paused: new(true)})
	}
	if err == nil {
		e := q.pusher.endpointOf(hash)
		if e.gone = true; e != r.endpoint {
			q.pusher.fail(e, result.Error, d.Now)
		}
	}
	return err == nil
}
