package server

import (
	"context"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// A firewall that forgets a connection tells neither end, and TCP takes minutes to give up. So each end of
// an HTTP tunnel sends a ping when it has heard nothing for pingInterval, and counts how long it stays silent.
const (
	pingInterval = 250 * time.Millisecond
	// suspectAfter intervals, a follower sends no more requests through the tunnel.
	suspectAfter = 4
	// deadAfter intervals, the tunnel is closed.
	deadAfter = 12
)

// withPings leaves the verdict to [pingedConn], for which any byte is a sign of life. HTTP/2 would accept
// only the ping's own answer, which on a slow link may wait behind megabytes.
func withPings(c http.HTTP2Config) *http.HTTP2Config {
	c.SendPingTimeout, c.PingTimeout = pingInterval, writeTimeout
	return &c
}

// A pingedConn closes itself when nothing arrives.
type pingedConn struct {
	net.Conn
	silence atomic.Int32 // in ticks, so that a pause of this process does not count
	closed  context.Context
	close   context.CancelFunc
	// lost ends if it was closed for its silence.
	lost context.Context
}

func watchPings(conn net.Conn) *pingedConn {
	c := &pingedConn{Conn: conn}
	c.closed, c.close = context.WithCancel(context.Background())
	lost, lose := context.WithCancel(context.Background())
	c.lost = lost
	go c.watch(lose)
	return c
}

func (c *pingedConn) watch(lose func()) {
	ticker := time.NewTicker(pingInterval)
	defer ticker.Stop()
	for c.silence.Add(1) <= deadAfter {
		select {
		case <-ticker.C:
		case <-c.closed.Done():
			return
		}
	}
	lose()
	_ = c.Close() // its calls report it
}

func (c *pingedConn) suspect() bool { return c.silence.Load() > suspectAfter }

func (c *pingedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.silence.Store(0)
	}
	return n, err
}

func (c *pingedConn) Close() error {
	defer c.close()
	return c.Conn.Close()
}
