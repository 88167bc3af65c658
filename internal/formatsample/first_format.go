package formatsample

import (
	"fmt"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

var plain queue.Message

// firstFormat makes the kinds of state that format 1 has, under the names of its sample.
// It returns the receipt of a message that is held.
func (w *Writer) firstFormat() queue.Receipt {
	w.create(queue.Queue, "orders", queue.Settings{})
	w.send(queue.Queue, "orders", "deleted", plain)
	w.settle("orders", queue.Settlement{Action: queue.Delete})
	w.send(queue.Queue, "orders", "held", queue.Message{Key: "order-1"})
	held := w.settle("orders", queue.Settlement{Action: queue.Extend, Duration: 2 * time.Hour})
	w.send(queue.Queue, "orders", "released", plain)
	w.settle("orders", queue.Settlement{Action: queue.Release, Duration: 3 * time.Hour, Error: "provider down"})
	w.send(queue.Queue, "orders", "delayed", queue.Message{Delay: 48 * time.Hour})
	w.send(queue.Queue, "orders", "a tenant's", queue.Message{Group: "tenant", Attempts: 2})
	w.send(queue.Queue, "orders", "ready \x00\xff", queue.Message{
		Attributes: []queue.Attribute{{Name: "icon", Type: "Binary.gif", Value: []byte{1, 2}}},
		System:     []queue.Attribute{{Name: "AWSTraceHeader", Value: []byte("Root=1")}},
	})
	must(w.d.Cancel(queue.Queue, w.era+"orders", w.send(queue.Queue, "orders", "cancelled", plain).ID, 0))
	ok(w.d.Configure(queue.Queue, w.era+"orders", func(s *queue.Settings) error {
		s.Rate, s.Paused, s.Tags["team"], s.Notes["sqs.Policy"] = 100, true, "shop", "{}"
		return nil
	}))

	w.create(queue.Queue, "ledger.fifo", queue.Settings{FIFO: true})
	for i, group := range []string{"ann", "ann", "bob"} {
		w.send(queue.Queue, "ledger.fifo", fmt.Sprint("entry ", i), queue.Message{Group: group})
	}
	w.receive("ledger.fifo")
	w.create(queue.Queue, "slow.fifo", queue.Settings{FIFO: true, Delay: 48 * time.Hour})
	w.send(queue.Queue, "slow.fifo", "delayed by its queue", plain)
	w.send(queue.Queue, "slow.fifo", "delayed by its sender", queue.Message{Delay: 24 * time.Hour})

	w.create(queue.Queue, "dead", queue.Settings{})
	w.create(queue.Queue, "audit", queue.Settings{})
	w.create(queue.Queue, "mail", queue.Settings{MaxAttempts: 1, DeadLetter: w.era + "dead"})
	for _, body := range []string{"redriven", "dead letter"} {
		w.send(queue.Queue, "mail", body, plain)
		w.settle("mail", queue.Settlement{Action: queue.Release, Error: "bad address"})
		if w.receive("mail"); body == "redriven" {
			must(w.d.StartRedrive(w.era+"dead", w.era+"audit", 0))
			w.step(queue.Queue, "dead")
		}
	}

	w.create(queue.Topic, "events", queue.Settings{})
	w.create(queue.Topic, "unheard", queue.Settings{})
	w.send(queue.Topic, "unheard", "kept by a topic", plain)
	w.send(queue.Topic, "events", "handed out", plain)
	w.subscribe("events", queue.Subscription{Queue: "audit", Wrapped: true, Notes: map[string]string{"filter": "{}"}})
	w.step(queue.Topic, "events")
	w.subscribe("events", queue.Subscription{Queue: "mail"})
	w.send(queue.Topic, "events", "fanned out", plain)
	must(w.d.Unsubscribe(w.era+"events", w.era+"mail"))

	w.create(queue.Queue, "dropped", queue.Settings{})
	w.send(queue.Queue, "dropped", "purged", queue.Message{Key: "forgotten"})
	must(w.d.Purge(queue.Queue, w.era+"dropped", true))
	w.send(queue.Queue, "dropped", "discarded", plain)
	ok(w.d.Drop(queue.Queue, w.era+"dropped"))
	return held
}
