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

// connectionLimit returns how many clients may be connected over all ports.
func connectionLimit(descriptorsForEach int64) int64 {
	var files syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) // fails only for an unknown resource
	usable := int64(min(files.Cur, 4*maxConnections))
	return min(maxConnections, (usable-min(ownDescriptors, usable/2))/descriptorsForEach)
}

// A doorkeeper counts connections, and closes those past the limit at once,
// which tells a client more than leaving it in the kernel's queue would.
type doorkeeper struct {
	limit   int64
	open    atomic.Int64
	refused atomic.Uint64
}

type keptListener struct {
	*net.TCPListener
	keeper *doorkeeper
}

func (l keptListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.AcceptTCP()
		if err != nil {
			return nil, err
		}
		if l.keeper.open.Add(1) <= l.keeper.limit {
			return &keptConn{TCPConn: conn, keeper: l.keeper}, nil
		}
		l.keeper.open.Add(-1)
		l.keeper.refused.Add(1)
		_ = conn.Close()
	}
}

type keptConn struct {
	*net.TCPConn
	keeper *doorkeeper
	left   sync.Once
}

func (c *keptConn) Close() error {
	defer c.left.Do(func() { c.keeper.open.Add(-1) })
	return c.TCPConn.Close()
}
