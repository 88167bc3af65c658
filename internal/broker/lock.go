package broker

import (
	"sync"
	"time"

	"github.com/vowq/vowq/internal/measure"
)

// A timedMutex records how long it is held each time.
type timedMutex struct {
	mutex sync.Mutex
	// Times count from origin, since time.Since reads one clock and time.Now two.
	origin time.Time
	taken  time.Duration
	held   measure.Histogram
}

func (m *timedMutex) Lock() {
	m.mutex.Lock()
	m.taken = time.Since(m.origin)
}

func (m *timedMutex) Unlock() {
	m.held.Add(&measure.LockScale, time.Since(m.origin)-m.taken)
	m.mutex.Unlock()
}

// LockHeld returns how long the lock has been held each time since the broker
// started, on [measure.LockScale]. That is elapsed time, so it includes any
// during which the holder had no processor.
func (b *Broker) LockHeld() measure.Histogram {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.mu.held
}
