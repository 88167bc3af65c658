package queue

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// The jobs model is one standard queue as a plain list. It works out by a scan
// what the lineup finds by its indexes.
type job struct {
	id            ID
	group, unique string
	priority      int
	born, hidden  Time
	held          bool
	receipt       Receipt // zero if it was never delivered
}

type jobsModel struct {
	*rig
	random      *rand.Rand
	settings    Settings
	jobs        []*job
	deliveredAt map[string]Time // each group's latest
	pausedUntil map[string]Time
	deliveries  int
	passedOver  map[string]int     // a group's deliveries in a row that left its oldest head waiting
	owed        map[[2]string]bool // group and value: a send has had no run begin after it
}

func choose[T any](m *jobsModel, choices ...T) T { return choices[m.random.IntN(len(choices))] }

func (m *jobsModel) count(match func(*job) bool) (n int) {
	for _, j := range m.jobs {
		n += int(flag(match(j), 1))
	}
	return n
}

func (m *jobsModel) inFlight(j *job) bool { return j.held && j.hidden > m.Now }

func (m *jobsModel) inFlightOf(group string) int {
	return m.count(func(j *job) bool { return j.group == group && m.inFlight(j) })
}

func (j *job) sameWork(o *job) bool {
	return j.unique != "" && j.unique == o.unique && j.group == o.group
}

// free lists the first deliverable job of each free group and priority. Of the
// jobs without a group it lists all, since those come in the order of their return.
func (m *jobsModel) free() (free []*job) {
	for i, j := range m.jobs {
		limited := m.settings.GroupMaxInFlight > 0 && m.inFlightOf(j.group) >= m.settings.GroupMaxInFlight ||
			m.settings.GroupRate > 0 && m.Now < m.deliveredAt[j.group].Add(time.Second)
		switch {
		case j.hidden > m.Now, j.group != "" && limited, m.pausedUntil[j.group] > m.Now, slices.ContainsFunc(m.jobs[:i], j.sameWork):
		case j.group == "" || !slices.ContainsFunc(free, func(o *job) bool { return o.group == j.group && o.priority == j.priority }):
			free = append(free, j)
		}
	}
	return free
}

func (m *jobsModel) sendOne() {
	msg := Message{
		Group: choose(m, "", "a", "b", "c"), Priority: choose(m, 0, 0, 0, MinPriority, 1), Unique: choose(m, "", "", "u", "v"),
		Delay: choose(m, 0, 0, 0, 2*time.Second),
	}
	if msg.Unique != "" {
		msg.IfPending = choose(m, Keep, Replace, Skip)
	}
	j := &job{group: msg.Group, unique: msg.Unique, priority: msg.Priority, born: m.Now.Add(msg.Delay), hidden: m.Now.Add(msg.Delay)}
	replaced := func(o *job) bool { return msg.IfPending == Replace && j.sameWork(o) && !m.inFlight(o) }
	keeps := func(o *job) bool {
		return j.sameWork(o) && (msg.IfPending == Skip || msg.IfPending == Keep && o.receipt == Receipt{})
	}
	want := Stored
	if m.count(keeps) > 0 {
		want = Kept
	} else if m.count(replaced) > 0 {
		want = Replaced
	}
	full := want != Kept && j.group != "" && m.count(func(o *job) bool { return o.group == j.group }) >= int(m.settings.GroupMaxMessages)
	sent, err := m.send(Queue, "q", msg)
	if (err != nil) != full || err == nil && sent[0].Effect != want {
		m.t.Fatalf("%+v gives %v, %v; want %s, or a refusal: %v", msg, sent, err, want, full)
	}
	if !full && msg.Unique != "" && msg.IfPending != Skip {
		m.owed[[2]string{msg.Group, msg.Unique}] = true
	}
	if !full && want != Kept {
		j.id, m.jobs = sent[0].ID, append(slices.DeleteFunc(m.jobs, replaced), j)
	}
}

func (m *jobsModel) receive() {
	want := Want{Max: 1 + m.random.IntN(4), Visibility: choose(m, time.Second, 5*time.Second)}
	got := must(m.Receive("q", want, nil))
	for _, d := range got.Deliveries {
		free := m.free()
		i := slices.IndexFunc(free, func(j *job) bool { return j.id == d.ID })
		if i < 0 {
			m.t.Fatalf("%s passes a group's limit, its lane's order or another message of its value", d.ID)
		}
		j := free[i]
		m.checkTurn(j, free)
		if j.unique != "" && got.Needs < m.start {
			m.t.Fatal("the delivery of a unique message does not wait for the disk")
		}
		j.held, j.hidden, j.receipt, m.deliveredAt[j.group] = true, m.Now.Add(want.Visibility), d.Receipt, m.Now
		if j.unique != "" && m.count(func(o *job) bool { return j.sameWork(o) && o.receipt == Receipt{} }) == 0 {
			delete(m.owed, [2]string{j.group, j.unique})
		}
	}
	if free := m.free(); len(got.Deliveries) < want.Max && len(free) > 0 {
		m.t.Fatalf("a receive leaves %+v", free[0])
	}
}

