package formatsample

import (
	"strconv"

	"github.com/vowq/vowq/internal/queue"
)

// The queues that the topic "alerts" owns, as SNS makes them for a URL.
var (
	confirmedURL = queue.OwnedName("alerts", "000000000000000a")
	pendingURL   = queue.OwnedName("alerts", "000000000000000b")
)

func (w *Writer) topics() {
	w.create(queue.Topic, "notices", queue.Settings{DropUnheard: true})
	for _, name := range []string{"gone", "back"} {
		w.create(queue.Queue, name, queue.Settings{})
		w.subscribe("notices", queue.Subscription{Queue: name, Outlives: true})
		ok(w.d.Drop(queue.Queue, w.era+name))
	}
	w.create(queue.Queue, "back", queue.Settings{})
	w.create(queue.Queue, "left", queue.Settings{})
	w.subscribe("notices", queue.Subscription{Queue: "left", Outlives: true})
	ok(w.d.Drop(queue.Queue, w.era+"left"))
	must(w.d.Unsubscribe(w.era+"notices", w.era+"left"))
	w.send(queue.Topic, "notices", "first of its value", queue.Message{Unique: "once"})
	w.send(queue.Topic, "notices", "needless", queue.Message{Unique: "once"})

	w.create(queue.Topic, "alerts", queue.Settings{DropUnheard: true})
	for _, name := range []string{confirmedURL, pendingURL} {
		notes := map[string]string{queue.OwnerNote: w.era + "alerts", "endpoint.topic_arn": "arn:aws:sns:us-east-1:000000000000:alerts"}
		w.create(queue.Queue, name, queue.Settings{PushURL: "https://subscriber.example/" + name, Notes: notes})
	}
	ok(w.d.AsOwner(func() error {
		return w.d.Subscribe(w.era+"alerts", queue.Subscription{Queue: w.era + confirmedURL, Wrapped: true})
	}))
	w.send(queue.Topic, "alerts", "to be posted", plain)

	w.overhear(1)
	w.create(queue.Topic, "glanced", queue.Settings{})
	w.subscribe("glanced", queue.Subscription{Queue: "glance"})
	w.send(queue.Topic, "glanced", "overheard", plain)
	w.step(queue.Topic, "glanced")
}

// overhearToTheLimit lets each era's one further message be the one too many. The purge
// keeps the sample small, and leaves the topic's count of what it has overheard.
func (w *Writer) overhearToTheLimit() {
	w.era = ""
	w.create(queue.Topic, "chatter", queue.Settings{})
	w.overhear(queue.MaxOverheard)
	must(w.d.Purge(queue.Topic, "chatter", false))
	ok(w.d.Drop(queue.Queue, "glance"))
	w.commit()
}

func (w *Writer) overhear(count int) {
	w.create(queue.Queue, "glance", queue.Settings{Ephemeral: true, MaxMessages: 1})
	ok(w.d.Subscribe("chatter", queue.Subscription{Queue: w.era + "glance"}))
	must(w.d.Send(queue.Topic, "chatter", w.prepare(make([]queue.Message, count)...), nil))
	must(w.d.Info(queue.Topic, "chatter")) // shows them
}

// These make a send just larger than one step of a fan-out.
const fanOutSubscribers, fanOutMessages = 9, 128

func subscriberName(i int) string { return "copies-" + strconv.Itoa(i) }

func (w *Writer) fanOut() {
	w.create(queue.Topic, "wide", queue.Settings{DropUnheard: true})
	for i := range fanOutSubscribers {
		w.create(queue.Queue, subscriberName(i), queue.Settings{})
		w.subscribe("wide", queue.Subscription{Queue: subscriberName(i)})
	}
	messages := make([]queue.Message, fanOutMessages)
	for i := range messages {
		messages[i] = queue.Message{Body: []byte(strconv.Itoa(i)), Group: "g"}
	}
	w.sendAll(queue.Topic, "wide", messages)
	w.step(queue.Topic, "wide")
	w.create(queue.Queue, "latecomer", queue.Settings{})
	w.subscribe("wide", queue.Subscription{Queue: "latecomer"})
}
