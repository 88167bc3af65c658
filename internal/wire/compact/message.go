package compact

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/vowq/vowq/internal/wire"
)

// usualFields is about the size of a message's fields beside its body.
const usualFields = 160

func (w *writer) content(c *wire.Content) {
	if c.Body != nil {
		w.alwaysBytes(tagBody, []byte(*c.Body))
	} else if c.BodyBase64 != nil {
		w.alwaysBytes(tagBody, c.BodyBase64)
	}
	w.text(tagKey, c.Key)
	w.text(tagGroup, c.Group)
	w.number(tagPriority, int64(c.Priority))
	w.text(tagUnique, c.Unique)
	w.attributes(tagAttributes, c.Attributes)
	w.attributes(tagSystem, c.System)
	w.time(tagSentAt, c.SentAt)
}

func (r *reader) contentField(c *wire.Content) {
	switch r.tag {
	case tagBody:
		c.BodyBase64 = r.value
	case tagKey:
		c.Key = string(r.value)
	case tagGroup:
		c.Group = string(r.value)
	case tagPriority:
		c.Priority = r.integer()
	case tagUnique:
		c.Unique = string(r.value)
	case tagAttributes:
		c.Attributes = r.attributes()
	case tagSystem:
		c.System = r.attributes()
	case tagSentAt:
		c.SentAt = r.time()
	default:
		r.unknownField()
	}
}

func (w *writer) attributes(t tag, named map[string]wire.Attribute) {
	if len(named) == 0 {
		return
	}
	list := make(writer, 0, 256)
	list.count(len(named))
	for name, a := range named {
		list = appendSized(appendSized(appendSized(list, name), a.Type), a.Value)
	}
	w.alwaysBytes(t, list)
}

func (r *reader) attributes() (named map[string]wire.Attribute) {
	list := reader{rest: r.value}
	n := list.count("attributes in a message", wire.MaxAttributes)
	if n > 0 {
		named = make(map[string]wire.Attribute, n)
	}
	for range n {
		name, a := string(list.sized()), wire.Attribute{Type: string(list.sized()), Value: list.sized()}
		if named[name] = a; !utf8.ValidString(a.Type) {
			list.fail("has an attribute whose type is not UTF-8")
		}
	}
	if len(named) < n || len(list.rest) > 0 {
		list.fail("names an attribute twice, or has bytes after the last")
	}
	if list.err != nil {
		r.rest, r.err = nil, list.err
	}
	return named
}

func (w *writer) batch(b *wire.Batch) {
	size := 0
	for i := range b.Messages {
		size += len(b.Messages[i].BodyBase64) + usualFields
	}
	*w = slices.Grow(*w, size)
	w.count(len(b.Messages))
	for i := range b.Messages {
		m := &b.Messages[i]
		w.content(&m.Content)
		w.number(tagAttempts, int64(m.Attempts))
		if m.Delay != nil {
			w.alwaysNumber(tagDelay, int64(*m.Delay))
		}
		w.time(tagAt, m.At)
		w.text(tagIfPending, m.IfPending)
		w.number(tagMaxWait, int64(m.MaxWait))
		w.end()
	}
	w.end()
}

func (r *reader) batch(b *wire.Batch) {
	b.Messages = make([]wire.Message, r.count("messages", wire.MaxBatch))
	for i := range b.Messages {
		for m := &b.Messages[i]; r.next(); {
			switch r.tag {
			case tagAttempts:
				m.Attempts = uint32(r.numberIn(0, math.MaxUint32))
			case tagDelay:
				m.Delay = new(r.duration())
			case tagAt:
				m.At = r.time()
			case tagIfPending:
				m.IfPending = string(r.value)
			case tagMaxWait:
				m.MaxWait = r.duration()
			default:
				r.contentField(&m.Content)
			}
		}
	}
	r.noFields()
}

func (r *reader) noFields() {
	for r.next() {
		r.unknownField()
	}
}

func (w *writer) batchSent(b *wire.BatchSent) {
	w.count(len(b.Results))
	for _, sent := range b.Results {
		w.text(tagID, sent.ID)
		w.flag(tagRepeat, sent.Repeat)
		w.text(tagOutcome, sent.Outcome)
		w.end()
	}
	w.end()
}

func (r *reader) batchSent(b *wire.BatchSent) {
	b.Results = make([]wire.Sent, r.count("results", wire.MaxBatch))
	for i := range b.Results {
		for sent := &b.Results[i]; r.next(); {
			switch r.tag {
			case tagID:
				sent.ID = string(r.value)
			case tagRepeat:
				sent.Repeat = r.flag()
			case tagOutcome:
				sent.Outcome = r.text()
			}
		}
	}
	r.noFields()
}

func (w *writer) received(got *wire.Received) {
	size := 0
	for i := range got.Messages {
		size += len(got.Messages[i].BodyBase64) + usualFields
	}
	*w = slices.Grow(*w, size)
	w.count(len(got.Messages))
	for i := range got.Messages {
		d := &got.Messages[i]
		w.content(&d.Content)
		w.number(tagAttempts, int64(d.Attempts))
		w.text(tagID, d.ID)
		w.number(tagSequence, int64(d.Sequence))
		w.text(tagReceipt, d.Receipt)
		w.text(tagState, d.State)
		w.number(tagMaxAttempts, int64(d.MaxAttempts))
		w.hold(&d.Hold)
		w.time(tagReadyAt, d.ReadyAt)
		w.flag(tagExhausted, d.Exhausted)
		w.time(tagFirstDeliveredAt, d.FirstDeliveredAt)
		w.text(tagLastError, d.LastError)
		w.text(tagSource, d.Source)
		w.number(tagRedrives, int64(d.Redrives))
		w.time(tagArrivedAt, d.ArrivedAt)
		w.text(tagReplayOf, d.ReplayOf)
		w.end()
	}
	w.number(tagWaited, int64(got.Waited))
	w.end()
}

func (r *reader) received(got *wire.Received) {
	got.Messages = make([]wire.Delivery, r.count("messages", wire.MaxBatch))
	for i := range got.Messages {
		for r.next() {
			r.deliveryField(&got.Messages[i])
		}
	}
	for r.next() {
		if r.tag == tagWaited {
			got.Waited = r.duration()
		}
	}
}

func (r *reader) deliveryField(d *wire.Delivery) {
	switch r.tag {
	case tagAttempts:
		d.Attempts = uint32(r.numberIn(0, math.MaxUint32))
	case tagID:
		d.ID = string(r.value)
	case tagSequence:
		d.Sequence = uint64(r.numberIn(0, math.MaxInt64))
	case tagReceipt:
		d.Receipt = string(r.value)
	case tagState:
		d.State = r.text()
	case tagMaxAttempts:
		d.MaxAttempts = int(r.numberIn(0, math.MaxInt))
	case tagDeadline, tagExpiresIn:
		r.holdField(&d.Hold)
	case tagReadyAt:
		d.ReadyAt = r.time()
	case tagExhausted:
		d.Exhausted = r.flag()
	case tagFirstDeliveredAt:
		d.FirstDeliveredAt = r.time()
	case tagLastError:
		d.LastError = string(r.value)
	case tagSource:
		d.Source = string(r.value)
	case tagArrivedAt:
		d.ArrivedAt = r.time()
	case tagReplayOf:
		d.ReplayOf = string(r.value)
	case tagRedrives:
		d.Redrives = uint16(r.numberIn(0, math.MaxUint16))
	default:
		r.contentField(&d.Content)
	}
}
