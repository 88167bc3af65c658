package measure

import (
	"math"
	"time"
)

const (
	// A climb is over once a dip is this much longer or deeper than those that recur in it.
	dipFactor = 2
	// A climb is over after maxDip without a record, and its rate reaches back about as far.
	maxDip = time.Hour
	// minRise is the fewest by which a level has to rise for that to be more than chance.
	minRise = 10
	// Chance explains up to this many standard deviations.
	deviations = 3.5
)

// A Climb follows a level, such as a backlog, from one record high to the next.
// A level that keeps coming back higher is rising, however it dips in between.
// A [Pace] cannot see that if the dips are longer than its window.
type Climb struct {
	began            time.Duration
	high, base, next point // base and next are earlier highs; the rate counts from base
	low              int   // since high
	lengths          twoLargest[time.Duration]
	depths           twoLargest[int]
}

type point struct {
	at    time.Duration
	level int
}

// twoLargest keeps the second largest value too, since the largest may have come only once.
type twoLargest[T int | time.Duration] struct{ first, second T }

func (t *twoLargest[T]) add(v T) { t.first, t.second = max(t.first, v), max(t.second, min(t.first, v)) }

// Note takes each change of the level. Zero ends the climb.
func (c *Climb) Note(now time.Duration, level int) {
	here := point{now, level}
	switch {
	case level == 0 || c.high.level == 0:
		*c = Climb{began: now, high: here, base: here, next: here, low: level}
	case level <= c.high.level:
		c.low = min(c.low, level)
	default:
		c.lengths.add(now - c.high.at)
		c.depths.add(c.high.level - c.low)
		// Only a high that stood for a while is a crest, to be compared with later ones.
		if now-c.high.at >= c.lengths.second/2 && c.high.at-c.next.at >= min((now-c.began)/3, maxDip) {
			c.base, c.next = c.next, c.high
		}
		c.high, c.low = here, level
	}
}

// Rate is the rise in a second, and the time over which that is measured. Both are zero unless it goes on.
func (c *Climb) Rate(now time.Duration) (rate float64, window time.Duration) {
	rise, window := c.high.level-c.base.level, c.high.at-c.base.at
	switch length, depth := min(dipFactor*c.lengths.second, maxDip), dipFactor*c.depths.second; {
	case rise < max(minRise, c.depths.second/2), window <= c.lengths.first: // chance, or one large load
		return 0, 0
	case now-c.high.at > length, c.high.level-c.low > depth:
		return 0, 0
	}
	return float64(rise) / window.Seconds(), window
}

// MayGoOn returns the latest rise and the time that it took, if chance alone could
// explain the dip since. Otherwise both are zero. It is far more patient than [Climb.Rate].
// changes is how often the level goes up or down in a second.
func (c *Climb) MayGoOn(now time.Duration, level int, changes float64) (rise int, window time.Duration) {
	rise, window = c.high.level-c.base.level, c.high.at-c.base.at
	dip := now - c.high.at
	if rise < minRise/2 || window <= c.lengths.first || dip > maxDip {
		return 0, 0
	}
	// After n random steps, a level is about the root of n away from where its trend leads.
	// A rise that ends in a record overstates the trend, so half of it counts.
	shortfall := float64(c.high.level-level) + float64(rise)/2*dip.Seconds()/window.Seconds()
	if shortfall > deviations*math.Sqrt(max(1, changes*dip.Seconds())) {
		return 0, 0
	}
	return rise, window
}
