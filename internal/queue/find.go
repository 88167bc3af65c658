package queue

func (q *queue) findTracked(seq uint64) (tracked, bool) {
	for status := range statuses {
		if q.inStatus[status] == 0 {
			continue
		}
		if m, found := q.messages.get(status, seq); found {
			return m, true
		}
	}
	return tracked{}, false
}

func (q *queue) find(seq uint64) (tracked, bool) {
	if m, found := q.findTracked(seq); found {
		return m, true
	}
	// Most lookups are for a lane's head, and a miss in the plain backlog's large chunks is dear.
	for _, in := range [...]int{lanedBacklog, movedBacklog, plainBacklog} {
		if q.packed[in].size == 0 {
			continue
		}
		if s := q.packed[in].fromSeq(seq); s.valid && s.seq == seq {
			return waiting(s.entry), true
		}
	}
	return tracked{}, false
}

// seqsAt lists the copies of the message whose record is at position.
func (q *queue) seqsAt(position uint64) (seqs []uint64) {
	for at, seq := range q.positions.from(position, 0).keys {
		if at != position {
			break
		}
		seqs = append(seqs, seq)
	}
	for i := range q.packed {
		seqs = q.packed[i].seqsAt(position, seqs)
	}
	return seqs
}

// walk visits the messages in one status in the order of arrival, from seq on.
func (c *contents) walk(status Status, seq uint64, visit func(*tracked) bool) {
	var scans [backlogs]scan
	for i := 0; i < backlogs && status == Ready; i++ {
		scans[i] = c.packed[i].fromSeq(seq)
	}
	messages := c.messages.from(status, seq)
	_, _, next := messages.next()
	for m := new(tracked); ; {
		var oldest *scan
		for i := range scans {
			if s := &scans[i]; s.valid && (oldest == nil || s.seq < oldest.seq) {
				oldest = s
			}
		}
		switch {
		case next != nil && next.status == status && (oldest == nil || next.seq < oldest.seq):
			*m = *next
			_, _, next = messages.next()
		case oldest != nil:
			*m = waiting(oldest.entry)
			oldest.advance()
		default:
			return
		}
		if !visit(m) {
			return
		}
	}
}

func (c *contents) eachMessage(visit func(*tracked)) {
	for status := range statuses {
		c.walk(status, 0, func(m *tracked) bool { visit(m); return true })
	}
}

// oldest returns the earliest birth in the queue.
func (q *queue) oldest() Time {
	born := earliest(&q.ages)
	for i := range q.packed {
		if q.packed[i].size > 0 {
			born = min(born, q.packed[i].scan().born)
		}
	}
	return born
}
