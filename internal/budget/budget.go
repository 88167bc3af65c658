// Package budget caps the memory that slow clients pin. Past its limit a budget
// cuts off whoever has held memory longest. Refusing the newcomer instead would
// let a few slow clients lock out everyone else.
package budget

import (
	"container/list"
	"sync"
	"sync/atomic"
)

// A Budget counts bodies as their bytes arrive or wait to leave.
type Budget struct {
	Limit int64 // set before the first use

	cutOff atomic.Uint64

	mu     sync.Mutex
	used   int64
	shares list.List // of *Share, oldest first
}

// A Holder is a request or a connection.
type Holder interface {
	// CutOff makes it end soon. It runs under the budget's lock, so it must not block.
	CutOff()
}

// A Share is what one holder has of a budget.
type Share struct {
	Holder Holder

	// Guarded by the budget.
	held  int64
	place *list.Element
	cut   bool // it is about to end, and holds nothing any more
}

// Hold sets how many bytes s holds. Once it has set zero, s is not cut off.
func (b *Budget) Hold(s *Share, bytes int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !s.cut {
		b.set(s, bytes)
	}
	for b.used > b.Limit {
		oldest, _ := b.shares.Front().Value.(*Share)
		b.set(oldest, 0)
		oldest.cut = true
		b.cutOff.Add(1)
		oldest.Holder.CutOff()
	}
}

func (b *Budget) set(s *Share, bytes int64) {
	b.used, s.held = b.used+bytes-s.held, bytes
	if bytes > 0 && s.place == nil {
		s.place = b.shares.PushBack(s)
	} else if bytes == 0 && s.place != nil {
		b.shares.Remove(s.place)
		s.place = nil
	}
}

// Used returns how many bytes are held.
func (b *Budget) Used() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used
}

// CutOffs returns how many holders have been cut off.
func (b *Budget) CutOffs() uint64 { return b.cutOff.Load() }
