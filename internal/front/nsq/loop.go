package nsq

import (
	"runtime"
	"sync"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/poll"
)

const (
	// sweepInterval is how often a loop sends idle riders back. The front's
	// Close may wait that long for a loop.
	sweepInterval = 50 * time.Millisecond
	// loopSeats is how many riders a loop takes before the next one starts.
	loopSeats = 64
	maxLoops  = 16
	// A round waits for its next rider for this share of the last commit's time.
	patienceShare = 8
	maxPatience   = 250 * time.Microsecond
	// It waits this many times as long for all of them, and for its first before it sleeps.
	longPatience = 4
)

// loops are a front's. Each runs while it has riders.
type loops struct {
	mu        sync.Mutex // guards all below, and the riders of each
	running   map[*loop]struct{}
	most      int
	maxMisses int // sweeps that a rider may sit through without a word
}

func newLoops() *loops {
	// The other processors are left to the kernel's share of the work, and to consumers.
	return &loops{running: map[*loop]struct{}{}, most: min(runtime.GOMAXPROCS(0)/2, maxLoops), maxMisses: 1}
}

// A loop serves busy producers from one goroutine, in rounds: it reads every
// socket that has bytes, commits once, and answers them all.
type loop struct {
	front  *Front
	set    *poll.Set
	riders map[poll.Socket]*rider

	round    []*rider
	expected int // riders that the last round answered
	patience time.Duration
	cameSoon bool // the last round's first rider did
}

// seat gives r to a loop, which has it until it closes r.back.
func (f *Front) seat(r *rider) error {
	f.loops.mu.Lock()
	defer f.loops.mu.Unlock()
	var emptiest *loop
	for l := range f.loops.running {
		if emptiest == nil || len(l.riders) < len(emptiest.riders) {
			emptiest = l
		}
	}
	if emptiest == nil || len(emptiest.riders) >= loopSeats && len(f.loops.running) < f.loops.most {
		set, err := poll.NewSet()
		if err != nil {
			return err
		}
		emptiest = &loop{front: f, set: set, riders: map[poll.Socket]*rider{}}
		f.loops.running[emptiest] = struct{}{}
		f.running.Go(emptiest.run)
	}
	if err := emptiest.set.Add(r.socket); err != nil {
		return err
	}
	emptiest.riders[r.socket] = r
	return nil
}

func (l *loop) run() {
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
	seated, err := l.takeFirst()
	if len(l.round) == 0 || l.expected < 2 {
		return err
	}
	expected := min(seated, l.expected+len(l.round))
	var sinceLast, inAll time.Duration // spent in vain
	for err == nil && len(l.round) < expected {
		before, began := len(l.round), time.Now()
		if _, err = l.take(0); len(l.round) > before {
			sinceLast = 0
			continue
		}
		lost := time.Since(began)
		if sinceLast, inAll = sinceLast+lost, inAll+lost; sinceLast >= l.patience || inAll >= longPatience*l.patience {
			break
		}
	}
	return err
}

// takeFirst waits for a round to begin. Waking from sleep would add a sixth to
// a lone sender's wait, so it stays awake for as long as that has been enough.
func (l *loop) takeFirst() (seated int, err error) {
	began, soon := time.Now(), longPatience*l.patience
	for l.cameSoon && len(l.round) == 0 && err == nil && time.Since(began) < soon {
		seated, err = l.take(0)
	}
	if len(l.round) == 0 && err == nil {
		seated, err = l.take(sweepInterval)
	}
	l.cameSoon = time.Since(began) < soon
	return seated, err
}

// take adds the riders that have bytes to the round, each once.
func (l *loop) take(wait time.Duration) (seated int, err error) {
	ready, err := l.set.Wait(wait)
	before := len(l.round)
	l.front.loops.mu.Lock()
	for _, socket := range ready {
		if r := l.riders[socket]; !r.inRound {
			r.inRound, r.misses = true, 0
			l.round = append(l.round, r)
		}
	}
	seated = len(l.riders)
	l.front.loops.mu.Unlock()
	for _, r := range l.round[before:] {
		r.submit()
	}
	return seated, err
}

func (l *loop) commit() (served broker.Sleepers) {
	began := time.Now()
	for _, r := range l.round {
		served = append(served, r.conn.publishes.hurry()...)
	}
	l.expected, l.patience = len(l.round), min(time.Since(began)/patienceShare, maxPatience)
	return served
}

func (l *loop) answer() {
	for _, r := range l.round {
		if r.inRound = false; !r.answer() {
			l.front.loops.mu.Lock()
			l.drop(r)
			l.front.loops.mu.Unlock()
		}
	}
	clear(l.round)
	l.round = l.round[:0]
}

// sweep returns how many riders are left. With none, the loop has to end.
func (l *loop) sweep(everyone bool) int {
	l.front.loops.mu.Lock()
	defer l.front.loops.mu.Unlock()
	for _, r := range l.riders {
		if r.misses++; everyone || r.misses > l.front.loops.maxMisses {
			l.drop(r)
		}
	}
	if len(l.riders) == 0 {
		delete(l.front.loops.running, l)
	}
	return len(l.riders)
}

func (l *loop) drop(r *rider) {
	l.set.Remove(r.socket)
	delete(l.riders, r.socket)
	close(r.back)
}