func (m *jobsModel) checkTurn(j *job, free []*job) {
	m.deliveries++
	mixed := slices.ContainsFunc(free, func(o *job) bool { return o.priority != j.priority })
	oldestOfGroup := !slices.ContainsFunc(free, func(o *job) bool {
		return o.group == j.group && cmp.Or(cmp.Compare(o.born, j.born), cmp.Compare(o.id, j.id)) < 0
	})
	limited := j.group != "" && (m.settings.GroupRate > 0 || m.settings.GroupMaxInFlight > 0) && !m.settings.StrictPriority
	ownTenth := limited && m.passedOver[j.group] >= 9
	if m.passedOver[j.group]++; oldestOfGroup {
		m.passedOver[j.group] = 0
	}
	if ownTenth && !oldestOfGroup {
		m.t.Fatalf("%+v is its group's tenth in a row to pass an older job", j)
	}
	if ownTenth {
		return
	}
	for _, o := range free {
		if mixed && !m.settings.StrictPriority && m.deliveries%10 == 0 {
			if o.group != "" && o.born < j.born {
				m.t.Fatalf("the tenth delivery takes %+v and starves %+v", j, o)
			}
		} else if cmp.Or(j.priority-o.priority, m.inFlightOf(o.group)-m.inFlightOf(j.group)) < 0 {
			m.t.Fatalf("%+v goes before %+v", j, o)
		}
	}
}

// settleOne uses a job's latest receipt, late ones too.
func (m *jobsModel) settleOne() {
	if len(m.jobs) == 0 {
		return
	}
	i := m.random.IntN(len(m.jobs))
	j := m.jobs[i]
	if j.receipt == (Receipt{}) {
		return
	}
	list := []Settlement{{Action: choose(m, Delete, Delete, Reject, Release, Extend), Receipt: j.receipt, Duration: time.Second, Snooze: choose(m, true, false)}}
	s := &list[0]
	if s.Action == Release {
		s.PauseGroup = choose(m, 0, 0, 3*time.Second)
	}
	capped := j.group != "" && !m.inFlight(j) && m.settings.GroupMaxInFlight > 0 && m.inFlightOf(j.group) >= m.settings.GroupMaxInFlight
	must(0, m.Settle("q", list))
	switch refused := s.Action == Extend && (capped || !j.held); {
	case refused != (s.Outcome != Done):
		m.t.Fatalf("action %d on %+v is %s", s.Action, j, s.Outcome)
	case refused:
	case s.Action == Delete || s.Action == Reject:
		m.remove(func(o *job) bool { return o == j })
	default:
		j.held, j.hidden, m.pausedUntil[j.group] = s.Action == Extend, m.Now.Add(s.Duration), max(m.pausedUntil[j.group], m.Now.Add(s.PauseGroup))
	}
}

func (m *jobsModel) remove(match func(*job) bool) {
	m.jobs = slices.DeleteFunc(m.jobs, match)
	maps.DeleteFunc(m.passedOver, func(group string, _ int) bool { return m.count(func(j *job) bool { return j.group == group }) == 0 })
}

// moveOne gives a job another time, which ends its latest delivery for good.
func (m *jobsModel) moveOne() {
	if len(m.jobs) == 0 {
		return
	}
	j, delay := choose(m, m.jobs...), choose(m, 0, 2*time.Second)
	_, err := m.Reschedule("q", j.id, 0, choose(m, When{Delay: delay}, When{At: m.onWall(m.Now).Add(delay)}))
	if (err != nil) != m.inFlight(j) {
		m.t.Fatalf("moving %+v gives %v", j, err)
	}
	if err != nil {
		return
	}
	if j.receipt == (Receipt{}) && (j.hidden > m.Now || delay > 0) {
		j.born = m.Now.Add(delay)
	}
	j.held, j.hidden = false, m.Now.Add(delay)
}

func (m *jobsModel) cancelValue() {
	work := &job{group: choose(m, "", "a"), unique: "u"}
	if n, _, _ := m.CancelUnique("q", work.group, work.unique); n != m.count(work.sameWork) {
		m.t.Fatalf("cancelling %+v removes %d", work, n)
	}
	m.remove(work.sameWork)
	delete(m.owed, [2]string{work.group, work.unique})
}

func TestJobsFollowTheirModel(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := &jobsModel{
				rig: newRig(t), random: rand.New(rand.NewPCG(seed, 0)), settings: DefaultSettings(),
				deliveredAt: map[string]Time{}, pausedUntil: map[string]Time{}, owed: map[[2]string]bool{}, passedOver: map[string]int{},
			}
			m.settings.GroupRate, m.settings.GroupMaxInFlight = choose(m, 0, 0, 1.0), choose(m, 0, 1, 2)
			m.settings.GroupMaxMessages, m.settings.StrictPriority = 12, choose(m, true, false, false)
			must(m.Create(Queue, "q", m.settings))
			pass := func() { m.wait(time.Second) }
			crash := func() { m.commit(); m.crash(); clear(m.passedOver) }
			for range 1000 {
				choose(m, m.sendOne, m.sendOne, m.sendOne, m.receive, m.receive, m.settleOne, m.settleOne, m.settleOne, m.settleOne, pass,
					choose(m, m.takeCheckpoint, crash, m.commit, m.moveOne, m.moveOne, m.cancelValue))()
				m.catchUp()
			}
			m.verify()
			for left := 10_000; len(m.jobs) > 0; left-- {
				if choose(m, m.receive, m.settleOne, m.settleOne, pass)(); left == 0 {
					t.Fatalf("%+v never ends", m.jobs[0])
				}
				m.catchUp()
			}
			if len(m.owed) > 0 {
				t.Errorf("the last send was followed by no run: %v", m.owed)
			}
		})
	}
}
