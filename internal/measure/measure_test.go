package measure

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func TestABoundBelongsToItsOwnBucket(t *testing.T) {
	var h Histogram
	for _, d := range []time.Duration{0, 10 * time.Millisecond, 10*time.Millisecond + 1, time.Hour} {
		h.Add(&LockScale, d)
	}
	if above := h.Above(&LockScale, 10*time.Millisecond); above != 2 || h.Count() != 4 || h.Longest != time.Hour {
		t.Errorf("%d are above 10 ms in %+v", above, h)
	}
}

// Bursts of any size, length and period have their average as their rate, whenever one looks.
func TestThePaceOfRegularTrafficIsItsAverage(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		period := time.Duration(2+random.IntN(600)) * time.Second
		seconds, each := 1+random.IntN(min(8, 1+int(period.Seconds())/8)), uint32(1+random.IntN(1000))
		want := float64(seconds) * float64(each) / period.Seconds()
		var f Flow
		for round := range 30 {
			for i := range seconds {
				now := time.Duration(round)*period + time.Duration(i)*time.Second
				if f.Add(now, each); round < 4 {
					continue
				}
				if got := f.Pace(now); math.Abs(got.Rate-want) > want/50 || len(f.marks) > keptMarks {
					t.Fatalf("%d a second for %d s in every %s: at %s it is %+v, want %g", each, seconds, period, now, got, want)
				}
			}
		}
	}
}

func TestThePaceOfAnyTrafficIsANumber(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var f Flow
	for now, left := time.Duration(0), 20_000; left > 0; left-- {
		now += time.Duration(math.Pow(10, 7+random.Float64()*6))
		f.Add(now, uint32(1+random.IntN(100)))
		p := f.Since(now - time.Duration(random.Int64N(int64(now)))).Pace(now)
		if sum := p.Rate + p.Spread; math.IsNaN(sum) || math.IsInf(sum, 0) || p.Rate < 0 {
			t.Fatalf("%+v from %v", p, f.marks)
		}
	}
}
