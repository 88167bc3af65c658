package sqs

import (
	"cmp"
	"strconv"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

type receiveInput struct {
	queueAddress
	MaxNumberOfMessages         *int
	VisibilityTimeout           *int
	WaitTimeSeconds             *int
	AttributeNames              []string `query:"AttributeName"`
	MessageSystemAttributeNames []string `query:"MessageSystemAttributeName|MessageSystemAttributeNames"`
	MessageAttributeNames       []string `query:"MessageAttributeName"`
	AttemptID                   *string  `json:"ReceiveRequestAttemptId" query:"ReceiveRequestAttemptId"`
}

func (in *receiveInput) check(fifo bool) error {
	if !fifo {
		in.AttemptID = nil
	}
	return cmp.Or(
		checkRange("MaxNumberOfMessages", in.MaxNumberOfMessages, 1, aws.MaxBatchEntries, "Must be between 1 and 10, if provided."),
		checkRange("WaitTimeSeconds", in.WaitTimeSeconds, 0, maxWaitSeconds, "Must be >= 0 and <= 20, if provided."),
		checkVisibility(in.VisibilityTimeout),
		aws.CheckToken("ReceiveRequestAttemptId", in.AttemptID),
	)
}

func checkVisibility(timeout *int) error {
	return checkRange("VisibilityTimeout", timeout, 0, maxVisibilitySeconds, "Must be between 0 and 43200, if provided.")
}

type receiveOutput struct {
	Messages []message `json:",omitempty" query:"Message"`
}

func (c call) receiveMessage(in *receiveInput) (out receiveOutput, err error) {
	name, settings, err := c.openQueue(in.queueAddress, auth.Receive)
	if err := cmp.Or(err, in.check(settings.FIFO)); err != nil {
		return out, err
	}
	deliveries, err := c.repeatAttempt(name, &settings, in)
	if err == nil && len(deliveries) == 0 {
		deliveries, err = c.poll(name, &settings, in)
	}
	if err != nil {
		return out, err
	}
	out.Messages = make([]message, len(deliveries))
	for i := range deliveries {
		if out.Messages[i], err = c.toMessage(&deliveries[i], name, settings.FIFO, in); err != nil {
			return out, err
		}
	}
	return out, nil
}

func (c call) poll(name string, s *queue.Settings, in *receiveInput) ([]queue.Delivery, error) {
	queueWait, _ := strconv.Atoi(cmp.Or(s.Notes[notePrefix+waitTime], "0"))
	wait := seconds(aws.ValueOr(in.WaitTimeSeconds, queueWait))
	c.Inbox = &broker.Inbox{Throttled: true}
	ctx, stop := c.Key.While(c.Request.Context(), func() error { return c.Key.Check(auth.Receive, name) })
	defer stop()
	deliveries, err := c.broker.ReceiveInto(ctx, name, queue.Want{
		Max:               aws.ValueOr(in.MaxNumberOfMessages, 1),
		Visibility:        seconds(aws.ValueOr(in.VisibilityTimeout, 0)),
		NoQueueVisibility: in.VisibilityTimeout != nil,
	}, wait, c.Inbox)
	switch err = cmp.Or(auth.Lost(ctx), err); {
	case err != nil:
		return nil, err
	case len(deliveries) > 0:
		if in.AttemptID != nil {
			c.attempts.add(name, *in.AttemptID, deliveries)
		}
	case wait == 0 && !s.FIFO && s.MaxInFlight == maxInFlight:
		// Only AWS's own cap on messages in flight is an error. With any other the
		// operator means to slow receivers down, and the answer is just empty.
		if info, _ := c.broker.Info(queue.Queue, name); info.InFlight >= maxInFlight {
			return nil, aws.OverLimit.With("The maximum number of in flight messages, %d, is reached.", maxInFlight)
		}
	}
	return deliveries, nil
}

// checkRange checks a number that may be absent.
func checkRange(parameter string, given *int, low, high int, reason string) error {
	if given != nil && (*given < low || *given > high) {
		return aws.BadValue(parameter, *given, reason)
	}
	return nil
}
