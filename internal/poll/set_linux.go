package poll

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Supported says whether [NewSet] works on this system.
const Supported = true

// maxReady is how many sockets one Wait returns. The others come first in the next.
const maxReady = 512

// A Set watches sockets. One goroutine waits, while others may add and remove.
type Set struct {
	epoll  int
	events [maxReady]unix.EpollEvent
	ready  []Socket
}

// NewSet returns an empty set, which has to be closed.
func NewSet() (*Set, error) {
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("epoll_create1", err)
	}
	return &Set{epoll: epoll}, nil
}

// Add starts to watch a socket.
func (s *Set) Add(socket Socket) error {
	event := unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(socket)}
	return os.NewSyscallError("epoll_ctl", unix.EpollCtl(s.epoll, unix.EPOLL_CTL_ADD, int(socket), &event))
}

// Remove undoes Add.
func (s *Set) Remove(socket Socket) {
	_ = unix.EpollCtl(s.epoll, unix.EPOLL_CTL_DEL, int(socket), nil) // fails only for one that is not there
}

// Wait returns the sockets that have bytes, an end or an error to read. It may
// return none before the timeout. The result is good until the next Wait.
func (s *Set) Wait(timeout time.Duration) ([]Socket, error) {
	n, err := unix.EpollWait(s.epoll, s.events[:], int(timeout.Milliseconds()))
	if err != nil && !errors.Is(err, unix.EINTR) {
		return nil, os.NewSyscallError("epoll_wait", err)
	}
	s.ready = s.ready[:0]
	for _, event := range s.events[:max(n, 0)] {
		s.ready = append(s.ready, Socket(event.Fd))
	}
	return s.ready, nil
}

// Close leaves the sockets open.
func (s *Set) Close() { _ = unix.Close(s.epoll) }
