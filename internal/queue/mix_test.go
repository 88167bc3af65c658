package queue

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// A mix makes every kind of call, under every kind of setting, at the ends of
// their ranges. Any may be refused.
type mix struct {
	*rig
	random *rand.Rand
	handed []handed

	snapshot *Snapshot // taken at the last verify, and encoded at once
	encoded  []byte
}

type handed struct {
	queue string
	Delivery
}

func oneOf[T any](m *mix, choices ...T) T { return choices[m.random.IntN(len(choices))] }

func (m *mix) name() string { return oneOf(m, "a", "b", "c") }
func (m *mix) kind() Kind   { return oneOf(m, Queue, Queue, Queue, Topic) }
func (m *mix) seldom() bool { return m.random.IntN(5) == 0 }

func (m *mix) period(limit time.Duration) time.Duration {
	return oneOf(m, 0, 0, 0, 1, time.Millisecond, time.Second, time.Minute, limit)
}

func (m *mix) rate() float64 { return oneOf(m, 0, 0, MinRate, 3, MaxRate) }

func (m *mix) adjust(s *Settings) error {
	oneOf(m,
		func() { s.Visibility, s.KeyWindow = m.period(MaxHold), m.period(7*day) },
		func() { s.Delay = m.period(MaxDelay) },
		func() { s.Retention = m.period(3650 * day) },
		func() { s.Backoff, s.MaxBackoff = m.period(MaxDelay), m.period(MaxDelay) },
		func() { s.Rate, s.MaxInFlight = m.rate(), oneOf(m, 0, 2, math.MaxInt) },
		func() { s.MaxAttempts, s.DeadLetter = oneOf(m, 1, 1, 2, math.MaxInt), m.name() },
		func() {
			s.MaxMessages, s.MaxBytes = oneOf[int64](m, 0, 3, math.MaxInt64), oneOf[int64](m, 0, 9, math.MaxInt64)
		},
		func() { s.MaxAttempts, s.DeadLetter = 0, oneOf(m, "", m.name()) },
		func() { s.GroupRate, s.GroupMaxInFlight = m.rate(), oneOf(m, 0, 1, math.MaxInt) },
		func() { s.GroupMaxMessages, s.StrictPriority = oneOf[int64](m, 0, 2, math.MaxInt64), m.seldom() },
		func() { s.History = oneOf(m, 0, day, day) },
		func() { s.Paused, s.DropUnheard = m.seldom(), m.seldom() },
	)()
	return nil
}

func (m *mix) create() {
	settings := DefaultSettings()
	settings.FIFO, settings.Ephemeral = oneOf(m, true, false), m.seldom()
	_, _ = m.Create(m.kind(), m.name(), settings)
}

func (m *mix) sendSome() {
	messages := make([]Message, m.random.IntN(5))
	for i := range messages {
		messages[i] = Message{
			Body: []byte("m"), Key: oneOf(m, "", "", "k"), KeyPerGroup: m.seldom(), Group: oneOf(m, "", "g", "h"),
			Delay: oneOf(m, 0, m.period(MaxDelay)), NoQueueDelay: m.seldom(), Skip: oneOf(m, nil, nil, []string{m.name()}),
			Attempts: oneOf[uint32](m, 0, 0, 0, MaxImportedAttempts),
		}
		if m.seldom() {
			messages[i].Priority = oneOf(m, MinPriority, 1, MaxPriority)
		}
		if m.seldom() {
			messages[i].Unique, messages[i].IfPending = oneOf(m, "u", "v"), oneOf(m, Keep, Replace, Skip)
		}
		if messages[i].IfPending == Replace {
			messages[i].MaxWait = m.period(MaxDelay)
		}
	}
	_, _ = m.send(m.kind(), m.name(), messages...)
}

func (m *mix) receive() {
	name, before := m.name(), m.End()
	want := Want{Max: oneOf(m, 1, 3, MaxReceiveCount), Visibility: m.period(MaxHold), NoQueueVisibility: m.seldom(), HoldLimit: m.period(MaxHold), OnePerGroup: m.seldom(), Worker: oneOf(m, "", "w")}
	got, err := m.Receive(name, want, nil)
	if err == nil && len(got.Deliveries) == 0 && got.RetryAt <= m.Now && m.End() == before {
		m.t.Fatalf("a receiver of %s is to try again at once, but nothing was done", name)
	}
	for _, d := range got.Deliveries {
		m.handed = append(m.handed, handed{name, d})
	}
}

