package vfs

import (
	"cmp"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

const (
	blockSize = 4096
	// appendBufferSize is the most that goes to the kernel in one write.
	appendBufferSize = 2 << 20
)

// osAppender writes whole blocks only. Direct I/O demands that, and it spares the
// page cache from reading a block in order to change part of it.
type osAppender struct {
	osFile
	direct *os.File // nil where the file system has no direct I/O
	buffer []byte   // mapped, hence aligned; holds the bytes from offset on
	offset int64    // of the block in which the last append ended
}

func (osFS) OpenAppender(name string, offset int64) (Appender, error) {
	f, err := os.OpenFile(name, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	buffer, err := unix.Mmap(-1, 0, appendBufferSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil, errors.Join(os.NewSyscallError("mmap", err), f.Close())
	}
	a := &osAppender{osFile: osFile{f}, buffer: buffer, direct: openDirect(name, buffer[:blockSize])}
	if err := a.moveTo(offset); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

// moveTo makes the next append start at offset.
func (a *osAppender) moveTo(offset int64) error {
	partial := offset % blockSize
	a.buffer, a.offset = a.buffer[:partial], offset-partial
	_, err := a.ReadAt(a.buffer, a.offset)
	return err
}

// openDirect returns nil if the file system refuses direct I/O, or refuses it at our
// block size. A read finds that out, because a failed write may not be tried again.
func openDirect(name string, block []byte) *os.File {
	if directFlags == 0 {
		return nil
	}
	f, err := os.OpenFile(name, os.O_RDWR|directFlags, 0)
	if err != nil {
		return nil
	}
	if _, err := f.Read(block); err != nil && !errors.Is(err, io.EOF) {
		_ = f.Close()
		return nil
	}
	return f
}

func (a *osAppender) Append(head, body []byte, zeros int) error {
	f, start := a.File, a.offset+int64(len(a.buffer))
	if a.direct != nil && len(a.buffer)+len(head)+len(body)+zeros <= appendBufferSize {
		f = a.direct
	}
	switch err := a.write(f, head, body, zeros); {
	case IsFull(err):
		return cmp.Or(final(a.moveTo(start)), err)
	case err != nil || f == a.direct:
		return err
	}
	return final(a.Sync())
}

// final keeps a failure that must not be tried again from passing for a full disk.
func final(err error) error {
	if IsFull(err) {
		return errors.New(err.Error())
	}
	return err
}

func (a *osAppender) write(f *os.File, head, body []byte, zeros int) error {
	for _, part := range [][]byte{head, body} {
		for len(part) > 0 {
			if len(a.buffer) == appendBufferSize {
				if err := a.flush(f, 0); err != nil {
					return err
				}
			}
			n := min(len(part), appendBufferSize-len(a.buffer))
			a.buffer = append(a.buffer, part[:n]...)
			part = part[n:]
		}
	}
	if len(a.buffer)+zeros <= appendBufferSize {
		return a.flush(f, zeros)
	}
	end := a.offset + int64(len(a.buffer))
	if err := a.flush(f, 0); err != nil {
		return err
	}
	return a.writeZeros(end, end+int64(zeros))
}

// flush writes the buffer and zeros more bytes, and keeps the last, partial block.
func (a *osAppender) flush(f *os.File, zeros int) error {
	used := len(a.buffer)
	padded := a.buffer[:(used+zeros+blockSize-1)/blockSize*blockSize]
	clear(padded[used:])
	if _, err := f.WriteAt(padded, a.offset); err != nil {
		return err
	}
	whole := used - used%blockSize
	a.buffer = a.buffer[:copy(a.buffer, a.buffer[whole:])]
	a.offset += int64(whole)
	return nil
}

func (a *osAppender) Close() error {
	err := errors.Join(a.File.Close(), unix.Munmap(a.buffer[:cap(a.buffer)]))
	a.buffer = nil
	if a.direct != nil {
		err = errors.Join(err, a.direct.Close())
	}
	return err
}
