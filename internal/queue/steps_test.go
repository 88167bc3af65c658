package queue

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// inBoundedSteps runs call and then the timers, and fails if one turn at the lock
// applies more than a few steps' worth. It returns the number of turns.
func (r *rig) inBoundedSteps(call func()) (turns int) {
	r.t.Helper()
	for ; turns == 0 || r.NextDue() <= r.Now; turns, call = turns+1, r.RunTimers {
		r.state.ResetEffort()
		call()
		if r.noteChanges(); r.state.Effort() > 3*maxStep*shelfEffort {
			r.t.Fatalf("turn %d is put at %s", turns, r.state.Effort())
		}
	}
	return turns
}

func wideTopic(t *testing.T, subscribers int, settings Settings) *rig {
	r := newRig(t)
	must(r.Create(Topic, "t", DefaultSettings()))
	for i := range subscribers {
		must(r.Create(Queue, fmt.Sprint("q", i), settings))
		must(0, r.Subscribe("t", Subscription{Queue: fmt.Sprint("q", i)}))
	}
	r.catchUp()
	return r
}

func numbered(count int, message func(i int) Message) (messages []Message) {
	for i := range count {
		messages = append(messages, message(i))
	}
	return messages
}

func (r *rig) wantIDs(name string, sent []Sent) {
	r.t.Helper()
	got := must(r.Peek(Queue, name, AnyStatus, 0, MaxReceiveCount))
	if !slices.EqualFunc(got, sent, func(d Delivery, s Sent) bool { return d.ID == s.ID }) {
		r.t.Fatalf("%s has %d of %d messages, or out of order", name, len(got), len(sent))
	}
}

func TestALargeFanOutGoesInStepsAndReachesEachSubscriberOnce(t *testing.T) {
	for name, test := range map[string]struct {
		subscribers, count int
		message            func(int) Message
	}{
		"plain":            {40, 2500, func(int) Message { return Message{} }},
		"a group each":     {30, 400, func(i int) Message { return Message{Group: fmt.Sprint(i)} }},
		"delayed":          {30, 400, func(int) Message { return Message{Delay: time.Hour} }},
		"unique":           {1200, 3, func(i int) Message { return Message{Unique: fmt.Sprint(i)} }},
		"many subscribers": {2500, 1, func(int) Message { return Message{Key: "k"} }},
	} {
		t.Run(name, func(t *testing.T) {
			r := wideTopic(t, test.subscribers, DefaultSettings())
			var sent []Sent
			turns := r.inBoundedSteps(func() {
				sent = must(r.send(Topic, "t", numbered(test.count, test.message)...))
				sent = append(sent, must(r.send(Topic, "t", Message{}))...) // it must not overtake
			})
			if !sent[0].InTopic || turns < 3 || must(r.Info(Topic, "t")).HandedOut != uint64(len(sent)) {
				t.Errorf("%d turns for %+v", turns, sent[0])
			}
			for i := range test.subscribers {
				r.wantIDs(fmt.Sprint("q", i), sent)
			}
			r.verify()
		})
	}
}

func TestARoundGoesOnAfterACrashAndPastChangesOfSubscribers(t *testing.T) {
	const subscribers = 40
	r := wideTopic(t, subscribers, DefaultSettings())
	sent := must(r.send(Topic, "t", numbered(300, func(int) Message { return Message{Group: "g", Skip: []string{"q20"}} })...))
	for step := 0; r.HandOut("t", sent[len(sent)-1].Sequence); step++ {
		switch r.takeCheckpoint(); step {
		case 1:
			must(0, r.Drop(Queue, "q0"))
			must(r.Unsubscribe("t", "q39"))
		case 2, 4:
			now := r.Moment
			r.HandOut("t", 0) // this step is forgotten
			r.Decider = NewDecider(r.recovered(r.checkpoint, r.covered), r.term+1, uint64(len(r.log)))
			r.Moment = now
		}
	}
	for i := 1; i < subscribers; i++ {
		r.wantIDs(fmt.Sprint("q", i), sent[:flag(i != 20 && i != 39, 300)])
	}
	r.verify()
}

