package queue

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

// More messages than one step of timers touches.
const manyMessages = 3*maxStep + 7

func crowded(t *testing.T, settings Settings) *rig {
	r := newRig(t)
	must(r.Create(Queue, "dead", DefaultSettings()))
	must(r.Create(Queue, "q", settings))
	must(r.send(Queue, "q", make([]Message, manyMessages)...))
	return r
}

// jump passes time without running timers, as a stop does.
func (r *rig) jump(d time.Duration) { r.Moment = Moment{r.Now.Add(d), r.Wall + int64(d)} }

func TestNothingPastRetentionIsDeliveredWhileExpiryCatchesUp(t *testing.T) {
	settings := DefaultSettings()
	settings.Retention = time.Minute
	r := crowded(t, settings)
	r.jump(time.Minute)
	steps := 0
	for got := (Received{RetryAt: r.Now}); got.RetryAt <= r.Now; steps++ {
		if got = must(r.Receive("q", Want{Max: 1}, nil)); len(got.Deliveries) > 0 {
			t.Fatal("an expired message was delivered")
		}
	}
	if info := must(r.Info(Queue, "q")); steps != 4 || info.Expired != manyMessages {
		t.Errorf("%d expired in %d steps", info.Expired, steps)
	}
	r.verify()
}

func TestManyMessagesAreDeadLetteredAndRedrivenOnce(t *testing.T) {
	settings := DefaultSettings()
	settings.MaxAttempts, settings.DeadLetter = 1, "dead"
	r := crowded(t, settings)
	ids := func() (ids []ID) {
		for _, d := range must(r.Receive("q", Want{Max: MaxReceiveCount}, nil)).Deliveries {
			ids = append(ids, d.ID)
		}
		return ids
	}
	before := ids()
	r.wait(time.Minute)
	for must(r.Receive("q", Want{Max: 10}, nil)).RetryAt <= r.Now {
		continue
	}
	if info := must(r.Info(Queue, "dead")); info.Ready != manyMessages {
		t.Fatalf("%d dead letters", info.Ready)
	}
	must(r.StartRedrive("dead", "", 0))
	must(r.Info(Queue, "dead")) // takes one step
	r.commit()
	r.crash()
	if after := ids(); len(after) != manyMessages || !slices.Equal(after, before) {
		t.Errorf("%d came back", len(after))
	}
	r.verify()
}

func TestATopicHandsOutALongBacklogInOrder(t *testing.T) {
	r := newRig(t)
	must(r.Create(Topic, "t", DefaultSettings()))
	must(r.Create(Queue, "q", DefaultSettings()))
	sent := must(r.send(Topic, "t", make([]Message, manyMessages)...))
	must(0, r.Subscribe("t", Subscription{Queue: "q"}))
	sent = append(sent, must(r.send(Topic, "t", Message{}))...)
	r.catchUp()
	got := must(r.Receive("q", Want{Max: MaxReceiveCount}, nil))
	if !slices.EqualFunc(got.Deliveries, sent, func(d Delivery, s Sent) bool { return d.ID == s.ID }) {
		t.Errorf("received %d of %d, or out of order", len(got.Deliveries), len(sent))
	}
	if got.Needs < sent[len(sent)-1].ID.position() {
		t.Error("the deliveries do not wait for the move")
	}
	r.verify()
}

func TestATopicWithOnlyEphemeralReadersKeepsItsBacklogButDoesNotGrow(t *testing.T) {
	r, passing := newRig(t), DefaultSettings()
	passing.Ephemeral = true
	must(r.Create(Topic, "t", DefaultSettings()))
	var unheard []Sent
	for range 2 {
		unheard = append(unheard, must(r.send(Topic, "t", make([]Message, MaxOverheard+1)...))...)
		must(r.Create(Queue, "tail", passing))
		must(0, r.Subscribe("t", Subscription{Queue: "tail"}))
		for range 2 {
			must(r.send(Topic, "t", make([]Message, manyMessages)...))
			r.catchUp()
		}
		if got := must(r.Info(Queue, "tail")).Ready; got != MaxOverheard+1+2*manyMessages {
			t.Errorf("the reader got %d", got)
		}
		must(0, r.Drop(Queue, "tail"))
	}
	r.verify()
	if got := must(r.Info(Topic, "t")).Ready; got != len(unheard)+MaxOverheard {
		t.Errorf("the topic keeps %d", got)
	}
	for _, sent := range unheard {
		if _, found := r.state.byName[Topic]["t"].find(sent.Sequence); !found {
			t.Fatalf("message %d, which came while nobody listened, is gone", sent.Sequence)
		}
	}
}

