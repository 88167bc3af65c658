package broker

import (
	"slices"

	"github.com/vowq/vowq/internal/queue"
)

// Settle deletes, releases and extends, and fills in each one's outcome. It
// returns once they are committed.
func (b *Broker) Settle(name string, list []queue.Settlement) error {
	return b.call(roomToSettle(list), func(d *queue.Decider) error {
		// A full disk costs a result, which could use up the reserve, and never the delete.
		for i := range list {
			if s := &list[i]; s.Result != "" && len(s.Result) <= queue.MaxResultLength && !b.hasRoom(someRoom) {
				s.Result = ""
			}
		}
		return d.Settle(name, list)
	})
}

// SettleUnanswered is Settle without the wait, for a protocol that gives no OK.
// A crash in the next moments may forget it.
func (b *Broker) SettleUnanswered(name string, list []queue.Settlement) error {
	return b.post(roomToSettle(list), func(d *queue.Decider) error { return d.Settle(name, list) })
}

// roomToSettle lets deletes through on a full disk. Releases, rejects and
// extensions can be repeated without end, so they must not use up the reserve.
func roomToSettle(list []queue.Settlement) need {
	if slices.ContainsFunc(list, func(s queue.Settlement) bool { return s.Action != queue.Delete && s.Action != queue.Discard }) {
		return someRoom
	}
	return anyRoom
}

// Cancel removes a message by its id, in whatever state, and reports whether
// the queue or topic had it.
func (b *Broker) Cancel(kind queue.Kind, name string, id queue.ID, sequence uint64) (bool, error) {
	return ask(b, anyRoom, func(d *queue.Decider) (bool, error) { return d.Cancel(kind, name, id, sequence) })
}