func TestASubscribersCapsCountWhatItsTopicHasYetToHandOut(t *testing.T) {
	for name, limit := range map[string]func(*rig){
		"of the queue": func(r *rig) {
			must(0, r.Configure(Queue, "q29", func(s *Settings) error { s.MaxMessages = 500; return nil }))
		},
		"of each group": func(r *rig) {
			must(0, r.Configure(Queue, "q29", func(s *Settings) error { s.GroupMaxMessages = 500; return nil }))
		},
		"of one group": func(r *rig) { must(0, r.OverrideGroup("q29", "g", GroupOverride{MaxMessages: new(int64(500))})) },
	} {
		r := wideTopic(t, 30, DefaultSettings())
		limit(r)
		send := func(count int) error {
			_, err := r.send(Topic, "t", slices.Repeat([]Message{{Group: "g"}}, count)...)
			return err
		}
		if tooMany, first, second, last := send(501), send(300), send(201), send(200); !errors.Is(tooMany, ErrFull) || first != nil || !errors.Is(second, ErrFull) || last != nil {
			t.Errorf("the cap %s: got %v, %v, %v and %v", name, tooMany, first, second, last)
		}
		if r.catchUp(); must(r.Info(Queue, "q29")).Ready != 500 || must(r.Info(Queue, "q0")).Ready != 500 {
			t.Errorf("the cap %s: a subscriber has too many or too few", name)
		}
	}
}

func TestANewDelayReachesAFIFOQueuesMessagesInSteps(t *testing.T) {
	r, settings := newRig(t), DefaultSettings()
	settings.FIFO, settings.Delay = true, time.Minute
	must(r.Create(Queue, "q", settings))
	must(r.send(Queue, "q", slices.Repeat([]Message{{Group: "g"}}, manyMessages)...))
	setDelay := func(delay time.Duration) {
		must(0, r.Configure(Queue, "q", func(s *Settings) error { s.Delay = delay; return nil }))
	}
	r.wait(time.Minute - time.Millisecond)
	r.inBoundedSteps(func() {
		setDelay(time.Hour)
		r.jump(time.Second) // the old delay is over for those that the change has not reached
	})
	setDelay(3 * time.Hour)
	setDelay(2 * time.Hour)
	r.verify()
	r.crash()
	r.wait(2*time.Hour - 2*time.Minute)
	if ready := must(r.Info(Queue, "q")).Ready; ready > 0 {
		t.Errorf("%d are ready early", ready)
	}
	r.jump(time.Minute)
	if r.inBoundedSteps(func() {}); must(r.Info(Queue, "q")).Ready != manyMessages {
		t.Error("some are not ready in time")
	}
	r.verify()
}

func TestHoldsDelaysKeysAndRetentionEndInSteps(t *testing.T) {
	r, settings := newRig(t), DefaultSettings()
	settings.Retention = 2 * time.Hour
	must(r.Create(Queue, "q", settings))
	const count = 8 * maxStep
	must(r.send(Queue, "q", numbered(count, func(i int) Message {
		return Message{Key: fmt.Sprint(i), Delay: time.Duration(i%2*(count-i)) * time.Millisecond}
	})...))
	must(r.Receive("q", Want{Max: MaxReceiveCount}, nil))
	for _, want := range []int{count, 0} {
		r.jump(90 * time.Minute)
		q := r.state.byName[Queue]["q"]
		if turns := r.inBoundedSteps(func() {}); turns < count/maxStep || q.count(Ready) != want || q.size() != want || q.keys.size > 0 {
			t.Errorf("after %d turns, %d of %d are ready, and %d keys left", turns, q.count(Ready), q.size(), q.keys.size)
		}
	}
	r.verify()
}

