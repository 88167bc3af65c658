package broker

import (
	"context"
	"slices"

	"github.com/vowq/vowq/internal/queue"
)

// Group describes one group of a queue. The group need not have messages.
func (b *Broker) Group(name, group string) (queue.GroupInfo, error) {
	return ask(b, anyRoom, func(d *queue.Decider) (queue.GroupInfo, error) { return d.Group(name, group) })
}

// Groups lists a page of a queue's groups; see [queue.Decider.Groups].
func (b *Broker) Groups(name, after string, limit int) (list []queue.GroupInfo, next string, err error) {
	err = b.call(anyRoom, func(d *queue.Decider) (err error) {
		list, next, err = d.Groups(name, after, limit)
		return err
	})
	return list, next, err
}

// OverrideGroup replaces a group's override, and describes the group.
func (b *Broker) OverrideGroup(name, group string, o queue.GroupOverride) (queue.GroupInfo, error) {
	return ask(b, someRoom, func(d *queue.Decider) (queue.GroupInfo, error) {
		if err := d.OverrideGroup(name, group, o); err != nil {
			return queue.GroupInfo{}, err
		}
		return d.Group(name, group)
	})
}

// ChangeGroup alters a part of a group's override, and describes the group.
func (b *Broker) ChangeGroup(name, group string, c queue.GroupChange) (queue.GroupInfo, error) {
	return ask(b, someRoom, func(d *queue.Decider) (queue.GroupInfo, error) {
		if err := d.ChangeGroup(name, group, c); err != nil {
			return queue.GroupInfo{}, err
		}
		return d.Group(name, group)
	})
}

// ResumeUngrouped ends a pause that a release began for a queue's messages without a group.
func (b *Broker) ResumeUngrouped(name string) error {
	return b.call(anyRoom, func(d *queue.Decider) error { return d.ResumeUngrouped(name) })
}

// ResetGroup removes a group's override, and ends a pause that a release began.
func (b *Broker) ResetGroup(name, group string) error {
	return b.call(anyRoom, func(d *queue.Decider) error { return d.ResetGroup(name, group) })
}

// namesPerFact keeps the lock's holder and the fact short.
const namesPerFact = 1000

// nameGroups reads from their records the names of groups that format 1 knew
// only by a hash. It reports false if it has to be tried again.
func (b *Broker) nameGroups(ctx context.Context) (done bool) {
	b.mu.Lock()
	format := b.state.Format()
	b.mu.Unlock()
	if format < 2 {
		return false
	}
	snapshot := b.snapshot()
	var in queue.Holding
	var names []string
	var record []byte
	store := func() bool {
		err := b.call(someRoom, func(d *queue.Decider) error {
			_ = d.NameGroups(in.Kind, in.Name, names) // fails only if the queue has been deleted
			return nil
		})
		names = names[:0]
		return err == nil
	}
	for h := range snapshot.UnnamedGroups {
		flush := len(names) == namesPerFact || len(names) > 0 && (h.Kind != in.Kind || h.Name != in.Name)
		if ctx.Err() != nil || flush && !store() {
			return false
		}
		// A record that cannot be read leaves its group for the next start.
		in, record = h, slices.Grow(record[:0], int(h.Size))[:h.Size]
		if m, err := b.readRecord(record, h.Position); err == nil {
			names = append(names, m.Group)
		}
	}
	return len(names) == 0 || store()
}
