package broker

import (
	"cmp"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

// Import stores messages from another broker and sets a note of the queue or
// topic, or does neither. The note can thus say how far an import has come. The
// queue's size limit does not apply, since the other broker's may be higher.
func (b *Broker) Import(kind queue.Kind, name string, messages []queue.Message, note, value string) error {
	var prepared queue.Prepared
	if err := prepared.Prepare(messages, b.wall(time.Now())); err != nil {
		return err
	}
	return b.call(roomToSend(prepared.Size()), func(d *queue.Decider) error {
		before, err := d.Settings(kind, name)
		if err != nil {
			return err
		}
		// The note goes first because it could be refused, and a send cannot be taken back.
		noted := before.Editable()
		noted.Notes[note], noted.MaxMessageSize = value, queue.MaxMessageSize
		if err := d.Configure(kind, name, replaceWith(noted)); err != nil {
			return err
		}
		after := before
		if _, err = d.Send(kind, name, &prepared, nil); err == nil {
			after.Notes = noted.Notes
		}
		return cmp.Or(err, d.Configure(kind, name, replaceWith(after)))
	})
}
