package broker

import (
	"cmp"
	"sync"
	"time"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store"
)

// maxPooledSend keeps a rare large send from pinning its buffer.
const maxPooledSend = 2 << 20

var preparedSends = sync.Pool{New: func() any { return new(queue.Prepared) }}

func takePrepared() *queue.Prepared {
	prepared, _ := preparedSends.Get().(*queue.Prepared)
	return prepared
}

func recyclePrepared(prepared *queue.Prepared) {
	if prepared.Size() <= maxPooledSend {
		preparedSends.Put(prepared)
	}
}

// Send stores all of the messages, in a queue or through a topic, or none. It
// returns once they are committed, with an answer for each.
func (b *Broker) Send(kind queue.Kind, name string, messages ...queue.Message) ([]queue.Sent, error) {
	sent, commit, err := b.Submit(kind, name, messages, nil)
	if err = cmp.Or(commit.Wait(), err); err != nil {
		return nil, err
	}
	if b.options.OnSend != nil {
		b.options.OnSend(name, messages, sent)
	}
	b.finishFanOut(name, sent)
	return sent, nil
}

// maxFanOutWait is how long a sender waits for its copies. They are made all the same.
const maxFanOutWait = 10 * time.Second

// finishFanOut takes the steps of a large fan-out, so that a sender which has its
// answer finds the copies in their queues, and cannot run far ahead of them.
func (b *Broker) finishFanOut(topic string, sent []queue.Sent) {
	var last uint64
	for i := range sent {
		if sent[i].InTopic {
			last = sent[i].Sequence
		}
	}
	if last == 0 {
		return
	}
	var rest rester
	for began, more := time.Now(), true; more && time.Since(began) < maxFanOutWait; {
		more = false
		rest.step(func() {
			_ = b.post(anyRoom, func(d *queue.Decider) error { more = d.HandOut(topic, last); return nil }) // the next term goes on
		})
	}
}

// Submit is Send without the wait, for a front that pipelines. It appends the
// answers to into, and does not keep messages. Nothing may be said to the
// sender before the Commit's Wait has returned nil. A large fan-out may still be under way then.
func (b *Broker) Submit(kind queue.Kind, name string, messages []queue.Message, into []queue.Sent) ([]queue.Sent, Commit, error) {
	prepared := takePrepared()
	defer recyclePrepared(prepared)
	if err := prepared.Prepare(messages, b.wall(time.Now())); err != nil {
		return into, Commit{}, err
	}
	commit, err := b.submit(roomToSend(prepared.Size()), func(d *queue.Decider) (err error) {
		if into, err = d.Send(kind, name, prepared, into); d.Pending() > 0 {
			b.serveAtSeal()
		}
		return err
	})
	return into, commit, err
}

func roomToSend(bytes int) need { return need{class: store.ForSends, bytes: bytes, checked: true} }

// DiskFull reports whether a message of the default size limit would be refused
// for lack of space.
func (b *Broker) DiskFull() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.diskFull()
}

// StoreFull is [Broker.DiskFull] for one node's own disk, whether or not it leads.
func StoreFull(s *store.Store) bool {
	return s.Tail().End+queue.DefaultMessageSize > s.Room(store.ForSends)
}

func (b *Broker) diskFull() bool { return !b.hasRoom(roomToSend(queue.DefaultMessageSize)) }
