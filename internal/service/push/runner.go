package push

import (
	"container/list"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

// maxStep is the most requests that one call of the broker starts.
const maxStep = 64

// A runner takes one queue's steps: each hands the broker the requests that have
// ended, and gets new ones. It has no goroutine of its own. Whoever brings news
// takes the step, or leaves the news to the one who is stepping already.
type runner struct {
	name     string
	open     int
	ended    []queue.PushResult
	due      bool // there is news since the latest step began
	stepping bool

	timer   *time.Timer
	timerAt time.Time // zero if it is not set

	waitsIn *list.List // one of the service's two, or nil
	place   *list.Element
	granted int // room that it got by waiting
}

// A job is a request that has yet to be made.
type job struct {
	*queue.PushRequest
	commit    broker.Commit
	heldSince time.Time // no later than its hold began
}

func (s *service) wake(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wakeLocked(name)
}

func (s *service) wakeLocked(name string) {
	if s.stopping {
		return
	}
	r := s.runners[name]
	if r == nil {
		r = &runner{name: name}
		s.runners[name] = r
	}
	if r.due = true; !r.stepping {
		r.stepping = true
		s.working.Go(func() { s.work(r, s.step(r)) })
	}
}

// work makes a request, and goes on with the next for as long as it gets one.
func (s *service) work(r *runner, j job) {
	for j.PushRequest != nil {
		result := s.attempt(&j)
		s.mu.Lock()
		r.open, s.open, s.bytes = r.open-1, s.open-1, s.bytes-int(j.Size)
		s.wakeWaiting()
		r.ended, r.due = append(r.ended, result), true
		taken := r.stepping
		r.stepping = true
		s.mu.Unlock()
		if taken {
			return
		}
		j = s.step(r)
	}
}

// step is for whoever has set r.stepping. It steps until there is no news, and
// returns one of the new requests, if there are any, having started the others.
func (s *service) step(r *runner) (last job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for r.due {
		if last.PushRequest != nil {
			s.begin(r, last)
			last = job{}
		}
		s.open -= r.granted
		ended, room := r.ended, s.roomFor(r)
		r.ended, r.due, r.granted, s.open = nil, false, 0, s.open+room
		s.mu.Unlock()
		heldSince := time.Now()
		pushes, _ := s.broker.Push(r.name, ended, room) // fails only if the queue or the broker is gone
		s.mu.Lock()
		r.open, s.open = r.open+len(pushes.Requests), s.open-room+len(pushes.Requests)
		for _, request := range pushes.Requests {
			if s.bytes += int(request.Size); last.PushRequest != nil {
				s.begin(r, last)
			}
			last = job{request, pushes.Commit, heldSince}
		}
		switch {
		case room > 0 || s.stopping:
			r.waitIn(nil)
		case r.open == 0:
			r.waitIn(&s.waitingForAny)
		default:
			r.waitIn(&s.waitingForMore)
		}
		s.wakeWaiting()
		s.setTimer(r, pushes.RetryAfter)
	}
	r.stepping = false
	if r.open == 0 && r.timerAt.IsZero() && r.waitsIn == nil {
		delete(s.runners, r.name)
	}
	return last
}

func (s *service) begin(r *runner, j job) { s.working.Go(func() { s.work(r, j) }) }

func (s *service) roomFor(r *runner) int {
	switch {
	case s.stopping || s.full():
		return 0
	case s.ample():
		return min(maxStep, s.maxOpen/2-s.open)
	case r.open == 0:
		return 1
	}
	return 0
}

func (s *service) full() bool  { return s.open >= s.maxOpen || s.bytes >= maxBytes }
func (s *service) ample() bool { return s.open < s.maxOpen/2 && s.bytes < maxBytes/2 }

// wakeWaiting wakes one runner, whose step then wakes the next. It sets room
// aside for it, or the runner whose request has just ended would take that again.
func (s *service) wakeWaiting() {
	first := s.waitingForAny.Front()
	if first == nil && s.ample() {
		first = s.waitingForMore.Front()
	}
	if first != nil && !s.full() {
		r, _ := first.Value.(*runner)
		r.waitIn(nil)
		r.granted, s.open = r.granted+1, s.open+1
		s.wakeLocked(r.name)
	}
}

// waitIn keeps its place if it is in that list already.
func (r *runner) waitIn(waiting *list.List) {
	if r.waitsIn == waiting {
		return
	}
	if r.waitsIn != nil {
		r.waitsIn.Remove(r.place)
	}
	if r.waitsIn = waiting; waiting != nil {
		r.place = waiting.PushBack(r)
	}
}

// setTimer leaves an earlier time as it is: a step too many costs less than a timer's reset at each.
func (s *service) setTimer(r *runner, after time.Duration) {
	if after == broker.Forever || s.stopping {
		return
	}
	at := time.Now().Add(after)
	if !r.timerAt.IsZero() && !at.Before(r.timerAt) {
		return
	}
	if r.timerAt = at; r.timer != nil {
		r.timer.Reset(after)
		return
	}
	r.timer = time.AfterFunc(after, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		r.timerAt = time.Time{}
		s.wakeLocked(r.name)
	})
}

func (r *runner) stopTimer() {
	if r.timer != nil {
		r.timer.Stop()
	}
}
