package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/vowq/vowq/internal/textfile"
	"github.com/vowq/vowq/internal/wire"
)

// batchBytes of lines make a batch, unless one line is longer.
const batchBytes = 1 << 20

// A lineParser makes a message of a line that is not blank. It may keep line.
type lineParser func(number int, line []byte) (*wire.Message, error)

type lineBatch struct {
	messages  []wire.Message
	firstLine int
	bytes     int
}

// A batchSplitter reads its input to the end, or until yield returns false.
type batchSplitter func(yield func(lineBatch) bool) error

// splitLines yields the messages of in's lines as soon as they have come,
// including those before a bad line.
func splitLines(in io.Reader, limit int, parse lineParser) batchSplitter {
	return func(yield func(lineBatch) bool) error {
		return splitBatches(bufio.NewReaderSize(in, batchBytes), limit, parse, yield)
	}
}

// readBatches returns when ctx ends, even if the input blocks.
func readBatches(ctx context.Context, split batchSplitter, each func(lineBatch) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	batches := make(chan lineBatch)
	var readErr error
	go func() {
		defer close(batches)
		readErr = split(func(batch lineBatch) bool {
			select {
			case batches <- batch:
				return true
			case <-ctx.Done():
				return false
			}
		})
	}()
	for {
		select {
		case batch, more := <-batches:
			if !more {
				return readErr
			}
			if err := each(batch); err != nil {
				return err
			}
		case <-ctx.Done():
			return errInterrupted
		}
	}
}

var errInterrupted = errors.New("interrupted")

func splitBatches(in *bufio.Reader, limit int, parse lineParser, yield func(lineBatch) bool) error {
	var batch lineBatch
	flush := func() bool {
		full := batch
		batch = lineBatch{}
		return len(full.messages) == 0 || yield(full)
	}
	for number := 1; ; number++ {
		line, err := readLine(in, limit, number == 1)
		var m *wire.Message
		if err == nil && len(bytes.Trim(line, " \t")) > 0 {
			m, err = parse(number, line)
		}
		due := err != nil || batch.bytes+len(line) > batchBytes || len(batch.messages) == wire.MaxBatch
		switch {
		case due && !flush():
			return errInterrupted
		case err == io.EOF: //nolint:errorlint // only readLine's own means the end
			return nil
		case err != nil:
			return fmt.Errorf("line %d: %w", number, err)
		case m != nil:
			if len(batch.messages) == 0 {
				batch.firstLine = number
			}
			batch.messages, batch.bytes = append(batch.messages, *m), batch.bytes+len(line)
		}
		// The next read may block for long, as behind tail -f.
		if waiting, _ := in.Peek(in.Buffered()); bytes.IndexByte(waiting, '\n') < 0 && !flush() {
			return errInterrupted
		}
	}
}

// readLine returns a line without its LF or CRLF, and the first line without a byte order mark.
func readLine(in *bufio.Reader, limit int, first bool) (line []byte, err error) {
	err = bufio.ErrBufferFull
	for errors.Is(err, bufio.ErrBufferFull) && len(line) <= limit+len(textfile.UTF8Mark+"\r\n") {
		var part []byte
		part, err = in.ReadSlice('\n')
		line = append(line, part...)
	}
	if errors.Is(err, io.EOF) && len(line) > 0 {
		err = nil
	}
	if first && textfile.IsUTF16(line) { // not converted, since lines become bodies
		return nil, errors.New("the input is UTF-16; save it as UTF-8")
	}
	if first && !bytes.HasSuffix(line, []byte("\n")) && bytes.Contains(bytes.TrimSuffix(line, []byte("\r")), []byte("\r")) {
		return nil, errors.New("the input's lines end with CR alone; save it with LF or CRLF")
	}
	if first {
		line = textfile.TrimMark(line)
	}
	if line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r")); len(line) > limit {
		return nil, fmt.Errorf("it is over the limit of %d bytes", limit)
	}
	return line, err
}
