package queue

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// A Want is what a receiver asks for.
type Want struct {
	Max int // 1 to MaxReceiveCount

	// Visibility replaces the queue's timeout if it is above zero or
	// NoQueueVisibility is set.
	Visibility        time.Duration
	NoQueueVisibility bool

	HoldLimit time.Duration // zero means MaxHold; at most MaxDelay

	// OnePerGroup takes only the first message of each group of a FIFO queue,
	// so that all of them can be worked on at once. Other queues ignore it.
	OnePerGroup bool

	Worker string // the receiver's name, for the history

	only uint64 // the seq of the one message that push has chosen, or zero
}

// Received is the result of a receive.
type Received struct {
	Deliveries []Delivery
	// Needs is a position that has to be committed before the receiver may
	// see the deliveries.
	Needs uint64
	// RetryAt, after an empty receive, is when to try again even if nothing
	// touches the queue. It is not after now if work was left for another step.
	RetryAt Time
}

// maxDeadLetterRounds bounds one receive's search among exhausted messages.
const maxDeadLetterRounds = 32

func (w *Want) check() error {
	if w.Max < 1 || w.Max > MaxReceiveCount {
		return refuse(ErrInvalid, "a receive takes 1 to %d messages, not %d", MaxReceiveCount, w.Max)
	}
	if len(w.Worker) > MaxWorkerLength {
		return refuse(ErrInvalid, "a worker's name is at most %d bytes long", MaxWorkerLength)
	}
	return cmp.Or(checkPeriod("visibility timeout", w.Visibility, max(w.HoldLimit, MaxHold)), checkPeriod("hold limit", w.HoldLimit, MaxDelay))
}

// Receive holds as many ready messages as it may, and appends them to into.
func (d *Decider) Receive(name string, want Want, into []Delivery) (Received, error) {
	got := Received{Deliveries: into, RetryAt: Never}
	if err := want.check(); err != nil {
		return got, err
	}
	q, err := d.open(Queue, name)
	if err != nil || q.Settings.Paused {
		return got, err
	}
	d.receive(q, &want, &got)
	return got, nil
}

func (d *Decider) receive(q *queue, want *Want, got *Received) {
	if q.retentionDue() <= d.Now {
		got.RetryAt = d.Now
		return
	}
	limit, slot := want.Max, d.Now
	if rate := q.Settings.Rate; rate > 0 {
		var free int
		free, slot = slots(rate, q.PacedAt, d.Now)
		limit = min(limit, free)
	}
	before := len(got.Deliveries)
	if d.fill(q, want, limit, slot, got); len(got.Deliveries) == before {
		got.RetryAt = q.nextChance(slot, d.Now)
	}
}

// nextChance is the RetryAt of an empty receive, if the queue's rate allows a delivery at slot.
func (q *queue) nextChance(slot, now Time) Time {
	switch pausedUntil := q.timesOf(0).pausedUntil; {
	case q.deliverable(now) && q.roomInFlight(0):
		return max(slot, now)
	case q.hiddenDue() <= now || q.groupsDue() <= now:
		return now
	case pausedUntil > now:
		return pausedUntil
	}
	return Never
}

// fill delivers up to limit messages; the first takes the rate's slot at slot.
// Each delivery changes whose turn it is, so it goes fact by fact.
func (d *Decider) fill(q *queue, want *Want, limit int, slot Time, got *Received) {
	for size, rounds := 0, 0; limit > 0 && rounds < maxDeadLetterRounds; {
		if d.picks = d.picks[:0]; want.only == 0 {
			d.picks = q.upNext(d.picks, limit, want.OnePerGroup, d.Now)
		} else if m, found := q.find(want.only); found && m.status == Ready && q.mayHold(&m, 0, d.Now) {
			d.picks = append(d.picks, m)
		}
		picks, exhausted := q.partExhausted(d.picks)
		if len(exhausted) > 0 {
			d.deadLetter(q, exhausted)
			rounds++
		} else if len(picks) == 0 {
			return
		}
		fitting := withinSize(picks, &size)
		if len(fitting) > 0 {
			slot = d.deliver(q, want, fitting, slot, got)
		}
		if limit -= len(fitting); len(fitting) < len(picks) || !q.deliverable(d.Now) {
			return
		}
	}
}

