// Package poll lets one goroutine serve many busy sockets. Go's own poller wakes
// a goroutine for each socket that has bytes, and that goroutine reads once more
// to find that there are no others; for a small request those cost more than
// its work.
package poll

import (
	"cmp"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A Conn is a TCP connection that can leave Go's poller for a while. As long as
// it is in there, each arrival wakes a thread, even if nobody is reading.
type Conn struct {
	local, remote net.Addr

	mu     sync.Mutex
	stream stream // closed while the socket is detached
	closed bool
}

// A stream is a *net.TCPConn or an *os.File.
type stream interface {
	io.ReadWriteCloser
	syscall.Conn
	SetReadDeadline(time.Time) error
	SetWriteDeadline(time.Time) error
}

// A Socket is a detached [Conn]. Its reads and writes never wait.
type Socket int

// ErrNotReady means that a read or a write would have had to wait.
var ErrNotReady = errors.New("the socket is not ready")

// NewConn takes charge of tcp.
func NewConn(tcp *net.TCPConn) *Conn {
	return &Conn{local: tcp.LocalAddr(), remote: tcp.RemoteAddr(), stream: tcp}
}

// Detach returns the socket, which the caller has to give to Attach. Until then
// the other methods fail, except that a Close takes effect afterwards.
func (c *Conn) Detach() (Socket, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Only closing a descriptor takes it out of Go's poller, so a copy lives on.
	var copied int
	err := control(c.stream, func(fd int) (err error) {
		copied, err = unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, unix.Stderr+1)
		return err
	})
	if err != nil {
		return 0, err
	}
	_ = c.stream.Close() // the descriptor is gone either way
	return Socket(copied), nil
}

// Attach undoes Detach. The connection has no deadlines afterwards.
func (c *Conn) Attach(s Socket) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Unlike net.FileConn, this needs no further descriptor, so it cannot fail.
	if c.stream = os.NewFile(uintptr(s), "socket"); c.closed {
		_ = c.stream.Close() // whoever asked for it has gone
	}
}

func control(s stream, f func(fd int) error) error {
	raw, err := s.SyscallConn()
	if err != nil {
		return err
	}
	var failure error
	err = raw.Control(func(fd uintptr) { failure = f(int(fd)) })
	return cmp.Or(err, failure)
}

func (c *Conn) current() stream {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stream
}

func (c *Conn) Read(p []byte) (int, error)  { return c.current().Read(p) }
func (c *Conn) Write(p []byte) (int, error) { return c.current().Write(p) }

// LocalAddr is part of [net.Conn].
func (c *Conn) LocalAddr() net.Addr { return c.local }

// RemoteAddr is part of [net.Conn].
func (c *Conn) RemoteAddr() net.Addr { return c.remote }

// SetReadDeadline is part of [net.Conn].
func (c *Conn) SetReadDeadline(t time.Time) error { return c.current().SetReadDeadline(t) }

// SetWriteDeadline is part of [net.Conn].
func (c *Conn) SetWriteDeadline(t time.Time) error { return c.current().SetWriteDeadline(t) }

// SetDeadline is part of [net.Conn].
func (c *Conn) SetDeadline(t time.Time) error {
	return errors.Join(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

// CloseWrite is as in [net.TCPConn].
func (c *Conn) CloseWrite() error {
	return control(c.current(), func(fd int) error { return unix.Shutdown(fd, unix.SHUT_WR) })
}

// Close is part of [net.Conn].
func (c *Conn) Close() error {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	return c.current().Close()
}
