package formatsample

import (
	"encoding/base64"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

// longError is stored as a record of its own.
var longError = "panic: " + strings.Repeat("deep in the stack, ", 5)

var withHistory = queue.Settings{History: 48 * time.Hour, HistoryBodies: true}

// slowly is a rate, of one in 1,000 s, at which nothing moves while a sample is looked at.
const slowly = 0.001

func (w *Writer) jobs() {
	w.create(queue.Queue, "jobs", queue.Settings{History: 48 * time.Hour}) // without bodies, at first
	job := func(body string, m queue.Message, endings ...queue.Settlement) queue.Sent {
		sent := w.send(queue.Queue, "jobs", body, m)
		for _, s := range endings {
			w.settle("jobs", s)
		}
		return sent
	}
	configure := func(change func(*queue.Settings)) {
		ok(w.d.Configure(queue.Queue, w.era+"jobs", func(s *queue.Settings) error { change(s); return nil }))
	}
	short, long := queue.Settlement{Action: queue.Release, Error: "503"}, queue.Settlement{Action: queue.Release, Error: longError}
	job("forgotten with its history", plain, queue.Settlement{Action: queue.Delete})
	configure(func(s *queue.Settings) { s.History = 0 })
	configure(func(s *queue.Settings) { s.History = 48 * time.Hour })
	job("remembered without its body", queue.Message{Key: "bodiless"}, queue.Settlement{Action: queue.Delete})
	configure(func(s *queue.Settings) { s.HistoryBodies, s.HistoryMaxBytes = true, 1<<20 })
	job("done", queue.Message{Key: "k", Group: "a", Priority: 1, Attributes: []queue.Attribute{{Name: "lang", Value: []byte("en")}}},
		short, long, queue.Settlement{Action: queue.Delete, Result: "sent"})
	job("rejected", plain, queue.Settlement{Action: queue.Reject, Error: "unreadable"})
	job("snoozed", queue.Message{Group: "b", Unique: "doc", IfPending: queue.Skip, Priority: -1}, short, long,
		queue.Settlement{Action: queue.Release, Snooze: true, PauseGroup: time.Hour})
	job("skipped", queue.Message{Group: "b", Unique: "doc", IfPending: queue.Skip, Key: "stands for the snoozed one"})
	job("behind", queue.Message{Group: "b", Unique: "doc", IfPending: queue.Join, Delay: time.Hour})
	debounced := queue.Message{Unique: "index", IfPending: queue.Replace, Delay: 3 * time.Hour, MaxWait: 2 * time.Hour}
	job("replaced", debounced)
	job("debounced", debounced)
	must(w.d.Reschedule(w.era+"jobs", job("moved", queue.Message{Delay: time.Hour}).ID, 0, queue.When{Delay: 5 * time.Hour}))
	configure(func(s *queue.Settings) {
		s.GroupRate, s.GroupMaxInFlight, s.GroupMaxMessages, s.StrictPriority = slowly, 2, 50, true
	})
	job("running", queue.Message{Group: "d"})
	w.receive("jobs")
	job("waits for its group's rate", queue.Message{Group: "d"})
	job("urgent", queue.Message{Group: "c", Priority: 2})
	ok(w.d.OverrideGroup(w.era+"jobs", "c", queue.GroupOverride{Rate: new(0.5), MaxInFlight: new(0), MaxMessages: new(int64(7)), Paused: true}))
	ok(w.d.OverrideGroup(w.era+"jobs", "reset", queue.GroupOverride{Paused: true}))
	ok(w.d.ResetGroup(w.era+"jobs", "reset"))

	w.create(queue.Queue, "full", queue.Settings{MaxMessages: 1})
	w.create(queue.Queue, "parked", queue.Settings{DeadLetter: w.era + "full"})
	for _, body := range []string{"fills the dead-letter queue", "waits for room there"} {
		w.send(queue.Queue, "parked", body, plain)
		w.settle("parked", queue.Settlement{Action: queue.Reject, Error: longError})
	}
}

func (w *Writer) schedules() {
	w.create(queue.Topic, "ticks", queue.Settings{MaxMessages: 1})
	name, plan := w.era+"nightly", &queue.Plan{
		Cron: "0 3 * * *", Zone: "Europe/Berlin", CatchUp: queue.CatchUpAll, Kind: queue.Topic, Target: w.era + "ticks",
		Message: queue.Message{
			Body: []byte("tick"), Attributes: []queue.Attribute{{Name: "n", Type: "Number", Value: []byte("1")}}, Group: "g", Priority: -1,
			Unique: "tick", IfPending: queue.Replace, Delay: time.Hour, MaxWait: 2 * time.Hour, NoQueueDelay: true,
		},
	}
	ok(w.d.PutSchedule(name, plan, nil))
	for _, paused := range []bool{true, false} {
		ok(w.d.PauseSchedule(name, paused))
	}
	for range 2 {
		from := must(w.d.Schedule(name))
		at := from.Position.Add(24 * time.Hour)
		_, _ = w.d.AdvanceSchedule(from, at, 3, w.prepare(plan.MessageFor(at))) // the full topic refuses the second
	}
	ok(w.d.PauseSchedule(name, true))
	ok(w.d.PutSchedule(w.era+"dropped", plan, nil))
	ok(w.d.DropSchedule(w.era + "dropped"))
}

const (
	queueURL = "https://hooks.example/all?token=sample"
	groupURL = "https://tenant.example/own?token=sample"
)

var (
	queueSecret = "whsec_" + base64.StdEncoding.EncodeToString([]byte("the sample queue's secret"))
	groupSecret = "whsec_" + base64.StdEncoding.EncodeToString([]byte("the sample group's secret"))
)

func (w *Writer) push() {
	w.create(queue.Queue, "hooks", queue.Settings{
		PushURL: queueURL, PushSecret: queueSecret, PushHeaders: map[string]string{"Authorization": "Bearer sample"},
		PushTimeout: time.Minute, PushConcurrency: 8,
	})
	ok(w.d.OverrideGroup(w.era+"hooks", "tenant", queue.GroupOverride{PushURL: groupURL, PushSecret: groupSecret}))
	w.send(queue.Queue, "hooks", "for the queue's URL", plain)
	w.send(queue.Queue, "hooks", "for the group's URL", queue.Message{Group: "tenant"})
}
