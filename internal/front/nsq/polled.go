package nsq

import (
	"bytes"
	"cmp"
	"errors"
	"time"

	"github.com/vowq/vowq/internal/poll"
)

// A producer is busy once streakLength reads in a row, within streakTime, have
// each ended with a whole publish. Moving to a loop and back costs about as much
// as one such read.
const (
	streakLength = 16
	streakTime   = streakLength * sweepInterval / 2
)

// A streak counts a connection's latest reads, to tell whether they come in quick succession.
type streak struct {
	length int
	began  time.Time
}

// A polledConn is a connection while a loop serves it. A loop must never wait for
// one client, so it handles only whole publishes to topics that exist. For anything
// else the connection goes back to its own goroutine, which carries on from the
// same buffers.
type polledConn struct {
	conn     *conn
	socket   poll.Socket
	returned chan struct{} // closed when the loop gives the connection back

	// These belong to the loop until it closes returned.
	inRound     bool
	idleSweeps  int   // sweeps since it last had bytes
	leaveReason error // set if it has to go back; poll.ErrNotReady is no failure
}

// isBusy follows each command, and reports whether the connection should move to a loop.
func (c *conn) isBusy() bool {
	// TLS and compression buffer bytes where a loop cannot see them, and without
	// a key a publish may have to wait for an auth server.
	plain := c.tcp != nil && c.in.source == c.socket && c.consumer == nil && c.access.key != nil
	if !plain || len(c.in.data) > 0 || c.publishes.commands == 0 {
		return false
	}
	if c.streak.length++; c.streak.length == 1 {
		c.streak.began = time.Now()
	}
	if c.streak.length < streakLength {
		return false
	}
	c.streak.length = 0
	return time.Since(c.streak.began) < streakTime
}

// lendToLoop lends the connection to a loop, and returns when it is back. If the
// system has no descriptor or memory for that, the connection just goes on.
func (c *conn) lendToLoop() error {
	if err := c.flush(); err != nil {
		return err
	}
	p := &polledConn{conn: c, returned: make(chan struct{})}
	var detached bool
	if p.socket, detached = c.out.detach(c.tcp); !detached {
		return nil
	}
	c.in.source, c.polled = p.socket, true
	if c.front.addToLoop(p) == nil {
		<-p.returned
	}
	c.in.source, c.polled = c.socket, false
	if err := c.out.attach(c.tcp, p.socket); err != nil || errors.Is(p.leaveReason, poll.ErrNotReady) {
		return err
	}
	return p.leaveReason
}

// submit reads once, and hands the publishes to the broker.
func (p *polledConn) submit() {
	c := p.conn
	for p.leaveReason = c.in.read(); p.leaveReason == nil && len(c.in.data) > 0; {
		if p.leaveReason = poll.ErrNotReady; startsWithPublish(c.in.data) {
			p.leaveReason = c.command()
		}
	}
	if c.submit(); c.publishes.commands > 0 {
		p.leaveReason = cmp.Or(p.leaveReason, poll.ErrNotReady)
	}
}

func startsWithPublish(data []byte) bool {
	return bytes.HasPrefix(data, []byte("PUB ")) || bytes.HasPrefix(data, []byte("MPUB ")) || bytes.HasPrefix(data, []byte("DPUB "))
}

// answer sends the replies, and reports whether the connection may stay in the
// loop. One that has to go back anyway is answered by its own goroutine.
func (p *polledConn) answer() bool {
	if p.leaveReason == nil {
		p.leaveReason = p.conn.flush()
	}
	return p.leaveReason == nil && !p.conn.out.isBehind()
}
