package queue

import (
	"math/rand/v2"
	"testing"
	"time"
)

// A receiver that wakes up to a millisecond late, and now and then much later.
func TestRateIsReachedAndNoSecondExceedsIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, rate := range []float64{1, 7, 19, 24, 25, 100, 999, 20_000} {
		var times []Time
		const period = 60 * time.Second
		start := Time(time.Hour)
		for now, last := start, Time(0); now.Sub(start) < period; now += Time(random.Int64N(int64(time.Millisecond))) {
			if random.IntN(200) == 0 {
				now = now.Add(20 * time.Millisecond)
			}
			if random.IntN(2000) == 0 {
				now = now.Add(3 * maxGrace)
			}
			n, first := slots(rate, last, now)
			if n > 0 {
				last = first + Time(n-1)*slotLength(rate)
			}
			for range n {
				times = append(times, now)
			}
			now = max(now, last+slotLength(rate))
		}
		if got := float64(len(times)) / period.Seconds(); got < 0.95*rate {
			t.Errorf("rate %v: only %v a second", rate, got)
		}
		for i, most := 0, int(1.05*rate); i+most < len(times); i++ {
			if times[i+most].Sub(times[i]) < time.Second {
				t.Fatalf("rate %v: more than %d in one second", rate, most)
			}
		}
	}
}
