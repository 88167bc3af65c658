package queue

import (
	"cmp"
	"time"
)

// A Want is what a receiver asks for.
type Want struct {
	Max int // 1 to MaxReceiveCount

	// Visibility replaces the queue's timeout if it is above zero or
	// NoQueueVisibility is set.
	Visibility        time.Duration
	NoQueueVisibility bool

	HoldLimit time.Duration // zero means MaxHold
}

// A Delivery is a message as a receive or a peek shows it.
type Delivery struct {
	Content // filled in by whoever reads the record

	ID       ID
	Receipt  Receipt // zero in a peek
	Sequence uint64  // rises with each arrival in this queue
	Status   Status

	Deliveries uint32 // so far; it never falls
	Attempts   uint32 // the deliveries less the snoozes

	Until          time.Time // the deadline or the end of the delay, if it is hidden and not Exhausted
	FirstReady     time.Time
	FirstDelivered time.Time // zero if never

	LastError string
	Source    string // the queue that it was dead-lettered from
	Redrives  uint16 // how often a redrive has made it new
	Exhausted bool   // it is out of attempts, and its dead-letter queue is missing or full
	Wrapped   bool   // see Subscription.Wrapped

	Position uint64 // of its record in the log
	Size     uint32 // of its record
}

// Received is the result of a receive.
type Received struct {
	Deliveries []Delivery
	// Needs is a position that has to be committed before the receiver may
	// see the deliveries.
	Needs uint64
	// RetryAt, after an empty receive, is when to try again even if no fact
	// touches the queue. It is not after now if work was left for another step.
	RetryAt Time
}

// maxDeadLetterRounds bounds one receive's search among exhausted messages.
const maxDeadLetterRounds = 32

func (w *Want) check() error {
	if w.Max < 1 || w.Max > MaxReceiveCount {
		return refuse(ErrInvalid, "a receive takes 1 to %d messages, not %d", MaxReceiveCount, w.Max)
	}
	return cmp.Or(checkPeriod("visibility timeout", w.Visibility, MaxHold), checkPeriod("hold limit", w.HoldLimit, MaxHold))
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
	if q.retentionDue() <= d.Now || !q.deliverable() && q.hiddenDue() <= d.Now {
		got.RetryAt = d.Now
		return got, nil
	}
	if !q.deliverable() {
		return got, nil
	}
	limit, slot := want.Max, d.Now
	if !q.roomInFlight(0) {
		return got, nil
	}
	if rate := q.Settings.Rate; rate > 0 {
		var free int
		if free, slot = slots(rate, q.PacedAt, d.Now); free == 0 {
			got.RetryAt = slot
			return got, nil
		}
		limit = min(limit, free)
	}
	picks := withinSize(d.pickSound(q, limit))
	if len(picks) > 0 {
		d.deliver(q, &want, picks, slot, &got)
	} else if q.deliverable() {
		got.RetryAt = d.Now
	}
	return got, nil
}

// pickSound returns the next messages, after dead-lettering those among them
// that have used up their attempts.
func (d *Decider) pickSound(q *queue, limit int) []message {
	for round := 1; ; round++ {
		d.picks = q.upNext(d.picks[:0], limit, d.Now)
		sound := d.picks[:0]
		var exhausted []message
		for i := range d.picks {
			if m := &d.picks[i]; q.exhausts(m) {
				exhausted = append(exhausted, *m)
			} else {
				sound = append(sound, *m)
			}
		}
		if len(exhausted) == 0 {
			return sound
		}
		if d.deadLetter(q, exhausted); round == maxDeadLetterRounds {
			return nil
		}
	}
}

func withinSize(picks []message) []message {
	size := 0
	for i := range picks {
		if size += int(picks[i].size); size > MaxReceiveSize && i > 0 {
			return picks[:i]
		}
	}
	return picks
}

// deliver holds picks; the first of them takes the rate's slot at slot.
func (d *Decider) deliver(q *queue, want *Want, picks []message, slot Time, got *Received) {
	hold, visibility := cmp.Or(want.HoldLimit, MaxHold), want.Visibility
	if visibility == 0 && !want.NoQueueVisibility {
		visibility = q.Settings.Visibility
	}
	visibility = min(visibility, hold)
	if q.Settings.Rate > 0 {
		slot += Time(len(picks)-1) * slotLength(q.Settings.Rate)
	}
	got.Needs = q.movedAt
	if q.ordered() {
		got.Needs = d.End() // a forgotten delivery could break the order
	}
	d.seqs = d.seqs[:0]
	for i := range picks {
		m := &picks[i]
		m.status, m.until, m.delivery = InFlight, d.Now.Add(visibility), m.nextDelivery(d.term)
		m.firstDelivered = cmp.Or(m.firstDelivered, d.Now)
		got.Deliveries = append(got.Deliveries, d.show(m))
		got.Deliveries[len(got.Deliveries)-1].Receipt = Receipt{d.state.store, q.ID, m.seq, m.delivery}
		got.Needs, d.seqs = max(got.Needs, m.position), append(d.seqs, m.seq)
	}
	w := d.begin(factDeliver, q)
	w.number(d.term)
	w.time(d.Now)
	w.time(Time(visibility))
	w.time(Time(hold))
	w.time(d.Now - slot)
	w.runs(d.seqs)
	d.apply()
}

func (d *Decider) show(m *message) Delivery {
	details := m.details()
	return Delivery{
		ID: d.state.idAt(m.position), Sequence: m.seq, Status: m.status, Deliveries: m.deliveries, Attempts: m.attempts(),
		Until: d.onWall(m.until), FirstReady: d.onWall(m.born), FirstDelivered: d.onWall(m.firstDelivered),
		LastError: details.lastError, Source: details.source, Redrives: m.redrives, Exhausted: m.parked(), Wrapped: m.wrapped,
		Position: m.position, Size: m.size,
	}
}
