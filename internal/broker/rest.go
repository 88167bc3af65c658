package broker

import (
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
	if time.Duration(r.worked.Load()) >= workBetweenRests {
		r.worked.Store(0)
		time.Sleep(restLength)
	}
	began := time.Now()
	work()
	r.worked.Add(int64(time.Since(began)))
}
