package broker

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/measure"
)

func TestTheLockCountsTheTimeThatItIsHeldAndNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := timedMutex{origin: time.Now()}
		for _, held := range []time.Duration{time.Millisecond, 12 * time.Millisecond} {
			time.Sleep(time.Second)
			m.Lock()
			time.Sleep(held)
			m.Unlock()
		}
		if h := m.held; h.Count() != 2 || h.Above(&measure.LockScale, 10*time.Millisecond) != 1 || h.Longest != 12*time.Millisecond {
			t.Errorf("%+v", h)
		}
	})
}