// partExhausted keeps exhausted messages from a delivery. In a FIFO queue that
// also ends the delivery, since one that cannot be moved holds up its group.
func (q *queue) partExhausted(picks []tracked) (sound, exhausted []tracked) {
	sound = picks[:0]
	for i := range picks {
		switch m := &picks[i]; {
		case q.exhausts(m):
			if q.ordered() && len(sound) > 0 {
				return sound, nil
			}
			exhausted = append(exhausted, *m)
		case q.ordered() && len(exhausted) > 0:
			return nil, exhausted
		case len(exhausted) == 0:
			sound = picks[:i+1]
		default:
			sound = append(sound, *m)
		}
	}
	return sound, exhausted
}

// withinSize returns the first picks that fit into one answer, and adds them to its size.
func withinSize(picks []tracked, size *int) []tracked {
	for i := range picks {
		if *size > 0 && *size+int(picks[i].size) > MaxReceiveSize {
			return picks[:i]
		}
		*size += int(picks[i].size)
	}
	return picks
}

var (
	factDeliver   = queueFact(9, 1, func(_ *State, r *reader, q *queue) { applyDeliver(r, q, "") })
	factDeliverTo = queueFact(31, 2, func(_ *State, r *reader, q *queue) { applyDeliver(r, q, r.text()) })
)

// deliver holds picks, which are of one group. The first takes the rate's slot
// at slot, and it returns the slot after the last.
func (d *Decider) deliver(q *queue, want *Want, picks []tracked, slot Time, got *Received) (nextSlot Time) {
	hold, visibility := cmp.Or(want.HoldLimit, MaxHold), want.Visibility
	if visibility == 0 && !want.NoQueueVisibility {
		visibility = q.Settings.Visibility
	}
	visibility = min(visibility, hold)
	if nextSlot = slot; q.Settings.Rate > 0 {
		nextSlot += Time(len(picks)) * slotLength(q.Settings.Rate)
		slot = nextSlot - slotLength(q.Settings.Rate)
	}
	if g := q.group(picks[0].group); g != nil {
		g.countDelivery(picks[0].seq)
		d.paceGroup(q, g, len(picks))
	}
	got.Needs = max(got.Needs, q.movedAt)
	if q.ordered() || picks[0].hasUnique() {
		// A forgotten delivery could break the order, or let a message whose
		// receipt is out pass for one that was never delivered.
		got.Needs = d.End()
	}
	d.noteWaits(q, picks, hold)
	d.seqs, got.Deliveries = d.seqs[:0], slices.Grow(got.Deliveries, len(picks))
	for i := range picks {
		m := &picks[i]
		m.deliver(d.term, d.Now, d.Now.Add(visibility))
		got.Deliveries = d.show(got.Deliveries, q, m)
		got.Deliveries[len(got.Deliveries)-1].Receipt = Receipt{d.state.store, q.ID, m.seq, m.delivery}
		got.Needs, d.seqs = max(got.Needs, m.position, m.details().lastError.stored.Position), append(d.seqs, m.seq)
	}
	w := &d.facts
	if want.Worker != "" && q.Settings.History > 0 {
		d.begin(factDeliverTo, q).text(want.Worker)
	} else {
		d.begin(factDeliver, q)
	}
	w.number(d.term)
	w.time(d.Now)
	w.time(Time(visibility))
	w.time(Time(hold))
	w.time(d.Now - slot)
	w.ranges(d.seqs)
	d.apply()
	return nextSlot
}

func applyDeliver(r *reader, q *queue, worker string) {
	term, at := r.number(), r.time()
	until, holdUntil := at+r.time(), at+r.time()
	q.PacedAt = at - r.time()
	var to *receiver
	if q.Settings.History > 0 {
		to = &receiver{at, worker}
	}
	for seq := range r.ranges {
		if m, found := q.lift(seq); r.expect(found, q, seq) {
			m.deliver(term, at, until)
			m.holdUntil, m.receiver = holdUntil, to
			q.place(&m)
			q.Counts.Delivered++
		}
	}
}

func (m *tracked) deliver(term uint64, at, until Time) {
	m.status, m.until, m.returned, m.rejected = InFlight, until, false, false
	m.delivery = delivery{term, min(m.deliveries, math.MaxUint32-1) + 1}
	m.firstDelivered = cmp.Or(m.firstDelivered, at)
}
