package queue

import (
	"slices"
	"strings"
	"time"
)

// A Try is one attempt at a message, in a queue that keeps a history. A snoozed
// delivery is none.
type Try struct {
	Attempt uint32
	Started time.Time
	Took    time.Duration // so far, if it has not ended
	Ending  string        // such as "released", "timed_out" or "deleted"; empty while it is in flight
	Worker  string        // the receiver's name, if it gave one
	Error   string
}

// A message keeps its first try and the latest nine, each with so much of its error.
const (
	keptTries   = 10
	maxTryError = 1024
)

// A receiver is who got a message's latest delivery, and when. The messages of
// one fact share it.
type receiver struct {
	at   Time
	name string
}

type endedTry struct {
	receiver
	endedAt           Time
	delivery, attempt uint32
	ending            cause
	error             errorText
}

// endTry records how m's latest delivery ended. A late receipt can end it once
// more, and then has the last word.
func (m *tracked) endTry(ending cause, at Time, text errorText) {
	if m.receiver == nil {
		return
	}
	details := m.details()
	tries := m.triesBeforeLatest()
	if ending != bySnooze {
		text.text = shortened(text.text)
		tries = append(slices.Clip(tries), endedTry{*m.receiver, at, m.deliveries, m.attempts(), ending, text})
	}
	if len(tries) > keptTries {
		tries = slices.Delete(tries, 1, 2)
	}
	if details.tries = nil; len(tries) > 0 {
		details.tries = tries
	}
	m.setDetails(details)
}

func shortened(text string) string {
	if len(text) <= maxTryError {
		return text
	}
	return strings.Clone(strings.ToValidUTF8(text[:maxTryError], ""))
}

func (m *tracked) triesBeforeLatest() []endedTry {
	tries := m.details().tries
	if n := len(tries); n > 0 && m.receiver != nil && tries[n-1].delivery == m.deliveries {
		return tries[:n-1]
	}
	return tries
}

// showTries appends m's tries. If latest is not nil, it is the try of m's latest delivery.
// Both into and unread have to be empty.
func (now Moment) showTries(into []Try, unread *ErrorRecords, m *tracked, latest *Try) []Try {
	tries := m.details().tries
	if latest != nil {
		tries = m.triesBeforeLatest()
	}
	for i, t := range tries {
		if i != 1 || latest == nil || len(tries) < keptTries {
			into = append(into, Try{t.attempt, now.onWall(t.at), t.endedAt.Sub(t.at), t.ending.String(), t.name, t.error.text})
			if t.error.stored.Size > 0 {
				unread.Tries = append(append(unread.Tries, make([]Extent, len(into)-1-len(unread.Tries))...), t.error.stored)
			}
		}
	}
	if latest != nil {
		latest.Attempt, latest.Started, latest.Took, latest.Worker = m.attempts(), now.onWall(m.receiver.at), max(0, now.Now.Sub(m.receiver.at)), m.receiver.name
		into = append(into, *latest)
	}
	return into
}

func triesSize(tries []endedTry) (size int) {
	for i := range tries {
		size += 32 + len(tries[i].name) + tries[i].error.size()
	}
	return size
}

func (w *writer) receiver(r *receiver) {
	w.time(r.at)
	w.text(r.name)
}

func (r *reader) receiver() receiver { return receiver{r.time(), r.text()} }

func (w *writer) tries(tries []endedTry) {
	w.count(len(tries))
	for i := range tries {
		t := &tries[i]
		w.receiver(&t.receiver)
		w.time(t.endedAt)
		w.number(uint64(t.delivery))
		w.number(uint64(t.attempt))
		w.number(uint64(t.ending))
		*w = appendError(*w, t.error)
	}
}

func (r *reader) tries() (tries []endedTry) {
	for range r.upTo(keptTries) {
		tries = append(tries, endedTry{r.receiver(), r.time(), uint32(r.number()), uint32(r.number()), r.cause(), r.errorText()})
	}
	return tries
}
