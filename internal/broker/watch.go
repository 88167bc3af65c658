package broker

import (
	"slices"

	"github.com/vowq/vowq/internal/queue"
)

// A watcher is held by its address, since functions cannot be compared.
type watcher func(queue.Event)

// Watch tells f of each queue or topic that is created, purged or deleted, until
// the returned function is called; a call that is under way may tell it still.
//
// f runs outside the lock, on the goroutine of the call that made the change,
// before that call is committed and answered. So it should be quick, and the
// events of concurrent calls may reach it in any order, or at the same time.
func (b *Broker) Watch(f func(queue.Event)) (stop func()) {
	added := new(watcher(f))
	b.mu.Lock()
	defer b.mu.Unlock()
	b.watchers = append(slices.Clip(b.watchers), added)
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.watchers = slices.DeleteFunc(slices.Clone(b.watchers), func(w *watcher) bool { return w == added })
	}
}

// unlockAndNotify ends the consumers of what the call has deleted, releases the
// lock, and then tells the watchers of the call's events.
func (b *Broker) unlockAndNotify() {
	events, watchers := b.decider.TakeEvents(), b.watchers
	for _, event := range events {
		if event.What == queue.Dropped {
			b.consumers.endAll(kindAndName{event.Kind, event.Name})
		}
	}
	b.mu.Unlock()
	for _, event := range events {
		for _, tell := range watchers {
			(*tell)(event)
		}
	}
}
