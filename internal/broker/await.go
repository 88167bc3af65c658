package broker

import (
	"cmp"
	"context"
	"errors"
	"slices"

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
	copies  []uint64      // the Sequence of each that is awaited
	left    chan struct{} // closed when one may have
}

// AwaitFinish returns nil once the queue holds no message with that id, and that is
// committed; the history then tells how it ended. If ctx ends first, it returns its error.
// For sequence, see [queue.Decider.Cancel].
func (b *Broker) AwaitFinish(ctx context.Context, name string, id queue.ID, sequence uint64) error {
	for {
		var m *awaitedMessage
		var number uint64
		err := b.call(anyRoom, func(d *queue.Decider) error {
			h, err := d.History(name)
			if err != nil {
				return err
			}
			found, err := d.Find(name, id, sequence)
			if err == nil {
				number, m = h.Queue, b.awaited.join(h.Queue, name, &found)
			} else if !errors.Is(err, queue.ErrNotFound) {
				return err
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

func (a awaited) join(number uint64, name string, found *queue.Delivery) *awaitedMessage {
	if a[number] == nil {
		a[number] = &awaitedQueue{name, map[queue.ID]*awaitedMessage{}}
	}
	m := a[number].messages[found.ID]
	if m == nil {
		m = &awaitedMessage{left: make(chan struct{})}
		a[number].messages[found.ID] = m
	}
	if m.waiters++; !slices.Contains(m.copies, found.Sequence) {
		m.copies = append(m.copies, found.Sequence)
	}
	return m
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
			for id, m := range q.messages {
				for _, sequence := range m.copies {
					if _, missing := d.Find(name, id, sequence); missing != nil {
						a.wake(number, id)
					}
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
