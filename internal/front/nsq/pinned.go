package nsq

import (
	"net"

	"github.com/vowq/vowq/internal/budget"
)

// pinnedBytes are what one direction of a connection keeps in memory while it
// waits for a slow peer. Only a large amount counts against the budget.
type pinnedBytes struct {
	budget  *budget.Budget // may be nil
	share   budget.Share
	socket  net.Conn
	counted bool
}

func (p *pinnedBytes) open(b *budget.Budget, socket net.Conn) {
	p.budget, p.socket, p.share.Holder = b, socket, p
}

func (p *pinnedBytes) set(bytes int) {
	if bytes <= busyBuffer {
		bytes = 0
	}
	if p.budget != nil && (bytes > 0 || p.counted) {
		p.budget.Hold(&p.share, int64(bytes))
		p.counted = bytes > 0
	}
}

// CutOff does not wait, since closing a follower's tunnel can block.
func (p *pinnedBytes) CutOff() {
	go func() { _ = p.socket.Close() }()
}
