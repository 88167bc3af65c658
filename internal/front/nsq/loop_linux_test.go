package nsq

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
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

// newLoopRig has real sockets, and so a real clock. Its polled connections are never idle.
func newLoopRig(t *testing.T) *rig {
	r := newRig(t, Options{})
	r.front.loops.maxIdleSweeps = math.MaxInt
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

func (r *rig) loopCounts() (polled, loops int) {
	r.front.loops.mu.Lock()
	defer r.front.loops.mu.Unlock()
	for l := range r.front.loops.running {
		polled += len(l.conns)
	}
	return polled, len(r.front.loops.running)
}

func (r *rig) polled() int {
	polled, _ := r.loopCounts()
	return polled
}

func (r *rig) until(what string, done func() bool) {
	r.Helper()
	for began := time.Now(); !done(); time.Sleep(100 * time.Microsecond) {
		if time.Since(began) > time.Minute {
			r.Fatal("in vain: " + what)
		}
	}
}

// enterLoop publishes until a loop serves the client. No other may join or leave a loop meanwhile.
func (c *client) enterLoop() *client {
	c.Helper()
	before := c.polled()
	c.until("a place in a loop", func() bool {
		c.send(pub("warm", "up")).expect("OK")
		return c.polled() > before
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

// randomCommand mostly returns one that a loop can do.
func randomCommand(random *rand.Rand, n int) (command string, answered bool) {
	topic, body := []string{"t", "u"}[random.IntN(2)], fmt.Sprint(n, strings.Repeat("x", random.IntN(99)))
	if random.IntN(8) > 0 {
		usual := []string{pub(topic, body), mpub(topic, body, "more"), "DPUB " + topic + " 3600000\n" + sized(body), "PUB " + topic + "\r\n" + sized(body)}
		return usual[random.IntN(len(usual))], true
	}
	rare := []string{"NOP\n", pub(fmt.Sprint("new", n), body), pub(topic, strings.Repeat(body, 1000))}
	command = rare[random.IntN(len(rare))]
	return command, command != "NOP\n"
}

func TestAPolledConnectionGetsTheSameAnswersAsAnyOtherClient(t *testing.T) {
	endings := []string{"", pub("t", ""), pub("no!", "m"), mpub("t"), "PUB \n", "FIN 1\n", "pub t\n", pub("t", "cut")[:9], pub("t", "cut")[:11], pub("last", "m")}
	for seed := range uint64(3 * len(endings)) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			var outcomes [2]string
			for i, inLoop := range []bool{false, true} {
				random, r := rand.New(rand.NewPCG(seed, 0)), newLoopRig(t)
				if !inLoop {
					r.connect = hideTCP(r.connect)
				}
				c, n := r.dial(), 0
				for writes := 12; writes > 0; writes-- {
					if inLoop {
						c.stayInLoop()
					}
					var script string
					var answers []string
					for range 1 + random.IntN(4) {
						n++
						command, answered := randomCommand(random, n)
						if script += command; answered {
							answers = append(answers, "OK")
						}
					}
					if cut := random.IntN(5 * len(script)); cut < len(script) {
						c.send(script[:cut])
						script = script[cut:]
						time.Sleep(time.Millisecond)
					}
					if writes == 1 {
						c.send(script + endings[seed%uint64(len(endings))])
					} else {
						c.send(script).expect(answers...)
					}
				}
				_ = c.socket.(*net.TCPConn).CloseWrite() // it may have been refused already
				frames := c.framesToTheEnd()
				topics, _ := r.broker.Info(queue.Topic, "last") // most endings do not make it
				outcomes[i] = fmt.Sprint(frames, topics.Ready, r.info(queue.Queue, "t:c").Delayed, r.bodiesIn("t:c"), r.bodiesIn("u:c"))
			}
			if outcomes[0] != outcomes[1] {
				t.Errorf("on its own: %.500s\nin a loop: %.500s", outcomes[0], outcomes[1])
			}
		})
	}
}

// hideTCP makes connections that no loop can take.
func hideTCP(connect func() (ours, theirs net.Conn)) func() (ours, theirs net.Conn) {
	type halfCloser interface {
		net.Conn
		CloseWrite() error
	}
	return func() (net.Conn, net.Conn) {
		ours, theirs := connect()
		return ours, struct{ halfCloser }{theirs.(*net.TCPConn)}
	}
}

// stayInLoop is enterLoop for the only client, which a loop may serve already.
func (c *client) stayInLoop() {
	c.until("a place in a loop", func() bool {
		c.send(pub("warm", "up")).expect("OK")
		return c.polled() == 1
	})
}

func TestAPolledConnectionThatWaitsForAnNsqlookupdHoldsUpNobody(t *testing.T) {
	for _, script := range []string{pub("new", "m"), pub("u", "m") + pub("new", "m") + pub("t", "m")} {
		r := newLoopRig(t)
		other, creator := r.dial().enterLoop(), r.dial().enterLoop()
		asked, answer := make(chan struct{}), make(chan struct{})
		slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			close(asked)
			<-answer
			_, _ = io.WriteString(w, `{"channels":["far"]}`) // the channel shows whether it arrived
		}))
		t.Cleanup(slow.Close)
		l := new(lookupd)
		l.httpAddress.Store(new(slow.Listener.Addr().String()))
		r.front.registrar.mu.Lock()
		r.front.registrar.lookupds = map[string]*lookupd{"slow": l}
		r.front.registrar.mu.Unlock()

		creator.send(script)
		<-asked
		other.send(pub("warm", "m")).expect("OK")
		close(answer)
		creator.expect(slices.Repeat([]string{"OK"}, strings.Count(script, "PUB"))...)
		same(t, r.info(queue.Queue, "new:far").Ready, 1)
	}
}

