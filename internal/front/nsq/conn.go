package nsq

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/vowq/vowq/internal/poll"
)

const (
	magic         = "  V2"
	maxLineLength = 16 << 10
	// lingerTime is how long a refused peer may go on sending. Closing on
	// unread bytes resets the connection, which can destroy the error frame.
	lingerTime = 500 * time.Millisecond
)

var errLongLine = errors.New("a command line is too long")

// A conn is one client's connection. Unless a field says otherwise, it belongs
// to the goroutine that reads commands: its own, or a loop's while it is polled.
type conn struct {
	front    *Front
	socket   net.Conn
	tcp      *poll.Conn // the socket, if it is one that a loop can serve
	in       input
	out      output
	arriving pinnedBytes // the part of a command that has arrived

	heartbeat  time.Duration // zero if the client has turned them off
	msgTimeout time.Duration // zero leaves it to the channel
	secure     *tls.Conn
	access     access
	// timed says that the read deadline is set for the command that is arriving.
	timed  bool
	streak streak
	polled bool // a loop serves it

	// What the commands since the last read have left to do.
	publishes   publishes
	settlements settlements
	replies     []byte

	mu sync.Mutex // for /stats, which reads what follows
	profile
	consumer  *consumer
	published map[string]uint64 // by topic
}

func newConn(f *Front, socket net.Conn) *conn {
	c := &conn{front: f, heartbeat: defaultHeartbeat}
	if tcp, ok := socket.(*net.TCPConn); ok && poll.Supported {
		c.tcp = poll.NewConn(tcp)
		socket = c.tcp
	}
	c.socket = socket
	c.in = input{source: socket, pools: &f.buffers}
	c.arriving.open(f.options.Budget, socket)
	c.out.leaving.open(f.options.Budget, socket)
	c.out.socket, c.out.stream = socket, socket
	c.profile = newProfile(socket.RemoteAddr().String())
	if !f.options.needsAuth() {
		c.useKey(f.options.Guard.Anonymous())
	}
	return c
}

func (c *conn) serve() {
	err := c.greet()
	for err == nil {
		if err = c.command(); err == nil && c.isBusy() {
			err = c.lendToLoop()
		}
	}
	// What came before a refused command still counts, and is answered first.
	err = cmp.Or(c.flush(), err)
	c.out.beatEvery(0)
	refused, isRefusal := errors.AsType[*refusal](err)
	if !isRefusal {
		c.hangUp() // frees a pump that is stuck in a write
	}
	if c.consumer != nil {
		c.consumer.leave()
	}
	c.access.close()
	c.in.release()
	c.arriving.set(0)
	if isRefusal {
		// The detail may quote what the client sent, which could be part of a body.
		c.front.logger.Debug("an NSQ connection was refused", "peer", c.RemoteAddress, "code", refused.code)
		c.sendRefusal(refused)
		c.hangUp()
	}
}

func (c *conn) sendRefusal(refused *refusal) {
	if c.out.write(appendFrame(nil, errorFrame, refused.Error())) != nil {
		return
	}
	socket, ok := c.socket.(interface{ CloseWrite() error })
	if ok && socket.CloseWrite() == nil && c.socket.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
		_, _ = io.Copy(io.Discard, c.socket) // however it ends, the connection is over
	}
}

// hangUp may be called from any goroutine, any number of times.
func (c *conn) hangUp() { _ = c.socket.Close() }

// stopReading wakes the reader once the front is closing.
func (c *conn) stopReading() { _ = c.socket.SetReadDeadline(time.Now()) }

func (c *conn) greet() error {
	if err := c.need(len(magic)); err != nil {
		return err
	}
	if string(c.in.data[:len(magic)]) != magic {
		return refuse("E_BAD_PROTOCOL", "")
	}
	c.done(len(magic))
	c.out.beatEvery(c.heartbeat)
	return nil
}

// need reads until n bytes of the present command are there.
func (c *conn) need(n int) error {
	for len(c.in.data) < n {
		if c.polled {
			return poll.ErrNotReady
		}
		if len(c.in.data) > 0 {
			c.streak.length = 0
		}
		if err := c.flush(); err != nil {
			return err
		}
		if err := c.setReadDeadline(); err != nil {
			return err
		}
		c.arriving.set(len(c.in.data))
		if err := c.in.read(); err != nil {
			return err
		}
	}
	return nil
}

// setReadDeadline gives each command two heartbeat intervals to arrive whole.
// Without heartbeats that time counts from its first byte.
func (c *conn) setReadDeadline() error {
	if c.timed {
		return nil
	}
	var deadline time.Time
	if c.timed = c.heartbeat > 0 || len(c.in.data) > 0; c.timed {
		deadline = time.Now().Add(2 * cmp.Or(c.heartbeat, defaultHeartbeat))
	}
	// The order matters: this may have replaced the deadline of stopReading.
	err := c.socket.SetReadDeadline(deadline)
	return cmp.Or(err, c.front.closing.Err())
}

// done consumes the n bytes of a command.
func (c *conn) done(n int) {
	c.in.consume(n)
	c.timed = false
}

// line returns the next command's line and how many bytes it takes.
func (c *conn) line() (line []byte, size int, err error) {
	for searched := 0; ; {
		data := c.in.data[:min(len(c.in.data), maxLineLength)]
		if i := bytes.IndexByte(data[searched:], '\n'); i >= 0 {
			return bytes.TrimSuffix(data[:searched+i], []byte("\r")), searched + i + 1, nil
		}
		if searched = len(data); searched == maxLineLength {
			return nil, 0, errLongLine
		}
		if err := c.need(searched + 1); err != nil {
			return nil, 0, err
		}
	}
}

// number returns the length or count at an offset in the present command.
func (c *conn) number(offset int) (int, error) {
	if err := c.need(offset + numberSize); err != nil {
		return 0, err
	}
	return readNumber(c.in.data[offset:]), nil
}

// flush does what the commands so far have left to do, and sends their replies.
func (c *conn) flush() error {
	c.submit()
	settled := c.settle()
	err := cmp.Or(c.confirm(), settled)
	if len(c.replies) > 0 {
		err = cmp.Or(c.out.write(c.replies), err)
		c.replies = c.replies[:0]
	}
	return err
}

// respond sends a reply at once. The caller has flushed.
func (c *conn) respond(data string) error {
	return c.out.write(appendFrame(nil, responseFrame, data))
}

// releaseBuffers gives up the memory that a busy spell took.
// Clients send NOP to answer
// a heartbeat, so each connection does this every so often.
func (c *conn) releaseBuffers() error {
	if len(c.in.data) > 0 {
		return nil
	}
	if err := c.flush(); err != nil {
		return err
	}
	c.in.release()
	c.publishes, c.settlements, c.replies = publishes{}, settlements{}, nil
	if c.consumer != nil {
		c.consumer.releaseBuffers()
	}
	return nil
}
