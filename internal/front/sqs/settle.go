package sqs

import (
	"cmp"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/queue"
)

// A receiptUse asks to delete a message or to change its visibility.
type receiptUse struct {
	ReceiptHandle     string
	VisibilityTimeout *int
}

// A settler reads a use as one of the two.
type settler func(receiptUse) (queue.Settlement, error)

func asDelete(use receiptUse) (queue.Settlement, error) {
	if use.ReceiptHandle == "" {
		return queue.Settlement{}, missing("ReceiptHandle")
	}
	receipt, err := queue.ParseReceipt(use.ReceiptHandle)
	if err != nil {
		return queue.Settlement{}, badReceipt(use)
	}
	return queue.Settlement{Action: queue.Delete, Receipt: receipt}, nil
}

func asVisibilityChange(use receiptUse) (queue.Settlement, error) {
	s, err := asDelete(use)
	if err == nil && use.VisibilityTimeout == nil {
		err = missing("VisibilityTimeout")
	}
	if err := cmp.Or(err, checkVisibility(use.VisibilityTimeout)); err != nil {
		return s, err
	}
	s.Action, s.Duration, s.Exact = queue.Extend, seconds(*use.VisibilityTimeout), true
	if s.Duration == 0 {
		s.Action = queue.Release
	}
	return s, nil
}

func badReceipt(use receiptUse) error {
	return invalidReceipt.with(`The input receipt handle "%.1024s" is not a valid receipt handle.`, use.ReceiptHandle)
}

// settle returns for each use why it failed, or nil.
func (c *call) settle(name string, fifo bool, as settler, uses ...receiptUse) ([]error, error) {
	refusals, list := make([]error, len(uses)), make([]queue.Settlement, 0, len(uses))
	for i, use := range uses {
		var s queue.Settlement
		if s, refusals[i] = as(use); refusals[i] == nil {
			s.OnlyInFlight = fifo
			list = append(list, s)
		}
	}
	if err := c.broker.Settle(name, list); err != nil {
		return nil, err
	}
	for i, use := range uses {
		if refusals[i] == nil {
			if fifo && list[0].Outcome == queue.Done {
				c.repeatable.forget(list[0].Receipt)
			}
			refusals[i], list = refusalOf(&list[0], use), list[1:]
		}
	}
	return refusals, nil
}

func refusalOf(s *queue.Settlement, use receiptUse) error {
	switch {
	case s.Outcome == queue.Done:
		return nil
	case s.Outcome == queue.Foreign:
		return badReceipt(use)
	case s.Outcome == queue.PastHoldLimit:
		return badValue("VisibilityTimeout", *use.VisibilityTimeout, "Total VisibilityTimeout for the message is beyond the limit [43200 seconds]")
	case s.OnlyInFlight && s.Outcome != queue.Gone:
		return badValue("ReceiptHandle", use.ReceiptHandle, "The receipt handle has expired.")
	case s.Action == queue.Delete:
		return nil // AWS says OK to a repeated delete, and to a stale one that deletes nothing
	}
	return badValue("ReceiptHandle", use.ReceiptHandle, "Message does not exist or is not available for visibility timeout change.")
}

type settleInput struct {
	queueAddress
	receiptUse
}

func (c *call) deleteMessage(in *settleInput) error { return c.settleOne(in, asDelete) }

func (c *call) changeVisibility(in *settleInput) error { return c.settleOne(in, asVisibilityChange) }

func (c *call) settleOne(in *settleInput, as settler) error {
	name, settings, err := c.openQueue(in.queueAddress, auth.Receive)
	if err != nil {
		return err
	}
	refusals, err := c.settle(name, settings.FIFO, as, in.receiptUse)
	if err != nil {
		return err
	}
	return refusals[0]
}

type settleEntry struct {
	batchEntry
	receiptUse
}

type settleBatchInput struct {
	queueAddress
	Entries []settleEntry `query:"DeleteMessageBatchRequestEntry|ChangeMessageVisibilityBatchRequestEntry"`
}

type deleteBatchOutput struct {
	Successful []batchEntry   `json:",omitempty" query:"DeleteMessageBatchResultEntry"`
	Failed     []batchFailure `json:",omitempty" query:"BatchResultErrorEntry"`
}

type visibilityBatchOutput struct {
	Successful []batchEntry   `json:",omitempty" query:"ChangeMessageVisibilityBatchResultEntry"`
	Failed     []batchFailure `json:",omitempty" query:"BatchResultErrorEntry"`
}

func (c *call) deleteMessageBatch(in *settleBatchInput) (out deleteBatchOutput, err error) {
	out.Successful, out.Failed, err = c.settleBatch(in, asDelete)
	return out, err
}

func (c *call) changeVisibilityBatch(in *settleBatchInput) (out visibilityBatchOutput, err error) {
	out.Successful, out.Failed, err = c.settleBatch(in, asVisibilityChange)
	return out, err
}

func (c *call) settleBatch(in *settleBatchInput, as settler) (done []batchEntry, failed []batchFailure, err error) {
	name, settings, err := c.openQueue(in.queueAddress, auth.Receive)
	if err := cmp.Or(err, checkBatch(c, in.Entries)); err != nil {
		return nil, nil, err
	}
	uses := make([]receiptUse, len(in.Entries))
	for i, entry := range in.Entries {
		uses[i] = entry.receiptUse
	}
	refusals, err := c.settle(name, settings.FIFO, as, uses...)
	for i, refusal := range refusals {
		if entry := in.Entries[i].batchEntry; refusal == nil {
			done = append(done, entry)
		} else {
			failed = append(failed, c.failure(entry, refusal))
		}
	}
	return done, failed, err
}