func TestOnlyAPlainProducerMovesToALoop(t *testing.T) {
	for name, change := range map[string]func(*conn){
		"plain":          func(*conn) {},
		"upgraded":       func(c *conn) { c.in.source = bufio.NewReader(c.socket) },
		"subscribed":     func(c *conn) { c.consumer = new(consumer) },
		"an auth server": func(c *conn) { c.access.key = nil },
	} {
		r := newLoopRig(t)
		ours, theirs := r.connect()
		c := newConn(r.front, theirs)
		change(c)
		c.publishes.commands, c.streak = 1, streak{streakLength - 1, time.Now().Add(time.Hour)}
		if busy := c.isBusy(); busy != (name == "plain") {
			t.Errorf("%s is busy: %v", name, busy)
		}
		same(t, errors.Join(ours.Close(), theirs.Close()), nil)
	}
}

func TestWhatPolledConnectionsGotAnOKForSurvivesAPowerCut(t *testing.T) {
	r := newLoopRig(t)
	r.front.loops.most = 2
	var clients []*client
	for range connsPerLoop + 2 {
		clients = append(clients, r.dial().enterLoop())
	}
	polled, loops := r.loopCounts()
	same(t, [2]int{polled, loops}, [2]int{connsPerLoop + 2, 2})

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

func TestAPolledConnectionIsToldThatItsCommitFailed(t *testing.T) {
	r := newLoopRig(t)
	c := r.dial().enterLoop()
	r.disk.SetHook(func(vfs.Op) vfs.Fault { return vfs.Fail })
	holds(t, c.send(pub("t", "m")).next().data, "E_PUB_FAILED", broker.ErrStopped.Error())
	same(t, c.next().data, closed)
}

func TestCloseAnswersWhatALoopHasTaken(t *testing.T) {
	r := newLoopRig(t)
	c, quiet := r.dial().enterLoop(), r.dial().enterLoop()
	reached, release := r.stallSync()
	c.send(pub("t", "m"))
	<-reached
	r.front.beginToClose()
	release()
	c.expect("OK", closed)
	quiet.expect(closed)
	r.front.Close()
	_, loops := r.loopCounts()
	same(t, loops, 0)
}

func TestAPolledConnectionThatStopsReadingHoldsUpNobodyAndMissesNoAnswer(t *testing.T) {
	r := newLoopRig(t)
	other, deaf := r.dial().enterLoop(), r.socket()
	same(t, deaf.(*net.TCPConn).SetReadBuffer(4096), nil)
	sent, burst := 0, strings.Repeat(pub("t", "m"), 50) // whole within one read
	_, err := io.WriteString(deaf, magic)
	same(t, err, nil)
	publish := func() {
		_, err := io.WriteString(deaf, burst)
		same(t, err, nil)
		sent += 50
		r.until("the burst", func() bool { return r.info(queue.Queue, "t:c").Ready == sent || r.polled() == 1 })
	}
	r.until("a place in a loop", func() bool {
		_, err := io.WriteString(deaf, pub("warm", "up"))
		same(t, err, nil)
		_, err = readFrame(deaf)
		return err == nil && r.polled() == 2
	})
	r.until("a full socket", func() bool { publish(); return r.polled() == 1 })
	other.send(pub("u", "m")).expect("OK")
	same(t, deaf.(*net.TCPConn).SetReadBuffer(1<<20), nil)
	for range sent {
		f, err := readFrame(deaf)
		same(t, err, nil)
		same(t, f, frame{responseFrame, "OK"})
	}
}

func TestAPolledConnectionGetsHeartbeatsAndCanSubscribe(t *testing.T) {
	r := newLoopRig(t)
	c := r.listen(true).send(magic).enterLoop()
	for _, conn := range r.front.connections() {
		conn.out.beatEvery(time.Millisecond)
		c.expect("_heartbeat_", "_heartbeat_")
		conn.out.beatEvery(0)
	}
	same(t, r.polled(), 1)
	for c.send(pub("t", "m")); c.next().data != "OK"; {
		continue // further heartbeats
	}
	c.send("SUB t c\nRDY 1\n").expect("OK")
	c.message("m", 1)
	same(t, r.polled(), 0)
}

func TestAnIdlePolledConnectionGetsOffAndItsLoopEnds(t *testing.T) {
	r := newLoopRig(t)
	c := r.dial().enterLoop()
	r.front.loops.mu.Lock()
	r.front.loops.maxIdleSweeps = newLoops().maxIdleSweeps
	r.front.loops.mu.Unlock()
	r.until("the loop's end", func() bool { _, loops := r.loopCounts(); return loops == 0 })
	c.send(pub("t", "m")).expect("OK")
}

func TestPolledConnectionsLeaveNoDescriptorBehind(t *testing.T) {
	r := newLoopRig(t)
	open := func() int {
		entries, err := os.ReadDir("/proc/self/fd")
		same(t, err, nil)
		return len(entries)
	}
	before := open()
	for i := range 12 {
		c := r.dial().enterLoop()
		c.send([]string{"", "NOP\n", "PUB t\n", pub("t", "")}[i%4])
		if i%3 == 0 {
			same(t, c.socket.(*net.TCPConn).SetLinger(0), nil) // a reset
		}
		same(t, c.socket.Close(), nil)
		r.until("the connection's end", func() bool { return len(r.front.connections()) == 0 })
	}
	r.until("the descriptors' return", func() bool { return open() <= before })
}

func TestAWaitingConsumerGetsWhatAPolledConnectionSends(t *testing.T) {
	r := newLoopRig(t)
	consumer, producer := r.consumer("t:c", 100), r.dial().enterLoop()
	for i := range 100 {
		producer.send(pub("t", fmt.Sprint(i))).expect("OK")
		consumer.message(fmt.Sprint(i), 1)
	}
}
