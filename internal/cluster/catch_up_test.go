package cluster

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/vfs"
)

const fetched = "a snapshot has arrived"

// churn passes that many messages through another queue, and lets them be reclaimed.
func (r *rig) churn(messages int) {
	r.t.Helper()
	r.create("churn", nil)
	for range messages {
		_, err := r.leader().Send(queue.Queue, "churn", queue.Message{Body: make([]byte, segmentSize/4)})
		r.must(err)
	}
	r.must(r.leader().Drop(queue.Queue, "churn"))
	time.Sleep(5 * time.Second)
}

// startLed returns three nodes, of which the first leads and none still keeps
// its log for a snapshot's receiver.
func startLed(t *testing.T) (r *rig, a, b, c *host) {
	r = startRig(t, "a", "b", "c")
	r.transfer(r.hosts[0])
	time.Sleep(31 * time.Second)
	return r, r.hosts[0], r.hosts[1], r.hosts[2]
}

func TestAShortAbsenceNeedsNoSnapshotAndCostsNoSpaceAfterwards(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, a, b, c := startLed(t)
		before := r.log.count(fetched)
		r.must(c.stop())
		r.churn(40)
		r.fill(0, 5)
		r.transfer(b) // a follower, too, has kept what c needs
		c.start()
		r.transfer(c)
		r.drain(0, 5)
		if r.log.count(fetched) != before {
			t.Fatal("it fetched a snapshot")
		}
		r.await("the log to be reclaimed", func() bool { return len(a.files(".log")) <= 2 && len(b.files(".log")) <= 2 })
	})
}

// fetchSlowly restarts h so late that it needs a snapshot, with 150 messages in "q". It returns the count of
// the bytes that calls are answered with.
func (r *rig) fetchSlowly(h *host, perSegment time.Duration) *atomic.Int64 {
	r.must(h.stop())
	r.fill(0, 150)
	r.churn(5 * keptForAbsent)
	var sent atomic.Int64
	r.network.with(func() {
		r.network.onBytes = func(_ string, n int) {
			sent.Add(int64(n))
			time.Sleep(time.Duration(n) * perSegment / segmentSize)
		}
	})
	h.start()
	return &sent
}

func TestAnInterruptedSnapshotIsResumed(t *testing.T) {
	for name, interrupt := range map[string]func(r *rig, a, c *host){
		"connection": func(r *rig, _, _ *host) { r.network.breakStreams(func(link) bool { return true }) },
		"sender":     func(_ *rig, a, _ *host) { _ = a.kill(); a.start() },
		"receiver":   func(_ *rig, _, c *host) { c.disk.Cut(); _ = c.stop(); c.start() },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r, a, _, c := startLed(t)
				before := r.log.count(fetched)
				sent := r.fetchSlowly(c, 100*time.Millisecond)
				r.await("most of the snapshot", func() bool { return sent.Load() > 6*segmentSize })
				if _, err := c.node.Route(t.Context()); err != nil || r.log.count(fetched) != before {
					t.Fatal("the node does not pass calls on while it fetches, or is done too soon")
				}
				interrupt(r, a, c)
				r.fill(150, 160)
				r.transfer(c)
				r.drain(0, 160)
				if got, left := r.log.count(fetched)-before, c.files(".in"); got != 1 || len(left) > 0 {
					t.Fatalf("%d snapshots arrived, and left %v", got, left)
				}
				sizes := regexp.MustCompile(fetched+`" at=c bytes=(\d+)`).FindAllStringSubmatch(r.log.String(), -1)
				if size, _ := strconv.ParseInt(sizes[len(sizes)-1][1], 10, 64); sent.Load() > size+3*segmentSize {
					t.Fatalf("a snapshot of %d bytes took %d", size, sent.Load())
				}
			})
		})
	}
}

func TestLeftoversGoOnceTheLogHasTakenTheirPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _, _, c := startLed(t)
		r.must(c.stop())
		f, err := c.disk.Process().Open(dataDir+"/checkpoint.in", vfs.Create)
		r.must(err)
		r.must(f.Close())
		r.fill(0, 5)
		c.start()
		r.await("the file to go", func() bool { return len(c.files(".in")) == 0 })
	})
}

// spoil flips a bit of message n on h's disk, and reports whether it was sound.
func (h *host) spoil(n int) bool {
	for _, file := range h.files(".log", ".pack") {
		contents := h.disk.Contents(file)
		if at := bytes.Index(contents, body(n)); at >= 0 {
			contents[at+1] ^= 1
			h.disk.Damage(file, contents)
			return true
		}
	}
	return false
}

func (h *host) hasSound(n int) bool {
	for _, file := range h.files(".log", ".pack") {
		if bytes.Contains(h.disk.Contents(file), body(n)) {
			return true
		}
	}
	return false
}

func TestADamagedBodyIsMendedFromAPeer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, a, b, c := startLed(t)
		r.fill(0, 100)
		if !a.spoil(3) || !b.spoil(3) {
			t.Fatal("message 3 is not on disk")
		}
		if got := r.receive("q", 0); len(got) < 4 || !bytes.Equal(got[3].Body, body(3)) {
			t.Fatal("message 3 was not delivered")
		}
		if !a.hasSound(3) || !c.hasSound(3) || r.log.count("mended from another node") != 1 {
			t.Fatal("the leader's file was not mended")
		}
	})
}

