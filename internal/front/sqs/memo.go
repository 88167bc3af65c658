package sqs

import (
	"container/list"
	"sync"
	"time"
)

// A memo remembers values for a time. Past its budget it forgets the oldest.
type memo[K comparable, V any] struct {
	lifetime time.Duration
	budget   int

	mu    sync.Mutex
	spent int
	byKey map[K]*list.Element
	byAge list.List // of *memoEntry, oldest first
}

type memoEntry[K comparable, V any] struct {
	key   K
	value V
	cost  int
	made  time.Time
}

func newMemo[K comparable, V any](lifetime time.Duration, budget int) *memo[K, V] {
	return &memo[K, V]{lifetime: lifetime, budget: budget, byKey: map[K]*list.Element{}}
}

func (m *memo[K, V]) get(key K) (value V, found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.trim()
	if element := m.byKey[key]; element != nil {
		return m.entry(element).value, true
	}
	return value, false
}

func (m *memo[K, V]) has(key K) bool {
	_, found := m.get(key)
	return found
}

func (m *memo[K, V]) put(key K, value V, cost int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.remove(key)
	m.byKey[key] = m.byAge.PushBack(&memoEntry[K, V]{key, value, cost, time.Now()})
	m.spent += cost
	m.trim()
}

func (m *memo[K, V]) forget(key K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.remove(key)
}

func (m *memo[K, V]) trim() {
	for m.byAge.Len() > 0 {
		oldest := m.entry(m.byAge.Front())
		if m.spent <= m.budget && time.Since(oldest.made) < m.lifetime {
			return
		}
		m.remove(oldest.key)
	}
}

func (m *memo[K, V]) remove(key K) {
	if element := m.byKey[key]; element != nil {
		m.spent -= m.entry(element).cost
		m.byAge.Remove(element)
		delete(m.byKey, key)
	}
}

func (*memo[K, V]) entry(element *list.Element) *memoEntry[K, V] {
	entry, _ := element.Value.(*memoEntry[K, V])
	return entry
}
