package repair_test

import (
	"fmt"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

// What format 2 adds is all in queues with this in their names.
const jobsQueue = "jobs"

func everyKindOfJob(r running, era string) {
	name, events := era+jobsQueue, era+"notices"
	settings := queue.Settings{Visibility: time.Hour, MaxMessageSize: 4096, GroupMaxInFlight: 2, History: 48 * time.Hour, HistoryBodies: true}
	create := func(kind queue.Kind, name string, settings queue.Settings) {
		_, _, err := r.Create(kind, name, settings)
		ok(err)
	}
	create(queue.Queue, name, settings)
	try := func(m queue.Message, endings ...queue.Settlement) {
		must(r.Send(queue.Queue, name, m))
		for _, s := range endings {
			s.Receipt = must(r.Receive(background, name, queue.Want{Max: 1, Worker: "worker"}, 0))[0].Receipt
			ok(r.Settle(name, []queue.Settlement{s}))
		}
	}
	failure := queue.Settlement{Action: queue.Release, Error: "503"}
	try(queue.Message{Body: []byte("done"), Key: "k", Group: "a"}, failure, queue.Settlement{Action: queue.Delete, Result: "sent"})
	try(queue.Message{Body: []byte("rejected")}, queue.Settlement{Action: queue.Reject, Error: "unreadable"})
	try(queue.Message{Body: []byte("snoozed"), Group: "b", Unique: "doc"}, failure, queue.Settlement{Action: queue.Release, Snooze: true, PauseGroup: time.Hour})
	try(queue.Message{Body: []byte("behind"), Group: "b", Unique: "doc", Delay: time.Hour})
	try(queue.Message{Body: []byte("urgent"), Group: "c", Priority: 2})
	must(r.OverrideGroup(name, "c", queue.GroupOverride{Rate: new(0.5), Paused: true}))
	must(r.PutSchedule(name, broker.ScheduleGuard{}, &queue.Plan{
		Cron: "0 3 * * *", Zone: "Europe/Berlin", CatchUp: queue.CatchUpAll, Target: name, Message: queue.Message{Body: []byte("nightly"), Priority: -1},
	}))

	create(queue.Topic, events, queue.Settings{MaxMessageSize: 4096, DropUnheard: true})
	create(queue.Queue, era+"gone", settings)
	ok(r.Subscribe(events, queue.Subscription{Queue: era + "gone", Outlives: true}))
	ok(r.Drop(queue.Queue, era+"gone"))
}

func (r running) jobsInventory(out *strings.Builder, name string) {
	groups, _, err := r.Groups(name, "", 100)
	for _, g := range must(groups, err) {
		fmt.Fprintf(out, "  group %s waiting_for=%s has_rate=%t\n", g.Name, g.WaitingFor, g.Override.Rate != nil)
	}
	tries := func(list []queue.Try) {
		for _, t := range list {
			fmt.Fprintf(out, " try=%d:%s:%s:%q", t.Attempt, t.Worker, t.Ending, t.Error)
		}
		out.WriteString("\n")
	}
	for _, d := range must(r.Peek(queue.Queue, name, queue.AnyStatus, 0, 100)) {
		fmt.Fprintf(out, "  job %q priority=%d unique=%q deliveries=%d arrived=%s", d.Body, d.Priority, d.Unique, d.Deliveries, d.ArrivedAt.UTC().Format(time.DateTime))
		tries(d.Tries)
	}
	for query, more := (broker.HistoryQuery{}), true; more; more = query.After != 0 {
		page := must(r.SearchHistory(background, name, query))
		for _, e := range page.Entries {
			fmt.Fprintf(out, "  finished %s %q %s key=%q group=%q result=%q", e.ID, e.Body, e.Outcome, e.Key, e.Group, e.Result)
			tries(e.Tries)
		}
		query.After = page.Next
	}
	s := must(r.Schedule(name))
	fmt.Fprintf(out, "  schedule %q %s %s %q priority=%d\n", s.Cron, s.Zone, s.CatchUp, s.Message.Body, s.Message.Priority)
}
