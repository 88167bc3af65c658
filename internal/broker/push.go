package broker

import (
	"time"

	"github.com/vowq/vowq/internal/queue"
)

// Pushes are requests for the push service to make.
type Pushes struct {
	Requests []*queue.PushRequest
	// Commit has to be done before they are made.
	Commit Commit
	// RetryAfter is when to call again although no event asks for it, or Forever.
	RetryAfter time.Duration
}

// Push is [queue.Decider.Push]. It does not wait: a crash in the next moments may
// forget what has ended, and then those messages are pushed again.
func (b *Broker) Push(name string, ended []queue.PushResult, room int) (pushes Pushes, err error) {
	pushes.RetryAfter = Forever
	err = b.post(anyRoom, func(d *queue.Decider) error {
		diskFull := !b.hasRoom(someRoom)
		got, err := d.Push(name, ended, room, diskFull)
		if diskFull {
			got.RetryAt = min(got.RetryAt, d.Now.Add(roomRetry))
		}
		if got.RetryAt != queue.Never {
			pushes.RetryAfter = got.RetryAt.Sub(d.Now)
		}
		if pushes.Requests = got.Requests; len(got.Requests) > 0 {
			pushes.Commit = b.forDeliveries(&queue.Received{Needs: got.Needs})
		}
		return err
	})
	return pushes, err
}

// ReadPush fills in a request's content, and reports false if its message is lost
// or gone. Each has a buffer of its own, so one that hangs keeps no other's alive.
func (b *Broker) ReadPush(r *queue.PushRequest) (bool, error) {
	sound, err := b.read(queue.Queue, r.Queue, &Inbox{deliveries: []queue.Delivery{r.Delivery}})
	if len(sound) == 0 {
		return false, err
	}
	r.Delivery = sound[0]
	return true, nil
}

// PushQueues is [queue.Decider.PushQueues].
func (b *Broker) PushQueues() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.decider.PushQueues()
}
