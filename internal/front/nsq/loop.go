package nsq

import (
	"runtime"
	"sync"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/poll"
)

const (
	// sweepInterval is how often a loop sends idle connections back. The front's
	// Close may wait that long for a loop.
	sweepInterval = 50 * time.Millisecond
	// connsPerLoop is how many connections a loop takes before the next one starts.
	connsPerLoop = 64
	maxLoops     = 16
	// A round waits for one more connection for the time of the last commit divided
	// by waitDivisor, and for maxRoundWait at most.
	waitDivisor  = 8
	maxRoundWait = 250 * time.Microsecond
	// It waits longWaitFactor times as long for all of them together, and spins that
	// long for its first connection before it sleeps.
	longWaitFactor = 4
)

// loops are those of one front. Each runs while it has connections.
type loops struct {
	mu            sync.Mutex // guards all below, and the conns of each
	running       map[*loop]struct{}
	most          int
	maxIdleSweeps int // sweeps that a connection may be idle for
}

func newLoops() *loops {
	// The other processors are left to the kernel's share of the work, and to consumers.
	return &loops{running: map[*loop]struct{}{}, most: min(runtime.GOMAXPROCS(0)/2, maxLoops), maxIdleSweeps: 1}
}

// A loop serves busy producers from one goroutine, in rounds: it reads every
// socket that has bytes, commits once, and answers them all.
type loop struct {
	front *Front
	set   *poll.Set
	conns map[poll.Socket]*polledConn

	round     []*polledConn
	expected  int           // connections that the last round answered
	wait      time.Duration // for one more connection
	spinFirst bool          // the last round's first connection came before the loop would have slept
}

// addToLoop gives p to a loop, which has it until it closes p.returned.
func (f *Front) addToLoop(p *polledConn) error {
	f.loops.mu.Lock()
	defer f.loops.mu.Unlock()
	var emptiest *loop
	for l := range f.loops.running {
		if emptiest == nil || len(l.conns) < len(emptiest.conns) {
			emptiest = l
		}
	}
	if emptiest == nil || len(emptiest.conns) >= connsPerLoop && len(f.loops.running) < f.loops.most {
		set, err := poll.NewSet()
		if err != nil {
			return err
		}
		emptiest = &loop{front: f, set: set, conns: map[poll.Socket]*polledConn{}}
		f.loops.running[emptiest] = struct{}{}
		f.running.Go(emptiest.serve)
	}
	if err := emptiest.set.Add(p.socket); err != nil {
		return err
	}
	emptiest.conns[p.socket] = p
	return nil
}

func (l *loop) serve() {
	defer l.set.Close()
	for swept := time.Now(); ; {
		err := l.gather()
		served := l.commit()
		l.answer()
		served.Wake()
		if time.Since(swept) >= sweepInterval || err != nil {
			if swept = time.Now(); l.sweep(err != nil || l.front.closing.Err() != nil) == 0 {
				return
			}
		}
	}
}

// gather takes the publishes of the next round. Like the broker's writer, it
// waits for those that the last round answered, as long as they keep coming.
func (l *loop) gather() error {
	total, err := l.takeFirst()
	if len(l.round) == 0 || l.expected < 2 {
		return err
	}
	expected := min(total, l.expected+len(l.round))
	var sinceLast, inAll time.Duration // time spent polling without a result
	for err == nil && len(l.round) < expected {
		before, began := len(l.round), time.Now()
		if _, err = l.take(0); len(l.round) > before {
			sinceLast = 0
			continue
		}
		lost := time.Since(began)
		if sinceLast, inAll = sinceLast+lost, inAll+lost; sinceLast >= l.wait || inAll >= longWaitFactor*l.wait {
			break
		}
	}
	return err
}

// takeFirst waits for a round to begin. Waking from sleep would add a sixth to
// a lone sender's wait, so it spins first, unless that was in vain last time.
func (l *loop) takeFirst() (total int, err error) {
	began, soon := time.Now(), longWaitFactor*l.wait
	for l.spinFirst && len(l.round) == 0 && err == nil && time.Since(began) < soon {
		total, err = l.take(0)
	}
	if len(l.round) == 0 && err == nil {
		total, err = l.take(sweepInterval)
	}
	l.spinFirst = time.Since(began) < soon
	return total, err
}

// take adds the connections that have bytes to the round, each once.
func (l *loop) take(wait time.Duration) (total int, err error) {
	ready, err := l.set.Wait(wait)
	before := len(l.round)
	l.front.loops.mu.Lock()
	for _, socket := range ready {
		if p := l.conns[socket]; !p.inRound {
			p.inRound, p.idleSweeps = true, 0
			l.round = append(l.round, p)
		}
	}
	total = len(l.conns)
	l.front.loops.mu.Unlock()
	for _, p := range l.round[before:] {
		p.submit()
	}
	return total, err
}

func (l *loop) commit() (served broker.ServedReceivers) {
	began := time.Now()
	for _, p := range l.round {
		served = append(served, p.conn.publishes.writeNow()...)
	}
	l.expected, l.wait = len(l.round), min(time.Since(began)/waitDivisor, maxRoundWait)
	return served
}

func (l *loop) answer() {
	for _, p := range l.round {
		if p.inRound = false; !p.answer() {
			l.front.loops.mu.Lock()
			l.drop(p)
			l.front.loops.mu.Unlock()
		}
	}
	clear(l.round)
	l.round = l.round[:0]
}

// sweep sends idle connections back, or all of them, and returns how many are
// left. With none, the loop has to end.
func (l *loop) sweep(everyone bool) int {
	l.front.loops.mu.Lock()
	defer l.front.loops.mu.Unlock()
	for _, p := range l.conns {
		if p.idleSweeps++; everyone || p.idleSweeps > l.front.loops.maxIdleSweeps {
			l.drop(p)
		}
	}
	if len(l.conns) == 0 {
		delete(l.front.loops.running, l)
	}
	return len(l.conns)
}

func (l *loop) drop(p *polledConn) {
	l.set.Remove(p.socket)
	delete(l.conns, p.socket)
	close(p.returned)
}
