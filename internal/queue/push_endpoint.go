package queue

import (
	"cmp"
	"time"
)

// An endpoint is the queue's push URL, whose hash is zero, or one group's.
type endpoint struct {
	hash           uint64
	open, slowOpen int
	health
}

type health struct {
	slow bool
	// These count the latest requests in a row.
	failures, unreached, timedOut int
	// discarded are the messages that those failures have cost, for want of a dead-letter queue.
	discarded int
	// refusers are the different groups that the queue's URL has told in a row to stay away.
	refusers [inARow]uint64

	failingSince Time
	lastError    string
	closedUntil  Time
	probePause   time.Duration
	waitsFor     *pushTarget
	gone         bool // it answered 410, and is paused for that
}

const (
	// inARow is after how many like failures the fault is taken to be the endpoint's, and not a message's.
	inARow = 5

	minProbePause, maxProbePause = time.Second, time.Minute
)

func (e *endpoint) probing() bool { return e.unreached >= inARow }

// pool is where its next request goes. The queue's URL serves many groups, so one timeout says little.
func (e *endpoint) pool() pool {
	switch {
	case e.timedOut >= inARow || e.timedOut > 0 && e.hash != 0:
		return hangingPool
	case e.slow:
		return slowPool
	}
	return quickPool
}

func (p *pusher) endpointOf(hash uint64) *endpoint {
	if hash == 0 {
		return &p.shared
	}
	if p.own == nil {
		p.own = map[uint64]*endpoint{}
	}
	if p.own[hash] == nil {
		p.own[hash] = &endpoint{hash: hash}
	}
	return p.own[hash]
}

// endpointChanged puts its group into the right line, and forgets it if there is nothing to know.
func (q *queue) endpointChanged(e *endpoint, now Time) {
	if e.open == 0 && e.health == (health{}) {
		delete(q.pusher.own, e.hash)
	}
	if g := q.byHash[e.hash]; g != nil && g.ranks != 0 && g.pushLine != q.pushLineOf(g) {
		q.updateLinePlace(g, now)
	}
}

func (p *pusher) closeUntil(e *endpoint, until Time) {
	p.closed.take(e.closedUntil, e.hash)
	if e.closedUntil = until; until != 0 {
		p.closed.add(until, e.hash)
	}
}

func (p *pusher) fail(e *endpoint, why string, now Time) {
	if e.failures++; e.failures == 1 {
		e.failingSince = now
		p.failing.add(now, e.hash)
	}
	e.lastError = why
}

func (p *pusher) endFailure(e *endpoint) {
	if e.failures > 0 {
		p.failing.take(e.failingSince, e.hash)
	}
	e.failures, e.discarded, e.failingSince, e.lastError, e.gone = 0, 0, 0, "", false
}

// resetEndpoint gives an endpoint a fresh start, when it has a new URL or someone resumes it.
func (d *Decider) resetEndpoint(q *queue, hash uint64) {
	if p := q.pusher; p != nil {
		e := p.endpointOf(hash)
		p.endFailure(e)
		p.closeUntil(e, 0)
		e.health = health{}
		q.endpointChanged(e, d.Now)
		d.state.touch(q)
	}
}

// An EndpointState says how an endpoint's latest requests went.
type EndpointState string

// The states.
const (
	EndpointOK      EndpointState = "ok" // also before its first request
	EndpointFailing EndpointState = "failing"
	EndpointProbing EndpointState = "probing" // it takes no connections, and gets one request at a time
	EndpointGone    EndpointState = "gone"    // it answered 410, which paused its group or the queue
)

// EndpointInfo describes one endpoint as this leader has found it.
type EndpointInfo struct {
	Group    string // empty for the queue's own URL
	State    EndpointState
	InFlight int
	Slow     bool // it is kept apart from the quick ones

	Failures     int // in a row
	Discarded    int // the messages that those have cost
	FailingSince time.Time
	LastError    string    // without the answer's text, which may quote a message
	RetryAt      time.Time // before which it gets no request; zero if it does not wait
}

// PushInfo describes the endpoints of a queue that pushes.
type PushInfo struct {
	Endpoints int           // the queue's URL and its groups' own
	Endpoint  *EndpointInfo // of the queue's URL, if it has one
	// FailingGroups are the few whose endpoints have been failing longest. Gauges.FailingEndpoints counts all.
	FailingGroups []EndpointInfo
}

const listedFailingGroups = 5

func (d *Decider) describePush(q *queue, info *Info) {
	p := cmp.Or(q.pusher, noRequests)
	if info.PushInFlight, info.FailingEndpoints = p.total(), p.failing.size; !q.pushes() {
		return
	}
	info.Push = &PushInfo{Endpoints: q.endpoints()}
	if q.Settings.PushURL != "" {
		info.Push.Endpoint = d.describeEndpoint(q, "", 0, &p.shared)
	}
	for _, hash := range p.failing.all().keys {
		if len(info.Push.FailingGroups) == listedFailingGroups {
			break
		}
		if o, found := q.overrides.get(hash, 0); found {
			info.Push.FailingGroups = append(info.Push.FailingGroups, *d.describeEndpoint(q, o.Name, hash, p.own[hash]))
		}
	}
}

// describeGroupPush returns nil for a group that has no URL of its own, unless the queue's said 410 to it.
func (d *Decider) describeGroupPush(q *queue, label groupLabel) *EndpointInfo {
	if e := q.ownEndpoint(label.hash); e.gone || q.overrideOf(label.hash).PushURL != "" {
		return d.describeEndpoint(q, label.name, label.hash, e)
	}
	return nil
}

func (d *Decider) describeEndpoint(q *queue, group string, hash uint64, e *endpoint) *EndpointInfo {
	info := &EndpointInfo{
		Group: group, State: EndpointOK, InFlight: e.open, Slow: q.endpoints() > 1 && e.pool() != quickPool,
		Failures: e.failures, Discarded: e.discarded, FailingSince: d.onWall(e.failingSince), LastError: e.lastError,
	}
	if until := max(e.closedUntil, q.timesOf(hash).pausedUntil); until > d.Now {
		info.RetryAt = d.onWall(until)
	}
	switch {
	case e.gone:
		info.State = EndpointGone
	case e.probing():
		info.State = EndpointProbing
	case e.failures > 0:
		info.State = EndpointFailing
	}
	return info
}
