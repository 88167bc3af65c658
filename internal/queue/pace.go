package queue

import (
	"math"
	"time"
)

// Under a rate, each delivery takes a slot, and slots are evenly spaced. A
// receiver that comes a little late may still use the slots that it missed, or
// timer jitter alone would cost several percent. The grace is under 5% of a
// second's slots. Whoever comes later still gets that many, but after maxLate
// the queue counts as idle and starts afresh.
const (
	graceShare = 0.04
	maxGrace   = 30 * time.Millisecond
	maxLate    = 250 * time.Millisecond
)

func slotLength(rate float64) Time { return Time(math.Ceil(float64(time.Second) / rate)) }

// slots returns how many slots are free at now, after the one at last, and the
// time of the first. That time is after now if none is.
func slots(rate float64, last, now Time) (n int, first Time) {
	length := slotLength(rate)
	first = last + length
	if first > now {
		return 0, first
	}
	if now.Sub(first) > maxLate {
		return 1, now
	}
	first = max(first, now-min(Time(rate*graceShare)*length, Time(maxGrace)))
	return 1 + int((now-first)/length), first
}
