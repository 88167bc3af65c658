package broker

import (
	"io"
	"iter"
	"sync/atomic"
	"time"
)

const (
	workBetweenRests = 4 * time.Millisecond
	restLength       = 50 * time.Microsecond
)

// A rester makes a long series of steps sleep now and then. Letting go of the lock
// is not enough: Go looks at the network only when a processor has nothing to run,
// so while the others are busy too, calls would not even reach the lock.
type rester struct{ worked atomic.Int64 }

func (r *rester) step(work func()) {
	began := r.begin()
	work()
	r.end(began)
}

// begin starts a step, after a rest if one is due.
func (r *rester) begin() time.Time {
	if time.Duration(r.worked.Load()) >= workBetweenRests {
		r.worked.Store(0)
		time.Sleep(restLength)
	}
	return time.Now()
}

func (r *rester) end(began time.Time) { r.worked.Add(int64(time.Since(began))) }

// A checkpoint goes through every message at least twice. It needs no lock for that, but
// it does need a processor. If a large task has the other one, then a call, or even the
// lock's holder, waits for Go to preempt one of them, 10 ms or more each time it wakes.

// encodeWithRests makes a step of the work between two writes.
func encodeWithRests(encode func(io.Writer) error) func(io.Writer) error {
	return func(out io.Writer) error { return encode(&restingWriter{out: out, began: time.Now()}) }
}

type restingWriter struct {
	out   io.Writer
	rest  rester
	began time.Time
}

func (w *restingWriter) Write(p []byte) (int, error) {
	w.rest.end(w.began) // to wait for the disk is no work
	n, err := w.out.Write(p)
	w.began = w.rest.begin()
	return n, err
}

const recordsPerStep = 1024

// walkWithRests makes a step of every so many records.
func walkWithRests(records iter.Seq2[uint64, uint32]) iter.Seq2[uint64, uint32] {
	return func(yield func(uint64, uint32) bool) {
		var rest rester
		began, count := rest.begin(), 0
		records(func(position uint64, size uint32) bool {
			if count++; count%recordsPerStep == 0 {
				rest.end(began)
				began = rest.begin()
			}
			return yield(position, size)
		})
	}
}
