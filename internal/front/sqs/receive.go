package sqs

import (
	"cmp"
	"strconv"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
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
		checkRange("MaxNumberOfMessages", in.MaxNumberOfMessages, 1, maxBatchEntries, "Must be between 1 and 10, if provided."),
		checkRange("WaitTimeSeconds", in.WaitTimeSeconds, 0, maxWaitSeconds, "Must be >= 0 and <= 20, if provided."),
		checkVisibility(in.VisibilityTimeout),
		checkToken("ReceiveRequestAttemptId", in.AttemptID),
	)
}

func checkVisibility(timeout *int) error {
	return checkRange("VisibilityTimeout", timeout, 0, maxVisibilitySeconds, "Must be between 0 and 43200, if provided.")
}

type receiveOutput struct {
	Messages []message `json:",omitempty" query:"Message"`
}

func (c *call) receiveMessage(in *receiveInput) (out receiveOutput, err error) {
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
		out.Messages[i] = c.show(&deliveries[i], name, settings.FIFO, in)
	}
	return out, nil
}

func (c *call) poll(name string, s *queue.Settings, in *receiveInput) ([]queue.Delivery, error) {
	queueWait, _ := strconv.Atoi(cmp.Or(s.Notes[queueNote+waitTime], "0"))
	wait := seconds(valueOr(in.WaitTimeSeconds, queueWait))
	c.inbox = &broker.Inbox{Throttled: true}
	deliveries, err := c.broker.ReceiveInto(c.request.Context(), name, queue.Want{
		Max:               valueOr(in.MaxNumberOfMessages, 1),
		Visibility:        seconds(valueOr(in.VisibilityTimeout, 0)),
		NoQueueVisibility: in.VisibilityTimeout != nil,
	}, wait, c.inbox)
	switch {
	case err != nil:
		return nil, err
	case len(deliveries) > 0:
		c.rememberAttempt(name, in, deliveries)
	case wait == 0 && !s.FIFO && s.MaxInFlight == maxInFlight:
		// A cap that the operator chose is pacing, and no error. This one is AWS's.
		if info, _ := c.broker.Info(queue.Queue, name); info.InFlight >= maxInFlight {
			return nil, overLimit.with("The maximum number of in flight messages, %d, is reached.", maxInFlight)
		}
	}
	return deliveries, nil
}
