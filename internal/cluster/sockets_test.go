package cluster

import (
	"context"
	"errors"
	"net"
	"sync"
	"testing"
	"time"
)

// wires are sockets in memory, for the real transport in fake time. All connections from one node to
// another share that link's speed.
type wires struct {
	mu        sync.Mutex
	listeners map[string]*wireListener
	perSecond int // bytes; 0 for no limit
	busyUntil map[link]time.Time
	crossed   map[link]int
	fragile   string // an address whose connections are reset once they have carried a megabyte from it
}

// startWired returns three nodes on wires, of which the first leads.
func startWired(t *testing.T, segmentSize int64) (r *rig, w *wires, a, b, c *host) {
	w = &wires{listeners: map[string]*wireListener{}, busyUntil: map[link]time.Time{}, crossed: map[link]int{}}
	r = newRig(t, 1, "a", "b", "c")
	for _, h := range r.hosts {
		h.segmentSize = segmentSize
		h.connect = func(n *Node) (network, error) { return n.listen(wireEnd{w, addressOf(h.name)}) }
		h.start()
	}
	r.awaitWhole()
	r.create("q", nil)
	r.transfer(r.hosts[0])
	r.awaitWhole()
	return r, w, r.hosts[0], r.hosts[1], r.hosts[2]
}

// limit sets every link's speed, and starts counting anew.
func (w *wires) limit(perSecond int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.perSecond = perSecond
	clear(w.crossed)
}

func (w *wires) setFragile(address string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fragile = address
}

func (w *wires) bytes(from, to *host) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.crossed[link{addressOf(from.name), addressOf(to.name)}]
}

func (w *wires) carry(from, to net.Conn, l link) {
	defer from.Close()
	defer to.Close()
	for packet, carried := make([]byte, 4<<10), 0; ; {
		n, err := from.Read(packet)
		w.mu.Lock()
		if carried += n; err != nil || l.from == w.fragile && carried > 1<<20 {
			w.mu.Unlock()
			return
		}
		arrival := time.Now()
		if w.crossed[l] += n; w.perSecond > 0 {
			if arrival.Before(w.busyUntil[l]) {
				arrival = w.busyUntil[l]
			}
			arrival = arrival.Add(time.Duration(n) * time.Second / time.Duration(w.perSecond))
			w.busyUntil[l] = arrival
		}
		w.mu.Unlock()
		time.Sleep(time.Until(arrival))
		if _, err := to.Write(packet[:n]); err != nil {
			return
		}
	}
}

// A wireEnd is one node's sockets.
type wireEnd struct {
	*wires
	address string
}

func (e wireEnd) Listen(ctx context.Context, _, address string) (net.Listener, error) {
	l := &wireListener{arrived: make(chan net.Conn)}
	l.closed, l.close = context.WithCancel(ctx)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.listeners[address] = l
	return l, nil
}

func (e wireEnd) DialContext(_ context.Context, _, address string) (net.Conn, error) {
	e.mu.Lock()
	l := e.listeners[address]
	e.mu.Unlock()
	if l == nil {
		return nil, errors.New("no route")
	}
	near, nearWire := net.Pipe()
	far, farWire := net.Pipe()
	select {
	case l.arrived <- far:
	case <-l.closed.Done():
		return nil, errors.New("connection refused")
	}
	go e.carry(nearWire, farWire, link{e.address, address})
	go e.carry(farWire, nearWire, link{address, e.address})
	return near, nil
}

type wireListener struct {
	arrived chan net.Conn
	closed  context.Context
	close   context.CancelFunc
}

func (l *wireListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.arrived:
		return conn, nil
	case <-l.closed.Done():
		return nil, net.ErrClosed
	}
}

func (l *wireListener) Close() error {
	l.close()
	return nil
}

func (*wireListener) Addr() net.Addr { return new(net.TCPAddr) }
