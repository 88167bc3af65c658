package vfs

import (
	"io"
	"io/fs"
	"slices"
	"syscall"
)

// memFile is an open file of a Mem.
type memFile struct {
	process          *process
	name             string
	inode            *inode
	writable, closed bool
}

func (f *memFile) call(kind OpKind, do func() error, spoil func(Fault)) error {
	return f.process.call(kind, f.name, func() error {
		if f.closed {
			return fs.ErrClosed
		}
		if !f.writable && (Op{Kind: kind}).Changes() {
			return syscall.EBADF
		}
		return do()
	}, spoil)
}

func (f *memFile) ReadAt(p []byte, offset int64) (int, error) {
	var n int64
	err := f.call(OpRead, func() error {
		if offset < 0 {
			return syscall.EINVAL
		}
		contents := f.inode.cached
		n = max(min(int64(len(p)), contents.size-offset), 0)
		copied := copy(p, contents.data[min(offset, int64(len(contents.data))):])
		clear(p[copied:n])
		return nil
	}, nil)
	if err == nil && n < int64(len(p)) {
		err = io.EOF
	}
	return int(n), err
}

func (f *memFile) WriteAt(p []byte, offset int64) (int, error) {
	m := f.process.mem
	written := 0
	write := func(n int) error {
		err := m.checkRoom(f.inode, int64(n), offset+int64(n))
		if err == nil {
			f.inode.write(p[:n], offset)
			written = n
		}
		return err
	}
	err := f.call(OpWrite,
		func() error { return write(len(p)) },
		func(Fault) { _ = write(m.random.IntN(len(p) + 1)) })
	return written, err
}

func (f *memFile) Size() (size int64, err error) {
	err = f.call(OpSize, func() error {
		size = f.inode.cached.size
		return nil
	}, nil)
	return size, err
}

func (f *memFile) Occupied() (size int64, err error) {
	err = f.call(OpSize, func() error {
		size = f.process.mem.occupied(f.inode)
		return nil
	}, nil)
	return size, err
}

func (f *memFile) Allocate(size int64) error {
	return f.call(OpAllocate, func() error { return f.resize(max(size, f.inode.cached.size)) }, nil)
}

func (f *memFile) Truncate(size int64) error {
	return f.call(OpTruncate, func() error { return f.resize(size) }, nil)
}

func (f *memFile) resize(size int64) error {
	err := f.process.mem.checkRoom(f.inode, 0, size)
	if err == nil {
		f.inode.truncate(size)
	}
	return err
}

func (f *memFile) Sync() error {
	return f.call(OpSync, func() error {
		f.inode.sync()
		return nil
	}, func(fault Fault) {
		if fault == Fail {
			f.inode.failSync(f.process.mem.random)
		}
	})
}

func (f *memFile) Close() error {
	f.process.mem.mu.Lock()
	defer f.process.mem.mu.Unlock()
	if f.closed {
		return fs.ErrClosed
	}
	f.closed = true
	return nil
}

type memAppender struct {
	*memFile
	offset int64
}

func (a *memAppender) Append(head, body []byte, zeros int) error {
	if _, err := a.WriteAt(slices.Concat(head, body, make([]byte, zeros)), a.offset); err != nil {
		return err
	}
	a.offset += int64(len(head) + len(body))
	return a.Sync()
}
