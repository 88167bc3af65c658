package poll

import (
	"io"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

func (s Socket) Read(p []byte) (int, error) {
	n, err := s.transfer("recvfrom", unix.SYS_RECVFROM, p, 0)
	if n == 0 && err == nil && len(p) > 0 {
		return 0, io.EOF
	}
	return n, err
}

func (s Socket) Write(p []byte) (int, error) {
	n, err := s.transfer("sendto", unix.SYS_SENDTO, p, unix.MSG_NOSIGNAL)
	if n < len(p) && err == nil {
		return n, ErrNotReady
	}
	return n, err
}

// transfer makes a raw call, since it cannot block. The scheduler would take
// the processor away whenever the kernel ran the peer first.
func (s Socket) transfer(name string, call uintptr, p []byte, flags uintptr) (int, error) {
	n, _, errno := unix.RawSyscall6(call, uintptr(s), uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), flags|unix.MSG_DONTWAIT, 0, 0)
	switch errno {
	case 0:
		return int(n), nil
	case unix.EAGAIN, unix.EINTR:
		return 0, ErrNotReady
	}
	return 0, os.NewSyscallError(name, errno)
}