func (m *mix) useReceipts() {
	if len(m.handed) == 0 {
		return
	}
	recent := m.handed[max(0, len(m.handed)-6):]
	first := oneOf(m, recent...)
	if m.seldom() {
		_, _ = m.Cancel(m.kind(), m.name(), first.ID, oneOf(m, 0, first.Sequence))
	}
	if m.seldom() {
		_, _ = m.Reschedule(first.queue, first.ID, 0, When{Delay: m.period(MaxDelay)})
	}
	var list []Settlement
	for _, h := range []handed{first, oneOf(m, recent...), oneOf(m, recent...)} {
		list = append(list, Settlement{
			Action: oneOf(m, Delete, Release, Release, Extend, Discard, Reject), Receipt: h.Receipt, Duration: m.period(MaxHold),
			Error: oneOf(m, "", "boom\xff", strings.Repeat(m.name(), maxErrorInMemory+1)), Result: oneOf(m, "", "done"), OnlyInFlight: m.seldom(), Exact: m.seldom(), Snooze: m.seldom(), DefaultBackoff: m.seldom(),
			PauseGroup: oneOf(m, 0, 0, m.period(MaxGroupPause)),
		})
	}
	_ = m.Settle(first.queue, list)
}

// moveWaiting takes messages from anywhere in a queue, also ones that were never delivered.
func (m *mix) moveWaiting() {
	name := m.name()
	if shown, _ := m.Peek(Queue, name, AnyStatus, 0, 20); len(shown) > 0 {
		if d := oneOf(m, shown...); m.seldom() {
			_, _ = m.Cancel(Queue, name, d.ID, d.Sequence)
		} else {
			_, _ = m.Reschedule(name, d.ID, d.Sequence, When{Delay: oneOf(m, 0, m.period(MaxDelay))})
		}
	}
}

func (m *mix) administer() {
	oneOf(m,
		func() { _ = m.Drop(m.kind(), m.name()) },
		func() { _, _ = m.Purge(m.kind(), m.name(), m.seldom()) },
		func() {
			_ = m.Subscribe(m.name(), Subscription{Queue: m.name(), Wrapped: m.seldom(), Outlives: !m.seldom()})
		},
		func() { _ = m.Subscribe(m.name(), Subscription{Queue: m.name(), Notes: map[string]string{"n": "v"}}) },
		func() { _, _ = m.Unsubscribe(m.name(), m.name()) },
		func() { _, _ = m.StartRedrive(m.name(), oneOf(m, "", m.name()), m.rate()) },
		func() { _, _ = m.CancelRedrive(m.name(), 0) },
		func() {
			_ = m.OverrideGroup(m.name(), "g", GroupOverride{Rate: oneOf(m, nil, new(m.rate())), MaxInFlight: oneOf(m, nil, new(0), new(1)), Paused: m.seldom(), PushURL: oneOf(m, "", "http://a/")})
		},
		func() { _ = m.ResetGroup(m.name(), "g") },
		func() { _, _ = m.RescheduleUnique(m.name(), oneOf(m, "", "g"), "u", When{Delay: m.period(MaxDelay)}) },
		func() { _, _, _ = m.CancelUnique(m.name(), oneOf(m, "", "g"), "u") },
		m.takeCheckpoint,
		func() { m.crash(); m.DropEphemeral() },
	)()
}

// runTimers fails if they never rest, or rest with work undone.
func (m *mix) runTimers() {
	m.noteChanges()
	for steps := 0; m.NextDue() <= m.Now; steps++ {
		if steps == maxStep {
			m.t.Fatal("the timers spin")
		}
		m.RunTimers()
		m.noteChanges()
	}
	for _, q := range m.state.byID {
		if due := m.nextDue(q); due < m.NextDue() {
			m.t.Fatalf("%s %s has work before the next timer", q.Kind, q.Name)
		}
	}
}

