package nsq

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/vfs"
)

// newLoopRig has real sockets, and so a real clock. Its riders are never idle.
func newLoopRig(t *testing.T) *rig {
	r := newRig(t, Options{})
	r.front.loops.maxMisses = math.MaxInt
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	same(t, err, nil)
	t.Cleanup(func() { _ = listener.Close() })
	r.connect = func() (ours, theirs net.Conn) {
		ours, err := net.Dial("tcp", listener.Addr().String())
		same(t, err, nil)
		theirs, err = listener.Accept()
		same(t, err, nil)
		same(t, theirs.(*net.TCPConn).SetWriteBuffer(4096), nil)
		return ours, theirs
	}
	for _, topic := range []string{"warm", "t", "u"} {
		r.post("/topic/create?topic=" + topic)
		r.post("/channel/create?channel=c&topic=" + topic)
	}
	return r
}

func (r *rig) seats() (riders, loops int) {
	r.front.loops.mu.Lock()
	defer r.front.loops.mu.Unlock()
	for l := range r.front.loops.running {
		riders += len(l.riders)
	}
	return riders, len(r.front.loops.running)
}

func (r *rig) riders() int {
	riders, _ := r.seats()
	return riders
}

func (r *rig) until(what string, done func() bool) {
	r.Helper()
	for began := time.Now(); !done(); time.Sleep(100 * time.Microsecond) {
		if time.Since(began) > time.Minute {
			r.Fatal("in vain: " + what)
		}
	}
}

// board publishes until the client rides. Nobody else may get on or off meanwhile.
func (c *client) board() *client {
	c.Helper()
	before := c.riders()
	c.until("a seat", func() bool {
		c.send(pub("warm", "up")).expect("OK")
		return c.riders() > before
	})
	return c
}

func (c *client) framesToTheEnd() (frames []frame) {
	for f := range c.frames {
		frames = append(frames, f)
	}
	return frames
}

func (r *rig) bodiesIn(name string) (bodies []string) {
	for {
		got, err := r.broker.Receive(r.Context(), name, queue.Want{Max: 10}, 0)
		if same(r, err, nil); len(got) == 0 {
			return bodies
		}
		for _, d := range got {
			bodies = append(bodies, string(d.Body))
		}
	}
}

func randomScript(random *rand.Rand) (script string) {
	for i := range 1 + random.IntN(12) {
		topic := []string{"t", "t", "u", "new"}[random.IntN(4)]
		body := fmt.Sprint(i, strings.Repeat("x", []int{0, 9, 900, 90_000}[random.IntN(4)]))
		good := []string{pub(topic, body), mpub(topic, body, "more"), "DPUB " + topic + " 3600000\n" + sized(body), "NOP\n", "PUB " + topic + "\r\n" + sized(body)}
		bad := []string{pub(topic, ""), pub("no!", body), mpub(topic), "PUB \n", "FIN 1\n", "pub t\n", pub(topic, body)[:9]}
		if random.IntN(12) == 0 {
			good = bad
		}
		script += good[random.IntN(len(good))]
	}
	return script
}

func TestARiderGetsTheSameAnswersAsAnyOtherClient(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			var outcomes [2]string
			for i := range outcomes {
				random, r := rand.New(rand.NewPCG(seed, 0)), newLoopRig(t)
				c := r.dial()
				if i == 1 {
					c.board()
				}
				for rest := randomScript(random); rest != ""; time.Sleep(time.Duration(random.IntN(2)) * time.Millisecond) {
					n := min(len(rest), 1+random.IntN(2*len(rest)))
					c.send(rest[:n])
					rest = rest[n:]
				}
				_ = c.socket.(*net.TCPConn).CloseWrite() // it may have been refused already
				outcomes[i] = fmt.Sprint(c.framesToTheEnd(), r.info(queue.Queue, "t:c").Delayed, r.bodiesIn("t:c"), r.bodiesIn("u:c"))
			}
			if outcomes[0] != outcomes[1] {
				t.Errorf("on its own: %.500s\nas a rider: %.500s", outcomes[0], outcomes[1])
			}
		})
	}
}

func TestWhatRidersGotAnOKForSurvivesAPowerCut(t *testing.T) {
	r := newLoopRig(t)
	r.front.loops.most = 2
	var clients []*client
	for range loopSeats + 2 {
		clients = append(clients, r.dial().board())
	}
	riders, loops := r.seats()
	same(t, [2]int{riders, loops}, [2]int{loopSeats + 2, 2})

	var syncs atomic.Int64
	r.disk.SetHook(func(op vfs.Op) vfs.Fault {
		if op.Kind == vfs.OpSync && syncs.Add(1) == 40 {
			return vfs.Cut
		}
		return vfs.None
	})
	var sending sync.WaitGroup
	answered := make([][]string, len(clients))
	for i, c := range clients {
		sending.Go(func() {
			for {
				body := fmt.Sprint(i, "-", len(answered[i]))
				if c.send(pub("t", body)); (<-c.frames).data != "OK" {
					return
				}
				answered[i] = append(answered[i], body)
			}
		})
	}
	sending.Wait()
	r.cutPower(Options{})
	kept, promised := r.bodiesIn("t:c"), slices.Concat(answered...)
	if len(promised) == 0 {
		t.Fatal("nothing was answered")
	}
	for _, body := range promised {
		if !slices.Contains(kept, body) {
			t.Fatalf("%s got an OK, and is lost", body)
		}
	}
}

