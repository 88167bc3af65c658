package simulation

import (
	"errors"
	"fmt"
	"slices"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

// jobStep makes one random call about groups, priorities, unique values or times.
func (w *world) jobStep() {
	pick(w,
		w.sendJob, w.sendJob, w.sendJob, w.sendJob, w.sendJob, w.receiveJobs, w.receiveJobs, w.receiveJobs, w.settleJob, w.settleJob, w.settleJob,
		pick(w, w.moveJob, w.moveJob, w.cancelWork, w.overrideGroup, w.overrideGroup, w.redriveRejects, w.rush),
	)()
}

func (w *world) someWork() work { return work{pick(w, "", "a", "a", "b"), pick(w, "", "u", "u", "v")} }

// peekJobs lists the queue once the broker's timers have run, so that the next
// call's effect is known even if a crash cuts it off.
func (w *world) peekJobs() (jobs []queue.Delivery, ok bool) {
	synctest.Wait()
	jobs, err := w.broker.Peek(queue.Queue, "jobs", queue.AnyStatus, 0, queue.MaxReceiveCount)
	var unread []queue.Delivery
	if len(jobs) > 0 { // a disk that has just died cuts a page short
		unread, err = w.broker.Peek(queue.Queue, "jobs", queue.AnyStatus, jobs[len(jobs)-1].Sequence, 1)
	}
	return jobs, !w.readFailed.Swap(false) && err == nil && len(unread) == 0
}

func (w *world) composeJob(home string, of work, priority int) (queue.Message, *promise, change) {
	w.sent++
	m := queue.Message{Body: fmt.Append(nil, w.sent, ":job"), Group: of.group, Unique: of.unique, Priority: priority}
	p := &promise{order: w.sent, group: of.group, unique: of.unique, priority: priority}
	return m, p, change{adds: map[copyKey]*promise{{home, string(m.Body)}: p}}
}

func (w *world) sendJob() {
	jobs, ok := w.peekJobs()
	if !ok {
		return
	}
	m, p, c := w.composeJob("jobs", w.someWork(), pick(w, 0, 0, queue.MinPriority, 1, queue.MaxPriority))
	when := w.someTime()
	m.Delay, m.At, m.Key, p.hiddenUntil = when.Delay, when.At, pick(w, "", string(m.Body)), w.dueAt(when)
	if m.Unique != "" {
		m.IfPending = pick(w, queue.Keep, queue.Keep, queue.Replace, queue.Replace, queue.Skip)
	}
	if m.IfPending == queue.Replace && w.random.IntN(3) == 0 {
		m.MaxWait, p.hiddenUntil = time.Second, time.Time{}
	}
	effect, keptBy, replaced := expectedEffect(&m, jobs)
	if c.removes = replaced; effect == queue.Kept {
		c = change{}
	}
	kind, name := queue.Queue, "jobs"
	if w.random.IntN(4) == 0 {
		kind, name = queue.Topic, "intake"
	}
	sent, err := w.broker.Send(kind, name, m)
	full := effect != queue.Kept && m.Group != "" && countGroup(jobs, m.Group) >= groupMaxMessages
	if _, refused := errors.AsType[*queue.GroupFullError](err); full && refused || !w.answered(err, c) {
		return
	}
	switch {
	case full:
		violate("group %q passes its cap on messages", m.Group)
	case kind == queue.Queue && (sent[0].Effect != effect || effect == queue.Kept && !slices.Contains(keptBy, sent[0].ID)):
		violate("a send of %v with choice %d is %s as %s, not %s", p.work(), m.IfPending, sent[0].Effect, sent[0].ID, effect)
	case effect != queue.Kept:
		w.noteIDs([]queue.Message{m}, sent, c)
	}
	if m.Unique != "" && m.IfPending != queue.Skip {
		w.owed[p.work()] = true
	}
	if m.Key != "" {
		if again, err := w.broker.Send(kind, name, m); w.answered(err, change{}) && (!again[0].Repeat || again[0].ID != sent[0].ID) {
			violate("a repeated key got %+v after %+v", again[0], sent[0])
		}
	}
}

func (w *world) someTime() queue.When {
	return pick(w, queue.When{}, queue.When{}, queue.When{}, queue.When{Delay: w.somePeriod()}, queue.When{At: w.wall().Add(w.somePeriod() - time.Second)})
}

func (w *world) dueAt(when queue.When) time.Time {
	if when.At.IsZero() {
		return time.Now().Add(when.Delay)
	}
	return time.Now().Add(when.At.Sub(w.wall()))
}

func (w *world) receiveJobs() {
	w.receiveFrom("jobs", w.someWant(), pick(w, 0, w.somePeriod()/4+time.Nanosecond))
}

func (w *world) settleJob() {
	keys := slices.DeleteFunc(w.inHome("jobs"), func(k copyKey) bool { return w.promises[k].receipt == nil || w.promises[k].released })
	if len(keys) == 0 {
		return
	}
	k := pick(w, keys...)
	p := w.promises[k]
	list := []queue.Settlement{{Action: pick(w, queue.Delete, queue.Delete, queue.Release, queue.Release, queue.Reject, queue.Extend), Receipt: *p.receipt, Duration: w.somePeriod()}}
	s, late := &list[0], !p.heldNow()
	var c change
	switch s.Action {
	case queue.Delete:
		c.removes = []copyKey{k}
	case queue.Release:
		s.Snooze, s.PauseGroup = pick(w, true, false), pick(w, 0, w.somePeriod())
	}
	err := w.broker.Settle("jobs", list)
	switch ok := w.answered(err, c); {
	case s.Action == queue.Delete && (!ok || s.Outcome == queue.Done):
	case !ok:
		w.loseTrack(k)
	case s.Outcome == queue.Lapsed && s.Action == queue.Extend && late: // its group may be at its cap
	case s.Outcome != queue.Done:
		violate("the latest receipt for %.20q is %s", k.body, s.Outcome)
	case s.Action == queue.Extend:
		if late {
			w.checkHold(p)
		}
		p.hiddenUntil = time.Now().Add(s.Duration)
	case s.Action == queue.Reject:
		p.hold = hold{deliveries: p.deliveries}
	default:
		p.released, p.hiddenUntil = true, time.Now().Add(s.Duration)
		if g, until := w.group(p.group), time.Now().Add(s.PauseGroup); until.After(g.pausedUntil) {
			g.pausedUntil = until
		}
	}
}

// moveJob names a message by its id, or else by its unique value.
func (w *world) moveJob() {
	jobs, ok := w.peekJobs()
	if !ok || len(jobs) == 0 {
		return
	}
	d, when := pick(w, jobs...), w.someTime()
	due := w.dueAt(when)
	var err error
	if d.Unique == "" {
		_, err = w.broker.Reschedule("jobs", d.ID, 0, when)
	} else {
		pending := ofWork(jobs, work{d.Group, d.Unique})
		d = pending[len(pending)-1]
		if newest, count, err := w.broker.PendingUnique("jobs", d.Group, d.Unique); err == nil && (newest.ID != d.ID || count != len(pending)) {
			violate("%q has %d pending up to %s, not %d up to %s", d.Unique, count, newest.ID, len(pending), d.ID)
		}
		_, err = w.broker.RescheduleUnique("jobs", d.Group, d.Unique, when)
	}
	k := copyKey{"jobs", string(d.Body)}
	switch held := d.Status == queue.InFlight; {
	case held && errors.Is(err, queue.ErrConflict):
	case !w.answered(err, change{}):
		w.loseTrack(k)
	case held:
		violate("%.20q was moved while it was held", d.Body)
	default:
		w.promises[k].released, w.promises[k].hiddenUntil = true, due
	}
}

func (w *world) cancelWork() {
	jobs, ok := w.peekJobs()
	of := w.someWork()
	var c change
	for _, d := range ofWork(jobs, of) {
		c.removes = append(c.removes, copyKey{"jobs", string(d.Body)})
	}
	if !ok || len(c.removes) == 0 {
		return
	}
	delete(w.owed, of)
	if n, err := w.broker.CancelUnique("jobs", of.group, of.unique); w.answered(err, c) && n != len(c.removes) {
		violate("cancelling %v removes %d, not %d", of, n, len(c.removes))
	}
}

func (w *world) overrideGroup() {
	o := pick(w, queue.GroupOverride{}, queue.GroupOverride{Paused: true}, queue.GroupOverride{MaxInFlight: new(1)},
		queue.GroupOverride{Rate: new(1.0), MaxMessages: new(int64(groupMaxMessages))}, queue.GroupOverride{Rate: new(0.0)})
	w.setOverride(pick(w, "a", "b"), o)
}

func (w *world) setOverride(name string, o queue.GroupOverride) {
	g := w.group(name)
	g.deliveredAt, g.overrideInDoubt = time.Time{}, o
	var err error
	if o == (queue.GroupOverride{}) {
		g.pausedUntil = time.Time{}
		err = w.broker.ResetGroup("jobs", name)
	} else {
		_, err = w.broker.OverrideGroup("jobs", name, o)
	}
	if w.answered(err, change{}) {
		g.override = o
	}
}

func (w *world) redriveRejects() {
	if _, err := w.broker.StartRedrive("rejects", "", 0); !errors.Is(err, queue.ErrConflict) {
		w.answered(err, change{})
	}
}

// rush puts ten urgent messages behind one that is not. Ten deliveries have to
// include that one, unless priorities are strict.
func (w *world) rush() {
	strict := w.random.IntN(4) == 0
	_, err := w.broker.Configure(queue.Queue, "ranked", func(s *queue.Settings) error { s.StrictPriority = strict; return nil })
	if !w.answered(err, change{}) {
		return
	}
	if _, err = w.broker.Purge(queue.Queue, "ranked", false); !w.answered(err, change{removes: w.inHome("ranked")}) {
		return
	}
	low, _, c := w.composeJob("ranked", work{group: w.someWork().group}, pick(w, queue.MinPriority, -1, 0, 1))
	messages := []queue.Message{low}
	for range 10 {
		m, p, _ := w.composeJob("ranked", work{group: w.someWork().group}, queue.MaxPriority)
		messages, c.adds[copyKey{"ranked", string(m.Body)}] = append(messages, m), p
	}
	sent, err := w.broker.Send(queue.Queue, "ranked", messages...)
	if !w.answered(err, c) {
		return
	}
	w.noteIDs(messages, sent, c)
	got := w.receiveFrom("ranked", queue.Want{Max: 10, Visibility: time.Second}, 0)
	if served := slices.ContainsFunc(got, func(d queue.Delivery) bool { return d.ID == sent[0].ID }); len(got) == 10 && served == strict {
		violate("priority %d is among ten deliveries: %v; priorities are strict: %v", low.Priority, served, strict)
	}
}

// drainJobs shows that every limit ends, and that no send is left without its run.
func (w *world) drainJobs() {
	w.setOverride("a", queue.GroupOverride{})
	w.setOverride("b", queue.GroupOverride{})
	for left := 100; left > 0 && len(w.inHome("jobs")) > 0; left-- {
		w.deleteReady("jobs")
		w.deleteReady("rejects")
		w.pass(time.Second / groupRate)
	}
	for of := range w.owed {
		violate("the last send of %v was followed by no run", of)
	}
}
