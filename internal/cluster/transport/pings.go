package transport

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// A stream with pings is a series of chunks, each of which begins with its length. A ping is an empty chunk.
const (
	chunkHeaderSize = 2
	// maxChunkSize, with the header, fills one record of TLS.
	maxChunkSize = 16 << 10

	pingInterval = time.Second
	// maxSilentIntervals is how many whole intervals a read waits in vain before the connection is closed.
	maxSilentIntervals = 3
)

var chunkBuffers = sync.Pool{New: func() any { return new([maxChunkSize]byte) }}

// WithPings is for bytes that have no room for a ping of their own, and both ends have to use it. The
// connection closes itself when the far end falls silent, which is all that a firewall lets one see.
func WithPings(conn net.Conn) net.Conn {
	c := &pinged{Conn: conn}
	time.AfterFunc(pingInterval, c.tick)
	return c
}

type pinged struct {
	net.Conn
	closed atomic.Bool

	// Only a read that waits can tell silence: the far end's pings may be stuck behind bytes that nobody has read.
	reading atomic.Bool
	silence atomic.Int32 // in ticks, so that a pause of this process does not count

	header     [chunkHeaderSize]byte
	headerRead int // a deadline may end a read in the middle of one
	unread     int // of the present chunk

	mu            sync.Mutex
	writers       int // pings too
	writeDeadline time.Time
}

func (c *pinged) tick() {
	if c.closed.Load() || c.reading.Load() && c.silence.Add(1) > maxSilentIntervals {
		_ = c.Close() // the read reports it
		return
	}
	time.AfterFunc(pingInterval, c.tick) // first, since the ping may block
	c.mu.Lock()
	idle := c.writers == 0
	if idle {
		c.writers++
		// The last write's deadline may have passed, and TLS does not survive a write that fails.
		_ = c.Conn.SetWriteDeadline(time.Time{})
	}
	c.mu.Unlock()
	if idle {
		defer c.endWrite()
		_, _ = c.Conn.Write(make([]byte, chunkHeaderSize)) // the next read or write fails too
	}
}

func (c *pinged) Read(p []byte) (int, error) {
	c.reading.Store(true)
	defer c.reading.Store(false)
	for c.unread == 0 {
		n, err := io.ReadFull(c.Conn, c.header[c.headerRead:])
		if c.headerRead += n; err != nil {
			return 0, err
		}
		c.silence.Store(0)
		c.headerRead, c.unread = 0, int(le.Uint16(c.header[:]))
	}
	n, err := c.Conn.Read(p[:min(len(p), c.unread)])
	if c.unread -= n; n > 0 {
		c.silence.Store(0)
	}
	return n, err
}

// Write relies on the connection to keep each of its writes whole, as TLS does, so that no ping lands inside a chunk.
func (c *pinged) Write(p []byte) (written int, err error) {
	c.mu.Lock()
	c.writers++
	err = c.Conn.SetWriteDeadline(c.writeDeadline) // it also ends a ping that is stuck ahead of this write
	c.mu.Unlock()
	defer c.endWrite()
	chunk := chunkBuffers.Get().(*[maxChunkSize]byte)
	defer chunkBuffers.Put(chunk)
	for err == nil && written < len(p) {
		n := copy(chunk[chunkHeaderSize:], p[written:])
		le.PutUint16(chunk[:], uint16(n))
		if _, err = c.Conn.Write(chunk[:chunkHeaderSize+n]); err == nil {
			written += n
		}
	}
	return written, err
}

func (c *pinged) endWrite() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.writers--
}

func (c *pinged) SetWriteDeadline(t time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.writeDeadline = t; c.writers == 0 {
		return nil
	}
	return c.Conn.SetWriteDeadline(t)
}

func (c *pinged) SetDeadline(t time.Time) error {
	if err := c.SetReadDeadline(t); err != nil {
		return err
	}
	return c.SetWriteDeadline(t)
}

// CloseWrite ends the pings too. The far end does not miss them, since its reads no longer wait.
func (c *pinged) CloseWrite() error {
	c.mu.Lock()
	c.writers++                                               // for good
	_ = c.Conn.SetWriteDeadline(time.Now().Add(StallTimeout)) // for a ping that is stuck ahead
	c.mu.Unlock()
	return CloseWrite(c.Conn)
}

// Close never waits for the far end.
func (c *pinged) Close() error {
	c.closed.Store(true)
	HangUp(c.Conn)
	return nil
}

// CloseWrite tells the far end that no more will come. It closes a connection that has no other way to say so.
func CloseWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}
