package broker

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store"
)

// An Inbox is the memory of one receiver. The zero value is ready for use.
type Inbox struct {
	// Throttled makes a large read wait while too many others are under way;
	// see [Inbox.Release].
	Throttled bool

	slot       readSlots // set while it holds one
	waiter     waiter
	deliveries []queue.Delivery
	records    []byte
}

// maxIdleInbox keeps a rare large receive from pinning its buffer.
const maxIdleInbox = 1 << 20

// read fills in the content of the inbox's deliveries, and returns those that
// are sound. It fails only if it has nothing to return: what it could not read
// comes again after its deadline.
func (b *Broker) read(kind queue.Kind, name string, inbox *Inbox) ([]queue.Delivery, error) {
	size := 0
	for i := range inbox.deliveries {
		size += int(inbox.deliveries[i].Size)
	}
	inbox.acquire(b.largeReads, size)
	records := slices.Grow(inbox.records[:0], size)[:size]
	if inbox.records = records; cap(records) > maxIdleInbox {
		inbox.records = nil
	}
	sound := inbox.deliveries[:0]
	var failure error
	for _, d := range inbox.deliveries {
		record := records[:d.Size:d.Size]
		records = records[d.Size:]
		if content, err := b.readRecord(record, d.Position); err == nil {
			d.SetContent(&content)
			b.readErrors(&d)
			sound = append(sound, d)
		} else if isLost(err) {
			b.setAside(kind, name, &d, err)
		} else {
			b.options.Logger.Warn("cannot read a message", kind.String(), name, "id", d.ID, "error", err)
			failure = cmp.Or(failure, fmt.Errorf("cannot read message %s: %w", d.ID, err))
			break // a peek must not step over it
		}
	}
	if len(sound) > 0 {
		return sound, nil
	}
	inbox.Release()
	return nil, failure
}

// readErrors fills in the errors that lie in the log, which have to be committed.
func (b *Broker) readErrors(d *queue.Delivery) {
	if !d.Unread.Any() {
		return
	}
	read := func(at queue.Extent) (queue.Message, error) { return b.readRecord(make([]byte, at.Size), at.Position) }
	// Reads pin nothing, so it is reclaimed if the message has just moved on.
	if err := d.Unread.Read(read, &d.LastError, d.Tries); err != nil && !errors.Is(err, store.ErrReclaimed) {
		b.options.Logger.Warn("cannot read the text of a message's error", "id", d.ID, "error", err)
	}
}

// readRecord falls back on the log's other copies when its own is damaged.
func (b *Broker) readRecord(record []byte, position uint64) (queue.Message, error) {
	content, err := b.readOwnRecord(record, position)
	if err == nil || errors.Is(err, store.ErrReclaimed) || errors.Is(err, queue.ErrNewer) {
		return content, err
	}
	if mender, ok := b.log.(Mender); ok {
		return mendRecord(mender, record, position, err)
	}
	return content, err
}

func mendRecord(mender Mender, record []byte, position uint64, damage error) (content queue.Message, err error) {
	var unread error
	found, err := mender.Mend(record, position, func() bool {
		content, unread = queue.DecodeRecord(record, position)
		return !errors.Is(unread, queue.ErrCorrupt)
	})
	if !found {
		return queue.Message{}, cmp.Or(err, damage)
	}
	return content, unread
}

func (b *Broker) readOwnRecord(record []byte, position uint64) (queue.Message, error) {
	if err := b.log.ReadAt(record, position); err != nil {
		return queue.Message{}, err
	}
	return queue.DecodeRecord(record, position)
}

// isLost reports whether reading again would be no use.
func isLost(err error) bool {
	var damage *store.DamageError
	return errors.Is(err, queue.ErrCorrupt) || errors.Is(err, store.ErrReclaimed) || errors.As(err, &damage)
}

// setAside takes a message whose record is lost out of its queue. Reads pin
// nothing, so the message may simply have left and been reclaimed since it was
// picked; then it is not there to take out, and there is nothing to report.
func (b *Broker) setAside(kind queue.Kind, name string, d *queue.Delivery, why error) {
	var found bool
	err := b.call(anyRoom, func(decider *queue.Decider) (err error) {
		found, err = decider.SetAside(kind, name, d.ID)
		return err
	})
	if found && err == nil {
		file, offset := b.log.Locate(d.Position)
		b.options.Logger.Error("a damaged message was set aside",
			kind.String(), name, "id", d.ID, "file", file, "offset", offset, "error", why)
	}
}

// Peek lists up to limit messages in one status, in the order of arrival,
// whose Sequence is above after. Only an empty result means that there are no
// more. It changes nothing, except that it sets aside a damaged message.
func (b *Broker) Peek(kind queue.Kind, name string, status queue.Status, after uint64, limit int) ([]queue.Delivery, error) {
	for inbox := new(Inbox); ; {
		err := b.call(anyRoom, func(d *queue.Decider) (err error) {
			inbox.deliveries, err = d.Peek(kind, name, status, after, limit)
			return err
		})
		if err != nil || len(inbox.deliveries) == 0 {
			return nil, err
		}
		if sound, err := b.read(kind, name, inbox); len(sound) > 0 || err != nil {
			return sound, err
		}
	}
}

// Held returns again the deliveries that receipts name, or nothing unless every
// one of them is still in flight.
func (b *Broker) Held(name string, receipts []queue.Receipt) ([]queue.Delivery, error) {
	var inbox Inbox
	err := b.call(anyRoom, func(d *queue.Decider) (err error) {
		inbox.deliveries, err = d.Held(name, receipts)
		return err
	})
	if err != nil {
		return nil, err
	}
	sound, err := b.read(queue.Queue, name, &inbox)
	if len(sound) < len(receipts) {
		return nil, err
	}
	return sound, nil
}
