package queue

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"time"
)

// A writer appends the few value types that facts, records and checkpoints
// are made of. docs/facts.md describes them.
type writer []byte

func (w *writer) number(v uint64) { *w = binary.AppendUvarint(*w, v) }
func (w *writer) signed(v int64)  { w.number(zigzag(v)) }
func (w *writer) fixed(v uint64)  { *w = binary.LittleEndian.AppendUint64(*w, v) }
func (w *writer) time(t Time)     { w.number(uint64(t)) }
func (w *writer) priority(p int8) { w.number(rankOf(p)) }
func (w *writer) count(n int)     { w.number(uint64(n)) }

func (w *writer) bytes(b []byte) {
	w.count(len(b))
	*w = append(*w, b...)
}

func (w *writer) text(s string) {
	w.count(len(s))
	*w = append(*w, s...)
}

func (w *writer) numbers(list []uint64) {
	w.count(len(list))
	for _, v := range list {
		w.number(v)
	}
}

// ranges writes sequence numbers, in order, as (length, first) pairs and a zero.
func (w *writer) ranges(seqs []uint64) {
	for len(seqs) > 0 {
		n := 1
		for n < len(seqs) && n < maxRange && seqs[n] == seqs[n-1]+1 {
			n++
		}
		w.count(n)
		w.number(seqs[0])
		seqs = seqs[n:]
	}
	w.count(0)
}

const maxRange = 4096

func zigzag(v int64) uint64   { return uint64(v<<1) ^ uint64(v>>63) }
func unzigzag(v uint64) int64 { return int64(v>>1) ^ -int64(v&1) }

// flag returns bit if set is true.
func flag(set bool, bit uint64) uint64 {
	if set {
		return bit
	}
	return 0
}

// A reader undoes a writer. After its first error it returns only zeros.
type reader struct {
	rest []byte
	err  error

	// While it reads a fact:
	end      uint64 // the position in the log at which rest ends
	mismatch error  // see expect
}

func (r *reader) position() uint64 { return r.end - uint64(len(r.rest)) }

func (r *reader) fail(format string, args ...any) { r.failWith(fmt.Errorf(format, args...)) }

func (r *reader) failWith(why error) { r.stop(ErrCorrupt, why) }

func (r *reader) newer(format string, args ...any) { r.stop(ErrNewer, fmt.Errorf(format, args...)) }

func (r *reader) stop(kind, why error) {
	if r.err == nil {
		r.err = fmt.Errorf("%w: %w", kind, why)
	}
	r.rest = nil
}

func (r *reader) number() uint64 {
	v, n := binary.Uvarint(r.rest)
	if n <= 0 {
		r.fail("a number is cut short")
		return 0
	}
	r.rest = r.rest[n:]
	return v
}

func (r *reader) upTo(limit uint64) uint64 {
	v := r.number()
	if v > limit {
		r.fail("%d is above its limit of %d", v, limit)
		return 0
	}
	return v
}

// known reads a choice or a set of flags to which later releases may add.
func (r *reader) known(what string, highest uint64) uint64 {
	v := r.number()
	if v > highest {
		r.newer("unknown %s %d", what, v)
		return 0
	}
	return v
}

func (r *reader) delay() time.Duration { return time.Duration(r.upTo(uint64(MaxDelay))) }

func (r *reader) priority() int8 { return priorityOf(r.known("priority", ranks-1)) }

func (r *reader) signed() int64 { return unzigzag(r.number()) }

func (r *reader) fixed() uint64 {
	if len(r.rest) < 8 {
		r.fail("a number is cut short")
		return 0
	}
	v := binary.LittleEndian.Uint64(r.rest)
	r.rest = r.rest[8:]
	return v
}

func (r *reader) time() Time { return Time(r.upTo(uint64(Never))) }

// count reads how many things follow; each takes at least a byte.
func (r *reader) count() int {
	n := r.number()
	if n > uint64(len(r.rest)) {
		r.fail("a length of %d passes the end", n)
		return 0
	}
	return int(n)
}

func (r *reader) bytes() []byte {
	n := r.count()
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}

func (r *reader) text() string { return string(r.bytes()) }

func (r *reader) numbers() (list []uint64) {
	for range r.count() {
		list = append(list, r.number())
	}
	return list
}

func (r *reader) json(v any) {
	text := r.bytes()
	strict := json.NewDecoder(bytes.NewReader(text))
	strict.DisallowUnknownFields()
	unknown := strict.Decode(v)
	if unknown == nil && strict.InputOffset() == int64(len(text)) {
		return
	}
	if err := json.Unmarshal(text, v); err != nil {
		r.fail("%v", err)
	} else if unknown != nil {
		r.newer("%v", unknown)
	}
}

// ranges is an iterator over what writer.ranges wrote.
func (r *reader) ranges(yield func(seq uint64) bool) {
	for n := r.upTo(maxRange); n > 0; n = r.upTo(maxRange) {
		first := r.number()
		for i := uint64(0); i < n && r.err == nil; i++ {
			if !yield(first + i) {
				return
			}
		}
	}
}
