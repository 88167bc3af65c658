package queue

import (
	"cmp"
	"container/list"
	"time"

	"github.com/vowq/vowq/internal/settings"
)

const (
	// PushWorker is the receiver's name in the tries of a pushed message.
	PushWorker = "push"
	// PushHoldMargin is by how much a pushed message's hold outlasts push_timeout.
	PushHoldMargin = 5 * time.Second
)

// A PushRequest is a delivery that the broker itself has received, and where it
// goes. It has a slot until it is handed back in a [PushResult]. Its maps are shared.
type PushRequest struct {
	Delivery
	Queue   string
	Notes   map[string]string // the queue's
	URL     string
	Secret  string
	Headers map[string]string
	Timeout time.Duration

	pusher   *pusher
	endpoint *endpoint
	target   *pushTarget
	group    uint64 // its hash
	began    Time
	pool     pool
	place    *list.Element // among the pusher's quick ones, while it is one
	probe    bool
}

// Pushes is the result of [Decider.Push].
type Pushes struct {
	Requests []*PushRequest
	// Needs is a position that has to be committed before the requests are made.
	Needs uint64
	// RetryAt is when to call again, even if no event asks for it.
	RetryAt Time
}

// pushes reports whether the queue has an endpoint.
func (q *queue) pushes() bool { return q.endpoints() > 0 }

func (q *queue) endpoints() int { return q.groupEndpoints + int(flag(q.Settings.PushURL != "", 1)) }

// Push ends the requests that have a result, and holds messages for up to room
// new ones. Afterwards a [Pushable] event says when there is more.
//
// With diskFull it starts none, so the log's reserve has to take only the ends of those
// that are open. It leaves out what may be long: the answers' texts, and the pause after a 410.
func (d *Decider) Push(name string, ended []PushResult, room int, diskFull bool) (Pushes, error) {
	got := Pushes{RetryAt: Never}
	q, err := d.open(Queue, name)
	if err != nil {
		return got, err
	}
	if q.pushAnnounced = false; q.pusher == nil {
		q.pusher = new(pusher)
	}
	d.endPushes(q, ended, diskFull)
	got.RetryAt = q.reviewEndpoints(d.Now)
	if until := q.timesOf(0).pausedUntil; until > d.Now {
		got.RetryAt = min(got.RetryAt, until)
	}
	if diskFull || q.Settings.Paused {
		return got, nil
	}
	want := Want{Visibility: q.pushTimeout() + PushHoldMargin, OnePerGroup: true, Worker: PushWorker}
	for size := 0; len(got.Requests) < room && size < MaxReceiveSize; {
		if want.only, want.Max = q.nextToPush(d.Now); want.Max == 0 {
			break
		}
		want.Max = min(want.Max, room-len(got.Requests))
		received := Received{Deliveries: d.pushed[:0], RetryAt: Never}
		d.receive(q, &want, &received)
		d.pushed, got.Needs, got.RetryAt = received.Deliveries, max(got.Needs, received.Needs), min(got.RetryAt, received.RetryAt)
		for i := range d.pushed {
			got.Requests, size = append(got.Requests, q.beginPush(&d.pushed[i], d.Now)), size+int(d.pushed[i].Size)
		}
		if len(d.pushed) == 0 || want.only == 0 {
			break
		}
	}
	got.RetryAt = min(got.RetryAt, q.nextLateAt())
	return got, nil
}

func (q *queue) pushTimeout() time.Duration {
	return cmp.Or(q.Settings.PushTimeout, settings.DefaultPushTimeout)
}

func (q *queue) beginPush(delivery *Delivery, now Time) *PushRequest {
	s := &q.Settings
	r := &PushRequest{
		Delivery: *delivery, Queue: q.Name, Notes: s.Notes, URL: s.PushURL, Secret: s.PushSecret, Headers: s.PushHeaders, Timeout: q.pushTimeout(),
		pusher: q.pusher, endpoint: &q.pusher.shared, began: now,
	}
	if q.groups.size > 0 {
		m, _ := q.findTracked(delivery.Sequence)
		r.group = q.labelOf(m.group).hash
	}
	o := q.overrideOf(r.group)
	if r.Secret = cmp.Or(o.PushSecret, r.Secret); o.PushURL != "" {
		r.URL, r.Secret, r.Headers, r.endpoint = o.PushURL, o.PushSecret, nil, q.pusher.endpointOf(r.group)
	}
	r.probe = r.endpoint.probing()
	q.pusher.takeSlot(r)
	q.endpointChanged(r.endpoint, now)
	return r
}

// announcePush tells the push service, once, that a queue has work for it. So
// nobody polls a queue that is idle.
func (d *Decider) announcePush(q *queue) {
	if q.pushAnnounced || !q.pushes() || q.Settings.Paused || !q.roomInFlight(0) {
		return
	}
	if _, n := q.nextToPush(d.Now); n > 0 {
		q.pushAnnounced, d.events = true, append(d.events, Event{What: Pushable, Kind: Queue, Name: q.Name})
	}
}

// PushQueues returns the queues that may have had work for push before anyone watched for events.
func (d *Decider) PushQueues() (names []string) {
	for name, q := range d.state.byName[Queue] {
		if q.pushAnnounced || q.pushes() && !q.Settings.Paused && q.count(Ready) > 0 {
			names = append(names, name)
		}
	}
	return names
}
