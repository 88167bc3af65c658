package queue

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// The model is one queue as a plain list, in the order of sending.
type modelMessage struct {
	id       ID
	group    string
	born     Time
	hidden   Time // until
	held     bool
	attempts uint32
	delivery int // which of the test's deliveries is its latest
	received Time
}

type model struct {
	*rig
	settings Settings
	messages []modelMessage
	synced   []modelMessage // as of the last commit
	handed   []Delivery     // every delivery so far, numbered from 1
	keys     map[string]modelMessage
}

func (m *model) ready(msg *modelMessage) bool { return msg.hidden <= m.Now }

func (m *model) deliverable() (ids []ID) {
	blocked := map[string]bool{}
	for _, msg := range m.messages {
		if !m.ready(&msg) {
			blocked[msg.group] = m.settings.FIFO
		} else if !blocked[msg.group] {
			ids = append(ids, msg.id)
		}
	}
	return ids
}

func (m *model) index(id ID) int {
	return slices.IndexFunc(m.messages, func(msg modelMessage) bool { return msg.id == id })
}

// answer stands for an OK: everything so far is committed.
func (m *model) answer() {
	m.commit()
	m.synced = slices.Clone(m.messages)
}

func seconds(t *rapid.T, label string, most int) time.Duration {
	return time.Duration(rapid.IntRange(0, most).Draw(t, label)) * time.Second
}

func (m *model) sendSome(t *rapid.T) {
	for range rapid.IntRange(1, 5).Draw(t, "count") {
		msg := Message{
			Group: rapid.SampledFrom([]string{"", "", "a", "b", "c"}).Draw(t, "group"),
			Key:   rapid.SampledFrom([]string{"", "", "", "k", "l"}).Draw(t, "key"),
			Delay: max(0, seconds(t, "delay", 20)-15*time.Second),
		}
		sent := must(m.send(Queue, "q", msg))[0]
		first, seen := m.keys[msg.Key]
		if repeat := seen && msg.Key != "" && m.Now.Sub(first.born) < m.settings.KeyWindow; sent.Repeat != repeat || repeat && sent.ID != first.id {
			t.Fatalf("sent %+v; the key's first use was %+v", sent, first)
		}
		if !sent.Repeat {
			due := m.Now.Add(msg.Delay)
			m.messages = append(m.messages, modelMessage{id: sent.ID, group: msg.Group, born: due, hidden: due})
			m.keys[msg.Key] = modelMessage{id: sent.ID, born: m.Now}
		}
	}
	m.answer()
}

func (m *model) receive(t *rapid.T) {
	want := Want{Max: rapid.IntRange(1, 6).Draw(t, "max"), Visibility: time.Second + seconds(t, "visibility", 8)}
	open := m.deliverable()
	got := must(m.Receive("q", want, nil))
	if len(got.Deliveries) != min(want.Max, len(open)) {
		t.Fatalf("received %d of %d, with %d deliverable", len(got.Deliveries), want.Max, len(open))
	}
	for _, d := range got.Deliveries {
		at := slices.Index(open, d.ID)
		if at < 0 {
			t.Fatalf("%s is not deliverable", d.ID)
		}
		msg := &m.messages[m.index(d.ID)]
		if m.settings.FIFO && slices.ContainsFunc(open[:at], func(id ID) bool { return m.messages[m.index(id)].group == msg.group }) {
			t.Fatalf("%s overtakes an earlier message of its group", d.ID)
		}
		open, m.handed = slices.Delete(open, at, at+1), append(m.handed, d)
		msg.hidden, msg.held, msg.attempts, msg.delivery = m.Now.Add(want.Visibility), true, msg.attempts+1, len(m.handed)
		msg.received = m.Now
		if d.Attempts != msg.attempts {
			t.Fatalf("%s has %d attempts, want %d", d.ID, d.Attempts, msg.attempts)
		}
	}
	if got.Needs >= m.start {
		m.answer()
	} else if m.settings.FIFO && len(got.Deliveries) > 0 {
		t.Fatal("a FIFO delivery does not wait for its commit")
	}
}