func TestAQueueCanBeDeletedWhileItsDelayIsChanging(t *testing.T) {
	r, settings := newRig(t), DefaultSettings()
	settings.FIFO, settings.Delay = true, time.Minute
	must(r.Create(Queue, "q", settings))
	must(r.send(Queue, "q", slices.Repeat([]Message{{Group: "g"}}, 2*maxStep)...))
	must(0, r.Configure(Queue, "q", func(s *Settings) error { s.Delay = time.Hour; return nil }))
	must(0, r.Drop(Queue, "q"))
	if r.noteChanges(); r.NextDue() != Never {
		t.Fatal("a deleted queue has a timer")
	}
}

func TestAMessageForFewOfManySubscribersGoesStraightToThem(t *testing.T) {
	const subscribers = 2000
	r := wideTopic(t, subscribers, DefaultSettings())
	before := r.End()
	sent := must(r.send(Topic, "t", numbered(10, func(wanted int) (m Message) {
		for i := range subscribers {
			if i != wanted {
				m.Skip = append(m.Skip, fmt.Sprint("q", i))
			}
		}
		if wanted%2 == 1 {
			slices.Reverse(m.Skip)
		}
		return m
	})...))
	if written := r.End() - before; sent[0].InTopic || written > 1000 {
		t.Errorf("ten copies took %d bytes: %+v", written, sent[0])
	}
	for i := range 12 {
		r.wantIDs(fmt.Sprint("q", i), sent[min(i, 10):min(i+1, 10)])
	}
}

// Subscribers come and go, and the broker crashes, between any two steps. One that
// stays gets each of its messages once and in order, and a newcomer to a topic that
// keeps nothing gets none that were sent before.
func TestFanOutsInSmallStepsReachEachSubscriberOnceAndInOrder(t *testing.T) {
	for seed := range uint64(40) {
		m := &mix{rig: newRig(t), random: rand.New(rand.NewPCG(seed, 0))}
		m.StepSize = 1 + int(seed%5)
		topic := DefaultSettings()
		topic.DropUnheard = true
		must(m.Create(Topic, "t", topic))
		var names []string
		owed, made := map[string][]Sent{}, 0
		subscribe := func() {
			settings, name := DefaultSettings(), fmt.Sprint("q", made)
			settings.FIFO, settings.Ephemeral, settings.Delay = m.seldom(), m.seldom(), oneOf(m, 0, 0, time.Hour)
			must(m.Create(Queue, name, settings))
			must(0, m.Subscribe("t", Subscription{Queue: name, Wrapped: m.seldom()}))
			names, made = append(names, name), made+1
		}
		for range 5 {
			subscribe()
		}
		m.commit()
		send := func() {
			plain := m.seldom()
			messages := numbered(1+m.random.IntN(6), func(i int) Message {
				if plain {
					return Message{}
				}
				return Message{Group: oneOf(m, "", "g"), Skip: oneOf(m, nil, nil, []string{oneOf(m, names...)}), Unique: oneOf(m, "", "", fmt.Sprint(m.End(), "-", i))}
			})
			for i, sent := range must(m.send(Topic, "t", messages...)) {
				for _, name := range names {
					if !slices.Contains(messages[i].Skip, name) {
						owed[name] = append(owed[name], sent)
					}
				}
			}
			m.commit()
		}
		replace := func() {
			i := m.random.IntN(len(names))
			must(0, m.Drop(Queue, names[i]))
			names = slices.Delete(names, i, i+1)
			subscribe()
			m.commit()
		}
		step := func() { m.HandOut("t", 0) }
		for range 150 {
			oneOf(m, send, send, step, step, step, step, step, step, replace, oneOf(m, m.takeCheckpoint, m.commit, m.crash))()
			m.noteChanges()
		}
		m.catchUp()
		for _, name := range names {
			m.wantIDs(name, owed[name])
		}
		m.verify()
	}
}