func TestABodyIsSetAsideOnlyWhenNoCopyCanBeSound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, a, b, c := startLed(t)
		r.create("old", nil)
		_, err := r.leader().Send(queue.Queue, "old", queue.Message{Body: body(999)})
		r.must(err)
		r.fill(0, 100)
		time.Sleep(time.Second)
		r.isolate(c)
		a.spoil(999)
		b.spoil(999)
		time.Sleep(2 * peerTimeout)
		_, err = r.leader().Receive(context.Background(), "old", queue.Want{Max: 1, Visibility: time.Second}, 0)
		wantError(t, err, "node c is away")

		c.spoil(999)
		r.network.heal()
		r.awaitWhole()
		if got := r.receive("old", 5*time.Second); len(got) != 0 || r.log.count("set aside") != 1 {
			t.Fatalf("got %d messages", len(got))
		}
	})
}

func TestASnapshotDoesNotSpreadDamage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, a, b, c := startLed(t)
		r.fill(0, 100)
		a.spoil(3)
		for _, h := range []*host{b, c} {
			r.must(h.stop())
			h.wipe()
			h.start()
			r.awaitWhole()
			time.Sleep(2 * fetchRetry)
		}
		r.drain(0, 100)
	})
}

func TestDamageBeyondMendingIsReplacedAndNeverCopied(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, a, b, c := startLed(t)
		r.fill(0, 3)
		r.churn(20)
		pack := a.files(".pack")[0]
		contents := a.disk.Contents(pack)
		const firstTableEntry = 44
		contents[firstTableEntry] ^= 1
		a.disk.Damage(pack, contents)
		id := a.node.member.Load().id

		r.must(b.stop())
		b.wipe()
		b.start()
		r.await("a to be replaced", func() bool { return r.whole() && a.node.member.Load().id != id })
		r.must(c.stop())
		r.drain(0, 3)
		if r.log.count("cannot be mended") > 0 {
			t.Fatal("the damage was copied")
		}
	})
}

func TestALeaderGetsPastItsOwnDamagedLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, a, _, c := startLed(t)
		r.must(c.stop())
		r.fill(0, 40)
		a.spoil(3)
		c.start()
		r.transfer(c)
		r.drain(0, 40)
	})
}

func TestADirectoryFromTheBackupIsNotTrusted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _, _, c := startLed(t)
		old, id := c.disk.Clone(2), c.node.member.Load().id
		r.fill(0, 10)
		time.Sleep(time.Second)
		r.must(c.stop())
		c.useDisk(old)
		c.start()
		r.await("it to notice", func() bool { return r.log.count("which it had acknowledged") > 0 })
		r.awaitWhole()
		r.transfer(c)
		r.drain(0, 10)
		if c.node.member.Load().id == id {
			t.Fatal("it kept its id")
		}
	})
}

func TestFullDisks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _, b, c := startLed(t)
		c.disk.SetCapacity(c.disk.Used())
		r.fill(0, 300)
		if lag := r.leader().host.node.Status().Members[2].Lag; c.ended() || lag == 0 || r.log.count("disk is full") == 0 {
			t.Fatalf("the full follower has ended, or has a lag of %d", lag)
		}
		if !broker.StoreFull(c.node.member.Load().store) || broker.StoreFull(b.node.member.Load().store) {
			t.Fatal("a follower is wrong about whether its own disk is full")
		}

		b.disk.SetCapacity(b.disk.Used() + 8*segmentSize)
		n := 300
		for ; ; n++ {
			time.Sleep(100 * time.Millisecond)
			if _, err := r.leader().Send(queue.Queue, "q", queue.Message{Body: body(n)}); errors.Is(err, broker.ErrDiskFull) {
				break
			} else if err != nil || n > 1000 {
				t.Fatalf("send %d: %v", n, err)
			}
		}
		_, err := r.leader().Purge(queue.Queue, "q", false)
		r.must(err)
		c.disk.SetCapacity(1 << 30)
		r.transfer(c)
		r.await("room", func() bool { return !r.leader().DiskFull() })
		r.fill(0, 5)
	})
}

// The leader commits nothing meanwhile, and must not give up for that.
func TestAMajorityThatNeedsASlowSnapshotComesBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _, b, c := startLed(t)
		r.must(c.stop())
		r.fill(0, 150)
		r.churn(5 * keptForAbsent)
		r.network.with(func() {
			r.network.onBytes = func(_ string, n int) { time.Sleep(time.Duration(n) * 2 * time.Second / segmentSize) }
		})
		r.must(b.stop())
		time.Sleep(3 * peerTimeout)
		began := time.Now()
		c.start()
		r.drain(0, 150)
		if took := time.Since(began); took < commitTimeout {
			t.Fatalf("the snapshot took only %v", took)
		}
	})
}

func TestAReplacementMayHaveANewAddress(t *testing.T) {
	ctx := context.Background()
	for name, announce := range map[string]func(a *Node) error{
		"unannounced":       func(*Node) error { return nil },
		"added":             func(a *Node) error { return a.Add(ctx, Peer{"c", "c:2"}) },
		"removed and added": func(a *Node) error { return errors.Join(a.Remove(ctx, "c"), a.Add(ctx, Peer{"c", "c:2"})) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r, a, b, c := startLed(t)
				r.fill(0, 5)
				r.must(errors.Join(c.stop(), announce(a.node)))
				c.wipe()
				c.peers[2].Address = "c:2" // the others keep the old one
				c.start()
				r.awaitWhole()

				r.transfer(c)
				r.must(b.stop())
				b.wipe()
				b.start()
				r.awaitWhole()
				r.drain(0, 5)
			})
		})
	}
}
