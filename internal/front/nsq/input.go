package nsq

import (
	"errors"
	"io"
	"math/bits"
	"sync"
	"sync/atomic"
)

const (
	// An input's buffer starts at restingBuffer, and doubles up to busyBuffer
	// while reads fill it. Only a single large command takes it further.
	restingBuffer = 1 << 10
	busyBuffer    = 64 << 10
	// maxLargeBuffers caps the sum of all buffers above busyBuffer.
	maxLargeBuffers = 512 << 20
)

var errBusy = errors.New("too many large messages are arriving at once; try again")

// A budget lends the buffers of one front.
type budget struct {
	large atomic.Int64
	pools [bits.UintSize]sync.Pool // by the size's power of two
}

func (b *budget) take(size int) (*[]byte, error) {
	if size > busyBuffer && b.large.Add(int64(size)) > maxLargeBuffers {
		b.large.Add(-int64(size))
		return nil, errBusy
	}
	if buffer, ok := b.pools[bits.Len(uint(size))].Get().(*[]byte); ok {
		return buffer, nil
	}
	return new(make([]byte, size)), nil
}

func (b *budget) give(buffer *[]byte) {
	size := len(*buffer)
	if size > busyBuffer {
		b.large.Add(-int64(size))
	}
	b.pools[bits.Len(uint(size))].Put(buffer)
}

// An input buffers a stream so that commands can be parsed where they lie. It
// grows only as bytes arrive, whatever length they declare.
type input struct {
	source io.Reader
	budget *budget

	buffer *[]byte
	data   []byte // read and not yet consumed; part of buffer
	filled bool   // the last read found more than there was room for
}

func (in *input) consume(n int) { in.data = in.data[n:] }

// read adds to data. Slices that were taken from data are void afterwards.
func (in *input) read() error {
	if err := in.makeRoom(); err != nil {
		return err
	}
	buffer, have := *in.buffer, len(in.data)
	n, err := io.ReadAtLeast(in.source, buffer[have:], 1)
	in.data, in.filled = buffer[:have+n], have+n == len(buffer)
	return err
}

// makeRoom moves data to the start of a buffer that has space after it.
func (in *input) makeRoom() error {
	old, size := in.buffer, restingBuffer
	if old != nil {
		size = len(*old)
	}
	switch {
	case len(in.data) == size || in.filled && size < busyBuffer:
		size *= 2
	case size > busyBuffer && len(in.data) < busyBuffer:
		size = busyBuffer
	}
	if old == nil || size != len(*old) {
		buffer, err := in.budget.take(size)
		if err != nil {
			return err
		}
		if in.buffer = buffer; old != nil {
			defer in.budget.give(old)
		}
	}
	if atStart := in.buffer == old && cap(in.data) == size; !atStart {
		in.data = (*in.buffer)[:copy(*in.buffer, in.data)]
	}
	return nil
}

// readAll returns the rest of the stream, or more than limit bytes of it.
func (in *input) readAll(limit int) ([]byte, error) {
	for len(in.data) <= limit {
		if err := in.read(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	return in.data, nil
}

// release gives the buffer back, with whatever is in it.
func (in *input) release() {
	if in.buffer != nil {
		in.budget.give(in.buffer)
	}
	in.buffer, in.data, in.filled = nil, nil, false
}
