package cluster

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/cluster/transport"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/vfs"
)

var (
	firstSeed    = flag.Uint64("seed", 1, "the first seed of the simulation")
	seeds        = flag.Uint64("seeds", 4, "how many seeds to simulate")
	faultsPerRun = flag.Int("faults", 25, "how many faults each seed has")
	onlyDamage   = flag.Bool("only-damage", false, "strike only the disks: some losses need several such faults in a row")
)

// A storm is one seeded run of faults. The seed fixes the faults, the packets'
// fates and the elections' jitter, but not the order in which goroutines run.
type storm struct {
	*rig
	random  *rand.Rand
	history *history
	struck  map[string]int
	named   int  // hosts so far
	damaged bool // since the last calm
}

func simulate(t *testing.T, seed uint64, count int, prepare func(*storm) []func()) (h *history, struck map[string]int) {
	cryptotest.SetGlobalRandom(t, seed)
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // the heap is small, and nearly all of it garbage
	synctest.Test(t, func(t *testing.T) {
		names := []string{"a", "b", "c", "d", "e"}[:[]int{5, 3, 3}[seed%3]]
		s := &storm{rig: newRig(t, seed, names...), random: rand.New(rand.NewPCG(seed, 2)), struck: map[string]int{}, named: len(names)}
		// The founding, too, loses power.
		for _, host := range s.all() {
			host.cutAt.Store(int64(s.random.IntN(300)))
		}
		s.calm()
		h, struck = newHistory(s.rig), s.struck
		s.history = h
		t.Cleanup(func() { h.ending.Store(true); h.clients.Wait() })
		jobs, faults := newJobs(h), prepare(s)
		for range count {
			s.rest(1200 * time.Millisecond)
			s.revive(0.6)
			if s.random.IntN(3) == 0 {
				s.network.heal()
			}
			faults[s.random.IntN(len(faults))]()
		}
		s.calm()
		h.finish()
		jobs.finish()
		h.with(func() { struck["jobs run"], struck["states compared"] = len(jobs.runs), h.statesCompared })
		for _, event := range []string{"this node leads", "a snapshot has arrived", "this node is damaged", "was mended"} {
			struck[event] = s.log.count(event)
		}
	})
	return h, struck
}

func TestSimulation(t *testing.T) {
	total, messages := map[string]int{}, 0
	for seed := *firstSeed; seed < *firstSeed+*seeds && !t.Failed(); seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("repeat with: go test ./internal/cluster -run 'TestSimulation$' -seed %d -seeds 1 -faults %d -only-damage=%v -count 20",
						seed, *faultsPerRun, *onlyDamage)
				}
			})
			h, struck := simulate(t, seed, *faultsPerRun, func(s *storm) []func() {
				if *onlyDamage {
					return []func(){s.damage}
				}
				return []func(){
					s.partition, s.partitionOneWay, s.spoilPackets, s.pauseOne, s.cutPower, s.cutLeader, s.cutMidway,
					s.killOne, s.handOver, s.leaveBehind, s.damage, s.damage, s.changeMembers, func() { s.cutAllAndLoseLeader(false) },
					s.slowLinks, s.slowLinks, s.silenceOneWay, s.sendLarge,
				}
			})
			if violations := h.verdict(); len(violations) > 0 {
				t.Fatalf("%s\nthe nodes' logs:\n%s", strings.Join(violations, "\n"), h.rig.log.String())
			}
			for fault, count := range struck {
				total[fault] += count
			}
			messages += h.sent
		})
	}
	if total["jobs run"] == 0 || total["states compared"] == 0 {
		t.Errorf("the runs checked too little")
	}
	t.Logf("%d messages under %v", messages, total)
}

func TestSimulationCatchesAFollowerThatAnswersBeforeItsSync(t *testing.T) {
	lost := func(seed uint64, hasty bool) bool {
		h, _ := simulate(t, seed, 5, func(s *storm) []func() { return []func(){func() { s.cutAllAndLoseLeader(hasty) }} })
		violations := h.verdict()
		if !hasty && len(violations) > 0 {
			t.Fatal(strings.Join(violations, "\n"))
		}
		return slices.ContainsFunc(violations, func(v string) bool { return strings.Contains(v, "is lost") })
	}
	lost(1, false)
	const enough = 20 // the first seed nearly always does
	for seed := uint64(1); !lost(seed, true); seed++ {
		if seed == enough {
			t.Fatal("no run lost a message")
		}
	}
}

func (s *storm) rest(most time.Duration) { time.Sleep(time.Duration(s.random.Int64N(int64(most)))) }

