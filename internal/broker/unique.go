package broker

import (
	"errors"

	"github.com/vowq/vowq/internal/queue"
)

// The calls here show a message without its content, and without its errors if they are long.

// Reschedule moves a message that is not in flight to another time.
func (b *Broker) Reschedule(name string, id queue.ID, sequence uint64, when queue.When) (queue.Delivery, error) {
	return ask(b, someRoom, func(d *queue.Decider) (queue.Delivery, error) { return d.Reschedule(name, id, sequence, when) })
}

// RescheduleUnique is Reschedule for the newest message of a unique value.
func (b *Broker) RescheduleUnique(name, group, value string, when queue.When) (queue.Delivery, error) {
	return ask(b, someRoom, func(d *queue.Decider) (queue.Delivery, error) { return d.RescheduleUnique(name, group, value, when) })
}

// PendingUnique shows the newest message of a unique value, and says how many it has.
func (b *Broker) PendingUnique(name, group, value string) (newest queue.Delivery, count int, err error) {
	err = b.call(anyRoom, func(d *queue.Decider) (err error) {
		newest, count, err = d.PendingUnique(name, group, value)
		return err
	})
	return newest, count, err
}

// CancelUnique removes every message of a unique value, and returns their number.
// Dead letters or an import can give a value any number, so it takes steps. After an
// error, some may be gone.
func (b *Broker) CancelUnique(name, group, value string) (total int, err error) {
	for more := true; more; {
		removed, err := ask(b, anyRoom, func(d *queue.Decider) (removed int, err error) {
			removed, more, err = d.CancelUnique(name, group, value)
			if total > 0 && errors.Is(err, queue.ErrNotFound) { // the rest have left in another way
				err = nil
			}
			return removed, err
		})
		if err != nil {
			return 0, err
		}
		total += removed
	}
	return total, nil
}
