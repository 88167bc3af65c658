package nsq

import (
	"bytes"
	"cmp"
	"errors"
	"time"

	"github.com/vowq/vowq/internal/poll"
)

// A producer is busy once streakLength reads in a row, within streakTime, have
// each ended with a whole publish. Getting on and off a loop costs about as much
// as one of them.
const (
	streakLength = 16
	streakTime   = streakLength * sweepInterval / 2
)

type streak struct {
	length int
	began  time.Time
}

// A rider is a connection while a loop serves it. A loop never waits for a
// client, so it does only whole publishes to topics that exist. At anything else
// the connection goes back to its own goroutine, which carries on from the same buffers.
type rider struct {
	conn   *conn
	socket poll.Socket
	back   chan struct{}

	// The loop's, until it closes back.
	inRound bool
	misses  int   // sweeps since it last had bytes
	why     error // it has to go back; poll.ErrNotReady is no failure
}

// isBusy follows each command, and reports whether the connection should ride.
func (c *conn) isBusy() bool {
	// Streams that are upgraded buffer bytes, and an auth server may have to be asked.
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

// ride lends the connection to a loop, and returns when it is back. If the
// system has no descriptor or memory for that, the connection just goes on.
func (c *conn) ride() error {
	if err := c.flush(); err != nil {
		return err
	}
	r := &rider{conn: c, back: make(chan struct{})}
	var detached bool
	if r.socket, detached = c.out.detach(c.tcp); !detached {
		return nil
	}
	c.in.source, c.riding = r.socket, true
	if c.front.seat(r) == nil {
		<-r.back
	}
	c.in.source, c.riding = c.socket, false
	if err := c.out.attach(c.tcp, r.socket); err != nil || errors.Is(r.why, poll.ErrNotReady) {
		return err
	}
	return r.why
}

// submit reads once, and hands the publishes to the broker.
func (r *rider) submit() {
	c := r.conn
	for r.why = c.in.read(); r.why == nil && len(c.in.data) > 0; {
		if r.why = poll.ErrNotReady; startsWithPublish(c.in.data) {
			r.why = c.command()
		}
	}
	if c.submit(); c.publishes.commands > 0 {
		r.why = cmp.Or(r.why, poll.ErrNotReady)
	}
}

func startsWithPublish(data []byte) bool {
	return bytes.HasPrefix(data, []byte("PUB ")) || bytes.HasPrefix(data, []byte("MPUB ")) || bytes.HasPrefix(data, []byte("DPUB "))
}

// answer reports whether the rider may stay. One that has to go anyway is
// answered by its own goroutine.
func (r *rider) answer() bool {
	if r.why == nil {
		r.why = r.conn.flush()
	}
	return r.why == nil && !r.conn.out.isBehind()
}
