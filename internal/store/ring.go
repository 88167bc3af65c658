package store

import "sync"

// ring holds the last bytes of the log, so that a consumer that keeps up reads no file.
// The places of frame headers hold leftovers.
type ring struct {
	mu         sync.RWMutex
	bytes      []byte // position p is at p % len(bytes)
	start, end uint64
}

func newRing(size int, position uint64) *ring {
	return &ring{bytes: make([]byte, size), start: position, end: position}
}

func (r *ring) add(payload []byte, position uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	size := uint64(len(r.bytes))
	r.end = position + uint64(len(payload))
	r.start = max(r.start, r.end-min(r.end, size))
	if position < r.start {
		payload, position = payload[r.start-position:], r.start
	}
	n := copy(r.bytes[position%size:], payload)
	copy(r.bytes, payload[n:])
}

// read reports whether the ring had all of p.
func (r *ring) read(p []byte, position uint64) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if position < r.start || position+uint64(len(p)) > r.end {
		return false
	}
	n := copy(p, r.bytes[position%uint64(len(r.bytes)):])
	copy(p[n:], r.bytes)
	return true
}