// stallSync holds up the next sync.
func (r *rig) stallSync() (reached <-chan struct{}, release func()) {
	at, gate := make(chan struct{}), make(chan struct{})
	wait := sync.OnceFunc(func() { close(at); <-gate })
	r.disk.SetHook(func(op vfs.Op) vfs.Fault {
		if op.Kind == vfs.OpSync {
			wait()
		}
		return vfs.None
	})
	return at, func() { close(gate) }
}

func TestARiderIsToldThatItsCommitFailed(t *testing.T) {
	r := newLoopRig(t)
	c := r.dial().board()
	r.disk.SetHook(func(vfs.Op) vfs.Fault { return vfs.Fail })
	holds(t, c.send(pub("t", "m")).next().data, "E_PUB_FAILED", broker.ErrStopped.Error())
	same(t, c.next().data, closed)
}

func TestCloseAnswersWhatALoopHasTaken(t *testing.T) {
	r := newLoopRig(t)
	c, quiet := r.dial().board(), r.dial().board()
	reached, release := r.stallSync()
	c.send(pub("t", "m"))
	<-reached
	r.front.beginToClose()
	release()
	c.expect("OK", closed)
	quiet.expect(closed)
	r.front.Close()
	_, loops := r.seats()
	same(t, loops, 0)
}

func TestARiderThatStopsReadingHoldsUpNobodyAndMissesNoAnswer(t *testing.T) {
	r := newLoopRig(t)
	other, deaf := r.dial().board(), r.socket()
	same(t, deaf.(*net.TCPConn).SetReadBuffer(4096), nil)
	sent, burst := 0, strings.Repeat(pub("t", "m"), 50) // whole within one read
	_, err := io.WriteString(deaf, magic)
	same(t, err, nil)
	publish := func() {
		_, err := io.WriteString(deaf, burst)
		same(t, err, nil)
		sent += 50
		r.until("the burst", func() bool { return r.info(queue.Queue, "t:c").Ready == sent || r.riders() == 1 })
	}
	r.until("a seat", func() bool {
		_, err := io.WriteString(deaf, pub("warm", "up"))
		same(t, err, nil)
		_, err = readFrame(deaf)
		return err == nil && r.riders() == 2
	})
	r.until("a full socket", func() bool { publish(); return r.riders() == 1 })
	other.send(pub("u", "m")).expect("OK")
	same(t, deaf.(*net.TCPConn).SetReadBuffer(1<<20), nil)
	for range sent {
		f, err := readFrame(deaf)
		same(t, err, nil)
		same(t, f, frame{responseFrame, "OK"})
	}
}

func TestARiderGetsHeartbeatsAndCanSubscribe(t *testing.T) {
	r := newLoopRig(t)
	c := r.listen(true).send(magic).board()
	for _, conn := range r.front.connections() {
		conn.out.beatEvery(time.Millisecond)
		c.expect("_heartbeat_", "_heartbeat_")
		conn.out.beatEvery(0)
	}
	same(t, r.riders(), 1)
	for c.send(pub("t", "m")); c.next().data != "OK"; {
		continue // further heartbeats
	}
	c.send("SUB t c\nRDY 1\n").expect("OK")
	c.message("m", 1)
	same(t, r.riders(), 0)
}

func TestAnIdleRiderGetsOffAndItsLoopEnds(t *testing.T) {
	r := newLoopRig(t)
	c := r.dial().board()
	r.front.loops.mu.Lock()
	r.front.loops.maxMisses = newLoops().maxMisses
	r.front.loops.mu.Unlock()
	r.until("the loop's end", func() bool { _, loops := r.seats(); return loops == 0 })
	c.send(pub("t", "m")).expect("OK")
}

func TestRidersLeaveNoDescriptorBehind(t *testing.T) {
	r := newLoopRig(t)
	open := func() int {
		entries, err := os.ReadDir("/proc/self/fd")
		same(t, err, nil)
		return len(entries)
	}
	before := open()
	for i := range 12 {
		c := r.dial().board()
		c.send([]string{"", "NOP\n", "PUB t\n", pub("t", "")}[i%4])
		if i%3 == 0 {
			same(t, c.socket.(*net.TCPConn).SetLinger(0), nil) // a reset
		}
		same(t, c.socket.Close(), nil)
		r.until("the connection's end", func() bool { return len(r.front.connections()) == 0 })
	}
	r.until("the descriptors' return", func() bool { return open() <= before })
}

func TestAWaitingConsumerGetsWhatARiderSends(t *testing.T) {
	r := newLoopRig(t)
	consumer, producer := r.consumer("t:c", 100), r.dial().board()
	for i := range 100 {
		producer.send(pub("t", fmt.Sprint(i))).expect("OK")
		consumer.message(fmt.Sprint(i), 1)
	}
}
