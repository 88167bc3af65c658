package queue

import (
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
// load of its messages that are no repeats.
func (d *Decider) admit(q *queue, p *Prepared, sent []Sent, fresh load) ([]target, error) {
	if d.keeps(q) {
		d.targets = append(d.targets[:0], target{queue: q, delay: q.Settings.Delay})
	} else {
		d.targets = d.subscribers(d.targets[:0], q)
	}
	for i := range d.targets {
		to := d.targets[i].queue
		if to.fits(fresh) && (p.fields&sendsGroup == 0 || to.Settings.GroupMaxMessages == 0 && to.overrides.size == 0) {
			continue
		}
		if err := to.checkRoom(p, sent, to != q); err != nil && to.Settings.Ephemeral {
			d.targets[i].dropped = true
		} else if err != nil {
			d.noteRefusal(to, fresh, err)
			return nil, err
		}
	}
	return d.targets, nil
}

func (q *queue) fits(more load) bool {
	s := &q.Settings
	return more.count == 0 ||
		(s.MaxMessages == 0 || int64(q.size()+more.count) <= s.MaxMessages) && (s.MaxBytes == 0 || q.bytes+more.bytes <= s.MaxBytes)
}

// checkRoom holds exactly those messages that q would store against its caps.
// What they would replace still counts.
func (q *queue) checkRoom(p *Prepared, sent []Sent, subscriber bool) error {
	var more load
	inGroup, stored := map[uint64]int{}, map[digest]bool{}
	for i := range p.items {
		it := &p.items[i]
		if sent[i].Repeat || subscriber && slices.Contains(it.skip, q.Name) {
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
			if err := q.checkGroupRoom(it.group, inGroup[it.group.hash]); err != nil {
				return err
			}
		}
	}
	if q.fits(more) {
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
