package queue

func (q *queue) findTracked(seq uint64) (m tracked, found bool) {
	if m, found = q.held.get(seq, 0); found {
		return m, true
	}
	for m.status = Ready; m.status < statuses; m.status++ {
		if q.shelves[m.status].get(seq, &m) {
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
	for i := range q.shelves {
		seqs = q.shelves[i].seqsAt(position, seqs)
	}
	for i := range q.packed {
		seqs = q.packed[i].seqsAt(position, seqs)
	}
	return seqs
}

// walk visits the messages in one status in the order of arrival, from seq on.
func (c *contents) walk(status Status, seq uint64, visit func(*tracked) bool) {
	m := &tracked{status: status}
	if status == InFlight {
		for held := range c.held.from(seq, 0).values {
			if *m = *held; !visit(m) {
				return
			}
		}
		return
	}
	var scans [backlogs]scan
	for i := 0; i < backlogs && status == Ready; i++ {
		scans[i] = c.packed[i].fromSeq(seq)
	}
	packed := new(tracked)
	visitPackedBefore := func(end uint64) bool {
		for {
			var oldest *scan
			for i := range scans {
				if s := &scans[i]; s.valid && s.seq < end && (oldest == nil || s.seq < oldest.seq) {
					oldest = s
				}
			}
			if oldest == nil {
				return true
			}
			*packed = waiting(oldest.entry)
			if oldest.advance(); !visit(packed) {
				return false
			}
		}
	}
	if c.shelves[status].each(seq, m, func() bool { return visitPackedBefore(m.seq) && visit(m) }) {
		visitPackedBefore(maxSeq)
	}
}

// eachTracked visits the tracked messages, by status and then seq, until visit returns false.
func (c *contents) eachTracked(visit func(*tracked) bool) bool {
	for m := range c.held.all().values {
		if !visit(m) {
			return false
		}
	}
	for m := (&tracked{status: Ready}); m.status < statuses; m.status++ {
		if !c.shelves[m.status].each(0, m, func() bool { return visit(m) }) {
			return false
		}
	}
	return true
}

func (c *contents) eachMessage(visit func(*tracked)) {
	for status := range statuses {
		c.walk(status, 0, func(m *tracked) bool { visit(m); return true })
	}
}

// oldest returns the earliest birth in the queue.
func (q *queue) oldest() Time {
	born := min(earliest(&q.ages), q.shelves[Ready].first(byBirth), q.shelves[Delayed].first(byBirth))
	for i := range q.packed {
		if q.packed[i].size > 0 {
			born = min(born, q.packed[i].scan().born)
		}
	}
	return born
}
