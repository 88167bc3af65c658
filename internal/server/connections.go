package server

import (
	"net"
	"sync"
	"sync/atomic"
	"syscall"
)

const (
	maxConnections = 100_000
	// ownDescriptors are kept for the log, which ends the broker if it cannot
	// open its next segment.
	ownDescriptors = 128
)

// connectionLimit returns how many connections there may be, clients' and push's together.
func connectionLimit(descriptorsForEach int64) int64 {
	var files syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) // fails only for an unknown resource
	usable := int64(min(files.Cur, 4*maxConnections))
	return min(maxConnections, (usable-min(ownDescriptors, usable/2))/descriptorsForEach)
}

// A connLimiter counts connections, and closes those past the limit at once,
// which tells a client more than leaving it in the kernel's queue would.
type connLimiter struct {
	limit   int64
	open    atomic.Int64
	refused atomic.Uint64
}

func (l *connLimiter) Limit() int { return int(l.limit) }
func (l *connLimiter) Give()      { l.open.Add(-1) }

func (l *connLimiter) Take() bool {
	if l.open.Add(1) <= l.limit {
		return true
	}
	l.Give()
	return false
}

type limitedListener struct {
	net.Listener
	limiter *connLimiter
}

func (l limitedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if l.limiter.Take() {
			return &limitedConn{stream: conn.(stream), limiter: l.limiter}, nil
		}
		l.limiter.refused.Add(1)
		_ = conn.Close()
	}
}

// A stream is a TCP or Unix connection.
type stream interface {
	net.Conn
	CloseWrite() error
}

type limitedConn struct {
	stream
	limiter  *connLimiter
	released sync.Once
}

func (c *limitedConn) Close() error {
	defer c.released.Do(c.limiter.Give)
	return c.stream.Close()
}
