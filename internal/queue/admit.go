package queue

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A load is what some messages weigh against a queue's caps.
type load struct {
	count int
	bytes int64
}

// admit returns where a send to q goes, unless a cap refuses it. fresh is the
// load of its messages that are no repeats. large means that it has to wait in a
// topic for its size.
func (d *Decider) admit(q *queue, p *Prepared, sent []Sent, fresh load) (_ []target, large bool, err error) {
	send, keeps := admission{Prepared: p, sent: sent, fresh: fresh}, d.keeps(q)
	if !keeps || q.heard() && !q.Settings.Paused { // the subscribers' caps hold while it is handed out, too
		d.targets = d.subscribers(d.targets[:0], q)
		large = q.heard() && d.isLargeFanOut(p, fresh.count, d.targets)
		for i := range d.targets {
			if t := &d.targets[i]; err == nil && (!t.queue.Settings.Ephemeral || !keeps && !large) {
				err = d.admitTo(t, q, &send)
			}
		}
	}
	if err == nil && (keeps || large) {
		d.targets = append(d.targets[:0], target{queue: q, delay: q.Settings.Delay})
	}
	if err == nil && keeps {
		err = d.admitTo(&d.targets[0], nil, &send)
	}
	return d.targets, large, err
}

// An admission is a send that is being held against caps.
type admission struct {
	*Prepared
	sent  []Sent
	fresh load

	inGroups    map[uint64]int // by hash, with what the topic holds; counted once, if a group has a cap
	mostInGroup int
}

// admitTo checks one target. If that is a subscriber, what its topic has yet to hand out counts too.
func (d *Decider) admitTo(t *target, topic *queue, a *admission) error {
	to, ahead := t.queue, load{}
	if topic != nil {
		ahead = load{topic.size(), topic.bytes}
	}
	if to.fitsAfter(ahead, a.fresh) && a.groupsSurelyFit(to, topic) {
		return nil
	}
	err := a.checkRoom(to, topic, ahead)
	if err == nil || to.Settings.Ephemeral {
		t.dropped = err != nil
		return nil
	}
	d.noteRefusal(to, a.fresh, err)
	return err
}

// groupsSurelyFit spares most subscribers a look at each message.
func (a *admission) groupsSurelyFit(to, topic *queue) bool {
	limit := to.Settings.GroupMaxMessages
	switch {
	case a.fields&sendsGroup == 0 || limit == 0 && to.overrides.size == 0:
		return true
	case topic == nil || to.overrides.size > len(a.items):
		return false
	case a.inGroups == nil:
		a.inGroups = map[uint64]int{}
		for i := range a.items {
			hash := a.items[i].group.hash
			a.inGroups[hash] = cmp.Or(a.inGroups[hash], topic.groupSize(hash)) + 1
			a.mostInGroup = max(a.mostInGroup, a.inGroups[hash])
		}
	}
	overflows := func(hash uint64) bool {
		return a.inGroups[hash] > 0 && to.checkGroupRoom(groupLabel{hash: hash}, a.inGroups[hash]) != nil
	}
	for hash := range to.overrides.all().keys {
		if overflows(hash) {
			return false
		}
	}
	if limit == 0 || int64(a.mostInGroup) > limit {
		return limit == 0
	}
	left := len(a.items) // beyond that, a look at each message is quicker
	for _, hash := range to.bySize.all().keys {
		if int64(to.groupSize(hash)+a.mostInGroup) <= limit { // and so do all smaller ones
			break
		}
		if left--; left < 0 || overflows(hash) {
			return false
		}
	}
	return true
}

func (q *queue) fitsAfter(ahead, more load) bool {
	return more.count == 0 || q.fits(load{ahead.count + more.count, ahead.bytes + more.bytes})
}

func (q *queue) fits(more load) bool {
	s := &q.Settings
	return more.count == 0 ||
		(s.MaxMessages == 0 || int64(q.size()+more.count) <= s.MaxMessages) && (s.MaxBytes == 0 || q.bytes+more.bytes <= s.MaxBytes)
}

// checkRoom holds exactly those messages that q would store against its caps.
// What they would replace still counts.
func (a *admission) checkRoom(q, topic *queue, ahead load) error {
	var more load
	inGroup, stored := map[uint64]int{}, map[digest]bool{}
	for i := range a.items {
		it := &a.items[i]
		if a.sent[i].Repeat || topic != nil && slices.Contains(it.skip, q.Name) {
			continue
		}
		if u := it.unique; u != nil && q.enforcesUnique() {
			if (u.ifPending == Keep || u.ifPending == Skip) && (stored[u.value] || q.findPending(u).keptBy != 0) {
				continue
			}
			stored[u.value] = it.attempts == 0
		}
		if limit := q.Settings.MaxBytes; limit > 0 && it.weight() > limit {
			return &OverCapError{q.Name, it.weight(), limit}
		}
		more.count, more.bytes = more.count+1, more.bytes+it.weight()
		if inGroup[it.group.hash]++; it.group.hash != 0 {
			if err := q.checkGroupRoom(it.group, topic.groupSize(it.group.hash)+inGroup[it.group.hash]); err != nil {
				return err
			}
		}
	}
	if q.fitsAfter(ahead, more) {
		return nil
	}
	return q.fullError()
}

// An OverCapError is the ErrFull of a message that even an empty queue has no room for.
type OverCapError struct {
	Queue     string
	Size, Cap int64
}

func (e *OverCapError) Error() string {
	return fmt.Sprintf("a message of %d bytes would pass the cap of %q, %d bytes, by itself", e.Size, e.Queue, e.Cap)
}

func (e *OverCapError) Unwrap() error { return ErrFull }

func (q *queue) fullError() error {
	var caps []string
	if q.Settings.MaxMessages > 0 {
		caps = append(caps, fmt.Sprintf("%d of %d messages", q.size(), q.Settings.MaxMessages))
	}
	if q.Settings.MaxBytes > 0 {
		caps = append(caps, fmt.Sprintf("%d of %d bytes", q.bytes, q.Settings.MaxBytes))
	}
	return refuse(ErrFull, "%s %q holds %s, and this send would pass its cap", q.Kind, q.Name, strings.Join(caps, " and "))
}
