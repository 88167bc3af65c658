package main

import (
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// A relay is the link over which one node dials another. It can be slow, or forget its connections.
type relay struct {
	net.Listener
	out, back direction
	opened    atomic.Int64
	forgotten atomic.Int64 // it drops the bytes of the connections up to this number
}

// A direction is shared by all connections of a relay.
type direction struct {
	bytes, perSecond atomic.Int64 // perSecond is 0 for no limit

	mu        sync.Mutex
	busyUntil time.Time
}

func newRelay(to string) *relay {
	r := &relay{Listener: must(net.Listen("tcp", "127.0.0.1:0"))}
	go func() {
		for near, err := r.Accept(); err == nil; near, err = r.Accept() {
			far, err := net.Dial("tcp", to)
			if err != nil {
				_ = near.Close()
				continue
			}
			number := r.opened.Add(1)
			go r.carry(near, far, &r.out, number)
			go r.carry(far, near, &r.back, number)
		}
	}()
	return r
}

func (r *relay) carry(from, to net.Conn, d *direction, number int64) {
	defer from.Close()
	for packet := make([]byte, 16<<10); ; {
		n, err := from.Read(packet)
		if number > r.forgotten.Load() {
			d.pass(n)
			if _, failure := to.Write(packet[:n]); err != nil || failure != nil {
				_ = to.Close()
				return
			}
		} else if err != nil {
			return
		}
	}
}

// pass returns when the bytes have crossed.
func (d *direction) pass(bytes int) {
	d.bytes.Add(int64(bytes))
	rate := d.perSecond.Load()
	if rate == 0 {
		return
	}
	d.mu.Lock()
	const burst = 5 * time.Millisecond // makes up for sleeps that overrun
	if earliest := time.Now().Add(-burst); d.busyUntil.Before(earliest) {
		d.busyUntil = earliest
	}
	d.busyUntil = d.busyUntil.Add(time.Duration(bytes) * time.Second / time.Duration(rate))
	arrival := d.busyUntil
	d.mu.Unlock()
	time.Sleep(time.Until(arrival))
}

// A linkedCluster is three nodes with a relay from each to each.
type linkedCluster struct {
	leader, follower, other *process
	relays                  map[[2]*process]*relay
}

func (c *linkedCluster) nodes() []*process { return []*process{c.leader, c.follower, c.other} }

func (c *linkedCluster) relay(from, to *process) *relay { return c.relays[[2]*process{from, to}] }

// throttle sets the speed of every link, and starts counting bytes anew.
func (c *linkedCluster) throttle(megabits int) {
	for _, r := range c.relays {
		for _, d := range []*direction{&r.out, &r.back} {
			d.perSecond.Store(int64(megabits) * 1e6 / 8)
			d.bytes.Store(0)
		}
	}
}

// megabytesTo returns what a node has been sent since throttle, over all its connections.
func (c *linkedCluster) megabytesTo(p *process) float64 {
	var bytes int64
	for ends, r := range c.relays {
		if ends[1] == p {
			bytes += r.out.bytes.Load()
		} else if ends[0] == p {
			bytes += r.back.bytes.Load()
		}
	}
	return float64(bytes) / 1e6
}

func (c *linkedCluster) remove() {
	for _, p := range c.nodes() {
		p.kill()
	}
	for _, p := range c.nodes() {
		p.remove()
	}
	for _, r := range c.relays {
		_ = r.Close()
	}
}
