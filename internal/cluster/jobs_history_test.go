package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

const (
	jobsQueue    = "jobs"
	rejectsQueue = "rejects"
	rankedQueue  = "ranked"

	groupRate        = 8
	groupMaxInFlight = 2
)

// A work is a unique value in its group.
type work struct{ group, unique string }

// A run is one delivery of a job, which took place between the two times.
type run struct {
	work
	id         queue.ID
	term       uint64
	asked, got time.Time
	tick       int64
	settling   bool // a call may have ended it
}

// held is false where the history cannot be sure.
func (r *run) held() bool { return !r.settling && time.Since(r.asked) < visibility-time.Millisecond }

// jobs is the part of a history that is about groups, priorities and unique values.
// The history's mutex guards it.
type jobs struct {
	*history
	runs     []*run
	lastSent map[work]int64    // the tick of the last send with keep or replace
	unrun    map[queue.ID]bool // answered jobs with no unique value; false once delivered
}

func newJobs(h *history) *jobs {
	j := &jobs{history: h, lastSent: map[work]int64{}, unrun: map[queue.ID]bool{}}
	h.rig.create(rankedQueue, nil)
	h.rig.create(rejectsQueue, nil)
	h.rig.create(jobsQueue, func(s *queue.Settings) {
		s.Visibility, s.KeyWindow, s.DeadLetter = visibility, 24*time.Hour, rejectsQueue
		s.GroupRate, s.GroupMaxInFlight, s.GroupMaxMessages = groupRate, groupMaxInFlight, 8
	})
	for i, client := range []struct {
		rest time.Duration
		step func(*rand.Rand)
	}{{400 * time.Millisecond, j.send}, {400 * time.Millisecond, j.work}, {4 * time.Second, j.administer}} {
		random := rand.New(rand.NewPCG(h.rig.seed, uint64(40+i)))
		h.keep(random, client.rest, func() { client.step(random) })
	}
	return j
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (j *jobs) send(random *rand.Rand) {
	called := j.ticks.Add(1)
	m := queue.Message{
		Key: fmt.Sprint(called), Group: oneOf(random, "", "a", "a", "a", "b"), Unique: oneOf(random, "", "", "u"),
		Priority: oneOf(random, 0, 0, queue.MinPriority, 1), At: oneOf(random, time.Time{}, time.Now().Add(200*time.Millisecond)),
	}
	if m.Unique != "" {
		m.IfPending = oneOf(random, queue.Keep, queue.Keep, queue.Replace, queue.Skip)
	}
	if m.IfPending == queue.Replace {
		m.MaxWait = oneOf(random, 0, 100*time.Millisecond)
	}
	var sent []queue.Sent
	s, _ := j.insist(random, func(s *servingBroker) (err error) {
		if sent, err = s.Send(queue.Queue, jobsQueue, m); errors.Is(err, queue.ErrFull) {
			sent, err = nil, nil
		}
		return err
	})
	j.with(func() {
		switch {
		case s == nil || len(sent) == 0 || m.IfPending == queue.Skip:
		case m.Unique == "":
			if _, delivered := j.unrun[sent[0].ID]; !delivered {
				j.unrun[sent[0].ID] = true
			}
		case slices.ContainsFunc(j.runs, func(r *run) bool { return r.id == sent[0].ID && r.tick < called }):
			j.violate("a send of %q is left to job %s, whose run had begun", m.Unique, sent[0].ID)
		default:
			j.lastSent[work{m.Group, m.Unique}] = called
		}
	})
}

// work leaves some jobs to time out, so that groups reach their cap.
func (j *jobs) work(random *rand.Rand) {
	got, runs := j.receive(random)
	for i, d := range got {
		if random.IntN(3) == 0 {
			continue
		}
		s := oneOf(random, queue.Settlement{}, queue.Settlement{}, queue.Settlement{}, queue.Settlement{Action: queue.Reject},
			queue.Settlement{Action: queue.Release, Snooze: true}, queue.Settlement{Action: queue.Release, PauseGroup: 300 * time.Millisecond})
		s.Receipt = d.Receipt
		j.settle(random, runs[i], s)
	}
}

func (j *jobs) settle(random *rand.Rand, r *run, settlement queue.Settlement) {
	j.with(func() { r.settling = true })
	j.insist(random, func(s *servingBroker) error { return s.Settle(jobsQueue, []queue.Settlement{settlement}) })
}

func (j *jobs) receive(random *rand.Rand) (got []queue.Delivery, runs []*run) {
	var asked time.Time
	s, _ := j.insist(random, func(s *servingBroker) (err error) {
		asked = time.Now()
		got, err = s.Receive(context.Background(), jobsQueue, queue.Want{Max: 4}, 0)
		return err
	})
	j.with(func() {
		for _, d := range got {
			r := &run{work: work{d.Group, d.Unique}, id: d.ID, term: s.term, asked: asked, got: time.Now(), tick: j.ticks.Add(1)}
			j.checkRun(r)
			j.runs, runs, j.unrun[d.ID] = append(j.runs, r), append(runs, r), false
		}
	})
	return got, runs
}

// checkRun allows for a later leader forgetting a delivery, unless it had a unique value.
func (j *jobs) checkRun(r *run) {
	inFlight := 1
	for _, other := range j.runs {
		if other.group != r.group {
			continue
		}
		together, known := r.held() && other.held(), other.term == r.term || other.term < r.term && other.unique != ""
		if together && r.unique != "" && other.unique == r.unique {
			j.violate("jobs %s and %s of %v are held together", other.id, r.id, r.work)
		}
		if together && known {
			inFlight++
		}
		if known && r.group != "" && r.got.Sub(other.asked) < time.Second/groupRate-time.Millisecond {
			j.violate("group %q passes its rate with jobs %s and %s", r.group, other.id, r.id)
		}
	}
	if r.group != "" && inFlight > groupMaxInFlight {
		j.violate("group %q has %d jobs in flight", r.group, inFlight)
	}
}

// administer repeats a whole series of calls if one fails.
func (j *jobs) administer(random *rand.Rand) {
	strict := random.IntN(4) == 0
	j.insist(random, oneOf(random, j.moveAndCancel, pauseAndResume, func(s *servingBroker) error { return j.rush(s, strict) }))
}

func pauseAndResume(s *servingBroker) error {
	if _, err := s.OverrideGroup(jobsQueue, "b", queue.GroupOverride{Paused: true, MaxMessages: new(int64(4))}); err != nil {
		return err
	}
	time.Sleep(300 * time.Millisecond)
	return s.ResetGroup(jobsQueue, "b")
}

// moveAndCancel uses a job that never comes due.
func (j *jobs) moveAndCancel(s *servingBroker) error {
	sent, err := s.Send(queue.Queue, jobsQueue, queue.Message{Unique: "later", IfPending: queue.Replace, Delay: time.Hour})
	if err != nil {
		return err
	}
	_, byID := s.Reschedule(jobsQueue, sent[0].ID, 0, queue.When{Delay: 2 * time.Hour})
	_, byValue := s.RescheduleUnique(jobsQueue, "", "later", queue.When{At: time.Now().Add(3 * time.Hour)})
	pending, _, shown := s.PendingUnique(jobsQueue, "", "later")
	count, cancelled := s.CancelUnique(jobsQueue, "", "later")
	if err = errors.Join(byID, byValue, shown, cancelled); err == nil && (pending.ID != sent[0].ID || count != 1) {
		j.with(func() { j.violate("job %s is pending as %s, among %d", sent[0].ID, pending.ID, count) })
	}
	return err
}

// rush puts ten urgent messages behind one that is not. Ten deliveries have to
// include that one, unless priorities are strict.
func (j *jobs) rush(s *servingBroker, strict bool) error {
	_, configured := s.Configure(queue.Queue, rankedQueue, func(s *queue.Settings) error { s.StrictPriority = strict; return nil })
	_, purged := s.Purge(queue.Queue, rankedQueue, false)
	_, sent := s.Send(queue.Queue, rankedQueue, append([]queue.Message{{Group: "a", Priority: -1}}, slices.Repeat([]queue.Message{{Priority: 1}}, 10)...)...)
	got, received := s.Receive(context.Background(), rankedQueue, queue.Want{Max: 10}, 0)
	err := errors.Join(configured, purged, sent, received)
	if served := slices.ContainsFunc(got, func(d queue.Delivery) bool { return d.Priority < 0 }); err == nil && len(got) == 10 && served == strict {
		j.with(func() {
			j.violate("the low priority is among ten deliveries: %v; priorities are strict: %v", served, strict)
		})
	}
	return err
}

// finish follows the history's own. It empties the queue, and looks for what never ran.
func (j *jobs) finish() {
	random := rand.New(rand.NewPCG(j.rig.seed, 50))
	for last := time.Now(); time.Since(last) < 2*visibility; time.Sleep(time.Second / groupRate) {
		got, runs := j.receive(random)
		for i, d := range got {
			j.settle(random, runs[i], queue.Settlement{Receipt: d.Receipt})
			last = time.Now()
		}
	}
	for of, called := range j.lastSent {
		if !slices.ContainsFunc(j.runs, func(r *run) bool { return r.work == of && r.tick > called }) {
			j.violate("the last send of %v was followed by no run", of)
		}
	}
	for id, unrun := range j.unrun {
		if unrun {
			j.violate("job %s was answered, and never ran", id)
		}
	}
}

// compareState holds a node's state after the frame at a position against that of
// the first node to apply that frame. Some nodes got there from the log alone,
// and others from their own checkpoint or a leader's snapshot.
func (h *history) compareState(node string, state *queue.State, position uint64) {
	const oneIn = 101 // frames, since encoding takes long
	if position%oneIn != 0 {
		return
	}
	var encoded bytes.Buffer
	err := state.Snapshot().Encode(&encoded)
	sum := fnv.New64()
	sum.Write(encoded.Bytes())
	// Equal bytes say nothing of what the encoding leaves out, but the size counts it.
	loaded := queue.NewState(0)
	err = errors.Join(err, loaded.Load(&encoded))
	h.with(func() {
		if loaded.Size() != state.Size() {
			h.violate("a snapshot of node %s at position %d lacks a part of its state", node, position)
		}
		first, seen := h.states[position]
		if h.states[position] = sum.Sum64(); err != nil || seen && first != sum.Sum64() {
			h.violate("node %s has another state than its peers at position %d (%v)", node, position, err)
		}
		if seen {
			h.statesCompared++
		}
	})
}
