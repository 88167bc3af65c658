package queue

import (
	"cmp"
	"slices"
)

// ReplayOfAttribute is the system attribute of a replay's copy. Its value is the original's id.
const ReplayOfAttribute = "vowq.replay_of"

// ReplayOf returns the id of the message that a replay made m from, or nothing.
func (m *Message) ReplayOf() string {
	for _, a := range m.System {
		if a.Name == ReplayOfAttribute {
			return string(a.Value)
		}
	}
	return ""
}

// CopyForReplay returns what a replay sends for the finished message m.
func (m *Message) CopyForReplay(id ID) Message {
	system := slices.DeleteFunc(slices.Clone(m.System), func(a Attribute) bool { return a.Name == ReplayOfAttribute })
	again := Message{
		Body: m.Body, Attributes: m.Attributes, System: append(system, Attribute{Name: ReplayOfAttribute, Value: id.Append(nil)}),
		Key: m.Key, Group: m.Group, Unique: m.Unique, Priority: m.Priority, Copy: true,
	}
	if m.Unique != "" {
		again.IfPending = Join
	}
	return again
}

var factReplay = queueFact(36, 2, func(_ *State, r *reader, q *queue) { q.Replays = r.withTask(q.Replays) })

func (d *Decider) checkReplay(q *queue, to string, rate float64) error {
	_, err := d.recipient(cmp.Or(to, q.Name))
	_, running := q.running(true)
	switch err = cmp.Or(err, checkRate(rate)); {
	case err != nil:
		return err
	case q.Settings.History == 0 || !q.Settings.HistoryBodies:
		return refuse(ErrConflict, "a replay needs the settings history and history_bodies, and queue %q does not have both", q.Name)
	case running:
		return refuse(ErrConflict, "a replay of queue %q is already running", q.Name)
	}
	return nil
}

// AdvanceReplay sends a replay's next copies, if there are any. from is the first
// entry that the search has yet to look at. If the send is refused, nothing changes.
func (d *Decider) AdvanceReplay(task *Task, copies *Prepared, from uint64) error {
	q, err := d.openTask(task)
	if err != nil {
		return err
	}
	to := cmp.Or(task.To, task.Queue)
	if _, err := d.recipient(to); err != nil {
		return d.FailTask(task, err.Error())
	}
	if len(copies.items) > 0 {
		if _, err := d.Send(Queue, to, copies, nil); err != nil {
			return err
		}
	}
	d.advanceTask(q, true, from, len(copies.items))
	return nil
}

// SkipInReplay passes over count entries that cannot be sent, up to the entry from.
func (d *Decider) SkipInReplay(task *Task, count int, from uint64, why string) error {
	q, err := d.openTask(task)
	if err == nil {
		now, _ := q.running(true)
		now.Skipped, now.Failure = now.Skipped+uint64(count), cmp.Or(now.Failure, why)
		d.recordTask(q, true, now.Redrive)
		d.advanceTask(q, true, from, 0)
	}
	return err
}

// CancelReplay stops the running replay. What has been sent stays.
func (d *Decider) CancelReplay(name string) (Redrive, error) {
	q, err := d.state.lookup(Queue, name)
	if err != nil {
		return Redrive{}, err
	}
	task, running := q.running(true)
	switch {
	case len(q.Replays) == 0:
		return Redrive{}, refuse(ErrNotFound, "queue %q has no replay", name)
	case !running:
		return Redrive{}, refuse(ErrConflict, "the replay of queue %q is not running: it has status %s", name, q.Replays[0].Status)
	}
	task.Status = RedriveCancelled
	d.recordTask(q, true, task.Redrive)
	d.reportTask(q, true, &task.Redrive)
	return q.Replays[0], nil
}
