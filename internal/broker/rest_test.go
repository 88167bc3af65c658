package broker

import (
	"io"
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

func TestACheckpointRestsByItsWorkAndNotByItsWaitsForTheDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const steps, each, write = 42, workBetweenRests / 4, time.Second
		var written []byte
		began := time.Now()
		err := encodeWithRests(func(out io.Writer) (err error) {
			for i := 0; i < steps && err == nil; i++ {
				time.Sleep(each)
				_, err = out.Write([]byte{byte(i)})
			}
			return err
		})(writerFunc(func(p []byte) (int, error) {
			time.Sleep(write)
			written = append(written, p...)
			return len(p), nil
		}))
		if rests := (time.Since(began) - steps*(each+write)) / restLength; rests != 10 || len(written) != steps || err != nil {
			t.Errorf("encoding rested %d times, and wrote %d bytes: %v", rests, len(written), err)
		}

		var seen uint64
		began = time.Now()
		for position := range walkWithRests(func(yield func(uint64, uint32) bool) {
			for next := uint64(0); yield(next, 1); {
				next++
			}
		}) {
			if position != seen {
				t.Fatalf("record %d came in the place of %d", position, seen)
			}
			if position%recordsPerStep == 0 {
				time.Sleep(each)
			}
			if seen++; seen == steps*recordsPerStep {
				break
			}
		}
		if rests := (time.Since(began) - steps*each) / restLength; rests != 10 {
			t.Errorf("the walk rested %d times", rests)
		}
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
