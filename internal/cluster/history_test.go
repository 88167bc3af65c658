package cluster

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/vowq/vowq/internal/queue"
)

const (
	plainQueue = "plain"
	fifoQueue  = "fifo"
	// keptQueue has no consumer until the end, so its bodies move to packs and through snapshots.
	keptQueue  = "kept"
	visibility = 700 * time.Millisecond
)

// A history is what producers and consumers were told, and what is wrong with it.
type history struct {
	rig       *rig
	clients   sync.WaitGroup
	oks       chan struct{} // offered each send's OK
	ending    atomic.Bool
	lulled    atomic.Bool  // the clients call seldom, which makes a long wait cheap
	nextLarge atomic.Int64 // the size of the next message, if that is to be large
	ticks     atomic.Int64 // orders calls and answers, which fake time would not

	mu         sync.Mutex
	sent       int
	messages   map[int]*fate
	operations []porcupine.Operation // on the FIFO queue
	violations []string

	states         map[uint64]uint64 // checksums of the nodes' state, by position
	statesCompared int
}

// fate is what is known of one message.
type fate struct {
	queue       string
	body        []byte
	id          queue.ID // 0 until a send or a delivery names it
	answered    bool     // a send got its OK
	deleting    bool     // a delete may have been stored
	deletedAt   int64    // when a delete got its OK, or 0
	deletedTerm uint64
	holds       []hold
}

// A hold is one delivery, which took place between the two times.
type hold struct {
	asked, got time.Time
	attempts   uint32
}

func newHistory(r *rig) *history {
	h := &history{rig: r, oks: make(chan struct{}), messages: map[int]*fate{}, states: map[uint64]uint64{}}
	r.history.Store(h)
	for _, name := range []string{plainQueue, fifoQueue, keptQueue} {
		r.create(name, func(s *queue.Settings) {
			s.FIFO, s.Visibility, s.KeyWindow = name == fifoQueue, visibility, 24*time.Hour
			s.MaxMessageSize = queue.MaxMessageSize
		})
	}
	for i, name := range []string{plainQueue, plainQueue, fifoQueue, fifoQueue} {
		producer, consumer := rand.New(rand.NewPCG(r.seed, uint64(10+i))), rand.New(rand.NewPCG(r.seed, uint64(20+i)))
		h.keep(producer, map[string]time.Duration{plainQueue: 150, fifoQueue: 500}[name]*time.Millisecond, func() { h.produce(producer, name) })
		h.keep(consumer, 120*time.Millisecond, func() { h.consume(consumer, name, 0.9) })
	}
	keeper := rand.New(rand.NewPCG(r.seed, 31))
	h.keep(keeper, time.Second, func() { h.produce(keeper, keptQueue) })
	return h
}

func (h *history) keep(random *rand.Rand, rest time.Duration, step func()) {
	h.clients.Go(func() {
		for !h.ending.Load() {
			step()
			time.Sleep(time.Duration(random.Int64N(int64(rest))))
			for n := 0; n < 10 && h.lulled.Load(); n++ {
				time.Sleep(rest / 2)
			}
		}
	})
}

func (h *history) with(do func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	do()
}

func (h *history) violate(format string, args ...any) {
	h.violations = append(h.violations, fmt.Sprintf(format, args...))
}

// insist makes a call until it is answered, on any broker that takes calls, a
// deposed one too. It returns nil if the run has been called off.
func (h *history) insist(random *rand.Rand, call func(*servingBroker) error) (_ *servingBroker, failures int) {
	for began := time.Now(); !h.rig.t.Failed(); {
		if time.Since(began) > 5*time.Minute {
			h.with(func() { h.violate("a call was never answered") })
			break
		}
		var serving []*servingBroker
		for _, host := range h.rig.all() {
			if s := host.serving.Load(); s != nil {
				serving = append(serving, s)
			}
		}
		if len(serving) > 0 {
			if s := serving[random.IntN(len(serving))]; call(s) == nil {
				return s, failures
			}
			failures++
		}
		time.Sleep(20 * time.Millisecond)
	}
	return nil, failures
}

func (h *history) produce(random *rand.Rand, name string) {
	var n int
	f := &fate{queue: name}
	h.with(func() { h.sent++; n, h.messages[h.sent] = h.sent, f })
	content := append(body(n), make([]byte, h.nextLarge.Swap(0))...)
	h.with(func() { f.body = content })
	message := queue.Message{Body: content, Key: fmt.Sprint(n), Group: map[string]string{fifoQueue: "g"}[name]}
	var sent []queue.Sent
	called := h.ticks.Add(1)
	s, _ := h.insist(random, func(s *servingBroker) (err error) {
		sent, err = s.Send(queue.Queue, name, message)
		return err
	})
	if s != nil {
		h.with(func() {
			f.answered = true
			h.identify(n, sent[0].ID)
			h.record(name, called, fifoCall{verb: "send", sequence: sent[0].Sequence})
		})
	}
	select {
	case h.oks <- struct{}{}:
	default:
	}
}

func (h *history) awaitOK() { <-h.oks }

func (h *history) identify(n int, id queue.ID) {
	if f := h.messages[n]; f.id == 0 {
		f.id = id
	} else if f.id != id {
		h.violate("message %d was sent with one key, and is both %v and %v", n, f.id, id)
	}
}

