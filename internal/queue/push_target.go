package queue

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vowq/vowq/internal/settings"
)

// A pushTarget is a host and path, which many groups may have as their own URL. Late
// requests give up their slots, so without a count of its own a handler that slows
// down would get a request for every one of those groups.
type pushTarget struct {
	name    string
	open    int
	waiting []*endpoint // out of push's lines until it has room, first come first
}

// targetName leaves out the scheme, the user and the query.
func targetName(url string) string {
	_, name, _ := strings.Cut(url, "://")
	name, _, _ = strings.Cut(name, "?")
	authority, _, _ := strings.Cut(name, "/")
	return name[strings.LastIndexByte(authority, '@')+1:]
}

func (q *queue) pushConcurrency() int {
	return cmp.Or(q.Settings.PushConcurrency, settings.DefaultPushConcurrency)
}

func (p *pusher) enterTarget(r *PushRequest) {
	name := targetName(r.URL)
	if r.target = p.targets[name]; r.target == nil {
		if p.targets == nil {
			p.targets = map[string]*pushTarget{}
		}
		r.target = &pushTarget{name: name}
		p.targets[name] = r.target
	}
	r.target.open++
}

func (p *pusher) forgetIfIdle(t *pushTarget) {
	if t.open == 0 && len(t.waiting) == 0 {
		delete(p.targets, t.name)
	}
}

// fullTarget returns nil if the URL's target has room for a request.
func (q *queue) fullTarget(url string) *pushTarget {
	if t := cmp.Or(q.pusher, noRequests).targets[targetName(url)]; t != nil && t.open >= q.pushConcurrency() {
		return t
	}
	return nil
}

// waitIfTargetFull makes a group's own endpoint wait, if its target has no room.
func (q *queue) waitIfTargetFull(g *group) {
	t := q.fullTarget(q.overrideOf(g.hash).PushURL)
	if t == nil {
		return
	}
	p := q.pusher
	if len(t.waiting) == 0 {
		p.crowded = append(p.crowded, t)
	}
	e := p.endpointOf(g.hash)
	e.waitsFor, t.waiting = t, append(t.waiting, e)
}

// admitWaiting puts as many endpoints back in line as their targets have room for.
// They may have nothing to send any more, so it returns when to let in the next.
func (q *queue) admitWaiting(now Time) Time {
	p, again := q.pusher, Never
	p.crowded = slices.DeleteFunc(p.crowded, func(t *pushTarget) bool {
		n := min(len(t.waiting), max(0, q.pushConcurrency()-t.open))
		for _, e := range t.waiting[:n] {
			if e.waitsFor == t { // not after a reset
				e.waitsFor = nil
				q.endpointChanged(e, now)
			}
		}
		if t.waiting = t.waiting[n:]; n > 0 && len(t.waiting) > 0 {
			again = now.Add(minLate)
		}
		p.forgetIfIdle(t)
		return len(t.waiting) == 0
	})
	return again
}
