package queue

// Peek lists up to limit messages in one status, in the order of arrival,
// whose Sequence is above after. It returns fewer only at the end or when they
// reach MaxReceiveSize, and changes nothing.
func (d *Decider) Peek(kind Kind, name string, status Status, after uint64, limit int) ([]Delivery, error) {
	if limit < 1 || limit > MaxReceiveCount || status > AnyStatus {
		return nil, refuse(ErrInvalid, "a peek shows 1 to %d messages, not %d", MaxReceiveCount, limit)
	}
	q, err := d.open(kind, name)
	if err != nil || after >= q.NextSeq {
		return nil, err
	}
	var shown []Delivery
	for _, m := range withinSize(d.firstIn(q, status, after+1, limit), new(int)) {
		shown = d.showWithTries(shown, q, &m)
	}
	return shown, nil
}

func (d *Decider) showWithTries(into []Delivery, q *queue, m *tracked) []Delivery {
	var running *Try
	if m.status == InFlight && m.receiver != nil {
		running = new(Try)
	}
	into = d.show(into, q, m)
	shown := &into[len(into)-1]
	shown.Tries = d.showTries(nil, &shown.Unread, m, running)
	return into
}

// Find shows one message of a queue. For sequence, see [Decider.Cancel].
func (d *Decider) Find(name string, id ID, sequence uint64) (Delivery, error) {
	q, seq, err := d.openCopy(Queue, name, id, sequence)
	if err == nil && seq == 0 {
		err = refuse(ErrNotFound, "queue %q has no message %s", name, id)
	}
	if err != nil {
		return Delivery{}, err
	}
	m, _ := q.find(seq)
	return d.showWithTries(nil, q, &m)[0], nil
}

// Held shows again the deliveries that receipts name. It returns nothing unless
// every one of them is still in flight.
func (d *Decider) Held(name string, receipts []Receipt) ([]Delivery, error) {
	q, err := d.open(Queue, name)
	if err != nil {
		return nil, err
	}
	var shown []Delivery
	for _, receipt := range receipts {
		m, outcome := d.redeem(q, receipt)
		if outcome != Done || m.status != InFlight || m.delivery != receipt.delivery {
			return nil, nil
		}
		shown = d.show(shown, q, &m)
		shown[len(shown)-1].Receipt = receipt
	}
	return shown, nil
}
