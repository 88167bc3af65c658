package nsqimport

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

const (
	lengthSize = 4
	idStart    = lengthSize + 8 + 2
	headerSize = idStart + 16
)

var (
	errCutShort  = errors.New("the last record is cut short")
	errNotRecord = errors.New("what lies there is no record")
)

// A recordReader reads one data file. Records have no checksum, so a length
// that fits and an id that is text are all that can be checked.
type recordReader struct {
	from         *bufio.Reader
	offset, size int64
}

func newRecordReader(file io.ReaderAt, start, size int64) *recordReader {
	const bufferSize = 256 << 10
	return &recordReader{bufio.NewReaderSize(io.NewSectionReader(file, start, size-start), bufferSize), start, size}
}

// next returns io.EOF at the end. After an error, offset is where the bad record starts.
func (r *recordReader) next() (queue.Message, error) {
	var header [headerSize]byte
	switch left := r.size - r.offset; {
	case left == 0:
		return queue.Message{}, io.EOF
	case left < headerSize:
		return queue.Message{}, errCutShort
	}
	if err := r.fill(header[:]); err != nil {
		return queue.Message{}, err
	}
	size := lengthSize + int64(binary.BigEndian.Uint32(header[:]))
	switch {
	case size < headerSize || bytes.ContainsFunc(header[idStart:], func(c rune) bool { return c <= ' ' || c > '~' }):
		return queue.Message{}, errNotRecord
	case size > r.size-r.offset:
		return queue.Message{}, errCutShort
	case size-headerSize > queue.MaxMessageSize:
		return queue.Message{}, fmt.Errorf("%w that vowq can hold: it has %d bytes", errNotRecord, size)
	}
	m := queue.Message{
		Body:         make([]byte, size-headerSize),
		SentAt:       time.Unix(0, int64(binary.BigEndian.Uint64(header[lengthSize:]))),
		Attempts:     uint32(binary.BigEndian.Uint16(header[idStart-2:])),
		NoQueueDelay: true,
	}
	if err := r.fill(m.Body); err != nil {
		return queue.Message{}, err
	}
	r.offset += size
	return m, nil
}

func (r *recordReader) fill(p []byte) error {
	_, err := io.ReadFull(r.from, p)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF // the file has shrunk, which must not pass for its end
	}
	return err
}
