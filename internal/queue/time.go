package queue

import (
	"math"
	"time"
)

// Time is a reading of the broker's clock, in nanoseconds. That clock starts
// at Unix time and never steps, so it may drift away from the wall clock.
type Time int64

// Never is later than every reading.
const Never Time = math.MaxInt64

const millisecond = Time(time.Millisecond)

// Add returns the time d after t.
func (t Time) Add(d time.Duration) Time { return t + Time(d) }

// Sub returns how long after u it is at t.
func (t Time) Sub(u Time) time.Duration { return time.Duration(t - u) }

// roundedUp is t in whole milliseconds, which pack into fewer bytes.
func (t Time) roundedUp() Time { return (t + millisecond - 1) / millisecond * millisecond }

// A Moment pairs the broker's clock with the wall clock.
type Moment struct {
	Now  Time  `json:"now"`
	Wall int64 `json:"wall"` // Unix nanoseconds
}

// Resume returns the broker's time after a stop that began at m and ends at wall.
func (m Moment) Resume(wall time.Time) Time {
	return m.Now + Time(max(0, wall.UnixNano()-m.Wall))
}

// onWall shows t to people. The zero Time stands for "not yet" and for Never.
func (m Moment) onWall(t Time) time.Time {
	if t == 0 || t == Never {
		return time.Time{}
	}
	return time.Unix(0, m.Wall+int64(t-m.Now))
}
