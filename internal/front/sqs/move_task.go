package sqs

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

const (
	maxMoveRate    = 500
	maxListedTasks = 10
)

// A taskHandle names a redrive. On the wire it is base64 of its JSON.
type taskHandle struct {
	TaskID    string `json:"taskId"`
	SourceARN string `json:"sourceArn"`
}

func taskID(task queue.Redrive) string { return aws.MessageID(queue.ID(task.ID), 0) }

func (c call) handleOf(source string, task queue.Redrive) string {
	return base64.StdEncoding.EncodeToString([]byte(aws.JSONText(taskHandle{taskID(task), c.QueueARN.Of(source)})))
}

// queueOfARN describes one end of a move task.
func (c call) queueOfARN(parameter, arn string, right auth.Right) (queue.Info, error) {
	absent := noSuchResource.With("The resource that you specified for the %s parameter doesn't exist.", parameter)
	name, err := c.QueueARN.Name(parameter, arn)
	if err != nil && strings.HasPrefix(arn, "arn:") {
		return queue.Info{}, absent // another account's or region's
	}
	if err := cmp.Or(err, c.Key.Check(right, name)); err != nil {
		return queue.Info{}, err
	}
	info, err := c.broker.Info(queue.Queue, name)
	return info, aws.IfNotFound(err, absent)
}

type startMoveInput struct {
	SourceArn                    string
	DestinationArn               string
	MaxNumberOfMessagesPerSecond *int
}

type startMoveOutput struct{ TaskHandle string }

func (c call) startMoveTask(in *startMoveInput) (out startMoveOutput, err error) {
	source, err := c.queueOfARN("SourceArn", in.SourceArn, auth.Admin)
	var destination queue.Info
	if err == nil && in.DestinationArn != "" {
		destination, err = c.queueOfARN("DestinationArn", in.DestinationArn, auth.Send)
	}
	rate := in.MaxNumberOfMessagesPerSecond
	err = cmp.Or(err, c.Key.CheckRedrive(source.Name, destination.Name),
		checkRange("MaxNumberOfMessagesPerSecond", rate, 1, maxMoveRate, "Must be between 1 and 500, if provided."))
	if err != nil {
		return out, err
	}
	if err := c.checkIsDeadLetterQueue(source.Name); err != nil {
		return out, err
	}
	if destination.Name != "" && destination.Settings.FIFO != source.Settings.FIFO {
		return out, aws.InvalidValue.With("The source and destination queues must be of the same type.")
	}
	task, err := c.broker.StartRedrive(source.Name, destination.Name, float64(aws.ValueOr(rate, 0)))
	if errors.Is(err, queue.ErrConflict) {
		err = aws.InvalidValue.With("There is already a task running. Only one active task is allowed for a source queue arn at a given time.")
	}
	return startMoveOutput{c.handleOf(source.Name, task)}, err
}

func (c call) checkIsDeadLetterQueue(name string) error {
	sources, err := c.broker.DeadLetterSources(name)
	if err == nil && len(sources) == 0 {
		return aws.InvalidValue.With("Source queue must be configured as a Dead Letter Queue.")
	}
	return err
}

type listMovesInput struct {
	SourceArn  string
	MaxResults *int
}

type listMovesOutput struct {
	Results []moveTask `json:",omitempty" query:"ListMessageMoveTasksResultEntry"`
}

type moveTask struct {
	TaskHandle                        string `json:",omitempty"`
	Status                            string
	SourceArn                         string
	DestinationArn                    string `json:",omitempty"`
	MaxNumberOfMessagesPerSecond      int    `json:",omitempty"`
	ApproximateNumberOfMessagesMoved  uint64
	ApproximateNumberOfMessagesToMove uint64
	FailureReason                     string `json:",omitempty"`
	StartedTimestamp                  int64
}

func (c call) listMoveTasks(in *listMovesInput) (out listMovesOutput, err error) {
	source, err := c.queueOfARN("SourceArn", in.SourceArn, auth.See)
	if err := cmp.Or(err, checkRange("MaxResults", in.MaxResults, 1, maxListedTasks, "Must be between 1 and 10, if provided.")); err != nil {
		return out, err
	}
	for _, task := range source.Redrives[:min(len(source.Redrives), aws.ValueOr(in.MaxResults, 1))] {
		out.Results = append(out.Results, c.toMoveTask(source.Name, task))
	}
	return out, nil
}

func (c call) toMoveTask(source string, task queue.Redrive) moveTask {
	shown := moveTask{
		Status: strings.ToUpper(string(task.Status)), SourceArn: c.QueueARN.Of(source),
		MaxNumberOfMessagesPerSecond: int(task.Rate), StartedTimestamp: task.Started.UnixMilli(),
		ApproximateNumberOfMessagesMoved: task.Moved, ApproximateNumberOfMessagesToMove: task.Total,
		FailureReason: task.Failure,
	}
	if task.Status == queue.RedriveRunning {
		shown.TaskHandle = c.handleOf(source, task)
	}
	if task.To != "" {
		shown.DestinationArn = c.QueueARN.Of(task.To)
	}
	if task.Status == queue.RedriveCompleted && task.Skipped > 0 {
		shown.Status = "FAILED" // SQS has no other way to say that messages stayed
	}
	if task.Missing != "" || task.Status == queue.RedriveFailed && task.To != "" {
		shown.FailureReason = aws.NoSuchQueue.Code
	}
	return shown
}

type cancelMoveInput struct{ TaskHandle string }

type cancelMoveOutput struct{ ApproximateNumberOfMessagesMoved uint64 }

func (c call) cancelMoveTask(in *cancelMoveInput) (out cancelMoveOutput, err error) {
	if in.TaskHandle == "" {
		return out, aws.Missing("TaskHandle")
	}
	var handle taskHandle
	raw, err := base64.StdEncoding.DecodeString(in.TaskHandle)
	if err != nil || json.Unmarshal(raw, &handle) != nil || handle.SourceARN == "" {
		return out, aws.InvalidValue.With("Value for parameter TaskHandle is invalid.")
	}
	source, err := c.queueOfARN("SourceArn", handle.SourceARN, auth.Admin)
	if err != nil {
		return out, err
	}
	absent := noSuchResource.With("Task does not exist.")
	i := slices.IndexFunc(source.Redrives, func(task queue.Redrive) bool { return taskID(task) == handle.TaskID })
	if i < 0 {
		return out, absent
	}
	task, err := c.broker.CancelRedrive(source.Name, source.Redrives[i].ID)
	return cancelMoveOutput{task.Moved}, aws.IfNotFound(err, absent)
}
