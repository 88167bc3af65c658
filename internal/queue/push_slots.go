package queue

import (
	"cmp"
	"container/list"
	"time"
)

// A pusher is what a leader knows of one queue's endpoints, and of the requests
// that are open. It is no part of the state: after a restart it is learnt again.
//
// A request cannot be taken back once it is made, so slots are shared by keeping
// some free, and by moving a request that is late out of the way of the quick ones.
type pusher struct {
	shared endpoint             // the queue's own URL
	own    map[uint64]*endpoint // by group hash: those that are busy or in trouble

	targets map[string]*pushTarget // by name: those that have requests open, or are crowded
	crowded []*pushTarget          // those that endpoints wait for

	open          [pools]int
	slowEndpoints int       // that have a request in the slow pool
	quick         list.List // the requests in the quick pool, oldest first
	typical       time.Duration

	closed  set[Time, uint64] // endpoints that wait, by closedUntil and hash
	failing set[Time, uint64] // by failingSince and hash
}

// A pool is the requests to endpoints of one kind.
type pool uint8

const (
	quickPool   pool = iota
	slowPool         // its latest request was late
	hangingPool      // it runs into the timeout
	pools
)

const (
	// A request is late after lateFactor times the typical answer's time, and no
	// sooner than minLate. Before the first answer it is so after firstLate.
	lateFactor = 10
	minLate    = 100 * time.Millisecond
	firstLate  = time.Second

	// maxAside is how many requests outside the quick pool stop further ones.
	// Late ones are moved there until it holds twice as many.
	maxAside = 1024
	// maxHanging is for one endpoint. With one, a message that it never answers would hold up all others.
	maxHanging = 2
)

func (p *pusher) aside() int { return p.open[slowPool] + p.open[hangingPool] }
func (p *pusher) total() int { return p.open[quickPool] + p.aside() }

func (p *pusher) lateAfter() time.Duration {
	if p.typical == 0 {
		return firstLate
	}
	return max(minLate, lateFactor*p.typical)
}

// noteAnswer moves typical towards the median, which slow answers do not drag along as they would a mean.
func (p *pusher) noteAnswer(took time.Duration) {
	switch {
	case p.typical == 0:
		p.typical = max(took, 1)
	case took > p.typical:
		p.typical += p.typical/16 + time.Microsecond
	default:
		p.typical -= p.typical / 17
	}
}

func (p *pusher) takeSlot(r *PushRequest) {
	r.endpoint.open++
	p.enterTarget(r)
	p.enterPool(r, r.endpoint.pool())
}

func (p *pusher) freeSlot(r *PushRequest) {
	r.endpoint.open--
	r.target.open--
	p.forgetIfIdle(r.target)
	p.leavePool(r)
}

func (p *pusher) enterPool(r *PushRequest, to pool) {
	r.pool = to
	if p.open[to]++; to == quickPool {
		r.place = p.quick.PushBack(r)
	} else if to == slowPool {
		if r.endpoint.slowOpen++; r.endpoint.slowOpen == 1 {
			p.slowEndpoints++
		}
	}
}

func (p *pusher) leavePool(r *PushRequest) {
	if p.open[r.pool]--; r.pool == quickPool {
		p.quick.Remove(r.place)
	} else if r.pool == slowPool {
		if r.endpoint.slowOpen--; r.endpoint.slowOpen == 0 {
			p.slowEndpoints--
		}
	}
}

// nextLateAt is when the oldest quick request has to make way.
func (q *queue) nextLateAt() Time {
	p := q.pusher
	if q.endpoints() < 2 || p.quick.Len() == 0 || p.aside() >= 2*maxAside {
		return Never
	}
	return p.oldestQuick().began.Add(p.lateAfter())
}

func (p *pusher) oldestQuick() *PushRequest {
	r, _ := p.quick.Front().Value.(*PushRequest)
	return r
}

// reviewEndpoints does what time has made due, and returns when there is more.
func (q *queue) reviewEndpoints(now Time) Time {
	p := q.pusher
	for q.nextLateAt() <= now {
		r := p.oldestQuick()
		p.leavePool(r)
		p.enterPool(r, slowPool)
		r.endpoint.slow = true
		q.endpointChanged(r.endpoint, now)
	}
	for left := maxStep; left > 0 && earliest(&p.closed) <= now; left-- {
		_, hash, _ := p.closed.first()
		e := p.endpointOf(hash)
		p.closeUntil(e, 0)
		q.endpointChanged(e, now)
	}
	return min(q.admitWaiting(now), earliest(&p.closed), q.nextLateAt())
}

// noRequests stands for the pusher of a queue that has yet to push. Nothing changes it.
var noRequests = new(pusher)

// slotsFor returns how many requests may go to e now. Among several endpoints
// that is one at most, since each changes whose turn it is.
func (q *queue) slotsFor(e *endpoint) int {
	p, limit := cmp.Or(q.pusher, noRequests), q.pushConcurrency()
	own := limit
	switch {
	case e.closedUntil != 0:
		return 0
	case e.probing():
		own = 1
	case e.pool() == hangingPool:
		own = min(limit, maxHanging)
	}
	switch {
	case q.endpoints() == 1:
		return max(0, min(own-e.open, limit-p.total()))
	case e.open >= own:
		return 0
	case q.Settings.PushConcurrency == 0:
		return int(flag(p.admitsBeside(e, limit), 1))
	}
	return int(flag(p.admitsWithin(e, limit), 1))
}

// admitsBeside leaves all slots to the quick pool. Beside them each slow endpoint
// has one of its own, and they share as many again.
func (p *pusher) admitsBeside(e *endpoint, slots int) bool {
	switch kind := e.pool(); {
	case kind == quickPool:
		return leavesRoom(e, slots-p.open[quickPool])
	case p.aside() >= maxAside:
		return false
	default:
		return e.open == 0 || kind == hangingPool || leavesRoom(e, slots-(p.open[slowPool]-p.slowEndpoints))
	}
}

// admitsWithin keeps all pools to the slots: the slow one to half of them, and the hanging one to a tenth.
func (p *pusher) admitsWithin(e *endpoint, slots int) bool {
	share := [pools]int{quickPool: slots, slowPool: slots / 2, hangingPool: slots / 10}
	kind := e.pool()
	return leavesRoom(e, slots-p.total()) && p.open[kind] < max(1, share[kind]) && (kind == quickPool || p.aside() < max(1, slots-1))
}

// leavesRoom lets an endpoint's first request take any free slot. With a further
// one it may hold three times as many as stay free.
func leavesRoom(e *endpoint, free int) bool {
	return free > 0 && (e.open == 0 || e.open+1 <= 3*(free-1))
}
