package cluster

import (
	"bytes"
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/cluster/membership"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/repair"
	"github.com/vowq/vowq/internal/store"
)

const answered = 100

// A parting is one way in which node a comes to hold answered messages that b and c lack.
type parting struct {
	leader   int  // while the messages are sent
	sameTerm bool // b and c go on in a term that a has used
	oneFrame bool // the messages are in a's last frame, which its log does not show to be committed
	format   int
	// meanwhile runs when b and c serve, and a is still down.
	meanwhile func(r *rig, a *host)
}

func TestANodeKeepsAnsweredMessagesThatTheOthersLack(t *testing.T) {
	longer := func(r *rig, _ *host) { r.fill(answered, 3*answered) }
	reclaimed := func(r *rig, _ *host) { r.churn(2 * answered) }
	for name, p := range map[string]parting{
		"shorter log":                 {},
		"longer log":                  {meanwhile: longer},
		"snapshot":                    {meanwhile: reclaimed},
		"follower":                    {leader: 1},
		"last frame":                  {oneFrame: true},
		"last frame of a follower":    {oneFrame: true, leader: 1},
		"last frame and snapshot":     {oneFrame: true, meanwhile: reclaimed},
		"same term":                   {sameTerm: true},
		"same term and longer log":    {sameTerm: true, meanwhile: longer},
		"same term and snapshot":      {sameTerm: true, meanwhile: reclaimed},
		"format 1":                    {format: 1, oneFrame: true},
		"format 1 and longer log":     {format: 1, meanwhile: longer},
		"damaged":                     {meanwhile: func(_ *rig, a *host) { a.disk.Damage(dataDir+"/meta", []byte("noise")) }},
		"removed and added meanwhile": {meanwhile: readmit},
	} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, p.run) })
	}
}

func readmit(r *rig, a *host) {
	ctx, n := context.Background(), r.leader().host.node
	r.must(errors.Join(n.Remove(ctx, a.name), n.Add(ctx, Peer{a.name, addressOf(a.name)})))
}

func (p parting) run(t *testing.T) {
	r := newRig(t, 1, "a", "b", "c")
	a, b, c := r.hosts[0], r.hosts[1], r.hosts[2]
	for _, h := range r.hosts {
		h.format = p.format
		h.start()
	}
	r.awaitWhole()
	r.create("q", nil)
	if r.transfer(r.hosts[p.leader]); p.sameTerm {
		r.transfer(c)
	}
	time.Sleep(time.Second)
	copied := b.disk.Clone(2)
	r.must(c.kill())
	if time.Sleep(4 * peerTimeout); p.oneFrame {
		var batch []queue.Message
		for n := range answered {
			batch = append(batch, queue.Message{Body: body(n)})
		}
		_, err := r.leader().Send(queue.Queue, "q", batch...)
		r.must(err)
	} else {
		r.fill(0, answered)
	}
	term := r.leader().term
	if p.leader != 0 || p.sameTerm {
		time.Sleep(50 * time.Millisecond) // for a follower to hear of the commit
	}
	_, _ = a.kill(), b.kill() // the kill may be what ends them

	b.useDisk(copied)
	b.start()
	c.start()
	if p.sameTerm && r.leader().term != term {
		t.Logf("a split vote has led to term %d in place of %d", r.leader().term, term)
	}
	if r.leader(); p.meanwhile != nil {
		p.meanwhile(r, a)
	}
	for range 2 { // a service manager starts it again
		a.start()
		wantError(t, a.awaitEnd(), "node a stops, and keeps its files", "vowq repair --alone")
	}
	r.fill(0, 1) // the others serve on

	_, err := repair.Repair(context.Background(), dataDir, repair.Options{FS: a.disk.Process(), Alone: true})
	r.must(err)
	s, err := store.Open(dataDir, a.storeOptions())
	r.must(err)
	alone, err := broker.Alone(s, broker.Options{})
	r.must(err)
	defer alone.Close()
	kept, err := alone.Peek(queue.Queue, "q", queue.AnyStatus, 0, 2*answered)
	if r.must(err); len(kept) != answered || !bytes.Equal(kept[answered-1].Body, body(answered-1)) {
		t.Fatalf("node a has kept %d messages", len(kept))
	}
}

func TestANodeComesBackAfterManyElections(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, a, b, c := startLed(t)
		r.fill(0, 5)
		elect := func(times int) {
			r.must(c.stop())
			for i := range times {
				r.transfer([]*host{b, a}[i%2])
			}
			c.start()
		}
		elect(membership.MaxLeaderships - 10)
		r.transfer(c)
		r.transfer(a)
		elect(membership.MaxLeaderships + 2)
		wantError(t, c.awaitEnd(), "keeps its files", "away for 128 elections")
		c.wipe()
		c.start()
		r.transfer(c)
		r.drain(0, 5)
	})
}

func TestAMembersDirectoryIsNotOpenedAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _, b, _ := startLed(t)
		r.must(b.stop())
		before := b.disk.Contents(dataDir + "/meta")
		s, err := store.Open(dataDir, b.storeOptions())
		r.must(err)
		_, err = broker.Alone(s, broker.Options{})
		wantError(t, err, "belongs to a cluster")
		if !bytes.Equal(before, b.disk.Contents(dataDir+"/meta")) {
			t.Fatal("its term or vote has changed")
		}
	})
}
