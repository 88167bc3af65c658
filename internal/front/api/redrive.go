package api

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

func (c *call) taskOrder(where place) (broker.TaskOrder, error) {
	var body wire.RedriveOrder
	if err := c.decode(&body); err != nil {
		return broker.TaskOrder{}, err
	}
	search, dryRun, err := c.selection(body.Selection, where)
	return broker.TaskOrder{Replay: where == inHistory, To: body.To, Rate: body.Rate, Search: search, DryRun: dryRun}, err
}

func (f *front) startRedrive(c *call) error {
	order, err := c.taskOrder(inQueue)
	switch err = cmp.Or(err, c.key.CheckRedrive(c.name, order.To)); {
	case err != nil:
		return err
	case order.Search == nil && !order.DryRun:
		task, err := f.broker.StartRedrive(c.name, order.To, order.Rate)
		return c.replyTask(http.StatusAccepted, &task, err)
	case order.Search != nil && order.Search.State != nil && *order.Search.State != queue.Ready:
		return wire.Errorf(wire.Invalid, "a redrive moves only messages whose state is ready")
	}
	return f.startTask(c, order)
}

func (f *front) startReplay(c *call) error {
	order, err := c.taskOrder(inHistory)
	if err = cmp.Or(err, c.key.Check(auth.Send, cmp.Or(order.To, c.name))); err != nil {
		return err
	}
	return f.startTask(c, order)
}

func (f *front) startTask(c *call, order broker.TaskOrder) error {
	order.Search = cmp.Or(order.Search, new(filter.Search))
	var until wire.Time
	if order.DryRun {
		until = f.beginCount(order.Search)
	}
	task, err := f.broker.StartTask(c.r.Context(), c.name, order)
	if err == nil && order.DryRun {
		return c.reply(wire.Matched{Matched: int(task.Total), Until: until})
	}
	return c.replyTask(http.StatusAccepted, &task, err)
}

func (f *front) cancelRedrive(c *call) error {
	task, err := f.broker.CancelRedrive(c.name, 0)
	return c.replyTask(http.StatusOK, &task, err)
}

func (f *front) cancelReplay(c *call) error {
	task, err := f.broker.CancelReplay(c.name)
	return c.replyTask(http.StatusOK, &task, err)
}

func (c *call) replyTask(status int, task *queue.Redrive, err error) error {
	if err == nil {
		writeJSON(c.w, status, showRedrive(task))
	}
	return err
}

func showRedrive(task *queue.Redrive) wire.Redrive {
	return wire.Redrive{
		ID: strconv.FormatUint(task.ID, 10), To: task.To, Rate: task.Rate, Filtered: task.Filtered,
		Status: string(task.Status), Failure: task.Failure, StartedAt: task.Started,
		// A message that was in flight when the matches were counted may be ready by its turn.
		Total: max(task.Total, task.Moved+task.Skipped), Moved: task.Moved, Skipped: task.Skipped,
	}
}
