package queue

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"
)

// A task is a redrive with a filter, or a replay. Both need a search, so a
// service takes their steps, where the timers take those of a plain redrive.
// A step's messages and the task's new position are one batch.

// A Task names one, and has its state at one moment. For a replay, Before and
// From count the entries of the queue's history.
type Task struct {
	Redrive
	Replay bool
	Queue  string
	Number uint64 // of the queue
}

// Scope is the messages that a redrive may move.
func (t *Task) Scope() Scope { return Scope{Queue, t.Queue, t.Number, t.Before} }

func (q *queue) tasks(replay bool) *[]Redrive {
	if replay {
		return &q.Replays
	}
	return &q.Redrives
}

func (q *queue) running(replay bool) (Task, bool) {
	if list := *q.tasks(replay); len(list) > 0 && list[0].Status == RedriveRunning && list[0].Filter != "" {
		return Task{list[0], replay, q.Name, q.ID}, true
	}
	return Task{}, false
}

func (q *queue) appendRunning(list []Task) []Task {
	for _, replay := range [...]bool{false, true} {
		if task, found := q.running(replay); found {
			list = append(list, task)
		}
	}
	return list
}

func (q *queue) taskText() (size int) {
	for _, task := range q.appendRunning(nil) {
		size += 2 * len(task.Filter)
	}
	return size
}

// Tasks lists those that are running in one queue, or with an empty name in all.
func (d *Decider) Tasks(name string) (list []Task) {
	if q := d.state.byName[Queue][name]; q != nil {
		return q.appendRunning(nil)
	} else if name == "" {
		for _, q := range d.state.byID {
			list = q.appendRunning(list)
		}
	}
	return list
}

// PlanTask checks that a task could start, and returns it with its bounds. The
// caller counts what it will find into Total, and then calls StartTask.
func (d *Decider) PlanTask(name string, replay bool, to string, rate float64) (Task, error) {
	q, err := d.open(Queue, name)
	if err != nil {
		return Task{}, err
	}
	task := Task{Redrive{To: to, Rate: rate, Before: q.NextSeq}, replay, name, q.ID}
	if !replay {
		return task, d.checkRedrive(q, to, rate)
	}
	task.Before = q.history().Next
	return task, d.checkReplay(q, to, rate)
}

// StartTask starts what PlanTask returned, once that has its Filter and Total.
func (d *Decider) StartTask(task Task) (Redrive, error) {
	q, err := d.inScope(task.Scope())
	if err == nil {
		_, err = d.PlanTask(task.Queue, task.Replay, task.To, task.Rate)
	}
	if err = cmp.Or(err, d.needFormat(2, "a redrive with a filter")); err != nil {
		return Redrive{}, err
	}
	task.ID, task.Status, task.Started = d.End(), RedriveRunning, time.Unix(0, d.Wall).UTC()
	d.recordTask(q, task.Replay, task.Redrive)
	d.reportTask(q, task.Replay, &task.Redrive)
	d.events = append(d.events, Event{What: TaskStarted, Name: q.Name})
	return task.Redrive, nil
}

// openTask refuses a step that was worked out for another state than the task's.
func (d *Decider) openTask(task *Task) (*queue, error) {
	if q := d.state.byID[task.Number]; q != nil {
		if now, found := q.running(task.Replay); found && now.ID == task.ID && now.From == task.From {
			return q, nil
		}
	}
	return nil, refuse(ErrNotFound, "the task of queue %q has ended or gone on", task.Queue)
}

// NextStep brings task up to date. It returns how many messages its rate allows
// now, up to limit, or else how long to wait. ErrNotFound means that it has ended.
func (d *Decider) NextStep(task *Task, limit int) (int, time.Duration, error) {
	for _, now := range d.Tasks(task.Queue) {
		if now.ID != task.ID {
			continue
		}
		if *task = now; task.Rate == 0 {
			return limit, 0, nil
		}
		free, first := slots(task.Rate, task.MovedAt, d.Now)
		return min(free, limit), first.Sub(d.Now), nil
	}
	return 0, 0, refuse(ErrNotFound, "the task of queue %q has ended", task.Queue)
}

// AdvanceRedrive moves those of the messages with these rising sequence numbers
// that are still ready. from is the first that the search has yet to look at.
func (d *Decider) AdvanceRedrive(task *Task, seqs []uint64, from uint64) error {
	q, err := d.openTask(task)
	if err != nil {
		return err
	}
	var run, skipped []uint64
	var runTo *queue
	var missing string
	flush := func() {
		if len(run) > 0 {
			d.move(q, byRedrive, run, target{queue: runTo})
		}
	}
	for _, seq := range seqs {
		m, found := q.find(seq)
		if !found || m.status != Ready {
			continue
		}
		name := cmp.Or(task.To, m.details().source)
		switch to, _ := d.recipient(name); {
		case to == nil:
			if skipped = append(skipped, seq); len(skipped) == 1 {
				missing = name
			}
		case to != runTo:
			flush()
			run, runTo = append(run[:0], seq), to
		default:
			run = append(run, seq)
		}
	}
	if flush(); len(skipped) > 0 {
		d.skipInRedrive(q, missing, skipped)
	}
	d.advanceTask(q, false, from, 0)
	return nil
}

// FailTask ends a task that cannot go on.
func (d *Decider) FailTask(task *Task, why string) error {
	q, err := d.openTask(task)
	if err == nil {
		now, _ := q.running(task.Replay)
		now.Status, now.Failure = RedriveFailed, why
		d.recordTask(q, task.Replay, now.Redrive)
	}
	return err
}

var factAdvanceTask = queueFact(37, 2, func(_ *State, r *reader, q *queue) {
	list, from, copies, at := q.tasks(r.known("kind of task", 1) == 1), r.number(), r.number(), r.time()
	if len(*list) == 0 {
		return // a repair has lost it
	}
	*list = slices.Clone(*list)
	task := &(*list)[0]
	if task.From, task.Moved = from, task.Moved+copies; copies > 0 {
		task.MovedAt = at
	}
})

func (d *Decider) advanceTask(q *queue, replay bool, from uint64, copies int) {
	if _, found := q.running(replay); !found {
		return
	}
	w := d.begin(factAdvanceTask, q)
	w.number(flag(replay, 1))
	w.number(from)
	w.count(copies)
	w.time(d.Now)
	d.apply()
	if task, _ := q.running(replay); from >= task.Before {
		task.Status = RedriveCompleted
		d.recordTask(q, replay, task.Redrive)
	}
}

func (d *Decider) recordTask(q *queue, replay bool, task Redrive) {
	if task.Status != RedriveRunning {
		task.Filter = "" // it may quote what is later erased
	}
	kind := factRedrive
	if replay {
		kind = factReplay
	}
	encoded, _ := json.Marshal(task) // its rate is checked, and nothing else can fail
	d.begin(kind, q).bytes(encoded)
	d.apply()
}

// withTask reads a task's new state, and puts it at the head of list.
func (r *reader) withTask(list []Redrive) []Redrive {
	var task Redrive
	r.json(&task)
	if len(list) > 0 && list[0].ID == task.ID {
		list = list[1:]
	}
	return append([]Redrive{task}, list[:min(len(list), keptRedrives-1)]...)
}
