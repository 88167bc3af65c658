package queue

import (
	"errors"
	"time"
)

// A long error is written to the log as a record of its own, and the state
// keeps only its place. An outage that fails a million jobs with a stack trace
// each would otherwise fill the memory, and every checkpoint.

// maxErrorInMemory is the longest error that the state holds itself.
const maxErrorInMemory = 64

// An Extent is where a record lies in the log. Its Size is zero if there is none.
type Extent struct {
	Position uint64
	Size     uint32
}

// An errorText is a text, or else the record that has it.
type errorText struct {
	text   string
	stored Extent
}

func (e errorText) empty() bool { return e == errorText{} }

// size is about how many bytes e adds to a checkpoint.
func (e errorText) size() int { return len(e.text) + int(flag(e.stored.Size > 0, 10)) }

// LostError stands in for an error whose record the disk has damaged.
const LostError = "(the error's text is lost)"

var factErrorText = globalFact(38, 2, func(_ *State, r *reader) { r.bytes() })

// storedError is the error that was last written, so that a call which releases
// many messages with one text writes it once.
type storedError struct {
	text string
	Extent
}

// keepError writes text to the log if it is long.
func (d *Decider) keepError(text string) errorText {
	if len(text) <= maxErrorInMemory || d.state.Format() < 2 {
		return errorText{text: text}
	}
	if last := &d.lastError; last.text != text || last.Position < d.start { // an earlier batch may have been reclaimed
		var record writer
		// Its time is one that no message has, so a repair does not take it for one.
		record.record(&Message{Body: []byte(text)}, time.Unix(0, 0))
		d.beginGlobal(factErrorText).bytes(record)
		*last = storedError{text, Extent{d.saltLast(len(record)), uint32(len(record))}}
		d.apply()
	}
	return errorText{stored: d.lastError.Extent}
}

func (w *writer) extent(e Extent) {
	w.number(e.Position)
	w.number(uint64(e.Size))
}

func (r *reader) extent() Extent {
	e := Extent{r.number(), uint32(r.upTo(recordOverhead + MaxErrorLength))}
	if e.Size < recordOverhead {
		r.fail("an error's record of %d bytes", e.Size)
	}
	return e
}

func appendError(p []byte, e errorText) []byte {
	if e.stored.Size > 0 {
		return appendNumbers(p, 1, e.stored.Position, uint64(e.stored.Size))
	}
	return appendText(append(p, 0), e.text)
}

func (r *reader) errorText() errorText {
	if r.known("form of an error", 1) == 1 {
		return errorText{stored: r.extent()}
	}
	return errorText{text: r.text()}
}

// storedErrors is an iterator over the records of m's errors.
func (m *tracked) storedErrors(yield func(Extent) bool) {
	if m.detail == nil || m.lastError.stored.Size > 0 && !yield(m.lastError.stored) {
		return
	}
	for i := range m.tries {
		if e := m.tries[i].error.stored; e.Size > 0 && e != m.lastError.stored && !yield(e) {
			return
		}
	}
}

func (m *tracked) storedErrorBytes() (size int64) {
	for e := range m.storedErrors {
		size += int64(e.Size)
	}
	return size
}

// forgetErrors replaces those of m's errors whose record is lost, and reports whether there were any.
func (m *tracked) forgetErrors(lost map[uint64]bool) (found bool) {
	forget := func(e *errorText) {
		if e.stored.Size > 0 && lost[e.stored.Position] {
			*e, found = errorText{text: LostError}, true
		}
	}
	details := m.details()
	details.tries = append([]endedTry(nil), details.tries...)
	forget(&details.lastError)
	for i := range details.tries {
		forget(&details.tries[i].error)
	}
	m.setDetails(details)
	return found
}

// ErrorRecords are the errors of a [Delivery] or a [Finish] that have yet to be read.
type ErrorRecords struct {
	Last  Extent
	Tries []Extent // in the order of the tries, up to the last that has one
}

// Any reports whether there is something to read.
func (e *ErrorRecords) Any() bool { return e.Last.Size > 0 || len(e.Tries) > 0 }

// Newest returns the highest position among them, or zero.
func (e *ErrorRecords) Newest() uint64 {
	newest := e.Last.Position
	for _, at := range e.Tries {
		newest = max(newest, at.Position)
	}
	return newest
}

// A RecordReader returns the record at an extent, as [DecodeRecord] does.
type RecordReader func(Extent) (Message, error)

// Read fills in the texts, and leaves nothing to read. One that cannot be read
// becomes LostError, which is no reason to keep a message from its receiver.
func (e *ErrorRecords) Read(read RecordReader, last *string, tries []Try) (failure error) {
	text := func(at Extent) string {
		record, err := read(at)
		if err != nil {
			failure = errors.Join(failure, err)
			return LostError
		}
		return string(record.Body)
	}
	if e.Last.Size > 0 {
		*last = text(e.Last)
	}
	for i, at := range e.Tries {
		switch {
		case at.Size == 0:
		case at == e.Last:
			tries[i].Error = shortened(*last)
		default:
			tries[i].Error = shortened(text(at))
		}
	}
	*e = ErrorRecords{}
	return failure
}
