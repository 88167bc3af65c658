package broker

import (
	"context"
	"errors"
	"time"

	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/queue"
)

// A step of a replay ends after so many messages, or bytes.
const replayStep, maxReplayStep = 256, 256 << 10

// A TaskOrder asks for a redrive with a filter, or for a replay.
type TaskOrder struct {
	Replay bool
	To     string
	Rate   float64
	Search *filter.Search
	DryRun bool // only its Total is wanted
}

// StartTask counts what the order's search finds, and then starts the task.
func (b *Broker) StartTask(ctx context.Context, name string, order TaskOrder) (queue.Redrive, error) {
	task, err := ask(b, anyRoom, func(d *queue.Decider) (queue.Task, error) {
		return d.PlanTask(name, order.Replay, order.To, order.Rate)
	})
	if err != nil {
		return queue.Redrive{}, err
	}
	total := 0
	if order.Replay {
		for s := b.replaySearch(&task, order.Search); s.more && err == nil; {
			err = s.page(ctx, scanStep, func(e *HistoryEntry) bool {
				if e.ID != 0 {
					total++
				}
				return true
			})
		}
	} else {
		total, err = b.redriveSearch(&task, order.Search).count(ctx)
	}
	if task.Total = uint64(total); err != nil || order.DryRun {
		return task.Redrive, err
	}
	task.Filter = order.Search.Encode()
	task.Filtered = task.Filter != new(filter.Search).Encode()
	return ask(b, someRoom, func(d *queue.Decider) (queue.Redrive, error) { return d.StartTask(task) })
}

func (b *Broker) redriveSearch(task *queue.Task, search *filter.Search) *queueSearch {
	ready := *search
	ready.State = new(queue.Ready)
	return &queueSearch{broker: b, scope: task.Scope(), search: &ready, Page: Page{From: task.From}}
}

func (b *Broker) replaySearch(task *queue.Task, search *filter.Search) *historySearch {
	s := b.historySearch(task.Queue, search)
	s.number, s.before, s.query.OldestFirst, s.query.After = task.Number, task.Before, true, max(task.From, 1)-1
	s.lastOnly = true
	return s
}

// CancelReplay stops the running replay.
func (b *Broker) CancelReplay(name string) (queue.Redrive, error) {
	return ask(b, anyRoom, func(d *queue.Decider) (queue.Redrive, error) { return d.CancelReplay(name) })
}

// Tasks lists those that are running in one queue, or with an empty name in all.
// It does not wait for a commit.
func (b *Broker) Tasks(name string) []queue.Task {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.decider.Tasks(name)
}

// FailTask ends a task that cannot go on.
func (b *Broker) FailTask(task *queue.Task, why string) error {
	return b.call(anyRoom, func(d *queue.Decider) error { return d.FailTask(task, why) })
}

// StepTask brings task up to date and takes its next step, or says how long its
// rate makes it wait. The step is committed when it returns, so a task never runs
// ahead of the disk. queue.ErrNotFound means that the task has ended.
func (b *Broker) StepTask(ctx context.Context, task *queue.Task, search *filter.Search) (wait time.Duration, err error) {
	b.tasksRest.step(func() { wait, err = b.stepTask(ctx, task, search) })
	return wait, err
}

func (b *Broker) stepTask(ctx context.Context, task *queue.Task, search *filter.Search) (wait time.Duration, err error) {
	limit := changeStep
	if task.Replay {
		limit = replayStep
	}
	err = b.step(ctx, func(d *queue.Decider) (err error) {
		limit, wait, err = d.NextStep(task, limit)
		return err
	})
	switch {
	case err != nil || limit == 0:
		return wait, err
	case task.Replay:
		return 0, b.stepReplay(ctx, task, search, limit)
	}
	s := b.redriveSearch(task, search)
	seqs, err := s.sequences(ctx, limit)
	if err != nil {
		return 0, err
	}
	return 0, b.call(someRoom, func(d *queue.Decider) error { return d.AdvanceRedrive(task, seqs, s.From) })
}

func (b *Broker) stepReplay(ctx context.Context, task *queue.Task, search *filter.Search, limit int) error {
	var copies []queue.Message
	var entries []uint64 // of the copies
	var from uint64      // set if the step ends before an entry that it has seen
	s, size, bodiless := b.replaySearch(task, search), 0, 0
	err := s.page(ctx, limit, func(e *HistoryEntry) bool {
		switch {
		case e.ID == 0: // a purge
		case e.WithBody && bodiless > 0, !e.WithBody && len(copies) > 0: // a step either sends or skips
			from = e.Entry
		case e.WithBody:
			m := MessageOf(e)
			copies, entries, size = append(copies, m.CopyForReplay(e.ID)), append(entries, e.Entry), size+sizeOf(e)
		default:
			bodiless++
		}
		return from == 0 && len(copies) < limit && size < maxReplayStep
	})
	switch {
	case err != nil:
		return err
	case from == 0 && s.more:
		from = s.query.After + 1
	case from == 0:
		from = task.Before
	}
	if bodiless > 0 {
		return b.skipInReplay(task, bodiless, from, "the history has no body for a message")
	}
	// Fewer may fit where all do not, and one alone shows whether it is at fault.
	for n := len(copies); ; n, from = n/2, entries[n/2] {
		err := b.sendCopies(task, copies[:n], from)
		unfit := errors.Is(err, queue.ErrTooLarge) || errors.Is(err, queue.ErrInvalid)
		if n == 1 && unfit {
			return b.skipInReplay(task, 1, from, err.Error())
		} else if n <= 1 || !unfit && !errors.Is(err, queue.ErrFull) {
			return err
		}
	}
}

func (b *Broker) sendCopies(task *queue.Task, copies []queue.Message, from uint64) error {
	prepared := takePrepared()
	defer recyclePrepared(prepared)
	if err := prepared.Prepare(copies, b.Wall()); err != nil {
		return err
	}
	return b.call(roomToSend(prepared.Size()), func(d *queue.Decider) error { return d.AdvanceReplay(task, prepared, from) })
}

func (b *Broker) skipInReplay(task *queue.Task, count int, from uint64, why string) error {
	return b.call(someRoom, func(d *queue.Decider) error { return d.SkipInReplay(task, count, from, why) })
}
