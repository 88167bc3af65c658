package formatsample

import (
	"time"

	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/queue"
)

// redrives leaves two running: one at a low rate that has skipped a message, and one with a filter.
func (w *Writer) redrives() {
	w.create(queue.Queue, "failed", queue.Settings{})
	for _, from := range []string{"vanished", "retried", "retried"} {
		w.create(queue.Queue, from, queue.Settings{DeadLetter: w.era + "failed"})
		w.send(queue.Queue, from, "from "+from, plain)
		w.settle(from, queue.Settlement{Action: queue.Reject, Error: "bad"})
	}
	ok(w.d.Drop(queue.Queue, w.era+"vanished"))
	must(w.d.StartRedrive(w.era+"failed", "", slowly))
	w.step(queue.Queue, "failed")
	w.step(queue.Queue, "failed")

	w.create(queue.Queue, "mixed", queue.Settings{})
	w.create(queue.Queue, "picked", queue.Settings{})
	first := w.send(queue.Queue, "mixed", "red 1", plain).Sequence
	w.send(queue.Queue, "mixed", "blue", plain)
	w.send(queue.Queue, "mixed", "red 2", plain)
	task := w.startTask("mixed", false, "picked", 2, &filter.Search{Text: []byte("red")})
	ok(w.d.AdvanceRedrive(&task, []uint64{first}, first+1))
}

// replays leaves two running: one halfway, and one whose filter has every condition.
func (w *Writer) replays() {
	w.create(queue.Queue, "sent", withHistory)
	w.create(queue.Queue, "again", queue.Settings{})
	var ids []queue.ID
	for _, body := range []string{"red 1", "blue", "red 2"} {
		ids = append(ids, w.send(queue.Queue, "sent", body, plain).ID)
		w.settle("sent", queue.Settlement{Action: queue.Delete})
	}
	task := w.startTask("sent", true, "again", 2, &filter.Search{Text: []byte("red")})
	ok(w.d.AdvanceReplay(&task, w.prepare((&queue.Message{Body: []byte("red 1")}).CopyForReplay(ids[0])), 2))

	w.create(queue.Queue, "searched", withHistory)
	w.startTask("searched", true, "again", 0, &everyCondition)
}

var everyCondition = filter.Search{
	IDs: []queue.ID{1}, State: new(queue.Delayed), Outcome: "deleted", Failed: new(true), Since: time.Unix(1, 0).UTC(), Until: time.Unix(2, 0).UTC(),
	Error: "error", Reason: "reason", Source: "source", Key: "key", Unique: "unique", Group: "group",
	Attributes: []queue.Attribute{{Name: "name", Value: []byte("value")}}, Text: []byte("text"), Any: "any",
}

func (w *Writer) startTask(name string, replay bool, to string, total uint64, search *filter.Search) queue.Task {
	task := must(w.d.PlanTask(w.era+name, replay, w.era+to, 0))
	task.Total, task.Filter, task.Filtered = total, search.Encode(), true
	task.Redrive = must(w.d.StartTask(task))
	return task
}

// purges makes two with a filter, and leaves the second without its end.
func (w *Writer) purges() {
	w.create(queue.Queue, "thinned", withHistory)
	sent := w.sendAll(queue.Queue, "thinned", []queue.Message{{}, {Body: []byte("spared")}, {}, {}})
	scope := must(w.d.Scope(queue.Queue, w.era+"thinned"))
	w.d.EndPurge(scope, must(w.d.PurgeSome(scope, queue.AnyStatus, []uint64{sent[0].Sequence})))
	must(w.d.PurgeSome(scope, queue.AnyStatus, []uint64{sent[2].Sequence, sent[3].Sequence}))
}

// shifted is a few more messages than one step of a shift takes.
const shifted = 1030

func (w *Writer) shift() {
	w.create(queue.Queue, "shifted.fifo", queue.Settings{FIFO: true, Delay: 24 * time.Hour})
	w.sendAll(queue.Queue, "shifted.fifo", make([]queue.Message, shifted))
	ok(w.d.Configure(queue.Queue, w.era+"shifted.fifo", func(s *queue.Settings) error { s.Delay = 36 * time.Hour; return nil }))
}

// erase leaves a history of "kept" alone. The second era also erases from the first one's file.
func (w *Writer) erase() {
	w.create(queue.Queue, "private", withHistory)
	for _, body := range []string{"erased", "erased by the second era", "kept"} {
		w.send(queue.Queue, "private", body, plain)
		w.settle("private", queue.Settlement{Action: queue.Delete})
	}
	erase := func(era string, entry uint64) {
		ok(w.d.EraseHistory(must(w.d.History(era+"private")).Queue, []uint64{entry}))
	}
	if erase(w.era, 1); w.era == logEra {
		erase(checkpointEra, 2)
		erase(logEra, 2)
	}
}
