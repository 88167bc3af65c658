package cluster

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

// These nodes only say that they are of an older release. compat/upgrade has the real one.

// startMixed returns a cluster that a leads, and in which c knows only format 1.
func startMixed(t *testing.T) (r *rig, a, b, c *host) {
	r = newRig(t, 1, "a", "b", "c")
	r.hosts[2].format = 1
	for _, h := range r.hosts {
		h.start()
	}
	r.awaitWhole()
	r.transfer(r.hosts[0])
	r.create("q", nil)
	return r, r.hosts[0], r.hosts[1], r.hosts[2]
}

func (h *host) restartIn(format int) {
	h.rig.must(h.stop())
	h.format = format
	h.start()
}

func (h *host) formatOnDisk() int {
	return int(binary.LittleEndian.Uint32(h.disk.Contents(dataDir + "/meta")[len("vowqmeta"):]))
}

// snooze needs format 2.
func (r *rig) snooze() error {
	r.fill(0, 1)
	receipt := r.receive("q", time.Second)[0].Receipt
	return r.leader().Settle("q", []queue.Settlement{{Action: queue.Release, Receipt: receipt, Snooze: true}})
}

func (r *rig) wantOldFormat(advice string) {
	r.t.Helper()
	time.Sleep(5 * time.Second)
	err := r.snooze()
	if wantError(r.t, err, advice); !errors.Is(err, queue.ErrConflict) {
		r.t.Fatalf("%v is no conflict", err)
	}
	for _, h := range r.all() {
		if h.formatOnDisk() != 1 {
			r.t.Fatalf("node %s has left format 1", h.name)
		}
	}
}

func TestANewClusterServesInTheNewestFormat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 1, "a", "b", "c")
		for _, h := range r.hosts {
			h.start()
		}
		if format := r.leader().host.node.member.Load().format.Load(); format != queue.Format {
			t.Fatalf("it serves in format %d", format)
		}
	})
}

func TestTheFormatWaitsForEverySeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, a, b, c := startMixed(t)
		r.wantOldFormat("upgrade vowq on node c")

		// A node that has gone silent may come back as any release.
		r.must(b.stop())
		time.Sleep(2 * peerTimeout)
		c.restartIn(0)
		r.wantOldFormat("start this release on node b")

		r.must(r.leader().host.node.Add(context.Background(), Peer{"d", addressOf("d")}))
		b.start()
		r.wantOldFormat("start this release on node d")

		d := r.addHost("d", []string{"a", "d"})
		d.format = 1
		d.start()
		r.wantOldFormat("upgrade vowq on node d")

		d.restartIn(0)
		r.await("format 2", func() bool { return a.node.Status().Format == 2 && d.node.Status().Format == 2 })
		r.must(r.snooze())
	})
}

func TestMetaHasTheFormatBeforeTheLogDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _, _, c := startMixed(t)
		for _, h := range r.hosts {
			h.onSync.Store(new(func(path string) {
				if bytes.Contains(h.disk.Contents(path), []byte(`"format":2`)) && h.formatOnDisk() != 2 {
					t.Errorf("node %s writes format 2 to %s before meta says so", h.name, path)
				}
			}))
		}
		c.restartIn(0)
		for _, h := range r.hosts {
			r.await("format 2", func() bool { return h.node.Status().Format == 2 && h.formatOnDisk() == 2 })
		}
	})
}

func TestAnOlderReleaseGetsNoSeatAndNoSnapshot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, a, _, c := startLed(t)
		r.must(c.stop())
		c.wipe()
		c.restartIn(1)
		r.await("the refusal", func() bool { return r.log.count("this node knows up to 1") > 0 })
		_, err := c.node.fetch(context.Background(), addressOf("a"), a.node.member.Load().cluster, 0)
		wantError(t, err, "written by a newer release")

		c.restartIn(0)
		if r.awaitWhole(); c.formatOnDisk() != 2 {
			t.Fatal("the snapshot came without its format")
		}
	})
}