// consume takes what is ready, and deletes that share of it. It reports whether there was any.
func (h *history) consume(random *rand.Rand, name string, share float64) bool {
	var got []queue.Delivery
	var called int64
	var asked time.Time
	s, _ := h.insist(random, func(s *servingBroker) (err error) {
		called, asked = h.ticks.Add(1), time.Now()
		got, err = s.Receive(context.Background(), name, queue.Want{Max: map[string]int{plainQueue: 3, fifoQueue: 1, keptQueue: 20}[name]}, 0)
		return err
	})
	fates := make([]*fate, len(got))
	h.with(func() {
		for i, d := range got {
			fates[i] = h.delivered(d, s.term, called, asked)
		}
	})
	for i, d := range got {
		if fates[i] != nil && random.Float64() < share {
			h.delete(random, fates[i], d)
		}
	}
	return len(got) > 0
}

func (h *history) delivered(d queue.Delivery, term uint64, called int64, asked time.Time) *fate {
	var n int
	_, _ = fmt.Sscanf(string(d.Body[:min(len(d.Body), 10)]), "<%d>", &n)
	f := h.messages[n]
	if f == nil || !bytes.Equal(d.Body, f.body) {
		h.violate("nobody sent %.40q", d.Body)
		return nil
	}
	h.identify(n, d.ID)
	// A leader that is cut off may go on delivering from a standard queue.
	if f.deletedAt != 0 && f.deletedAt < called && (f.queue == fifoQueue || term >= f.deletedTerm) {
		h.violate("message %d came back after its delete", n)
	}
	for _, earlier := range f.holds {
		if f.queue == fifoQueue && earlier.attempts < d.Attempts && time.Since(earlier.asked) < visibility-time.Millisecond {
			h.violate("message %d was delivered again while it was held", n)
		}
	}
	f.holds = append(f.holds, hold{asked, time.Now(), d.Attempts})
	h.record(f.queue, called, fifoCall{verb: "receive", sequence: d.Sequence, attempts: d.Attempts})
	return f
}

func (h *history) delete(random *rand.Rand, f *fate, d queue.Delivery) {
	list := []queue.Settlement{{Action: queue.Delete, Receipt: d.Receipt}}
	called := h.ticks.Add(1)
	s, failures := h.insist(random, func(s *servingBroker) error { return s.Settle(f.queue, list) })
	h.with(func() {
		outcome := list[0].Outcome
		if s == nil || outcome != queue.Done && outcome != queue.Gone {
			return
		}
		// Gone is this very delete's doing only if an earlier try may have been stored.
		f.deleting = f.deleting || outcome == queue.Done || failures > 0
		if f.deletedAt == 0 {
			f.deletedAt, f.deletedTerm = h.ticks.Add(1), s.term
		}
		h.record(f.queue, called, fifoCall{"delete", d.Sequence, d.Attempts, outcome == queue.Gone, failures > 0})
	})
}

func (h *history) record(name string, called int64, call fifoCall) {
	if name == fifoQueue {
		h.operations = append(h.operations, porcupine.Operation{Input: call, Call: called, Return: h.ticks.Add(1)})
	}
}

// finish is for a healed cluster. It empties the queues, and looks for what never came.
func (h *history) finish() {
	h.ending.Store(true)
	h.clients.Wait()
	random := rand.New(rand.NewPCG(h.rig.seed, 30))
	for more := true; more; {
		time.Sleep(2 * visibility)
		more = false
		for h.consume(random, plainQueue, 1) || h.consume(random, fifoQueue, 1) || h.consume(random, keptQueue, 1) {
			more = true
		}
	}
	for n, f := range h.messages {
		if f.answered && !f.deleting {
			h.violate("message %d was answered, and is lost from %s after %d deliveries", n, f.queue, len(f.holds))
		}
	}
}

// A fifoCall is a call with its answer, on a FIFO queue with one group. The
// queue numbers its messages in turn, so three counters are its whole state.
type fifoCall struct {
	verb          string
	sequence      uint64
	attempts      uint32
	gone, retried bool // of a delete
}

type fifoState struct {
	sent, deleted uint64
	attempts      uint32 // of the first message, as far as anyone has been told
}

var fifoModel = porcupine.Model{
	Init: func() any { return fifoState{} },
	Step: func(state, input, _ any) (bool, any) {
		s, call := state.(fifoState), input.(fifoCall)
		first := call.sequence == s.deleted+1 && call.sequence <= s.sent
		switch {
		case call.verb == "send":
			return call.sequence == s.sent+1, fifoState{s.sent + 1, s.deleted, s.attempts}
		case call.verb == "receive":
			return first && call.attempts > s.attempts, fifoState{s.sent, s.deleted, call.attempts}
		case call.gone && call.sequence <= s.deleted:
			return true, s
		}
		return first && call.attempts == s.attempts && (!call.gone || call.retried), fifoState{s.sent, s.deleted + 1, 0}
	},
}

// verdict returns what is wrong with a finished history.
func (h *history) verdict() []string {
	if !porcupine.CheckOperations(fifoModel, h.operations) {
		h.violate("the FIFO queue's history is not linearizable")
	}
	return h.violations
}