// verifyErrors reads every error that lies in the log.
func (m *mix) verifyErrors() {
	live := maps.Collect(m.state.Snapshot().Records)
	for _, q := range m.state.byID {
		q.eachMessage(func(t *tracked) {
			errors := []errorText{t.details().lastError}
			for _, try := range t.details().tries {
				errors = append(errors, try.error)
			}
			for _, e := range errors {
				if at := e.stored; at.Size > 0 && (live[at.Position] != at.Size || len(m.content(&Delivery{Position: at.Position, Size: at.Size}).Body) <= maxErrorInMemory) {
					m.t.Fatalf("the error at %d is not kept", at.Position)
				}
			}
		})
	}
}

// verifySnapshot fails if the last snapshot has changed along with the state, and takes the next.
func (m *mix) verifySnapshot() {
	encode := func() []byte {
		var out bytes.Buffer
		must(0, m.snapshot.Encode(&out))
		return out.Bytes()
	}
	if m.snapshot != nil && !bytes.Equal(encode(), m.encoded) {
		m.t.Fatal("a snapshot has changed since it was taken")
	}
	m.snapshot = m.state.Snapshot()
	m.encoded = encode()
}

// verifyPrepared fails if a queue has changed without losing its prepared snapshot, and prepares them all.
func (m *mix) verifyPrepared() {
	if len(m.state.roster.queues) != len(m.state.byID) {
		m.t.Fatalf("the roster has %d of %d", len(m.state.roster.queues), len(m.state.byID))
	}
	for _, q := range m.state.byID {
		if m.state.roster.queues[q.slot] != q {
			m.t.Fatalf("%s %s is not in its slot", q.Kind, q.Name)
		}
		if f := m.state.roster.frozen[q.slot]; f != nil && (f.ID != q.ID || f.NextSeq != q.NextSeq || f.Counts != q.Counts || f.Round != q.Round || f.size() != q.size() || f.keys.size != q.keys.size ||
			f.overrides.size != q.overrides.size || f.groupTimes.size != q.groupTimes.size || len(f.Subscriptions) != len(q.Subscriptions) || len(f.Orphans) != len(q.Orphans)) {
			m.t.Fatalf("%s %s has changed untouched", q.Kind, q.Name)
		}
	}
	m.state.PrepareSnapshot(0)
}

// verifyFormatOne fails if the state holds anything that format 1 lacks.
func (m *mix) verifyFormatOne() {
	checkpoint := string(encoded(m.state))
	for _, key := range []string{"format", "snoozed", "undeliverable", "outlives", "orphans", "shown", "overheard", "skipped", "missing", "from",
		"group_rate", "group_max_in_flight", "group_max_messages", "strict_priority", "rejected", "replaced", "since", "round", "shifts"} {
		if strings.Contains(checkpoint, `"`+key+`":`) {
			m.t.Fatalf("a state of format 1 has %q", key)
		}
	}
	for _, q := range m.state.byID {
		if q.parked.size+q.packedSize()-q.packed[plainBacklog].size+q.overrides.size+q.groupTimes.size+q.uniques.size > 0 {
			m.t.Fatalf("%s has state that a member of format 1 could not take over", q.Name)
		}
	}
}

func TestNoMixOfCallsBreaksTheStateOrItsTimers(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := &mix{rig: newRigOfFormatOne(t), random: rand.New(rand.NewPCG(seed, 0))}
			m.StepSize = []int{1, 2, maxStep}[seed%3]
			configure := func() { _ = m.Configure(m.kind(), m.name(), m.adjust) }
			pass := func() { m.jump(oneOf(m, m.period(MaxHold), m.period(10*day))) }
			for step := range 600 {
				if step == int(seed%4)*100 {
					m.verifyFormatOne()
					m.RaiseFormat(Format)
				}
				oneOf(m, m.create, configure, m.sendSome, m.sendSome, m.receive, m.receive, m.useReceipts, m.moveWaiting, m.administer, pass)()
				if m.noteChanges(); !m.seldom() {
					m.runTimers()
				}
				if m.verifyPrepared(); step%20 == 19 {
					verifyIndexes(t, m.state)
				}
				if step%100 == 99 {
					m.verify()
					m.verifyErrors()
					m.verifySnapshot()
				} else if m.seldom() {
					m.commit()
				}
			}
		})
	}
}