func (id ID) position() uint64 { return uint64(id) - testStore }

func TestSalvageKeepsWhatALostBatchDidNotHold(t *testing.T) {
	r := newRig(t)
	must(r.Create(Queue, "q", DefaultSettings()))
	must(r.send(Queue, "q", Message{Body: []byte("lost")}))
	r.commit()
	must(r.send(Queue, "q", Message{Body: []byte("deleted")}, Message{Body: []byte("kept")}))
	for _, d := range must(r.Receive("q", Want{Max: 2}, nil)).Deliveries {
		must(0, r.Settle("q", []Settlement{{Receipt: d.Receipt}}))
	}
	r.commit()

	second := r.log[r.batches[1][0]:r.batches[1][1]]
	if NewState(testStore).Apply(second, uint64(r.batches[1][0])) == nil {
		t.Error("Apply takes a log with a gap")
	}
	s := NewState(testStore)
	must(0, s.Salvage(second, uint64(r.batches[1][0])))
	held := slices.Collect(s.Snapshot().Holdings)
	if len(held) != 1 || held[0].Name != "recovered-1" || string(r.content(&Delivery{Position: held[0].Position, Size: held[0].Size}).Body) != "kept" {
		t.Errorf("salvaged %+v", held)
	}
}

func TestABusyQueueKeepsItsTurnAtTheTimers(t *testing.T) {
	r := crowded(t, DefaultSettings())
	must(r.Create(Queue, "busy", DefaultSettings()))
	must(r.Create(Topic, "t", DefaultSettings()))
	must(0, r.Subscribe("t", Subscription{Queue: "busy"}))
	must(r.send(Topic, "t", Message{Delay: time.Microsecond}))
	must(r.StartRedrive("q", "dead", 0))
	for range 3 {
		must(r.send(Topic, "t", Message{}))
		r.noteChanges()
		r.jump(time.Millisecond)
		r.RunTimers()
		r.noteChanges()
		r.jump(time.Millisecond)
	}
	if r.state.byName[Queue]["busy"].count(Delayed) != 0 {
		t.Error("a delay does not end while another queue is redriven")
	}
}

func TestSizeCoversACheckpointFullOfText(t *testing.T) {
	long := strings.Repeat("x", MaxErrorLength)
	r := newRig(t)
	check := func(what string) {
		t.Helper()
		if estimate, size := r.state.Size(), len(encoded(r.state)); estimate < int64(size) || estimate > 2*int64(size) {
			t.Errorf("with %s, a checkpoint of %d bytes is put at %d", what, size, estimate)
		}
	}
	settings := DefaultSettings()
	settings.Tags = map[string]string{"long": long}
	must(r.Create(Queue, "q", settings))
	check("tags")
	must(r.Create(Topic, "t", DefaultSettings()))
	must(0, r.Subscribe("t", Subscription{Queue: "q", Notes: map[string]string{"filter": long}}))
	check("a subscription")
	must(r.send(Queue, "q", make([]Message, 10)...))
	for _, d := range must(r.Receive("q", Want{Max: 10}, nil)).Deliveries {
		must(0, r.Settle("q", []Settlement{{Action: Release, Receipt: d.Receipt, Error: long}}))
	}
	check("error texts")
	must(r.Purge(Queue, "q", false))
	must(r.Unsubscribe("t", "q"))
	check("neither")
}

// At the end of their range attempts would stand still, and so would receipts.
func TestAnImportLeavesAttemptsRoomToRise(t *testing.T) {
	if _, err := crowded(t, DefaultSettings()).send(Queue, "q", Message{Attempts: math.MaxUint32}); !errors.Is(err, ErrInvalid) {
		t.Errorf("got %v", err)
	}
}
