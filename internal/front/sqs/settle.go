package sqs

import (
	"cmp"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

// A receiptInput asks to delete a message or to change its visibility.
type receiptInput struct {
	ReceiptHandle     string
	VisibilityTimeout *int
}

// A settlementParser is asDelete or asVisibilityChange.
type settlementParser func(receiptInput) (queue.Settlement, error)

func asDelete(input receiptInput) (queue.Settlement, error) {
	if input.ReceiptHandle == "" {
		return queue.Settlement{}, aws.Missing("ReceiptHandle")
	}
	receipt, err := queue.ParseReceipt(input.ReceiptHandle)
	if err != nil {
		return queue.Settlement{}, badReceipt(input)
	}
	return queue.Settlement{Action: queue.Delete, Receipt: receipt}, nil
}

func asVisibilityChange(input receiptInput) (queue.Settlement, error) {
	s, err := asDelete(input)
	if err == nil && input.VisibilityTimeout == nil {
		err = aws.Missing("VisibilityTimeout")
	}
	if err := cmp.Or(err, checkVisibility(input.VisibilityTimeout)); err != nil {
		return s, err
	}
	s.Action, s.Duration, s.Exact = queue.Extend, seconds(*input.VisibilityTimeout), true
	if s.Duration == 0 {
		s.Action = queue.Release
	}
	return s, nil
}

func badReceipt(input receiptInput) error {
	return invalidReceipt.With(`The input receipt handle "%.1024s" is not a valid receipt handle.`, input.ReceiptHandle)
}

// settle deletes or changes messages, and returns for each input why it failed, or nil.
func (c call) settle(name string, fifo bool, parse settlementParser, inputs ...receiptInput) ([]error, error) {
	refusals, list := make([]error, len(inputs)), make([]queue.Settlement, 0, len(inputs))
	for i, input := range inputs {
		var s queue.Settlement
		if s, refusals[i] = parse(input); refusals[i] == nil {
			s.OnlyInFlight = fifo
			list = append(list, s)
		}
	}
	if err := c.broker.Settle(name, list); err != nil {
		return nil, err
	}
	for i, input := range inputs {
		if refusals[i] == nil {
			if fifo && list[0].Outcome == queue.Done {
				c.attempts.forget(list[0].Receipt)
			}
			refusals[i], list = refusalOf(&list[0], input), list[1:]
		}
	}
	return refusals, nil
}

func refusalOf(s *queue.Settlement, input receiptInput) error {
	switch {
	case s.Outcome == queue.Done:
		return nil
	case s.Outcome == queue.Foreign:
		return badReceipt(input)
	case s.Outcome == queue.PastHoldLimit:
		return aws.BadValue("VisibilityTimeout", *input.VisibilityTimeout, "Total VisibilityTimeout for the message is beyond the limit [43200 seconds]")
	case s.OnlyInFlight && s.Outcome != queue.Gone:
		return aws.BadValue("ReceiptHandle", input.ReceiptHandle, "The receipt handle has expired.")
	case s.Action == queue.Delete:
		return nil // AWS says OK to a repeated delete, and to a stale one that deletes nothing
	}
	return aws.BadValue("ReceiptHandle", input.ReceiptHandle, "Message does not exist or is not available for visibility timeout change.")
}

type settleInput struct {
	queueAddress
	receiptInput
}

func (c call) deleteMessage(in *settleInput) error { return c.settleOne(in, asDelete) }

func (c call) changeVisibility(in *settleInput) error { return c.settleOne(in, asVisibilityChange) }

func (c call) settleOne(in *settleInput, parse settlementParser) error {
	name, settings, err := c.openQueue(in.queueAddress, auth.Receive)
	if err != nil {
		return err
	}
	refusals, err := c.settle(name, settings.FIFO, parse, in.receiptInput)
	if err != nil {
		return err
	}
	return refusals[0]
}

type settleEntry struct {
	aws.BatchEntry
	receiptInput
}

type settleBatchInput struct {
	queueAddress
	Entries []settleEntry `query:"DeleteMessageBatchRequestEntry|ChangeMessageVisibilityBatchRequestEntry"`
}

type deleteBatchOutput struct {
	Successful []aws.BatchEntry   `json:",omitempty" query:"DeleteMessageBatchResultEntry"`
	Failed     []aws.BatchFailure `json:",omitempty" query:"BatchResultErrorEntry"`
}

type visibilityBatchOutput struct {
	Successful []aws.BatchEntry   `json:",omitempty" query:"ChangeMessageVisibilityBatchResultEntry"`
	Failed     []aws.BatchFailure `json:",omitempty" query:"BatchResultErrorEntry"`
}

func (c call) deleteMessageBatch(in *settleBatchInput) (out deleteBatchOutput, err error) {
	out.Successful, out.Failed, err = c.settleBatch(in, asDelete)
	return out, err
}

func (c call) changeVisibilityBatch(in *settleBatchInput) (out visibilityBatchOutput, err error) {
	out.Successful, out.Failed, err = c.settleBatch(in, asVisibilityChange)
	return out, err
}

func (c call) settleBatch(in *settleBatchInput, parse settlementParser) (done []aws.BatchEntry, failed []aws.BatchFailure, err error) {
	name, settings, err := c.openQueue(in.queueAddress, auth.Receive)
	if err := cmp.Or(err, aws.CheckBatch(c.Call, in.Entries)); err != nil {
		return nil, nil, err
	}
	inputs := make([]receiptInput, len(in.Entries))
	for i, entry := range in.Entries {
		inputs[i] = entry.receiptInput
	}
	refusals, err := c.settle(name, settings.FIFO, parse, inputs...)
	for i, refusal := range refusals {
		if entry := in.Entries[i].BatchEntry; refusal == nil {
			done = append(done, entry)
		} else {
			failed = append(failed, c.Failure(entry, refusal))
		}
	}
	return done, failed, err
}
