package cluster

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store"
)

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one that says %q", err, part)
		}
	}
}

// useAlone has a lone broker leave that many messages in "q".
func (h *host) useAlone(messages int) {
	r := h.rig
	s, err := store.Open(dataDir, h.storeOptions())
	r.must(err)
	b, err := broker.Alone(s, broker.Options{})
	r.must(err)
	_, _, err = b.Create(queue.Queue, "q", queue.DefaultSettings())
	for n := 0; err == nil && n < messages; n++ {
		_, err = b.Send(queue.Queue, "q", queue.Message{Body: body(n)})
	}
	r.must(errors.Join(err, b.Close()))
}

func TestNothingIsServedUntilEveryFounderVotes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 1, "a", "b", "c")
		a, b, c := r.hosts[0], r.hosts[1], r.hosts[2]
		b.start()
		a.start()
		time.Sleep(10 * time.Second)
		if r.log.count("founds") > 0 || r.log.count("node c at c:1: no route") == 0 {
			t.Fatal("two of three founded a cluster, or did not say whom they wait for")
		}
		c.start()
		r.await("the founding", func() bool { return r.log.count("founds") > 0 })
		r.must(c.stop())
		time.Sleep(10 * time.Second)
		if r.serving() != nil || a.node.Status().Ready || b.node.Status().Ready {
			t.Fatal("the cluster serves while a founder has no copy")
		}
		r.must(b.node.Remove(context.Background(), "c"))
		r.leader()
	})
}

func TestALoneDirectoryBringsItsMessages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 1, "a", "b", "c")
		r.hosts[2].useAlone(200)
		for _, h := range r.hosts {
			h.start()
		}
		r.awaitWhole()
		r.must(r.hosts[2].stop())
		r.drain(0, 200)
	})
}

func TestALoneDirectoryIsNeverOverwritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 1, "a", "b", "c")
		r.hosts[1].useAlone(1)
		r.hosts[2].useAlone(1)
		for _, h := range r.hosts {
			h.start()
		}
		r.await("a refusal", func() bool { return r.hosts[0].ended() || r.hosts[1].ended() || r.hosts[2].ended() })
		var refusals error
		for _, h := range r.hosts {
			refusals = errors.Join(refusals, h.stop())
		}
		wantError(t, refusals, "b and c", "lone broker")
	})
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, "a", "b", "c")
		c := r.hosts[2]
		r.must(c.stop())
		c.wipe()
		c.useAlone(1)
		c.start()
		wantError(t, c.awaitEnd(), "already in a cluster", "move the directory away")

		c.disk.Damage(c.files(".log")[0], nil)
		c.start()
		wantError(t, c.awaitEnd(), "is missing", "move the directory away")
	})
}

func TestWipedNodesDoNotStartAfreshWithoutTheSurvivor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, "a", "b", "c")
		for _, h := range r.hosts {
			r.must(h.stop())
		}
		for _, h := range r.hosts[:2] {
			h.wipe()
			h.start()
		}
		time.Sleep(10 * time.Second)
		r.hosts[2].start()
		time.Sleep(10 * time.Second)
		if r.serving() != nil || r.log.count("founds") != 1 {
			t.Fatal("the wiped nodes made a majority")
		}
	})
}

func TestANodeOfAnotherClusterIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		other := startRig(t, "a", "b", "c")
		for _, h := range other.hosts {
			other.must(h.stop())
		}
		r := startRig(t, "a", "b", "c")
		r.fill(0, 10)
		c := r.hosts[2]
		r.must(c.stop())
		c.useDisk(other.hosts[2].disk)
		c.start()
		r.await("the refusal", func() bool { return r.log.count("belongs to another cluster") > 0 })
		if status := c.node.Status(); status.Ready || status.Leader != "" || r.leader().host.node.Status().Members[2].Reachable {
			t.Fatalf("the stranger takes part: %+v", status)
		}
		r.drain(0, 10)
	})
}

func TestADirectoryKeepsItsNodesName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, "a", "b", "c")
		b, c := r.hosts[1], r.hosts[2]
		r.must(errors.Join(b.stop(), c.stop()))
		c.useDisk(b.disk)
		c.start()
		wantError(t, c.awaitEnd(), "belongs to node b, not c")
	})
}

func TestChangesThatAreRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, "a", "b", "c")
		r.transfer(r.hosts[0])
		r.must(r.hosts[2].stop())
		time.Sleep(2 * peerTimeout)
		ctx := context.Background()
		for _, n := range []*Node{r.hosts[0].node, r.hosts[1].node} { // the leader, and through a follower
			for i, c := range []struct{ got, want error }{
				{n.Remove(ctx, "b"), ErrRefused}, // a alone would be running
				{n.Remove(ctx, "x"), ErrUnknownNode},
				{n.Transfer(ctx, "c"), ErrRefused},
				{n.Transfer(ctx, "x"), ErrUnknownNode},
				{n.Add(ctx, Peer{"d", "b:1"}), ErrRefused},
				{n.Add(ctx, Peer{"d", "nowhere"}), ErrInvalid},
				{n.Add(ctx, Peer{"d/e", "d:1"}), ErrInvalid},
			} {
				if !errors.Is(c.got, c.want) {
					t.Errorf("change %d: got %v, want %v", i, c.got, c.want)
				}
			}
		}
		stranger := r.addHost("d", []string{"a", "d"})
		stranger.start()
		wantError(t, stranger.awaitEnd(), "`vowq cluster add d d:1`")

		_, err := r.hosts[1].node.call(ctx, "a:1", request{
			Kind: callSeat, Cluster: r.hosts[1].node.member.Load().cluster, Name: "b", Address: "elsewhere:1", ID: 7,
		}, callTimeout)
		wantError(t, err, "another node named b was running")
	})
}
