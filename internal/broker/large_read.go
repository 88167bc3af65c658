package broker

import "runtime"

// largeRead is the size above which a throttled inbox needs a slot to read.
// Otherwise many receivers would all read and encode at once, with no bound on
// their memory and no processor left for anyone else.
const largeRead = 1 << 20

// readSlots is a semaphore. It holds a token for each large read whose answer
// is not yet encoded.
type readSlots chan struct{}

func newReadSlots() readSlots { return make(readSlots, 2*runtime.GOMAXPROCS(0)) }

func (i *Inbox) acquire(slots readSlots, size int) {
	if i.Throttled && size > largeRead {
		slots <- struct{}{}
		i.slot = slots
	}
}

// Release lets the next large read begin. The owner of a throttled inbox calls it
// after each use, once the answer is encoded and before it waits for a client.
func (i *Inbox) Release() {
	if i.slot != nil {
		<-i.slot
		i.slot, i.deliveries, i.waiter.got.Deliveries = nil, nil, nil // they would pin the records
	}
}