func TestOneFullGroupDoesNotCostALookAtEachMessageForEachSubscriber(t *testing.T) {
	settings := DefaultSettings()
	settings.GroupMaxMessages = 5
	r := wideTopic(t, 2, settings)
	must(r.send(Topic, "t", slices.Repeat([]Message{{Group: "noisy"}}, 5)...))
	for last, want := range map[string]bool{"quiet": true, "noisy": false} {
		var p Prepared
		must(0, p.Prepare(append(numbered(9, func(i int) Message { return Message{Group: fmt.Sprint(i)} }), Message{Group: last}), time.Now()))
		if sure := new(admission{Prepared: &p}).groupsSurelyFit(r.state.byName[Queue]["q0"], r.state.byName[Topic]["t"]); sure != want {
			t.Errorf("with the group %s, it is %v that all fit", last, sure)
		}
	}
}

func TestAValueWithManyMessagesIsCancelledInStepsThatLetNoneThrough(t *testing.T) {
	for _, count := range []int{1, maxStep, maxStep + 1, 3 * maxStep} {
		r := newRig(t)
		must(r.Create(Queue, "q", DefaultSettings()))
		must(r.send(Queue, "q", slices.Repeat([]Message{{Unique: "u", IfPending: Join}}, count)...))
		must(r.Receive("q", Want{Max: 1}, nil))
		other := must(r.send(Queue, "q", Message{Unique: "other", Delay: time.Hour}))
		total := 0
		for more := true; more; {
			removed, left, err := r.CancelUnique("q", "", "u")
			if total, more = total+removed, left; err != nil || removed > maxStep || more != (total < count) {
				t.Fatalf("a step removed %d of %d, and more is %v: %v", removed, count, more, err)
			}
			if got := must(r.Receive("q", Want{Max: 1}, nil)); len(got.Deliveries) > 0 {
				t.Fatalf("one was delivered when %d of %d were gone", total, count)
			}
		}
		r.wantIDs("q", other)
		r.verify()
	}
}

func TestASnapshotCopiesOnlyTheQueuesThatChangedSinceItWasPrepared(t *testing.T) {
	const count = maxStep
	r := newRig(t)
	for i := range count {
		must(r.Create(Queue, fmt.Sprint("q", i), DefaultSettings()))
	}
	steps := 1
	for next := r.state.PrepareSnapshot(0); next != 0; next, steps = r.state.PrepareSnapshot(next), steps+1 {
		must(0, r.Drop(Queue, fmt.Sprint("q", steps))) // a queue that is not prepared moves into its slot
	}
	prepared := slices.Clone(r.state.roster.frozen)
	must(r.send(Queue, "q100", Message{}))
	must(0, r.Drop(Queue, "q200"))
	must(r.Create(Topic, "new", DefaultSettings()))
	snapshot, copied := r.state.Snapshot(), 0
	for _, q := range snapshot.queues {
		copied += int(flag(!slices.Contains(prepared, q), 1))
	}
	if steps < 4 || copied != steps-1+2 {
		t.Errorf("%d steps left %d queues to copy", steps, copied)
	}
	var got bytes.Buffer
	if must(0, snapshot.Encode(&got)); !bytes.Equal(got.Bytes(), encoded(r.state)) || len(snapshot.queues) != len(r.state.byID) {
		t.Error("it differs from a snapshot that was not prepared")
	}
	r.verify()
}

// No fact can show a message to only some of the subscribers, so that is the smallest step.
func TestEphemeralSubscribersAreShownASendInSteps(t *testing.T) {
	settings := DefaultSettings()
	settings.Ephemeral = true
	r := wideTopic(t, 100, settings)
	var sent []Sent
	r.inBoundedSteps(func() { sent = must(r.send(Topic, "t", slices.Repeat([]Message{{Delay: time.Hour}}, 200)...)) })
	r.wantIDs("q0", sent)
	r.wantIDs("q99", sent)
}
