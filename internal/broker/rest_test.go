package broker

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestASeriesOfStepsRestsByTheTimeThatItHasWorked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const steps, each = 41, workBetweenRests / 4
		var r rester
		began := time.Now()
		for range steps {
			r.step(func() { time.Sleep(each) })
		}
		if rests := (time.Since(began) - steps*each) / restLength; rests != 10 {
			t.Errorf("it rested %d times", rests)
		}
	})
}