// lull waits for something that only takes time.
func (s *storm) lull(d time.Duration) {
	if s.history != nil {
		s.history.lulled.Store(true)
		defer s.history.lulled.Store(false)
	}
	time.Sleep(d)
}

func (s *storm) note(fault string, hosts ...*host) {
	s.struck[fault]++
	for _, h := range hosts {
		fault += " " + h.name
	}
	fmt.Fprintf(&s.log, "time=%s FAULT %s\n", time.Now().Format("15:04:05.000"), fault)
}

func (s *storm) anyHost() *host {
	hosts := s.all()
	return hosts[s.random.IntN(len(hosts))]
}

// target is the leader half of the time.
func (s *storm) target() *host {
	h, toLeader := s.anyHost(), s.random.IntN(2) == 0
	if leader := s.serving(); leader != nil && toLeader {
		return leader.host
	}
	return h
}

// down expects that nothing but its disk has ended a node.
func (s *storm) down(h *host) {
	if err := h.stop(); err != nil && !errors.Is(err, vfs.ErrCrashed) {
		s.t.Fatalf("node %s ended: %v", h.name, err)
	}
}

func (s *storm) revive(chance float64) {
	for _, h := range s.all() {
		if h.node != nil && h.ended() {
			s.down(h)
		}
		if s.random.Float64() < chance && h.node == nil {
			if err := h.tryStart(); !errors.Is(err, vfs.ErrCrashed) {
				s.must(err)
			}
		}
	}
}

// calm ends every fault, and waits until no node lacks anything.
func (s *storm) calm() {
	s.t.Helper()
	s.network.heal()
	settled := func() bool { s.revive(1); return s.whole() && s.all()[0].node.Status().Format == queue.Format }
	s.await("every node to vote", settled)
	for _, h := range s.all() {
		h.cutAt.Store(0)
	}
	synctest.Wait()
	for _, h := range s.all() {
		if h.wasCut.Load() { // it would notice only at its next write
			s.down(h)
		}
	}
	s.revive(1)
	if s.damaged {
		s.lull(2 * fetchRetry) // for the scrubs
		s.damaged = false
	}
	s.await("every node to vote", settled)
}

