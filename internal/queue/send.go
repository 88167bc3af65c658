package queue

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
)

// Sent is the answer to one message of a send.
type Sent struct {
	ID       ID
	Sequence uint64 // rises within the queue or topic that it was sent to
	Repeat   bool   // its key was in use: nothing was stored, and the rest names the first
}

// Send stores all of a run in a queue, or through a topic in all of its
// subscribers, or refuses all of it. It appends an answer for each message.
func (d *Decider) Send(kind Kind, name string, run *Run, answers []Sent) ([]Sent, error) {
	q, err := d.open(kind, name)
	if err != nil {
		return answers, err
	}
	if limit := q.Settings.MaxMessageSize; run.largest > limit {
		return answers, refuse(ErrTooLarge, "a message of %d bytes is over the limit of %d for %s %q", run.largest, limit, kind, name)
	}
	all := slices.Grow(answers, len(run.items))[:len(answers)+len(run.items)]
	sent := all[len(answers):]
	count, bytes := d.findRepeats(q, run, sent)
	targets, err := d.admit(q, run, sent, count, bytes)
	if err != nil {
		return answers, err
	}
	q.tallies.RepeatedKeys += uint64(len(sent) - count)
	if len(q.Orphans) > 0 && !d.keeps(q) {
		d.countUndeliverable(q, d.copiesForOrphans(q, run, sent))
	}
	if run.skips && kind == Topic {
		d.storeEach(q, run, sent, targets)
	} else if count > 0 {
		d.store(q, run.records, run.items, sent, count, targets)
	}
	for i := range run.items {
		if first := run.items[i].repeats; first > 0 && sent[i].Repeat {
			sent[i].ID, sent[i].Sequence = sent[first-1].ID, sent[first-1].Sequence
		}
	}
	return all, nil
}

// findRepeats answers the messages whose key is in use, and sizes up the rest.
func (d *Decider) findRepeats(q *queue, run *Run, sent []Sent) (count int, bytes int64) {
	for i := range run.items {
		it := &run.items[i]
		sent[i] = Sent{Repeat: it.repeats > 0 && q.Settings.KeyWindow > 0}
		if it.brings&bringsKey != 0 {
			if use, found := q.keyInUse(it.key, d.Now); found {
				sent[i] = Sent{d.state.idAt(use.position), use.seq, true}
			}
		}
		if !sent[i].Repeat {
			count, bytes = count+1, bytes+it.weight()
		}
	}
	return count, bytes
}

// admit returns where a send to q goes, unless a cap refuses it.
func (d *Decider) admit(q *queue, run *Run, sent []Sent, count int, bytes int64) ([]target, error) {
	if d.keeps(q) {
		d.targets = append(d.targets[:0], target{queue: q, delay: q.Settings.Delay})
	} else {
		d.targets = d.subscribers(d.targets[:0], q)
	}
	for i := range d.targets {
		t := &d.targets[i]
		if t.queue.fits(count, bytes) || run.skips && t.queue != q && t.queue.fits(run.shareOf(t.queue.Name, sent)) {
			continue
		}
		if !t.queue.Settings.Ephemeral {
			t.queue.tallies.RefusedSends++
			return nil, t.queue.fullError()
		}
		t.dropped = true
	}
	return d.targets, nil
}

func (q *queue) fits(count int, bytes int64) bool {
	s := &q.Settings
	return count == 0 ||
		(s.MaxMessages == 0 || int64(q.size()+count) <= s.MaxMessages) && (s.MaxBytes == 0 || q.bytes+bytes <= s.MaxBytes)
}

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

// shareOf sizes up the messages that do not skip a subscriber.
func (r *Run) shareOf(subscriber string, sent []Sent) (count int, bytes int64) {
	for i := range r.items {
		if it := &r.items[i]; !sent[i].Repeat && !slices.Contains(it.skip, subscriber) {
			count, bytes = count+1, bytes+it.weight()
		}
	}
	return count, bytes
}

func (d *Decider) copiesForOrphans(topic *queue, run *Run, sent []Sent) (n int) {
	for i := range run.items {
		if !sent[i].Repeat {
			n += topic.orphansWanting(d.skipList(topic, run.items[i].skip))
		}
	}
	return n
}

// storeEach writes a fact for each message, since their targets differ.
func (d *Decider) storeEach(q *queue, run *Run, sent []Sent, targets []target) {
	for i := range run.items {
		if !sent[i].Repeat {
			d.store(q, run.records, run.items[i:i+1], sent[i:i+1], 1, without(targets, d.skipList(q, run.items[i].skip)))
		}
	}
}

// store writes the send fact for the count items that are no repeats.
func (d *Decider) store(q *queue, records []byte, items []runItem, sent []Sent, count int, targets []target) {
	seq := q.NextSeq
	w := d.begin(factSend, q)
	w.time(d.Now)
	w.number(seq)
	w.targets(targets)
	w.count(count)
	for i := range items {
		it := &items[i]
		if sent[i].Repeat {
			continue
		}
		brings := it.brings&^flag(q.Settings.KeyWindow == 0, bringsKey) | flag(len(it.skip) > 0 && q.Kind == Topic && d.keeps(q), bringsSkip)
		w.number(brings)
		if brings&bringsDelay != 0 {
			w.number(uint64(it.delay))
		}
		if brings&bringsGroup != 0 {
			w.fixed(it.group)
		}
		if brings&bringsKey != 0 {
			w.fixed(it.key.a)
			w.fixed(it.key.b)
		}
		if brings&bringsAttempts != 0 {
			w.number(uint64(it.attempts))
		}
		if brings&bringsSkip != 0 {
			w.numbers(d.skipList(q, it.skip))
		}
		w.bytes(records[it.start:it.end])
		size := it.end - it.start
		record, position := (*w)[len(*w)-size:], d.End()-uint64(size)
		binary.LittleEndian.PutUint32(record, salted(record, position))
		sent[i], seq = Sent{ID: d.state.idAt(position), Sequence: seq}, seq+1
	}
	d.apply()
}
