package queue

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
	"time"
)

// busyRig has written every kind of fact, in one batch.
func busyRig(t testing.TB) *rig {
	r := newRigOfFormatOne(t)
	settings := DefaultSettings()
	r.changeDelayOfNewFIFO("old")
	r.RaiseFormat(Format)
	must(r.Create(Queue, "dead", settings))
	must(r.Create(Queue, "gone", settings))
	must(r.Create(Topic, "t", settings))
	must(r.OfferSigningKey("key"))
	must(r.send(Topic, "t", Message{Skip: []string{"dead"}}))
	settings.MaxAttempts, settings.DeadLetter, settings.FIFO = 1, "dead", true
	must(r.Create(Queue, "q", settings))
	must(0, r.Subscribe("t", Subscription{Queue: "q"}))
	must(0, r.Subscribe("t", Subscription{Queue: "gone"}))
	must(r.send(Topic, "t", Message{Key: "k", Group: "g"}, Message{Attempts: 1}, Message{Delay: time.Hour, Group: "late"}))
	got := must(r.Receive("q", Want{Max: 9}, nil)).Deliveries
	must(0, r.Settle("q", []Settlement{{Action: Extend, Receipt: got[0].Receipt}, {Receipt: got[1].Receipt}}))
	r.wait(6 * time.Minute)
	must(r.Receive("q", Want{Max: 9}, nil))
	must(r.StartRedrive("dead", "", 1))
	must(0, r.Configure(Queue, "q", func(s *Settings) error { s.Delay = time.Second; return nil }))
	must(r.Unsubscribe("t", "gone"))
	must(r.Purge(Queue, "gone", true))
	must(0, r.Drop(Queue, "gone"))
	must(r.send(Queue, "dead", Message{Key: "k"}))
	got = must(r.Receive("dead", Want{Max: 1}, nil)).Deliveries
	must(0, r.Settle("dead", []Settlement{{Action: Release, Snooze: true, Receipt: got[0].Receipt}}))

	settings = DefaultSettings()
	must(r.Create(Queue, "gone", settings))
	must(0, r.Subscribe("t", Subscription{Queue: "gone", Outlives: true}))
	must(0, r.Drop(Queue, "gone"))
	must(r.send(Topic, "t", Message{}))
	must(r.Unsubscribe("t", "gone"))
	must(r.Create(Topic, "unheard", settings))
	settings.Ephemeral = true
	must(r.Create(Queue, "passing", settings))
	must(0, r.Subscribe("unheard", Subscription{Queue: "passing"}))
	must(r.send(Topic, "unheard", Message{}))
	r.catchUp()
	unheard := r.state.byName[Topic]["unheard"]
	r.begin(factForgetOverheard, unheard).number(unheard.NextSeq) // no call does this below MaxOverheard messages
	r.apply()

	must(0, r.OverrideGroup("dead", "g", GroupOverride{Rate: new(1.0)}))
	must(r.send(Queue, "dead", Message{Group: "g", Priority: 1}, Message{Unique: "u", Delay: time.Hour}, Message{Unique: "u", Key: "kept"}))
	must(r.RescheduleUnique("dead", "", "u", When{}))
	must(r.Receive("dead", Want{Max: 1}, nil))
	for _, name := range []string{"gone", "s"} {
		must(0, r.PutSchedule(name, &Plan{Cron: "@daily", CatchUp: CatchUpAll, Target: "dead", Message: Message{Body: []byte{0xff}}}, func(*Schedule, time.Time) uint64 { return 0 }))
	}
	must(0, r.DropSchedule("gone"))
	must(r.AdvanceSchedule(must(r.Schedule("s")), time.Unix(1, 0), 1, nil))
	must(0, r.NameGroups(Queue, "dead", []string{"g"}))
	r.writeHistoryAndTasks()
	r.writeSteps()
	r.verify()
	return r
}

func (r *rig) changeDelayOfNewFIFO(name string) {
	settings := DefaultSettings()
	settings.FIFO, settings.Delay = true, time.Hour
	must(r.Create(Queue, name, settings))
	must(r.send(Queue, name, Message{Group: "g"}))
	must(0, r.Configure(Queue, name, func(s *Settings) error { s.Delay /= 2; return nil }))
}

// writeSteps writes a long error, and leaves a round of a topic half done.
func (r *rig) writeSteps() {
	must(r.Create(Queue, "failing", r.NativeSettings(Queue)))
	must(r.send(Queue, "failing", Message{}))
	got := must(r.Receive("failing", Want{Max: 1}, nil)).Deliveries
	must(0, r.Settle("failing", []Settlement{{Action: Release, Receipt: got[0].Receipt, Error: strings.Repeat("e", maxErrorInMemory+1)}}))
	must(r.Create(Topic, "wide", DefaultSettings()))
	must(r.send(Topic, "wide", Message{}))
	wide := r.state.byName[Topic]["wide"]
	r.copyKept(wide, wide.NextSeq, []target{{queue: r.state.byName[Queue]["failing"]}}) // no call does this for so few copies
}