func (s *storm) partition() {
	s.note("partition")
	hosts := s.all()
	s.random.Shuffle(len(hosts), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
	n := 1 + s.random.IntN(len(hosts)/2)
	for _, here := range hosts[:n] {
		for _, there := range hosts[n:] {
			s.network.sever(here.name, there.name)
			s.network.sever(there.name, here.name)
		}
	}
}

func (s *storm) partitionOneWay() {
	h, deaf := s.target(), s.random.IntN(2) == 0
	s.note("one-way partition", h)
	for _, other := range s.others(h) {
		switch {
		case s.random.IntN(4) == 0:
		case deaf:
			s.network.sever(other.name, h.name)
		default:
			s.network.sever(h.name, other.name)
		}
	}
}

// silenceOneWay has some of a node's links swallow all in one direction, while their connections stay open.
func (s *storm) silenceOneWay() {
	h := s.target()
	s.note("silent one-way links", h)
	s.throttleAround(h, 0)
}

// slowLinks go down to a rate at which a follower falls behind, and often get a large entry to carry.
func (s *storm) slowLinks() {
	h, rate := s.target(), oneOf(s.random, 4<<10, 64<<10, 1<<20)
	s.note("slow links", h)
	s.throttleAround(h, rate)
	if s.random.IntN(2) == 0 {
		s.sendLarge()
	}
}

func (s *storm) throttleAround(h *host, rate int) {
	inward, outward := oneOf(s.random, 0, 0.75), 0.75
	if inward > 0 && (rate == 0 || s.random.IntN(2) == 0) {
		outward = 0
	}
	for _, other := range s.others(h) {
		if s.random.Float64() < inward {
			s.network.throttle(other.name, h.name, rate)
		}
		if s.random.Float64() < outward {
			s.network.throttle(h.name, other.name, rate)
		}
	}
}

// sendLarge makes the next message longer than many segments, and at times than Raft's limit on a packet.
func (s *storm) sendLarge() {
	s.note("large entry")
	size := oneOf(s.random, 3*segmentSize, 20*segmentSize, 20*segmentSize, 50*segmentSize, transport.MaxMessageBytes)
	s.history.nextLarge.Store(int64(size + s.random.IntN(size/4)))
}

func (s *storm) spoilPackets() {
	s.note("lost and late packets")
	loss, delay := s.random.Float64()*0.3, time.Duration(1+s.random.IntN(200))*time.Millisecond
	s.network.with(func() { s.network.loss, s.network.delay = loss, delay })
}

func (s *storm) pauseOne() {
	if h, d := s.target(), time.Duration(s.random.IntN(3000))*time.Millisecond; h.node != nil {
		s.note("pause", h)
		h.freeze(d)
	}
}

func (s *storm) cutTogether(hosts ...*host) {
	s.note("power cut", hosts...)
	for _, h := range hosts {
		s.network.unplug(h.name)
		h.disk.Cut()
	}
	for _, h := range hosts {
		s.down(h)
	}
}

func (s *storm) cutPower() {
	share := []float64{0.3, 0.6, 1}[s.random.IntN(3)]
	s.cutTogether(slices.DeleteFunc(s.all(), func(*host) bool { return s.random.Float64() >= share })...)
}

// cutMidway has the power fail at one of a node's next calls to its disk.
func (s *storm) cutMidway() {
	h := s.target()
	s.note("power cut at a call", h)
	h.cutAt.Store(int64(h.disk.Calls() + 1 + s.random.IntN(120)))
}

// cutLeader leaves it with entries that no other node has.
func (s *storm) cutLeader() {
	if leader := s.serving(); leader != nil {
		s.isolate(leader.host)
		s.rest(300 * time.Millisecond)
		s.cutTogether(leader.host)
	}
}

// cutAllAndLoseLeader cuts every node's power just after a send's OK, and loses
// the leader's disk.
func (s *storm) cutAllAndLoseLeader(hasty bool) {
	s.calm()
	s.network.hasty.Store(hasty)
	s.history.awaitOK()
	s.network.hasty.Store(false)
	leader := s.leader().host
	s.cutTogether(s.all()...)
	leader.wipe()
}

func (s *storm) killOne() {
	h := s.target()
	s.note("kill", h)
	h.disk.Kill()
	s.down(h)
}

func (s *storm) handOver() {
	if h := s.anyHost(); h.node != nil {
		s.note("transfer", h)
		_ = h.node.Transfer(context.Background(), h.name) // under other faults it may fail
	}
}

// leaveBehind keeps a node away until it needs a snapshot, and may cut its power as that arrives.
func (s *storm) leaveBehind() {
	s.calm()
	h := s.anyHost()
	s.note("left behind", h)
	s.down(h)
	s.lull(12 * time.Second)
	time.Sleep(2 * time.Second)
	h.start()
	h.cutAt.Store(int64(h.disk.Calls() + s.random.IntN(150)))
}

// damage strikes a minority, once the last has been made good. The nodes stop
// cleanly first: damage to a frame that nothing vouches for yet looks like a torn tail.
func (s *storm) damage() {
	s.calm()
	hosts := s.all()
	s.random.Shuffle(len(hosts), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
	s.damaged = true
	for _, h := range hosts[:1+s.random.IntN((len(hosts)-1)/2)] {
		s.down(h)
		files := h.files("meta", "checkpoint", ".log", ".pack")
		file := files[s.random.IntN(len(files))]
		contents := h.disk.Contents(file)
		switch kind := s.random.IntN(6); {
		case kind == 0:
			s.note("wipe", h)
			h.wipe()
		case kind == 1 || len(contents) == 0:
			s.note("missing file", h)
			h.disk.Damage(file, nil)
		case kind == 2:
			s.note("short file", h)
			h.disk.Damage(file, contents[:s.random.IntN(len(contents))])
		default:
			s.note("flipped bits", h)
			for range 1 + s.random.IntN(20) {
				contents[s.random.IntN(len(contents))] ^= 1 << s.random.IntN(8)
			}
			h.disk.Damage(file, contents)
		}
	}
}

// changeMembers adds a node or removes one, with packets going missing.
func (s *storm) changeMembers() {
	s.calm()
	s.spoilPackets()
	hosts, ctx := s.all(), context.Background()
	if h := s.target(); len(hosts) > 3 && (len(hosts) == 5 || s.random.IntN(2) == 0) {
		s.note("remove", h)
		s.await("the removal", func() bool {
			err := s.others(h)[0].node.Remove(ctx, h.name)
			return err == nil || errors.Is(err, ErrUnknownNode)
		})
		s.network.heal()
		if err := h.awaitEnd(); err == nil || !strings.Contains(err.Error(), "vowq cluster add "+h.name) {
			s.t.Fatalf("a removed node ended with: %v", err)
		}
		s.dropHost(h)
		return
	}
	names := []string{string(rune('a' + s.named))}
	for _, h := range hosts {
		names = append(names, h.name)
	}
	s.named++
	s.await("the addition", func() bool { return s.anyHost().node.Add(ctx, Peer{names[0], addressOf(names[0])}) == nil })
	added := s.addHost(names[0], names)
	s.note("add", added)
	for _, h := range hosts { // or a wiped node may know only nodes that have left
		h.peers = added.peers
	}
}
