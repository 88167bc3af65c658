package cluster

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/cluster/membership"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store"
	"github.com/vowq/vowq/internal/vfs"
)

const (
	dataDir     = "/data"
	segmentSize = 4 << 10 // small, so that a short run rolls, reclaims and needs snapshots
	syncTime    = 3 * time.Millisecond
)

// A rig is real nodes on a fake network and fake disks, inside testing/synctest.
type rig struct {
	t       *testing.T
	seed    uint64
	network *fakeNetwork
	log     journal
	history atomic.Pointer[history] // of a simulation

	mu    sync.Mutex
	hosts []*host
}

// A host is one machine.
type host struct {
	rig    *rig
	name   string
	peers  []Peer
	disk   *vfs.Mem
	node   *Node         // nil while it is down
	skew   time.Duration // of its wall clock
	format int           // the highest that it says it knows; 0 for this release's

	segmentSize int64 // 0 for the usual one
	connect     func(*Node) (network, error)

	cutAt   atomic.Int64 // the call at which the power fails, or 0
	wasCut  atomic.Bool  // by cutAt, since the last start
	onSync  atomic.Pointer[func(path string)]
	serving atomic.Pointer[servingBroker]
	onLead  atomic.Pointer[func(testMachine, *Log, int64) Leader] // makes its next Leader, once
}

// A servingBroker is a broker that takes calls.
type servingBroker struct {
	*broker.Broker
	host *host
	term uint64
}

func newRig(t *testing.T, seed uint64, names ...string) *rig {
	r := &rig{t: t, seed: seed, network: newFabric(seed)}
	for _, name := range names {
		r.addHost(name, names)
	}
	t.Cleanup(func() {
		for _, h := range r.all() {
			_ = h.kill() // a test that cares has looked
		}
		r.network.heal()
		time.Sleep(10 * time.Minute) // packets are still on their way
		if t.Failed() {
			t.Logf("the nodes' logs:\n%s", r.log.String())
		}
	})
	return r
}

// startRig returns a cluster that serves, with the queue "q".
func startRig(t *testing.T, names ...string) *rig {
	r := newRig(t, 1, names...)
	for _, h := range r.all() {
		h.start()
	}
	r.awaitWhole()
	r.create("q", nil)
	return r
}

func (r *rig) addHost(name string, peers []string) *host {
	h := &host{rig: r, name: name, connect: r.network.connect}
	for _, peer := range peers {
		h.peers = append(h.peers, Peer{peer, addressOf(peer)})
	}
	h.wipe()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hosts = append(r.hosts, h)
	return h
}

func (r *rig) dropHost(h *host) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hosts = slices.DeleteFunc(r.hosts, func(other *host) bool { return other == h })
}

func (r *rig) all() []*host {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.hosts)
}

func (r *rig) others(h *host) []*host {
	return slices.DeleteFunc(r.all(), func(other *host) bool { return other == h })
}

func (r *rig) isolate(h *host) {
	for _, other := range r.others(h) {
		r.network.sever(h.name, other.name)
		r.network.sever(other.name, h.name)
	}
}

func (r *rig) await(what string, holds func() bool) {
	r.t.Helper()
	for began := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			r.t.Fatalf("waited a minute for %s", what)
		}
	}
}

// serving returns the broker of the latest term that takes calls, or nil.
func (r *rig) serving() (newest *servingBroker) {
	for _, h := range r.all() {
		if s := h.serving.Load(); s != nil && (newest == nil || s.term > newest.term) {
			newest = s
		}
	}
	return newest
}

func (r *rig) leader() (s *servingBroker) {
	r.t.Helper()
	r.await("a leader", func() bool {
		s = r.serving()
		return s != nil && s.host.node != nil && s.host.node.Status().Ready
	})
	return s
}

// whole reports whether every host runs, is ready, keeps up, and votes under its present id.
func (r *rig) whole() bool {
	hosts := r.all()
	return !slices.ContainsFunc(hosts, func(h *host) bool {
		if h.node == nil {
			return true
		}
		var own membership.Seat
		m, status := h.node.member.Load(), h.node.Status()
		if m != nil {
			m.locked(func() { own, _ = m.roster.ByID(m.id) })
		}
		away := func(s MemberStatus) bool {
			return !s.Reachable || s.Lag > 20 || s.Role != RoleVoter && s.Role != RoleLeader
		}
		return !own.Voter || !status.Ready || len(status.Members) != len(hosts) || slices.ContainsFunc(status.Members, away)
	})
}

func (r *rig) awaitWhole() {
	r.t.Helper()
	r.await("every node to vote", r.whole)
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) create(name string, adjust func(*queue.Settings)) {
	r.t.Helper()
	settings := queue.DefaultSettings()
	if adjust != nil {
		adjust(&settings)
	}
	_, _, err := r.leader().Create(queue.Queue, name, settings)
	r.must(err)
}

func body(n int) []byte { return fmt.Appendf(nil, "<%06d>%s", n, strings.Repeat("x", n*37%300)) }

// fill sends the bodies from first up to end to "q".
func (r *rig) fill(first, end int) {
	r.t.Helper()
	for n := first; n < end; n++ {
		_, err := r.leader().Send(queue.Queue, "q", queue.Message{Body: body(n)})
		r.must(err)
	}
}

