package queue

import "time"

const (
	// refusalMemory is how long a queue stays full for a send that it refused, and still would.
	refusalMemory = time.Minute
	// A queue that senders keep at its cap has a little room after each delete. It
	// counts as full this long after a refusal, unless it has a tenth of its cap free.
	hoverTime = 5 * time.Second
)

// Fullness says which cap refuses sends, if any.
type Fullness struct {
	Setting string // its name
	Cap     int64
	Group   string // with group_max_messages
}

func nearly(n, limit int64) bool { return limit > 0 && n >= limit-limit/10 }

func (d *Decider) refusedLately(q *queue, within time.Duration) *refusedSend {
	if r := q.traffic.refusal; r != nil && d.watched()-r.at <= within {
		return r
	}
	return nil
}

// fullness goes by what q holds now, so it is empty as soon as a send would succeed.
func (d *Decider) fullness(q *queue) Fullness {
	s, size := &q.Settings, int64(q.size())
	if s.Ephemeral || size == 0 {
		return Fullness{}
	}
	next, hovers := load{count: 1}, false
	if nearly(q.bytes, s.MaxBytes) {
		next.bytes = q.bytes / size
	}
	if r := d.refusedLately(q, refusalMemory); r != nil && r.group == "" {
		next = load{max(1, r.load.count), max(next.bytes, r.load.bytes)}
		hovers = d.refusedLately(q, hoverTime) != nil && r.caps == q.caps()
	}
	switch {
	case s.MaxMessages > 0 && size+int64(next.count) > s.MaxMessages, hovers && nearly(size, s.MaxMessages):
		return Fullness{Setting: "max_messages", Cap: s.MaxMessages}
	case s.MaxBytes > 0 && q.bytes+next.bytes > s.MaxBytes, hovers && nearly(q.bytes, s.MaxBytes):
		return Fullness{Setting: "max_bytes", Cap: s.MaxBytes}
	}
	return d.groupFullness(q)
}

// groupFullness looks at the group that was refused last, and at the largest.
func (d *Decider) groupFullness(q *queue) Fullness {
	if q.Settings.GroupMaxMessages == 0 && q.overrides.size == 0 {
		return Fullness{}
	}
	var refused, largest *group
	if r := q.traffic.refusal; r != nil && r.group != "" {
		refused = q.byHash[groupHash(r.group)]
	}
	if _, hash, found := q.bySize.first(); found != nil {
		largest = q.byHash[hash]
	}
	for _, g := range [...]*group{refused, largest} {
		limit := q.limitsOf(g).maxMessages
		if limit == 0 {
			continue
		}
		if size := int64(g.size()); size >= limit || g == refused && d.refusedLately(q, hoverTime) != nil && nearly(size, limit) {
			return Fullness{"group_max_messages", limit, q.labelOf(g.number).name}
		}
	}
	return Fullness{}
}
