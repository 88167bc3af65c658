package queue

import "slices"

// Sent is the answer to one message of a send.
type Sent struct {
	ID       ID
	Sequence uint64 // rises within the queue or topic that it was sent to
	Repeat   bool   // its key was in use: nothing was stored, and the rest names the first
	Effect   Effect // Kept for a repeat
	InTopic  bool   // it has too many copies for one step; see [Decider.HandOut]
}

// Send stores all of the messages in a queue, or through a topic in all of its
// subscribers, or refuses all of them. It appends an answer for each message.
func (d *Decider) Send(kind Kind, name string, p *Prepared, answers []Sent) ([]Sent, error) {
	q, err := d.open(kind, name)
	if err == nil {
		err = d.checkSend(q, p)
	}
	if err != nil {
		return answers, err
	}
	all := slices.Grow(answers, len(p.items))[:len(answers)+len(p.items)]
	sent := all[len(answers):]
	fresh := d.findRepeats(q, p, sent)
	targets, large, err := d.admit(q, p, sent, fresh)
	if err != nil {
		return answers, err
	}
	q.tallies.RepeatedKeys += uint64(len(sent) - fresh.count)
	if len(q.Orphans) > 0 && !isOnly(q, targets) {
		d.countUndeliverable(q, d.copiesForOrphans(q, p, sent))
	}
	first := q.NextSeq
	if p.goesOneByOne() {
		d.storeEach(q, p, sent, targets)
	} else if fresh.count > 0 {
		d.store(q, p.records, p.items, sent, fresh.count, targets)
	}
	d.overhear(q, first)
	for i := range p.items {
		sent[i].InTopic = large && !sent[i].Repeat
		if earlier := p.items[i].repeats; earlier > 0 && sent[i].Repeat {
			sent[i].ID, sent[i].Sequence = sent[earlier-1].ID, sent[earlier-1].Sequence
		}
	}
	return all, nil
}

func (d *Decider) checkSend(q *queue, p *Prepared) error {
	if err := d.checkConfirmed(q); err != nil {
		return err
	}
	switch limit := q.Settings.MaxMessageSize; {
	case p.largest > limit:
		return refuse(ErrTooLarge, "a message of %d bytes is over the limit of %d for %s %q", p.largest, limit, q.Kind, q.Name)
	case p.fields&(sendsPriority|sendsUnique) == 0:
		return nil
	case q.ordered() && p.notForFIFO:
		return refuse(ErrInvalid, "queue %q is FIFO, so its messages take no priority and no unique value", q.Name)
	}
	return d.needFormat(2, "a priority or a unique value")
}

// findRepeats answers the messages whose key is in use, and sizes up the rest.
func (d *Decider) findRepeats(q *queue, p *Prepared, sent []Sent) (fresh load) {
	for i := range p.items {
		it := &p.items[i]
		sent[i] = Sent{Repeat: it.repeats > 0 && q.Settings.KeyWindow > 0}
		if it.fields&sendsKey != 0 {
			if use, found := q.keyInUse(it.key, d.Now); found {
				sent[i] = Sent{ID: d.state.idAt(use.position), Sequence: use.seq, Repeat: true}
			}
		}
		if !sent[i].Repeat && d.followsKey(it) && sent[i-1].Repeat {
			sent[i] = d.sentAfter(q, &sent[i-1], &p.items[i-1], it)
		}
		if sent[i].Repeat {
			sent[i].Effect = Kept
		} else {
			fresh.count, fresh.bytes = fresh.count+1, fresh.bytes+it.weight()
		}
	}
	return fresh
}

func (d *Decider) copiesForOrphans(topic *queue, p *Prepared, sent []Sent) (n int) {
	for i := range p.items {
		if !sent[i].Repeat {
			n += topic.orphansWanting(d.skipList(topic, p.items[i].skip))
		}
	}
	return n
}

func (d *Decider) storeEach(q *queue, p *Prepared, sent []Sent, all []target) {
	for i := range p.items {
		if sent[i].Repeat {
			continue
		}
		it, targets := &p.items[i], all
		if !isOnly(q, all) {
			targets = without(all, d.skipList(q, it.skip))
		}
		store := func() { d.store(q, p.records, p.items[i:i+1], sent[i:i+1], 1, targets) }
		switch {
		case it.unique == nil:
			store()
		case q.Kind == Topic:
			d.arriveUnique(it.unique, targets, store)
		case !d.keepPending(q, it, &sent[i]):
			effect := d.arriveUnique(it.unique, targets, store)
			sent[i].Effect = effect
		}
	}
}

// keepPending answers a send that its unique value makes needless, and reports
// whether it did. The key is still recorded: a resend must not come to life
// once the pending message has left.
func (d *Decider) keepPending(q *queue, it *preparedItem, answer *Sent) bool {
	pending, found := q.findTracked(q.findPending(it.unique).keptBy)
	if !found {
		return false
	}
	if it.fields&sendsKey != 0 && q.Settings.KeyWindow > 0 {
		d.rememberKey(q, it.key, keyUse{pending.position, pending.seq, d.Now})
	}
	q.tallies.KeptSends++
	*answer = Sent{ID: d.state.idAt(pending.position), Sequence: pending.seq, Effect: Kept}
	return true
}
