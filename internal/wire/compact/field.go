package compact

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/vowq/vowq/internal/wire"
)

// A tag names a field. A number keeps its meaning for good.
type tag byte

const (
	tagEnd tag = iota

	// Of a message, sent or delivered.
	tagBody
	tagKey
	tagGroup
	tagPriority
	tagUnique
	tagAttributes
	tagSystem
	tagSentAt
	tagAttempts

	// Of one that is sent.
	tagDelay
	tagAt
	tagIfPending
	tagMaxWait

	// Of one that is delivered.
	tagID
	tagSequence
	tagReceipt
	tagState
	tagMaxAttempts
	tagDeadline
	tagExpiresIn
	tagReadyAt
	tagExhausted
	tagFirstDeliveredAt
	tagLastError
	tagSource
	tagRedrives

	// Of the other entries, and of calls as a whole.
	tagRepeat
	tagOutcome
	tagWaited
	tagVisibility
	tagResult

	// More of a message that is delivered.
	tagArrivedAt
	tagReplayOf
)

// A writer's methods leave out a field whose value is zero, unless they say "always".
type writer []byte

func appendSized[T string | []byte](to []byte, value T) []byte {
	return append(binary.AppendUvarint(to, uint64(len(value))), value...)
}

func (w *writer) count(n int) { *w = binary.AppendUvarint(*w, uint64(n)) }

func (w *writer) end() { *w = append(*w, byte(tagEnd)) }

func (w *writer) alwaysBytes(t tag, value []byte) { *w = appendSized(append(*w, byte(t)), value) }

func (w *writer) text(t tag, value string) {
	if value != "" {
		*w = appendSized(append(*w, byte(t)), value)
	}
}

func (w *writer) alwaysNumber(t tag, n int64) {
	var room [binary.MaxVarintLen64]byte
	w.alwaysBytes(t, binary.AppendVarint(room[:0], n))
}

func (w *writer) number(t tag, n int64) {
	if n != 0 {
		w.alwaysNumber(t, n)
	}
}

func (w *writer) flag(t tag, set bool) {
	if set {
		w.alwaysNumber(t, 1)
	}
}

// time keeps the seconds apart, since nanoseconds alone would end in 2262.
func (w *writer) time(t tag, at wire.Time) {
	if !at.IsZero() {
		var room [2 * binary.MaxVarintLen64]byte
		w.alwaysBytes(t, binary.AppendUvarint(binary.AppendVarint(room[:0], at.Unix()), uint64(at.Nanosecond())))
	}
}

// A reader keeps its first error, and reads only zeros after it.
type reader struct {
	rest     []byte
	err      error
	isAnswer bool

	tag   tag // and value: of the field that next has found
	value []byte
}

func (r *reader) fail(format string, args ...any) {
	if r.rest = nil; r.err == nil {
		r.err = fmt.Errorf("the binary body "+format, args...)
	}
}

func (r *reader) size() uint64 {
	n, length := binary.Uvarint(r.rest)
	// Whatever it counts takes a byte at least.
	if length <= 0 || n > uint64(len(r.rest)-length) {
		r.fail("ends too early")
		return 0
	}
	r.rest = r.rest[length:]
	return n
}

func (r *reader) count(what string, limit int) int {
	n := r.size()
	if n > uint64(limit) {
		r.fail("holds %d %s, and the limit is %d", n, what, limit)
		return 0
	}
	return int(n)
}

func (r *reader) sized() (value []byte) {
	n := r.size()
	value, r.rest = r.rest[:n:n], r.rest[n:]
	return value
}

// next finds the record's next field, or reports false at its end. Tags rise, so
// that no field comes twice.
func (r *reader) next() bool {
	if len(r.rest) == 0 {
		r.fail("ends too early")
		return false
	}
	before := r.tag
	if r.tag, r.rest = tag(r.rest[0]), r.rest[1:]; r.tag == tagEnd {
		return false
	}
	if r.tag <= before {
		r.fail("has field %d after field %d", r.tag, before)
	}
	r.value = r.sized()
	return r.err == nil
}

func (r *reader) unknownField() {
	if !r.isAnswer {
		r.fail("has the unknown field %d", r.tag)
	}
}

// text spares the words that most entries have an allocation.
func (r *reader) text() string {
	for _, word := range [...]string{wire.InFlight, wire.Stored, string(wire.Done)} {
		if string(r.value) == word {
			return word
		}
	}
	return string(r.value)
}

func (r *reader) numberIn(least, most int64) int64 {
	n, length := binary.Varint(r.value)
	if length <= 0 || length < len(r.value) || n < least || n > most {
		r.fail("has no number from %d to %d in field %d", least, most, r.tag)
		return 0
	}
	return n
}

func (r *reader) integer() int { return int(r.numberIn(math.MinInt32, math.MaxInt32)) }

func (r *reader) flag() bool { return r.numberIn(0, 1) == 1 }

func (r *reader) duration() wire.Duration {
	return wire.Duration(r.numberIn(math.MinInt64, math.MaxInt64))
}

func (r *reader) time() wire.Time {
	const firstSecond, lastSecond = -62167219200, 253402300799 // of the years that RFC 3339 has
	if seconds, length := binary.Varint(r.value); length > 0 && seconds >= firstSecond && seconds <= lastSecond {
		if nanoseconds, more := binary.Uvarint(r.value[length:]); more > 0 && length+more == len(r.value) && nanoseconds < 1e9 {
			return wire.UTC(time.Unix(seconds, int64(nanoseconds)))
		}
	}
	r.fail("has no time in field %d", r.tag)
	return wire.Time{}
}