// writeHistoryAndTasks leaves a purge, a redrive and a replay half done.
func (r *rig) writeHistoryAndTasks() {
	settings := r.NativeSettings(Queue)
	settings.HistoryBodies = true
	must(r.Create(Queue, "kept", settings))
	must(r.send(Queue, "kept", make([]Message, 8)...))
	for _, d := range must(r.Receive("kept", Want{Max: 3, Worker: "w"}, nil)).Deliveries {
		must(0, r.Settle("kept", []Settlement{{Receipt: d.Receipt, Result: "done"}}))
	}
	scope := must(r.Scope(Queue, "kept"))
	must(0, r.EraseHistory(scope.Number, []uint64{1}))
	r.EndPurge(scope, must(r.PurgeSome(scope, AnyStatus, []uint64{4})))
	must(r.PurgeSome(scope, Ready, []uint64{5}))
	start := func(replay bool, to string) *Task {
		task := must(r.PlanTask("kept", replay, to, 0))
		task.Filter, task.Total = "{}", 2
		task.Redrive = must(r.StartTask(task))
		return &task
	}
	must(0, r.AdvanceRedrive(start(false, "dead"), []uint64{6}, 7))
	var copies Prepared
	must(0, copies.Prepare([]Message{new(Message).CopyForReplay(1)}, time.Unix(0, r.Wall)))
	must(0, r.AdvanceReplay(start(true, ""), &copies, 3))
}

func TestEveryKindOfFactIsReplayedAndCheckpointed(t *testing.T) {
	r, s, written := busyRig(t), NewState(testStore), map[uint64]bool{}
	from, end := r.batches[0][0], r.batches[0][1]
	for facts := r.log[from:end]; len(facts) > 0; facts = s.applyFact(facts, uint64(end)).rest {
		written[(&reader{rest: facts}).number()] = true
	}
	for _, kind := range factKinds {
		if kind != nil && !written[kind.number] {
			t.Errorf("busyRig writes no fact of kind %d", kind.number)
		}
	}
}

func FuzzApply(f *testing.F) {
	r := busyRig(f)
	f.Add(r.log[frameGap:r.batches[0][1]], false)
	f.Add(r.log[frameGap:r.batches[0][1]], true)
	f.Fuzz(func(t *testing.T, batch []byte, salvage bool) {
		s := NewState(testStore)
		if salvage {
			_ = s.Salvage(batch, frameGap) // it only must not panic
		} else if s.Apply(batch, frameGap) != nil {
			return
		}
		for _, q := range s.byID {
			if held := q.count(Ready) + q.count(InFlight) + q.count(Delayed); held != q.size() {
				t.Fatalf("%s counts %d of its %d messages", q.Name, held, q.size())
			}
		}
	})
}

func FuzzLoad(f *testing.F) {
	f.Add(encoded(busyRig(f).state))
	f.Fuzz(func(t *testing.T, checkpoint []byte) {
		s, again := NewState(testStore), NewState(testStore)
		if s.Load(bytes.NewReader(checkpoint)) != nil {
			return
		}
		first := encoded(s)
		if err := again.Load(bytes.NewReader(first)); err != nil || !bytes.Equal(encoded(again), first) {
			t.Fatalf("what loaded does not survive another checkpoint: %v", err)
		}
	})
}

func FuzzReceipt(f *testing.F) {
	f.Add(Receipt{testStore, 1, 2, delivery{3, 4}}.String())
	f.Fuzz(func(t *testing.T, text string) {
		if receipt, err := ParseReceipt(text); err == nil && must(ParseReceipt(receipt.String())) != receipt {
			t.Fatalf("%q does not survive printing", text)
		}
	})
}

func FuzzRecord(f *testing.F) {
	f.Add([]byte("body"), "key", "name", uint16(77))
	f.Fuzz(func(t *testing.T, body []byte, key, name string, bit uint16) {
		if _, err := DecodeRecord(body, 0); err == nil && len(body) < recordOverhead {
			t.Fatal("a record without a header is taken")
		}
		body = append([]byte{}, body...)
		attributes := []Attribute{{name, "Binary", body}}
		var w writer
		w.record(&Message{Body: body, Key: key, Group: name, Unique: key, Attributes: attributes, System: attributes}, time.Unix(1, 0))
		want := Message{Body: body, Attributes: attributes, System: attributes, Key: key, Group: name, Unique: key, SentAt: time.Unix(1, 0)}
		if got := must(DecodeRecord(w, 0)); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
		if _, err := DecodeRecord(w, 1+uint64(bit)); err == nil {
			t.Fatal("a record from another position is taken")
		}
		w[int(bit/8)%len(w)] ^= 1 << (bit % 8)
		if _, err := DecodeRecord(w, 0); err == nil {
			t.Fatal("a flipped bit is not noticed")
		}
	})
}
