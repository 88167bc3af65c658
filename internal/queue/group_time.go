package queue

import "time"

// groupTimes hold a group back for a while. They are kept apart from the group,
// so that it cannot dodge them by running empty. Hash zero stands for the
// messages without a group, which can be paused.
type groupTimes struct {
	pacedAt     Time // the latest delivery's slot under the group's rate
	pausedUntil Time
	expires     Time // from then on, forgetting them changes nothing
}

func (q *queue) timesOf(hash uint64) groupTimes {
	times, _ := q.groupTimes.get(hash, 0)
	return times
}

var factGroupTimes = queueFact(21, 2, (*State).applyGroupTimes)

// setGroupTimes records times, or forgets them if they no longer matter.
func (d *Decider) setGroupTimes(q *queue, hash uint64, pacedAt, pausedUntil Time) {
	times := groupTimes{pacedAt, pausedUntil, pausedUntil}
	if rate := q.limitsByHash(hash).rate; rate > 0 && pacedAt != 0 {
		times.expires = max(pausedUntil, (pacedAt + slotLength(rate)).Add(maxLate))
	}
	if times.expires <= d.Now {
		times = groupTimes{}
	}
	d.begin(factGroupTimes, q).groupTimes(hash, times)
	d.apply()
}

func (w *writer) groupTimes(hash uint64, times groupTimes) {
	w.fixed(hash)
	w.time(times.pacedAt)
	w.time(times.pausedUntil)
	w.time(times.expires)
}

func (*State) applyGroupTimes(r *reader, q *queue) {
	hash, times := r.fixed(), groupTimes{r.time(), r.time(), r.time()}
	if old, found := q.groupTimes.take(hash, 0); found {
		q.timesExpire.take(old.expires, hash)
	}
	if times.expires != 0 {
		q.groupTimes.put(hash, 0, times)
		q.timesExpire.add(times.expires, hash)
	}
	q.markChanged(q.byHash[hash])
}

// paceGroup takes slots under a group's rate for n deliveries.
func (d *Decider) paceGroup(q *queue, g *group, n int) {
	if rate := q.limitsOf(g).rate; rate > 0 {
		times := q.timesOf(g.hash)
		_, slot := slots(rate, times.pacedAt, d.Now)
		d.setGroupTimes(q, g.hash, slot+Time(n-1)*slotLength(rate), times.pausedUntil)
	}
}

// pauseGroup never shortens a pause: several workers may meet one refusal.
func (d *Decider) pauseGroup(q *queue, m *tracked, pause time.Duration) {
	hash := q.labelOf(m.group).hash
	if times := q.timesOf(hash); d.Now.Add(pause) > times.pausedUntil {
		d.setGroupTimes(q, hash, times.pacedAt, d.Now.Add(pause))
	}
}

func (d *Decider) endPause(q *queue, hash uint64) {
	if times := q.timesOf(hash); times.pausedUntil != 0 {
		d.reportResume(q, hash)
		d.setGroupTimes(q, hash, times.pacedAt, 0)
	}
}

// ResumeUngrouped ends a pause that a release began for the messages without a group.
func (d *Decider) ResumeUngrouped(name string) error {
	q, err := d.open(Queue, name)
	if err == nil {
		d.endPause(q, 0)
		d.resetEndpoint(q, 0)
	}
	return err
}

func (q *queue) groupTimesDue() Time { return soonAfter(earliest(&q.timesExpire)) }

// forgetGroupTimes works each one's end out again, since a rate may have changed.
func (d *Decider) forgetGroupTimes(q *queue) {
	for left := maxStep; left > 0 && earliest(&q.timesExpire) <= d.Now; left-- {
		_, hash, _ := q.timesExpire.first()
		times := q.timesOf(hash)
		d.setGroupTimes(q, hash, times.pacedAt, times.pausedUntil)
	}
}