// drain receives and deletes the bodies from first up to end, which must be all of "q".
func (r *rig) drain(first, end int) {
	r.t.Helper()
	s := r.leader()
	for n := first; ; {
		got, err := s.Receive(context.Background(), "q", queue.Want{Max: 100}, 0)
		r.must(err)
		if len(got) == 0 && n != end {
			r.t.Fatalf("the queue ends at message %d, want %d", n, end)
		}
		if len(got) == 0 {
			return
		}
		var deletes []queue.Settlement
		for _, d := range got {
			if !bytes.Equal(d.Body, body(n)) {
				r.t.Fatalf("got %.20q, want message %d", d.Body, n)
			}
			deletes, n = append(deletes, queue.Settlement{Receipt: d.Receipt}), n+1
		}
		r.must(s.Settle("q", deletes))
	}
}

// transfer makes h the leader.
func (r *rig) transfer(h *host) {
	r.t.Helper()
	r.await(h.name+" to lead", func() bool { return h.node.Transfer(context.Background(), h.name) == nil })
}

func (h *host) wipe() { h.useDisk(vfs.NewMem(h.rig.seed<<8 + uint64(h.name[0]))) }

// useDisk makes a sync of the log take time, in which the power can fail.
func (h *host) useDisk(disk *vfs.Mem) {
	h.disk = disk
	disk.SetHook(func(op vfs.Op) vfs.Fault {
		if onSync := h.onSync.Load(); op.Kind == vfs.OpSync && onSync != nil {
			(*onSync)(op.Path)
		}
		if op.Kind == vfs.OpSync && strings.HasSuffix(op.Path, ".log") {
			time.Sleep(syncTime + time.Duration(op.N%3)*syncTime)
		}
		if at := h.cutAt.Load(); at != 0 && int64(op.N) >= at && op.Changes() && h.cutAt.CompareAndSwap(at, 0) {
			h.wasCut.Store(true)
			return vfs.Cut
		}
		return vfs.None
	})
}

func (h *host) storeOptions() store.Options {
	return store.Options{FS: h.disk.Process(), SegmentSize: cmp.Or(h.segmentSize, segmentSize)}
}

func (h *host) tryStart() (err error) {
	h.wasCut.Store(false)
	logger := slog.New(slog.NewTextHandler(&h.rig.log, nil)).With("at", h.name)
	skew := h.skew
	options := broker.Options{Logger: logger, Wall: func() time.Time { return time.Now().Add(skew) }}
	h.node, err = start(Config{
		Name: h.name, Peers: h.peers, Dir: dataDir, Store: h.storeOptions(), Logger: logger, format: h.format,
		NewMachine: func(s *store.Store) Machine { return testMachine{broker.NewReplica(s), h, options} },
	}, h.connect)
	return err
}

func (h *host) start() {
	h.rig.t.Helper()
	h.rig.must(h.tryStart())
}

// stop is a clean stop with no handing over. It returns why the node had ended, if it had.
func (h *host) stop() error {
	node := h.node
	if h.node = nil; node == nil {
		return nil
	}
	h.rig.network.unplug(h.name)
	return node.Stop()
}

func (h *host) kill() error {
	h.disk.Kill()
	return h.stop()
}

// awaitEnd returns the error with which the node ends by itself.
func (h *host) awaitEnd() error {
	h.rig.t.Helper()
	h.rig.await(h.name+" to end", h.ended)
	return h.stop()
}

func (h *host) ended() bool {
	select {
	case <-h.node.Done():
		return true
	default:
		return false
	}
}

// freeze holds the node's Raft still, as SIGSTOP would. What arrives waits.
func (h *host) freeze(d time.Duration) {
	if m := h.node.member.Load(); m != nil {
		go m.locked(func() { pause(m.ctx, d) })
	}
}

// files lists those of the data directory whose names end in one of the suffixes.
func (h *host) files(suffixes ...string) []string {
	return slices.DeleteFunc(h.disk.Files(), func(name string) bool {
		return !slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
	})
}

type testMachine struct {
	broker.Replica
	host    *host
	options broker.Options
}

func (m testMachine) Apply(batch []byte, at uint64) error {
	err := m.Replica.Apply(batch, at)
	if h := m.host.rig.history.Load(); h != nil && err == nil {
		h.compareState(m.host.name, m.State, at)
	}
	return err
}

func (m testMachine) Lead(log *Log, clock int64) Leader {
	if lead := m.host.onLead.Swap(nil); lead != nil {
		return (*lead)(m, log, clock)
	}
	return &servingBroker{m.Replica.Lead(log, clock, m.options), m.host, log.Term()}
}

func (s *servingBroker) Serve() error {
	s.host.serving.Store(s)
	return nil
}

func (s *servingBroker) Retire() error {
	s.host.serving.Store(nil)
	return s.Broker.Retire()
}

func (s *servingBroker) Abandon() error {
	s.host.serving.Store(nil)
	return s.Broker.Abandon()
}

// A journal gathers what the nodes log.
type journal struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (j *journal) Write(p []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.Write(p)
}

func (j *journal) String() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.String()
}

func (j *journal) count(text string) int { return strings.Count(j.String(), text) }
