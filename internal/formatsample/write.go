// Package formatsample is the scenario of the sample data directories, a lone broker's and a
// cluster's, and the checks of what opening one has to give. It runs inside testing/synctest,
// whose clock always starts at the same time.
//
// The scenario calls the rules itself, since a broker would at once finish the work that it
// leaves half done.
package formatsample

import (
	"context"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store"
)

// The same calls are made twice, so that every kind of state is both in the checkpoint and
// in the log after it. Each time the names start with one of these.
const (
	checkpointEra = "checkpoint."
	logEra        = "log."
)

var eras = [...]string{checkpointEra, logEra}

// signingKey stands in for a real one. The rules keep it without reading it.
const signingKey = "not a key: the sample's stand-in"

// A Writer writes the scenario to a log that no broker is using. It panics at any error.
type Writer struct {
	d       *queue.Decider
	replica broker.Replica
	log     broker.Log
	tail    store.Mark
	era     string
}

// NewWriter takes charge of a state, which must be what log adds up to.
func NewWriter(replica broker.Replica, log broker.Log) *Writer {
	w := &Writer{replica: replica, log: log, tail: log.Tail()}
	w.d = queue.NewDecider(replica.State, log.Term(), w.tail.End+store.FrameHeaderSize)
	w.wait(0)
	w.d.RaiseFormat(queue.Format)
	return w
}

// SigningKey stores the key. A directory gets only one, so the caller chooses the era.
func (w *Writer) SigningKey() { must(w.d.OfferSigningKey(signingKey)) }

// FirstEra ends with a checkpoint. It returns the receipt of a message that is held.
func (w *Writer) FirstEra() queue.Receipt {
	w.overhearToTheLimit()
	held := w.write(checkpointEra)
	w.wait(time.Second) // a leader reclaims nothing that a follower still lacks
	ok(w.log.Checkpoint(context.Background(), w.replica.Capture(w.tail)))
	return held
}

// SecondEra is FirstEra without the checkpoint.
func (w *Writer) SecondEra() queue.Receipt { return w.write(logEra) }

func (w *Writer) write(era string) queue.Receipt {
	w.era = era
	held := w.firstFormat()
	// Erasing comes last, because it makes a cluster's followers write a checkpoint.
	for _, part := range []func(){w.jobs, w.schedules, w.push, w.topics, w.redrives, w.replays, w.purges, w.shift, w.fanOut, w.erase} {
		w.commit()
		part()
	}
	w.commit()
	return held
}

func (w *Writer) commit() {
	batch := w.d.Seal(nil, store.FrameHeaderSize)
	w.tail = w.tail.Next(w.log.Term(), len(batch))
	ok(w.log.Commit(w.tail, batch))
}

func (w *Writer) wait(d time.Duration) {
	time.Sleep(d)
	now := time.Now()
	w.d.Moment = queue.Moment{Now: w.replica.Clock().Resume(now), Wall: now.UnixNano()}
}

// The calls below take names without the era.

func (w *Writer) create(kind queue.Kind, name string, settings queue.Settings) {
	settings.Visibility, settings.KeyWindow, settings.MaxMessageSize = time.Hour, 24*time.Hour, 4096
	must(w.d.Create(kind, w.era+name, settings))
}

func (w *Writer) prepare(messages ...queue.Message) *queue.Prepared {
	prepared := new(queue.Prepared)
	ok(prepared.Prepare(messages, time.Unix(0, w.d.Wall)))
	return prepared
}

func (w *Writer) sendAll(kind queue.Kind, name string, messages []queue.Message) []queue.Sent {
	return must(w.d.Send(kind, w.era+name, w.prepare(messages...), nil))
}

func (w *Writer) send(kind queue.Kind, name, body string, m queue.Message) queue.Sent {
	m.Body = []byte(body)
	return w.sendAll(kind, name, []queue.Message{m})[0]
}

func (w *Writer) receive(name string) []queue.Delivery {
	return must(w.d.Receive(w.era+name, queue.Want{Max: 1, Worker: "worker"}, nil)).Deliveries
}

// settle receives the next message, and ends its delivery.
func (w *Writer) settle(name string, s queue.Settlement) queue.Receipt {
	s.Receipt = w.receive(name)[0].Receipt
	ok(w.d.Settle(w.era+name, []queue.Settlement{s}))
	return s.Receipt
}

func (w *Writer) subscribe(topic string, sub queue.Subscription) {
	sub.Queue = w.era + sub.Queue
	ok(w.d.Subscribe(w.era+topic, sub))
}

// step takes one step of a queue's or topic's timers, as every call on it does.
func (w *Writer) step(kind queue.Kind, name string) { must(w.d.Info(kind, w.era+name)) }

func ok(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	ok(err)
	return v
}
