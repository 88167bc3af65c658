package nsq

import (
	"errors"
	"io"
	"math/bits"
	"sync"
)

const (
	// An input's buffer starts at restingBuffer, and doubles up to busyBuffer
	// while reads fill it. Only a single large command takes it further.
	restingBuffer = 1 << 10
	busyBuffer    = 64 << 10
)

// pools lend the buffers of one front, by the size's power of two.
type pools [bits.UintSize]sync.Pool

func (p *pools) take(size int) *[]byte {
	if buffer, ok := p[bits.Len(uint(size))].Get().(*[]byte); ok {
		return buffer
	}
	return new(make([]byte, size))
}

func (p *pools) give(buffer *[]byte) { p[bits.Len(uint(len(*buffer)))].Put(buffer) }

// An input buffers a stream so that commands can be parsed where they lie. It
// grows only as bytes arrive, whatever length they declare.
type input struct {
	source io.Reader
	pools  *pools

	buffer *[]byte
	data   []byte // read and not yet consumed; part of buffer
	filled bool   // the last read found more than there was room for
}

func (in *input) consume(n int) { in.data = in.data[n:] }

// read adds to data. Slices that were taken from data are void afterwards.
func (in *input) read() error {
	in.makeRoom()
	buffer, have := *in.buffer, len(in.data)
	n, err := io.ReadAtLeast(in.source, buffer[have:], 1)
	in.data, in.filled = buffer[:have+n], have+n == len(buffer)
	return err
}

// makeRoom moves data to the start of a buffer that has space after it.
func (in *input) makeRoom() {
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
		if in.buffer = in.pools.take(size); old != nil {
			defer in.pools.give(old)
		}
	}
	if atStart := in.buffer == old && cap(in.data) == size; !atStart {
		in.data = (*in.buffer)[:copy(*in.buffer, in.data)]
	}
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
		in.pools.give(in.buffer)
	}
	in.buffer, in.data, in.filled = nil, nil, false
}
