// Package measure keeps small summaries of what a broker has done lately: how
// long things took, and how fast they happened. It reads no clock and takes no lock.
package measure

import (
	"math"
	"time"
)

const bounds = 14

// A Scale is the upper bounds of a histogram's buckets, ascending. One more
// bucket takes what is above them all.
type Scale [bounds]time.Duration

// The scales.
var (
	LockScale = Scale{
		10 * time.Microsecond, 100 * time.Microsecond, 500 * time.Microsecond,
		time.Millisecond, 2 * time.Millisecond, 5 * time.Millisecond, 10 * time.Millisecond, 20 * time.Millisecond, 50 * time.Millisecond,
		100 * time.Millisecond, 250 * time.Millisecond, 500 * time.Millisecond, time.Second, 5 * time.Second,
	}
	MessageScale = Scale{
		5 * time.Millisecond, 25 * time.Millisecond, 100 * time.Millisecond, 250 * time.Millisecond,
		time.Second, 2500 * time.Millisecond, 10 * time.Second, 30 * time.Second,
		time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 6 * time.Hour, 24 * time.Hour,
	}
)

// A Histogram counts durations. Its owner always gives it the same [Scale].
type Histogram struct {
	Buckets [bounds + 1]uint64 // not cumulative
	Sum     float64            // nanoseconds; an integer would overflow after 300 years of waits added up
	Longest time.Duration
}

// Add counts one duration.
func (h *Histogram) Add(scale *Scale, d time.Duration) {
	i := 0
	for i < bounds && d > scale[i] {
		i++
	}
	h.Buckets[i]++
	h.Sum += float64(d)
	h.Longest = max(h.Longest, d)
}

// Above counts the durations that were longer than one of the scale's bounds.
func (h *Histogram) Above(scale *Scale, bound time.Duration) (n uint64) {
	for i, count := range h.Buckets {
		if i == bounds || scale[i] > bound {
			n += count
		}
	}
	return n
}

// Count is how many durations there were.
func (h *Histogram) Count() uint64 { return h.Above(&Scale{}, math.MinInt64) }
