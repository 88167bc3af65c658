package nsq

import (
	"net"

	"github.com/vowq/vowq/internal/budget"
)

// A load is the bytes that one direction of a connection keeps in memory until
// its peer gets on. Only a large one counts against the budget.
type load struct {
	budget  *budget.Budget // may be nil
	share   budget.Share
	socket  net.Conn
	counted bool
}

func (l *load) open(b *budget.Budget, socket net.Conn) {
	l.budget, l.socket, l.share.Holder = b, socket, l
}

func (l *load) set(bytes int) {
	if bytes <= busyBuffer {
		bytes = 0
	}
	if l.budget != nil && (bytes > 0 || l.counted) {
		l.budget.Hold(&l.share, int64(bytes))
		l.counted = bytes > 0
	}
}

// CutOff does not wait, since closing a follower's tunnel can block.
func (l *load) CutOff() {
	go func() { _ = l.socket.Close() }()
}
