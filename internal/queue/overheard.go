package queue

import "slices"

// A message is overheard if it reaches a topic while only ephemeral subscribers
// listen. They may be someone's short look at a topic whose real subscriber is
// yet to come, so the topic keeps the message. Or they may be all the audience
// that it will ever have, so it keeps only the latest MaxOverheard.

// A span is the sequence numbers from First up to, but without, End.
type span struct {
	First uint64 `json:"first"`
	End   uint64 `json:"end"`
}

var factOverhear = queueFact(26, 2, (*State).applyOverhear)

// overhear notes that a topic's messages from first on are overheard, if they are.
func (d *Decider) overhear(topic *queue, first uint64) {
	if first < topic.NextSeq && len(topic.Subscriptions) > 0 && !topic.heard() && !topic.Settings.Paused && d.state.Format() >= 2 {
		d.begin(factOverhear, topic).number(first)
		d.apply()
	}
}

func (*State) applyOverhear(r *reader, topic *queue) {
	added, spans := span{r.upTo(topic.NextSeq), topic.NextSeq}, topic.Overheard
	if n := len(spans); n > 0 && spans[n-1].End == added.First {
		added.First, spans = spans[n-1].First, spans[:n-1]
	}
	topic.Overheard = append(slices.Clip(spans), added)
}

var factForgetOverheard = queueFact(27, 2, (*State).applyForgetOverheard)

// dropOverheard drops the oldest overheard messages that are over the limit
// and have been shown. It runs after each showing, so there are few.
func (d *Decider) dropOverheard(topic *queue) {
	var count uint64
	for _, s := range topic.Overheard {
		count += s.End - s.First
	}
	for left := uint64(maxStep); count > MaxOverheard && left > 0 && topic.Overheard[0].First < topic.Shown; {
		oldest := topic.Overheard[0]
		n := min(oldest.End-oldest.First, topic.Shown-oldest.First, count-MaxOverheard, left)
		seqs := d.seqs[:0]
		topic.walk(Ready, oldest.First, func(m *tracked) bool {
			if m.seq < oldest.First+n {
				seqs = append(seqs, m.seq)
			}
			return m.seq < oldest.First+n
		})
		d.seqs, count, left = seqs, count-n, left-n
		d.remove(topic, byDropping, seqs)
		d.begin(factForgetOverheard, topic).number(oldest.First + n)
		d.apply()
	}
}

func (*State) applyForgetOverheard(r *reader, topic *queue) {
	before := r.number()
	topic.Overheard = slices.DeleteFunc(slices.Clone(topic.Overheard), func(s span) bool { return s.End <= before })
	if len(topic.Overheard) > 0 {
		topic.Overheard[0].First = max(topic.Overheard[0].First, before)
	}
}
