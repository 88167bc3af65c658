package broker

import (
	"cmp"
	"context"

	"github.com/vowq/vowq/internal/history"
	"github.com/vowq/vowq/internal/queue"
)

// awaited is the messages whose end somebody waits for, by the number of their queue.
type awaited map[uint64]*awaitedQueue

type awaitedQueue struct {
	name     string
	messages map[queue.ID]*awaitedMessage
}

type awaitedMessage struct {
	waiters int
	left    chan struct{} // closed when it may have
}

// AwaitFinish returns nil once the queue holds no message with that id, and that is
// committed; the history then tells how it ended. If ctx ends first, it returns its error.
func (b *Broker) AwaitFinish(ctx context.Context, name string, id queue.ID) error {
	for {
		var m *awaitedMessage
		var number uint64
		err := b.call(anyRoom, func(d *queue.Decider) error {
			h, err := d.History(name)
			if err != nil {
				return err
			}
			if _, missing := d.Find(name, id, 0); missing == nil {
				number, m = h.Queue, b.awaited.join(h.Queue, name, id)
			}
			return nil
		})
		if err != nil || m == nil { // after a failed commit, nobody uses the list again
			return err
		}
		select {
		case <-m.left:
			continue
		case <-ctx.Done():
		case <-b.done.Done():
		}
		b.mu.Lock()
		if m.waiters--; m.waiters == 0 {
			select {
			case <-m.left:
			default:
				b.awaited.wake(number, id)
			}
		}
		b.mu.Unlock()
		return cmp.Or(ctx.Err(), b.Err())
	}
}

func (a awaited) join(number uint64, name string, id queue.ID) *awaitedMessage {
	if a[number] == nil {
		a[number] = &awaitedQueue{name, map[queue.ID]*awaitedMessage{}}
	}
	messages := a[number].messages
	if messages[id] == nil {
		messages[id] = &awaitedMessage{left: make(chan struct{})}
	}
	messages[id].waiters++
	return messages[id]
}

func (a awaited) wake(number uint64, id queue.ID) {
	q := a[number]
	if q == nil || q.messages[id] == nil {
		return
	}
	close(q.messages[id].left)
	if delete(q.messages, id); len(q.messages) == 0 {
		delete(a, number)
	}
}

func (a awaited) wakeAll(number uint64) {
	for id := range a[number].messages {
		a.wake(number, id)
	}
}

// changed looks after a queue that tells no historian of its exits: one that keeps
// no history, or has been deleted.
func (a awaited) changed(d *queue.Decider, name string) {
	for number, q := range a {
		if q.name != name {
			continue
		}
		switch h, err := d.History(name); {
		case err != nil || h.Queue != number:
			a.wakeAll(number)
		case h.Keep == 0:
			for id := range q.messages {
				if _, missing := d.Find(name, id, 0); missing != nil {
					a.wake(number, id)
				}
			}
		}
	}
}

// A wakingHistorian also wakes those who wait for a message's end.
type wakingHistorian struct {
	*history.Keeper
	awaited awaited
}

func (h wakingHistorian) Finished(f *queue.Finish) {
	switch h.Keeper.Finished(f); {
	case h.awaited[f.Queue] == nil:
	case f.ID == 0: // a purge
		h.awaited.wakeAll(f.Queue)
	default:
		h.awaited.wake(f.Queue, f.ID)
	}
}