func (m *model) settleOne(t *rapid.T) {
	if len(m.handed) == 0 {
		return
	}
	n := len(m.handed) - rapid.IntRange(0, min(10, len(m.handed)-1)).Draw(t, "back")
	d := m.handed[n-1]
	list := []Settlement{{Action: Action(rapid.IntRange(0, 2).Draw(t, "action")), Receipt: d.Receipt, Duration: seconds(t, "for", 4)}}
	must(0, m.Settle("q", list))

	i, want := m.index(d.ID), Done
	switch {
	case i < 0:
		want = Gone
	case m.messages[i].delivery > n:
		want = Stale
	case m.lapsed(i, n, list[0].Action):
		want = Lapsed
	case list[0].Action == Delete:
		m.messages = slices.Delete(m.messages, i, i+1)
	default:
		msg := &m.messages[i]
		msg.hidden, msg.held, msg.attempts, msg.delivery = m.Now.Add(list[0].Duration), list[0].Action == Extend, d.Attempts, n
	}
	if list[0].Outcome != want {
		t.Fatalf("the outcome is %s, want %s", list[0].Outcome, want)
	}
	m.answer()
}

// lapsed says whether the test's nth delivery, of message i, is over for good.
func (m *model) lapsed(i, n int, action Action) bool {
	msg := &m.messages[i]
	head := &m.messages[slices.IndexFunc(m.messages, func(o modelMessage) bool { return o.group == msg.group })]
	behind := m.settings.FIFO && head != msg
	switch {
	case action == Release:
		return false
	case behind && head.received != msg.received:
		return true
	case action == Delete:
		return false
	}
	released := msg.delivery == n && !msg.held
	return released || behind && m.ready(msg) && (!head.held || m.ready(head))
}

func (m *model) cancel(t *rapid.T) {
	if len(m.messages) > 0 {
		i := rapid.IntRange(0, len(m.messages)-1).Draw(t, "which")
		if !must(m.Cancel(Queue, "q", m.messages[i].id, 0)) {
			t.Fatalf("%s is not there to cancel", m.messages[i].id)
		}
		m.messages = slices.Delete(m.messages, i, i+1)
		m.answer()
	}
}

func (m *model) compare(t *rapid.T) {
	m.catchUp()
	m.messages = slices.DeleteFunc(m.messages, func(msg modelMessage) bool {
		return m.settings.Retention > 0 && m.Now.Sub(msg.born) >= m.settings.Retention
	})
	var want, got [statuses][]string
	for _, msg := range m.messages {
		status := Delayed
		if m.ready(&msg) {
			status = Ready
		} else if msg.held {
			status = InFlight
		}
		want[status] = append(want[status], fmt.Sprint(msg.id, "#", msg.attempts))
	}
	for status := range statuses {
		for _, d := range must(m.Peek(Queue, "q", status, 0, MaxReceiveCount)) {
			got[status] = append(got[status], fmt.Sprint(d.ID, "#", d.Attempts))
		}
		if !slices.Equal(got[status], want[status]) {
			t.Fatalf("%s are %v, want %v", status, got[status], want[status])
		}
	}
}

func checkAgainstModel(t *testing.T, fifo bool) {
	rapid.Check(t, func(rt *rapid.T) {
		m := &model{rig: newRig(t), settings: DefaultSettings(), keys: map[string]modelMessage{}}
		m.settings.FIFO, m.settings.KeyWindow = fifo, 10*time.Second
		m.settings.Retention = rapid.SampledFrom([]time.Duration{0, 25 * time.Second}).Draw(rt, "retention")
		must(m.Create(Queue, "q", m.settings))
		m.answer()
		for range 4 { // rapid's runs are short on their own
			rt.Repeat(map[string]func(*rapid.T){
				"":           m.compare,
				"send":       m.sendSome,
				"receive":    m.receive,
				"settle":     m.settleOne,
				"settle too": m.settleOne,
				"cancel":     m.cancel,
				"wait":       func(t *rapid.T) { m.wait(seconds(t, "wait", 5)) },
				"checkpoint": func(*rapid.T) { m.answer(); m.takeCheckpoint() },
				"crash":      func(*rapid.T) { m.crash(); m.messages = slices.Clone(m.synced) },
			})
		}
		m.verify()
	})
}

func TestStandardQueueFollowsModel(t *testing.T) { checkAgainstModel(t, false) }

func TestFIFOOrderHoldsUnderReleasesTimeoutsAndCrashes(t *testing.T) { checkAgainstModel(t, true) }
