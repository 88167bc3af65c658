package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/vowq/vowq/internal/sqsimport"
	"github.com/vowq/vowq/internal/wire"
)

// splitSQS makes batches of what `aws sqs receive-message` printed.
func (j *importJob) splitSQS(in io.Reader) batchSplitter {
	return func(yield func(lineBatch) bool) error {
		var batch lineBatch
		messages := sqsimport.NewReader(in)
		for number := 1; ; number++ {
			m, err := messages.Next()
			if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			size := roughSize(&m.Content)
			if due := err != nil || batch.bytes+size > batchBytes || len(batch.messages) == wire.MaxBatch; due && len(batch.messages) > 0 {
				if !yield(batch) {
					return errInterrupted
				}
				batch = lineBatch{}
			}
			if err != nil {
				j.again = messages.Again
				return nil
			}
			if err := j.prepareSQS(number, &m.Message); err != nil {
				return fmt.Errorf("line %d: %w", m.Line, err)
			}
			if len(batch.messages) == 0 {
				batch.firstLine = m.Line
			}
			batch.messages, batch.bytes = append(batch.messages, m.Message), batch.bytes+size
		}
	}
}

// roughSize is about the length that a message would have as a line.
func roughSize(c *wire.Content) int {
	const punctuation = 32 // of one attribute
	body, _ := c.Bytes()   // prepareSQS reports one that has none
	size := len(body)
	for _, attributes := range []map[string]wire.Attribute{c.Attributes, c.System} {
		for name, a := range attributes {
			size += len(name) + len(a.Type) + len(a.Value) + punctuation
		}
	}
	return size
}

func (j *importJob) prepareSQS(number int, m *wire.Message) error {
	if j.queue.Settings.FIFO && m.Group == "" {
		return fmt.Errorf("%q is FIFO, and a message has no MessageGroupId: aws prints that only with --attribute-names All", j.queue.Name)
	}
	m.Delay = new(wire.Duration) // it was visible, so the queue's own delay does not apply
	return j.prepare(number, m)
}
